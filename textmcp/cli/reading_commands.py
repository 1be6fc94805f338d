"""The commands that only read journals, on any system."""

import shutil
import sys
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from textmcp.cli.common import (
    BAD_USAGE,
    DIFFERS,
    FILE,
    print_json,
    progress,
    say,
    to_json,
)
from textmcp.cli.report_files import Reports, WritesReports, report_option
from textmcp.core.errors import TextmcpError

if TYPE_CHECKING:
    from textmcp.compare.masks import Masks
    from textmcp.core.step import Step
    from textmcp.testing.outcome import Outcome

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def _regions(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> list[list[int]]:
    regions = [value.split(",") for value in values]
    if not all(len(parts) == 4 and all(p.strip().isdecimal() for p in parts) for parts in regions):
        raise click.BadParameter("Give four whole numbers: X,Y,W,H.")
    return [list(map(int, parts)) for parts in regions]


def mask_options(command: Callable[..., None]) -> Callable[..., None]:
    """The flags that `masks_from` takes."""
    for option in (
        click.option("--ignore-styles", is_flag=True, help="Compare text only."),
        click.option(
            "--mask-region",
            metavar="X,Y,W,H",
            multiple=True,
            callback=_regions,
            help="Ignore these cells.",
        ),
        click.option("--mask", metavar="REGEX", multiple=True, help="Ignore text that matches."),
    ):
        command = option(command)
    return command


def masks_from(mask: tuple[str, ...], mask_region: list[list[int]], ignore_styles: bool) -> "Masks":
    from textmcp.compare.masks import Masks
    from textmcp.core.frame import Region

    return Masks(mask, tuple(Region(*parts) for parts in mask_region), ignore_styles=ignore_styles)


def print_details(
    outcome: "Outcome", limit: int = 1, shown: dict[Hashable, str] | None = None
) -> None:
    from textmcp.core.formatting import inert
    from textmcp.reports.terminal_report import details

    def paint(text: str, colour: str) -> str:
        return click.style(text, fg=colour, reverse=True)

    coloured = sys.stdout.isatty() and click.get_current_context().color is not False
    width = shutil.get_terminal_size((120, 24)).columns
    for line in details(outcome, width, paint if coloured else None, limit=limit, shown=shown):
        click.echo(inert(line))


def step_line(step: "Step") -> str:
    from textmcp.core.formatting import describe, one_line

    result = one_line(step.error.partition("\n")[0], 100) if step.error else step.status or ""
    return f"{step.number:4}  {step.at / 1000:8.3f}s  {describe(step, 100)}  {result}".rstrip()


def print_json_steps(meta: dict[str, Any], steps: Iterable["Step"]) -> None:
    """A step at a time, since all their frames together may not fit in memory."""
    opening = to_json({key: meta[key] for key in meta if key != "steps"} | {"steps": []})
    click.echo(opening.removesuffix("]}"), nl=False)
    for index, step in enumerate(steps):
        click.echo("," * bool(index) + "\n" + to_json(step.to_dict()), nl=False)
    click.echo("]}")


def print_frame(step: "Step") -> None:
    from textmcp.analysis.header import header

    if step.frame:
        say(f"{header(step)}\n\n{step.frame.text}")


@click.command("show")
@click.argument("file", type=FILE)
@click.option("--step", "number", type=int, metavar="N", help="One step, with its frame.")
@click.option("--grep", metavar="TEXT", help="The steps at which TEXT appeared.")
@json_option
def show_command(file: Path, number: int | None, grep: str | None, as_json: bool) -> None:
    """List a journal's steps."""
    from textmcp.analysis.appearances import appearances
    from textmcp.export.session_facts import settings_of
    from textmcp.journal.reader import Journal
    from textmcp.journal.scrollback import with_lines_above

    with Journal(file) as journal:
        steps = journal.steps() if number is None else iter([journal.step(number)])
        if grep:
            wanted = number if number is None else journal.step(number).number
            every = with_lines_above(journal, even_busy=True)
            steps = (step for step in every if wanted in (None, step.number))
        found = list(appearances(steps, grep)) if grep else ((step, []) for step in steps)
        if as_json:
            print_json_steps(journal.meta, (step for step, _ in found))
        else:
            for label, value in () if grep else settings_of(journal):
                say(f"{label}: {value}")
            for step, lines in found:
                say("\n".join([step_line(step), *(f"{'':17}{line}" for line in lines)]))
                if number is not None:
                    for text in filter(None, (step.error, step.result)):
                        say(text)
                    print_frame(step)
    if grep and not found:
        say(f"No step shows {grep!r}.", err=True)
        sys.exit(DIFFERS)


def replay_offline(file: Path, as_json: bool) -> None:
    from textmcp.core.formatting import count
    from textmcp.journal.reader import Journal
    from textmcp.testing.verify import verify

    with Journal(file) as journal, progress("Checking", journal.step_count) as advance:
        outcome = verify(journal, lambda _: advance())
    steps = [pair.step for pair in outcome.pairs]
    framed = [step for step in steps if step.frame]
    checked = len(framed) - outcome.unchecked
    if as_json:
        counts = {"checked": checked, "unchecked": outcome.unchecked}
        print_json(outcome.to_dict() | counts | {"live": False})
    else:
        say("\n".join([*map(step_line, steps), ""]))
        if framed:
            print_frame(framed[-1])
            say()
        print_details(outcome)
        if checked:
            wrong = len(outcome.differing)
            verdict = f"were checked; {wrong} do not match" if wrong else "match"
            say(f"{count(checked, 'frame')} {verdict} the recorded output.")
        say("The app was not run. To run it and compare, add --live.")
    if outcome.error:
        say(f"textmcp: {outcome.error}", err=True)
    sys.exit(BAD_USAGE if outcome.error else DIFFERS if outcome.differing else 0)


@click.command("diff", cls=WritesReports)
@click.argument("a", type=FILE)
@click.argument("b", type=FILE)
@mask_options
@report_option
@json_option
def diff_command(a: Path, b: Path, report: Path | None, as_json: bool, **masks: Any) -> None:
    """Compare two journals step by step."""
    from textmcp.export.session_facts import theme_of
    from textmcp.journal.reader import Journal
    from textmcp.reports.terminal_report import summary
    from textmcp.testing.diff import diff
    from textmcp.testing.outcome import Outcome

    reports = Reports(page=report)
    try:
        reports.check()
        with Journal(a) as first, Journal(b) as second:
            outcome, theme = diff(first, second, masks_from(**masks)), theme_of(first)
    except TextmcpError as error:
        reports.try_to_write([Outcome.of_error(f"{a} → {b}", error)])
        raise
    is_reported = reports.write([outcome], theme)
    if as_json:
        print_json(outcome.to_dict())
    else:
        print_details(outcome, limit=5)
        say(f"{outcome.name}: {summary(outcome)}")
    sys.exit(BAD_USAGE if not is_reported else 0 if outcome.same else DIFFERS)
