from tests.support import textmcp


def shell(script):
    """Return a command that runs the script, prints `done`, and stays open."""
    return ["sh", "-c", f"{script}; echo done; cat"]


def expecting(*texts):
    """Return a `.steps` test that waits for a `shell` command's `done`, and for each text."""
    return "".join(f'wait_for "{text}"\n' for text in ("done", *texts))


def assert_passes(*arguments, **options):
    run = textmcp("test", *arguments, **options)
    assert run.returncode == 0, run.stdout + run.stderr
    return run
