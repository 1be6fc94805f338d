"""`textmcp init` writes a project's config, and a first test that passes."""

import os
import shlex
import sys
from pathlib import Path

import click

from textmcp.cli.arguments import TakesCommand, require_posix
from textmcp.cli.printing import say
from textmcp.core.exit_codes import COULD_NOT_START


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
    from textmcp.onboarding.new_project import FirstTestFailed, set_up_project

    try:
        program, written = set_up_project(root, command, lambda line: say(line, err=True))
    except FirstTestFailed as failure:
        say(str(failure), err=True)
        sys.exit(COULD_NOT_START)
    source = f" The command is from {program.source}." if program.source else ""
    say(f"Wrote {' and '.join(os.path.relpath(path) for path in written)}.{source}")
    folder = "" if root == Path.cwd() else f" {shlex.quote(os.path.relpath(root))}"
    in_ci = f" In CI, run `{program.install}` first." if program.install else ""
    say(f"Run the test with `textmcp test{folder}`.{in_ci}")
    say(f"To let an agent write more, run `textmcp setup CLIENT{folder}`.")
