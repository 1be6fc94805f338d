"""Formats the programs' results as a Markdown table, and each fault as a line."""

from collections.abc import Iterator, Sequence
from statistics import median

from tools.bench.harness import ms, table_line
from tools.zoo.driving import JudgedReply, ProgramResult

# The targets for the median lag are in seconds: one over all replies, and one for each program.
MEDIAN_LAG, LATE = 0.020, 0.100
RIGHT_HIGHLIGHTS = 0.95
METHOD = """\
{count} programs from conda-forge, Debian, PyPI and npm each get 15 to 20 inputs of ordinary work
through the Python API, in a throw-away home. Each is a file in `tools/zoo/programs/`. The Text.js
app is our own, made of the framework's components. {aside} are held aside: no rule is tuned on
them, and `--tuning` leaves them out.

- **Stale:** the reply said idle, and {watch} s later the screen's text or styles differed.
  A blinking cell is ignored, and so is text that the program's file says ticks.
- **Expired:** such a change that was not the input's doing, as when an earlier toast times out.
  Words left the screen and none came (numbers aside), and the same words leave it in a second run
  that stops before that input. Any other change counts as stale.
- **Needless `busy`:** the reply said busy, and the screen did not change.
- **Lag:** from the last byte to or from the app until the reply. A timer that draws nothing adds to
  it, as after each key in yazi, since it can't be told from a debounce.
- **Highlight:** the first span holds the selected item, or there is none where nothing is selected.
  The frames are model-labelled, and one that is a matter of taste has no label.
- **Replays:** the session passes as a test, in a new home at the same path, with no masks and no
  fixed clock. It runs with `in_place = true` and `fresh_home = false`, to use that home.
"""
HEADER = (
    "| Program | Toolkit | Stale | Expired | Needless `busy` | Median lag | Worst lag "
    "| Highlight | Replays |\n|---|---|---|---|---|---|---|---|---|"
)


def row(name: str, toolkit: str, results: Sequence[ProgramResult]) -> str:
    replies = [reply for result in results for reply in result.replies]
    if not replies:
        return f"| {name} | {toolkit} | not measured | | | | | | |"
    lags = [reply.lag for reply in replies]
    replays = [not result.replay_failure for result in results if result.replay_failure is not None]
    cells = (
        name,
        toolkit,
        share([reply.is_stale for reply in replies]),
        str(sum(reply.expired for reply in replies)),
        str(sum(reply.is_needlessly_busy for reply in replies)),
        ms(median(lags)),
        ms(max(lags)),
        share(_highlights(results)),
        ("no", "yes")[replays[0]] if len(replays) == 1 else share(replays),
    )
    return table_line(*cells)


def program_row(result: ProgramResult) -> str:
    return row(result.program.title, result.program.toolkit, [result])


def total_rows(results: Sequence[ProgramResult]) -> Iterator[str]:
    for name, held_aside in (("Tuned on", False), ("Held aside", True)):
        if group := [result for result in results if result.program.held_aside == held_aside]:
            yield row(f"**{name}**", "", group)
    yield row("**All**", "", results)


def faults(result: ProgramResult) -> Iterator[str]:
    for reply in result.replies:
        for reason in _faults_of(reply):
            yield f"{result.program.name} step {reply.step} ({reply.input.source}): {reason}"
    if result.replay_failure:
        yield f"{result.program.name} does not replay: {result.replay_failure}"


def _faults_of(reply: JudgedReply) -> Iterator[str]:
    if reply.is_stale:
        yield f"stale: {reply.later_change}"
    if reply.expired:
        yield f"expired by itself: {reply.later_change}"
    if reply.is_needlessly_busy:
        yield f"needlessly {reply.status}"
    if reply.lag > LATE:
        yield f"late: {reply.status} {ms(reply.lag)} after the last output"
    if reply.input.selected and not reply.names_selection:
        yield f"highlight: {reply.highlight!r}, not {reply.input.selected!r}"


def missed_targets(results: Sequence[ProgramResult]) -> Iterator[str]:
    replies = [reply for result in results for reply in result.replies]
    if any(reply.is_stale for reply in replies):
        yield "no stale reply"
    if replies and median(reply.lag for reply in replies) >= MEDIAN_LAG:
        yield f"a median lag under {ms(MEDIAN_LAG)}"
    for result in results:
        if result.failure:
            yield f"{result.program.name} takes its inputs: {result.failure}"
        elif median(reply.lag for reply in result.replies) > LATE:
            yield f"{result.program.name}'s median lag within {ms(LATE)}"
    right = _highlights([result for result in results if result.program.held_aside])
    if sum(right) < RIGHT_HIGHLIGHTS * len(right):
        yield f"the highlight right in {RIGHT_HIGHLIGHTS:.0%} of the frames held aside"


def _highlights(results: Sequence[ProgramResult]) -> list[bool]:
    replies = (reply for result in results for reply in result.replies)
    return [reply.names_selection for reply in replies if reply.input.selected]


def share(outcomes: Sequence[bool]) -> str:
    """Count the true outcomes, as in "3 of 5"."""
    return f"{sum(outcomes)} of {len(outcomes)}" if outcomes else ""
