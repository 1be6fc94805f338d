"""The commands that run a test: a journal, or a `.steps` file."""

import os
import sys
from collections.abc import Callable, Hashable, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from textmcp.cli.common import (
    BAD_USAGE,
    COULD_NOT_START,
    DIFFERS,
    FILE,
    TakesCommand,
    fixture_option,
    print_json,
    profile_option,
    progress,
    require_posix,
    say,
)
from textmcp.cli.reading import (
    json_option,
    mask_options,
    masks_from,
    print_details,
    replay_offline,
    step_line,
)
from textmcp.cli.reports import Reports, WritesReports, junit_option, report_option
from textmcp.errors import Code, TextmcpError

if TYPE_CHECKING:
    from textmcp.replay.masks import Masks
    from textmcp.replay.outcome import Outcome
    from textmcp.replay.recording import Recording

yes_option = click.option(
    "--yes", "-y", is_flag=True, help="Don't ask before running a file from outside recordings/."
)
update_option = click.option("--update", is_flag=True, help="Accept the frames that have changed.")

step_option = click.option("--step", type=int, metavar="N", help="Stop after this step.")


def change_options(command: Callable[..., None]) -> Callable[..., None]:
    """The flags that change how a test starts. The command gets them as `changes`, for `load`."""

    @wraps(command)
    def run(fixture: Path | None, env: tuple[str, ...], profile: str | None, **rest: Any) -> None:
        if not all(pair.find("=") > 0 for pair in env):
            raise click.BadParameter("should be NAME=VALUE", param_hint="--env")
        variables = dict(pair.split("=", 1) for pair in env)
        command(changes={"fixture": fixture, "env": variables or None, "profile": profile}, **rest)

    env_option = click.option(
        "--env", metavar="NAME=VALUE", multiple=True, help="Set a variable for the app. Repeatable."
    )
    return fixture_option(env_option(profile_option(run)))


def load(
    path: Path,
    command: list[str] | None,
    yes: bool,
    changes: dict[str, Any],
    masks: "Masks | None" = None,
    last_step: int | None = None,
) -> "Recording":
    """A journal to run. Says what that will run, and asks first if it is not the project's own."""
    require_posix()
    from textmcp.project.recordings import is_own
    from textmcp.replay.recording import Recording

    recording = Recording.load(
        path, command=command, changes=changes, masks=masks, last_step=last_step
    )
    say(f"{path} runs: {recording.description}".replace("\n", "\\n"), err=True)
    for warning in recording.launch.warnings:
        say(f"textmcp: warning: {warning}", err=True)
    if not yes and sys.stdin.isatty() and not is_own(path):
        question = "It is not in this project's recordings/, and its keys can do anything. Run it?"
        if not click.confirm(question, err=True):
            raise TextmcpError(Code.CANCELLED, "Nothing was run.")
    return recording


def exit_status(outcomes: Sequence["Outcome"]) -> int:
    if any(outcome.differing for outcome in outcomes):
        return DIFFERS
    if any(outcome.error and not outcome.could_not_start for outcome in outcomes):
        return BAD_USAGE
    return COULD_NOT_START if any(outcome.could_not_start for outcome in outcomes) else 0


def print_outcome(
    outcome: "Outcome", *, advise: bool = False, shown: dict[Hashable, str] | None = None
) -> None:
    from textmcp.replay.report import summary

    say(f"{outcome.place}: {summary(outcome)} ({outcome.seconds:.1f} s)")
    print_details(outcome, shown=shown)
    if any(pair.cells for pair in outcome.differing) and advise:
        say("If the change is meant, add --update. If it is noise, run textmcp stabilize.")


def tell_github(outcomes: list["Outcome"], as_json: bool) -> None:
    """Its runner reads stderr too, so JSON keeps stdout to itself."""
    from textmcp.render.words import is_github_actions

    if is_github_actions():
        from textmcp.export.github import publish

        publish(outcomes, lambda line: click.echo(line, err=as_json))


@click.command(
    "replay", cls=TakesCommand, short_help="Check a journal's frames, or with --live run it again."
)
@click.argument("file", type=FILE)
@click.option("--live", is_flag=True, help="Start the app, repeat every call, and compare.")
@update_option
@mask_options
@change_options
@yes_option
@json_option
def replay_command(
    file: Path,
    live: bool,
    update: bool,
    yes: bool,
    as_json: bool,
    command: list[str] | None,
    changes: dict[str, Any],
    **masks: Any,
) -> None:
    """Check a journal's frames against its output, or with --live against the app."""
    if not live:
        if file.suffix.lower() == ".steps":
            raise click.UsageError(f"{file} holds no output to check. Add --live to run it.")
        if update or command or any(masks.values()):
            raise click.UsageError("--update, masks and a command need --live, which runs the app.")
        if any(changes.values()):
            raise click.UsageError(
                "--fixture, --env and --profile need --live, which runs the app."
            )
        replay_offline(file, as_json)
    recording = load(file, command, yes, changes, masks_from(**masks))
    from textmcp.replay.suite import check

    outcome = check(recording, updating=update)
    if as_json:
        print_json(outcome.to_dict() | {"live": True})
    else:
        print_outcome(outcome, advise=not update)
    sys.exit(exit_status([outcome]))


def _recordings_folder() -> Path:
    """The one here, or else that of the project which this folder is in."""
    if not (folder := Path("recordings")).exists():
        from textmcp.cli.clients.root import find_root

        return Path(os.path.relpath(find_root(None) / folder))
    return folder


class SuiteCommand(WritesReports, TakesCommand):
    """A command that writes reports, and takes the app's command after `--`."""


@click.command("test", cls=SuiteCommand, short_help="Run the tests in recordings/, or those named.")
@click.argument("paths", metavar="[PATH...]", nargs=-1, type=FILE)
@click.option(
    "-j", "--jobs", type=click.IntRange(1, 64), default=1, metavar="N", help="Run N tests at once."
)
@update_option
@mask_options
@change_options
@junit_option
@report_option
@yes_option
@json_option
def test_command(
    paths: tuple[Path, ...],
    jobs: int,
    update: bool,
    junit: Path | None,
    report: Path | None,
    yes: bool,
    as_json: bool,
    command: list[str] | None,
    changes: dict[str, Any],
    **masks: Any,
) -> None:
    """Run each .steps file and journal (by default those in recordings/)."""
    require_posix()
    from textmcp.replay.outcome import Outcome
    from textmcp.replay.suite import check_all, find_tests

    paths, recordings, outcomes = paths or (_recordings_folder(),), [], []
    shown: dict[Hashable, str] = {}

    def conclude(outcome: Outcome) -> None:
        outcomes.append(outcome)
        if not as_json:
            print_outcome(outcome, shown=shown)

    reports = Reports(junit, report)
    try:
        reports.check()
        for path in find_tests(paths):
            try:
                recordings.append(load(path, command, yes, changes, masks_from(**masks)))
            except TextmcpError as error:
                conclude(Outcome.of_error(path, error))
        with (
            check_all(recordings, jobs, update) as results,
            progress("Replaying", len(recordings)) as advance,
        ):
            for outcome in results:
                conclude(outcome)
                advance()
    except TextmcpError as error:  # The reports say why the run ended, after the results so far.
        outcomes.append(Outcome.of_error(" ".join(map(str, paths)), error))
        reports.try_to_write(outcomes)
        tell_github(outcomes, as_json)
        raise
    theme = next((each.launch.config.theme for each in recordings), None) or "dark"
    is_reported = reports.write(outcomes, theme)
    tell_github(outcomes, as_json)
    passed = sum(outcome.same for outcome in outcomes)
    failed = len(outcomes) - passed
    if as_json:
        print_json({"passed": passed, "failed": failed, "results": [o.to_dict() for o in outcomes]})
    else:
        say(f"{passed} passed, {failed} failed")
    sys.exit(exit_status(outcomes) if is_reported else BAD_USAGE)


@click.command(
    "shrink", cls=TakesCommand, short_help="Find the fewest keys that end in the same crash."
)
@click.argument("file", type=FILE)
@click.option(
    "-o",
    "--output",
    type=FILE,
    metavar="OUT",
    required=True,
    help="The new journal or .steps file.",
)
@click.option("--until", metavar="REGEX", help="Keep this on the screen, in place of the crash.")
@click.option(
    "--budget",
    type=click.FloatRange(0),
    default=120,
    metavar="SECONDS",
    help="Stop after this long (120).",
)
@change_options
@yes_option
def shrink_command(
    file: Path,
    output: Path,
    until: str | None,
    budget: float,
    yes: bool,
    command: list[str] | None,
    changes: dict[str, Any],
) -> None:
    """Find the fewest steps and keys that still end in the same crash."""
    from textmcp.files import check_target

    check_target(output, over="nothing")
    recording = load(file, command, yes, changes)
    from textmcp.replay.shrink import shrink

    if not (steps := shrink(recording, output, until, budget, lambda line: say(line, err=True))):
        sys.exit(DIFFERS)
    say("\n".join(map(step_line, steps)))
