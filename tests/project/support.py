from tests.support import textmcp


def shell(script):
    """A command that runs the script, says that it is done, and stays open."""
    return ["sh", "-c", f"{script}; echo done; cat"]


def expecting(*texts):
    """A test of such a command."""
    return "".join(f'wait_for "{text}"\n' for text in ("done", *texts))


def assert_passes(*arguments, **options):
    run = textmcp("test", *arguments, **options)
    assert run.returncode == 0, run.stdout + run.stderr
    return run
