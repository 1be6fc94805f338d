"""The commands that start a project's app."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

import click

from textmcp.cli.checking import load, step_option, yes_option
from textmcp.cli.common import (
    FILE,
    TakesCommand,
    fixture_option,
    profile_option,
    require_posix,
    say,
)
from textmcp.errors import Code, TextmcpError
from textmcp.terminal.widths import Widths

if TYPE_CHECKING:
    from textmcp.project.launch import Launch
    from textmcp.replay.recording import Recording
    from textmcp.server.hub import BadConfig


def app_options(command: Callable[..., None]) -> Callable[..., None]:
    """DIR and the flags that every command for an app takes. Pass them on to `project`."""
    for option in (
        click.option("--no-config", is_flag=True, help="Ignore textmcp.toml and pyproject.toml."),
        click.option("--seed", type=int, metavar="N", help="The same random values on each run."),
        click.option(
            "--clock-runs", is_flag=True, default=None, help="Let the clock run from there."
        ),
        click.option(
            "--clock", metavar="now|TIME", help="Stand the app's wall clock at this time."
        ),
        click.option(
            "--theme",
            type=click.Choice(["dark", "light"], case_sensitive=False),
            help="The terminal's colours, and a Textual app's theme.",
        ),
        click.option(
            "--widths",
            type=click.Choice(get_args(Widths), case_sensitive=False),
            help="How emoji sequences are measured (graphemes).",
        ),
        click.option("--path", metavar="PATH", help="The route to start at."),
        profile_option,
        click.argument("root", metavar="[DIR]", type=FILE, required=False),
    ):
        command = option(command)
    return command


def project(
    root: Path | None, no_config: bool, fixture: Path | None = None, **settings: Any
) -> "Launch":
    require_posix()
    from textmcp.cli.clients.root import find_root
    from textmcp.project.launch import Launch

    root = root or find_root(settings["command"])
    folder = fixture and str(fixture.resolve())
    launch = Launch.of(root, use_config=not no_config, fixture=folder, **settings)
    for warning in launch.warnings:
        _warn("warning", warning)
    return launch


@click.command("serve", cls=TakesCommand)
@app_options
@click.option("--cols", type=int, help="The terminal's width (100).")
@click.option("--rows", type=int, help="The terminal's height (32).")
@fixture_option
@click.option("--journal", type=FILE, metavar="FILE", help="Journal to this new file.")
@click.option("--no-journal", is_flag=True, help="Keep no journal.")
@click.option(
    "--view",
    type=click.Choice(["full", "changes", "compact"]),
    default="full",
    help="How frames are sent, unless a call says otherwise (full).",
)
@click.option("--allow-launch", is_flag=True, help="Let the agent start any program.")
@click.option(
    "--http",
    "port",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    help="Serve HTTP on loopback, to clients that send TEXTMCP_TOKEN.",
)
@click.option("--from", "test", type=FILE, metavar="FILE", help="First run this journal's steps.")
@step_option
@yes_option
@click.option("--verbose", is_flag=True, help="Write the logs to stderr too.")
def serve_command(
    journal: Path | None,
    no_journal: bool,
    view: Literal["full", "changes", "compact"],
    allow_launch: bool,
    port: int | None,
    test: Path | None,
    step: int | None,
    yes: bool,
    verbose: bool,
    **settings: Any,
) -> None:
    """Serve COMMAND, or the app in DIR, over MCP."""
    if journal and no_journal:
        raise click.UsageError("Give --journal or --no-journal, not both.")
    if step is not None and not test:
        raise click.UsageError("--step needs --from FILE.")
    require_posix()
    from textmcp.server.hub import Hub
    from textmcp.server.serving import serve

    recording = _recording(test, step, yes, **settings) if test else None
    launch, bad_config = (recording.launch, None) if recording else _served(settings, allow_launch)
    where = journal or not no_journal
    serve(Hub(launch, where, view, allow_launch, verbose, bad_config, recording), port)


def _recording(
    test: Path,
    step: int | None,
    yes: bool,
    command: list[str] | None,
    no_config: bool,
    **flags: Any,
) -> "Recording":
    if no_config:
        raise click.UsageError("Give --from or --no-config, not both.")
    return load(test, command, yes, flags, last_step=step)


def _served(settings: dict[str, Any], allow_launch: bool) -> "tuple[Launch, BadConfig | None]":
    from textmcp.cli.clients.root import find_root
    from textmcp.project.launch import Launch
    from textmcp.server.hub import BadConfig

    # A person is told at once. An agent hears from every tool, and may yet mend it and reload.
    is_person, bad_config = sys.stdin.isatty(), None
    try:
        launch = project(**settings)
    except TextmcpError as error:
        root = settings["root"] or find_root(settings["command"])
        if is_person or settings["no_config"] or not _has_bad_config(root):
            raise
        launch = Launch.of(root, use_config=False)
        bad_config = BadConfig(error, lambda: project(**settings))
    if is_person and not launch.has_app and not allow_launch:
        raise launch.nothing_to_run
    return launch, bad_config


def _has_bad_config(root: Path) -> bool:
    """Whether the fault lies in the project's files, and not just on the command line."""
    from textmcp.project.launch import Launch

    try:
        Launch.of(root)
    except TextmcpError:
        return root.is_dir()
    return False


@click.command("run", cls=TakesCommand)
@app_options
def run_command(**settings: Any) -> None:
    """Show the app in your own terminal, without a journal."""
    launch = project(**settings)
    from contextlib import closing

    from textmcp.host.foreground import run_in_foreground
    from textmcp.project.routes import Routes
    from textmcp.project.workspace import Workspace

    path = launch.config.path
    destination = Routes(launch.config.routes, path).resolve(path)
    if destination and destination.keys:
        message = f"{path} is reached by keys, which run does not press: {destination.keys}."
        raise TextmcpError(Code.UNKNOWN_ROUTE, message)
    if not (destination or path == "/" or launch.is_app_directory):
        raise TextmcpError(Code.UNKNOWN_ROUTE, f"No route in the config matches {path}.")
    with closing(Workspace()) as workspace:
        launch = workspace.provide(launch)
        command = launch.command(path, destination.args if destination else [])
        cwd, env = launch.cwd(), launch.inherited_environment() | launch.own_environment()
        try:
            status = run_in_foreground(command, cwd, env, launch.pins(), _warn)
        except OSError as error:
            message = f"Cannot start {command[0]!r}: {error.strerror}."
            raise TextmcpError(Code.START_FAILED, message) from error
    sys.exit(status if status >= 0 else 128 - status)


def _warn(level: str, message: str) -> None:
    say(f"textmcp: {level}: {message}", err=True)
