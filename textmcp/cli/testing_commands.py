"""`replay`, `test` and `shrink` run tests, which are journals or `.steps` files."""

import os
import sys
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from textmcp.cli.arguments import (
    FILE,
    force_option,
    json_option,
    mask_options,
    masks_from,
    require_posix,
    update_option,
)
from textmcp.cli.consent import Loader, loads_tests
from textmcp.cli.printing import print_json, print_outcome, progress, say, step_line
from textmcp.cli.reading_commands import replay_offline
from textmcp.cli.report_files import Reports, WritesReports, junit_option, report_option
from textmcp.cli.setting_flags import TakesSettings
from textmcp.core.errors import TextmcpError
from textmcp.core.exit_codes import BAD_USAGE, COULD_NOT_START, DIFFERS

if TYPE_CHECKING:
    from textmcp.testing.outcome import Outcome


def exit_status(outcomes: Sequence["Outcome"]) -> int:
    if any(outcome.differing for outcome in outcomes):
        return DIFFERS
    if any(outcome.error and not outcome.could_not_start for outcome in outcomes):
        return BAD_USAGE
    return COULD_NOT_START if any(outcome.could_not_start for outcome in outcomes) else 0


def tell_github(outcomes: list["Outcome"], as_json: bool) -> None:
    """Print annotations for the failed tests, if textmcp is running under GitHub Actions.

    With --json they go to stderr, which GitHub also reads, so that stdout stays valid JSON.
    """
    from textmcp.core.formatting import is_github_actions

    if is_github_actions():
        from textmcp.reports.github import publish

        publish(outcomes, lambda line: click.echo(line, err=as_json))


@click.command(
    "replay",
    cls=TakesSettings,
    offers="test",
    short_help="Check a journal's frames, or with --live run it again.",
)
@click.argument("file", type=FILE)
@click.option("--live", is_flag=True, help="Start the app, repeat every call, and compare.")
@update_option
@force_option
@mask_options
@json_option
@loads_tests
def replay_command(
    file: Path,
    live: bool,
    update: bool,
    force: bool,
    as_json: bool,
    loader: Loader,
    **masks: Any,
) -> None:
    """Check a journal's frames against its output, or with --live against the app."""
    if not live:
        if file.suffix.lower() == ".steps":
            raise click.UsageError(f"{file} holds no output to check. Add --live to run it.")
        if update or force or loader.command or any(masks.values()):
            raise click.UsageError("--update, masks and a command need --live, which runs the app.")
        if name := next(iter(loader.flags), None):
            raise click.UsageError(f"--{name.replace('_', '-')} needs --live, which runs the app.")
        replay_offline(file, as_json)
    test = loader.load(file, masks=masks_from(**masks))
    from textmcp.testing.suite import Updating, check

    outcome = check(test, updating=Updating.of_flags(update, force))
    if as_json:
        print_json(outcome.to_dict() | {"live": True})
    else:
        print_outcome(outcome, advise=not update)
    sys.exit(exit_status([outcome]))


def _recordings_folder() -> Path:
    """Return the path of recordings/ in the current folder, or else in the enclosing project."""
    if not (folder := Path("recordings")).exists():
        from textmcp.onboarding.clients.project_folder import find_root

        return Path(os.path.relpath(find_root(None) / folder))
    return folder


class SuiteCommand(WritesReports, TakesSettings):
    """`SuiteCommand` is the click class of `textmcp test`.

    It deletes old report files, and accepts setting flags and an app's command after `--`.
    """


@click.command(
    "test",
    cls=SuiteCommand,
    offers="test",
    short_help="Run the tests in recordings/, or those named.",
)
@click.argument("paths", metavar="[PATH...]", nargs=-1, type=FILE)
@click.option(
    "-j", "--jobs", type=click.IntRange(1, 64), default=1, metavar="N", help="Run N tests at once."
)
@update_option
@force_option
@mask_options
@junit_option
@report_option
@json_option
@loads_tests
def test_command(
    paths: tuple[Path, ...],
    jobs: int,
    update: bool,
    force: bool,
    junit: Path | None,
    report: Path | None,
    as_json: bool,
    loader: Loader,
    **masks: Any,
) -> None:
    """Run each .steps file and journal (by default those in recordings/)."""
    require_posix()
    from textmcp.testing.outcome import Outcome
    from textmcp.testing.suite import Updating, check_all, find_tests

    updating = Updating.of_flags(update, force)
    paths, tests, outcomes = paths or (_recordings_folder(),), [], []
    shown: dict[Hashable, str] = {}

    def conclude(outcome: Outcome) -> None:
        outcomes.append(outcome)
        if not as_json:
            print_outcome(outcome, shown=shown)

    reports = Reports(junit, report)
    try:
        reports.check()
        with loader.sharing() as loader:
            for path in find_tests(paths):
                try:
                    tests.append(loader.load(path, named=paths, masks=masks_from(**masks)))
                except TextmcpError as error:
                    conclude(Outcome.of_error(path, error))
            with (
                check_all(tests, jobs, updating) as results,
                progress("Replaying", len(tests)) as advance,
            ):
                for outcome in results:
                    conclude(outcome)
                    advance()
    except TextmcpError as error:  # The reports say why the run ended, after the results so far.
        outcomes.append(Outcome.of_error(" ".join(map(str, paths)), error))
        reports.try_to_write(outcomes)
        tell_github(outcomes, as_json)
        raise
    theme = next((each.launch.config.theme for each in tests), None) or "dark"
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
    "shrink",
    cls=TakesSettings,
    offers="test",
    short_help="Find the fewest keys that end in the same crash.",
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
@loads_tests
def shrink_command(
    file: Path,
    output: Path,
    until: str | None,
    budget: float,
    loader: Loader,
) -> None:
    """Find the fewest steps and keys that still end in the same crash."""
    from textmcp.core.output_files import check_target

    check_target(output, over="nothing")
    with loader.sharing() as loader:
        test = loader.load(file, tries_keys=True)
        from textmcp.testing.shrink import shrink

        steps = shrink(test, output, until, budget, lambda line: say(line, err=True))
    if not steps:
        sys.exit(DIFFERS)
    say("\n".join(map(step_line, steps)))
