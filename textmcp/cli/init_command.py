"""`textmcp init`: a config, and a first test that passes."""

import os
import shlex
import sys
from contextlib import ExitStack, closing, suppress
from itertools import islice
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING

import click

from textmcp.cli.common import COULD_NOT_START, TakesCommand, require_posix, say
from textmcp.core.errors import Code, TextmcpError

if TYPE_CHECKING:
    from textmcp.onboarding.manifests import FoundApp
    from textmcp.testing.outcome import Outcome

FIRST_TEST = Path("recordings/start.steps")
FRESH_HOME = "a live session has a throw-away HOME too, as a test does"
ENDED = "The app ended by itself. If it needs arguments to stay open, add them to `command`."


@click.command("init", cls=TakesCommand, short_help="Write a config, and a first test that passes.")
@click.argument(
    "root",
    metavar="[DIR]",
    default=".",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
)
def init_command(root: Path, command: list[str] | None) -> None:
    """Write textmcp.toml and a first test for the app in DIR. Nothing is overwritten.

    The app is COMMAND, or the one in pyproject.toml, package.json, Cargo.toml or go.mod.
    """
    require_posix()
    from textmcp.project.config import has_config, load_config

    test, is_configured = root / FIRST_TEST, has_config(root)
    if is_configured and os.path.lexists(test):
        message = f"{root} has a config and {FIRST_TEST} already. Nothing was written."
        raise TextmcpError(Code.CANNOT_WRITE, message)
    program, written = _program(root, command, load_config(root).command), []
    with ExitStack() as undo:
        if not is_configured:
            written.append(_write_config(root, program))
            undo.callback(written[0].unlink)
        if not os.path.lexists(test):
            undo.callback(_remove, test)
            written.append(_write_test(root, program))
        undo.pop_all()
    source = f" The command is from {program.source}." if program.source else ""
    say(f"Wrote {' and '.join(os.path.relpath(path) for path in written)}.{source}")
    folder = "" if root == Path.cwd() else f" {shlex.quote(os.path.relpath(root))}"
    in_ci = f" In CI, run `{program.install}` first." if program.install else ""
    say(f"Run the test with `textmcp test{folder}`.{in_ci}")
    say(f"To let an agent write more, run `textmcp setup CLIENT{folder}`.")


def _program(root: Path, given: list[str] | None, configured: list[str] | None) -> "FoundApp":
    """An empty command is that of an app/ directory."""
    from textmcp.onboarding.manifests import FoundApp, apps_below, find_app, in_virtualenv
    from textmcp.project.config import has_pages
    from textmcp.project.portable_settings import with_placeholders

    if given:
        command = [in_virtualenv(root, given[0]) or given[0], *given[1:]]
        return FoundApp(with_placeholders(command, root))
    if configured or has_pages(root):
        return FoundApp(configured or [])
    if program := find_app(root):
        return program
    message = f"No pyproject.toml, package.json, Cargo.toml or go.mod in {root} names an app."
    message += " Give its command: textmcp init -- COMMAND"
    for folder in islice(apps_below(root), 10):
        message += f"\nOr its folder: textmcp init {shlex.quote(os.path.relpath(folder))}"
    raise TextmcpError(Code.BAD_CONFIG, message)


def _write_config(root: Path, program: "FoundApp") -> Path:
    import tomlkit

    from textmcp.core.output_files import writing

    document = tomlkit.document()
    for name, value in program.settings.items():
        document[name] = tomlkit.inline_table() if name == "env" else value
    if program.env:
        document["env"].update(program.env)
    document["fresh_home"] = tomlkit.item(True).comment(FRESH_HOME)
    with writing(path := root / "textmcp.toml", over="nothing") as draft:
        draft.write_text(tomlkit.dumps(document), "utf-8")
    return path


def _write_test(root: Path, program: "FoundApp") -> Path:
    from textmcp.onboarding.first_test import last_step, write_first_test
    from textmcp.project.config import load_config
    from textmcp.project.preparation import Preparation
    from textmcp.testing.launching import RunOptions
    from textmcp.testing.steps.syntax import write_call

    config = load_config(root)
    settings: dict[str, object] = {"cols": config.cols, "rows": config.rows}
    if program.command not in ([], config.command):  # the config was there before
        settings = program.settings | settings
    if program.build:
        say(f"Building with {shlex.join(program.build)}", err=True)
    say(f"Starting {shlex.join(program.command) or 'app/'}", err=True)
    launch = write_call("launch", settings)
    with closing(Preparation()) as shared:
        outcome = write_first_test(root / FIRST_TEST, launch, RunOptions(preparation=shared))
    if not outcome.same:
        say(_failure(outcome, program), err=True)
        sys.exit(COULD_NOT_START)
    if (step := last_step(outcome)) and step.status and step.status.ended:
        say(ENDED, err=True)
    return root / FIRST_TEST


def _failure(outcome: "Outcome", program: "FoundApp") -> str:
    from textmcp.onboarding.first_test import last_step

    cause = outcome.error or "The first test failed."
    if not outcome.error and (step := last_step(outcome)) and step.frame:
        has_failed = step.status and step.status.failed
        cause = f"The app {step.status}." if has_failed else step.error or cause
        cause = f"{cause.splitlines()[0]} Its screen:\n\n{indent(step.frame.text, '    ')}\n"
    lines = [cause, "Nothing was written."]
    if program.install:
        lines.append(f"If the app is not installed or built yet, run `{program.install}`.")
    lines.append("To start it another way, or with arguments: textmcp init -- COMMAND")
    return "\n".join(lines)


def _remove(test: Path) -> None:
    with suppress(OSError):
        test.unlink()
        test.parent.rmdir()  # if nothing else is in it
