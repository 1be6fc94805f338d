"""Formats the programs' results as a Markdown table, and each fault as a line."""

from collections.abc import Iterator, Sequence
from statistics import median

from tools.bench.harness import ms, table_line
from tools.zoo.driving import JudgedReply, ProgramResult

# These targets for the median lag are in seconds. The first is over the replies of all programs
# that only input can wake, and the others are for each program of that kind and of the other kind.
MEDIAN_LAG, LAG_IF_ONLY_INPUT_WAKES, LAG_IF_IT_WAKES_ITSELF = 0.020, 0.100, 0.300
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
- **`late:`** counts the replies whose header says that the screen changed after the reply before.
- **Needless `busy`:** the reply said busy, and the screen did not change.
- **Lag:** from the last byte to or from the app until the reply. A program that wakes by itself
  can't be proven idle, so its median may be 300 ms. That is one whose threads ran during a watch.
- **Highlight:** the first span holds the selected item, or there is none where nothing is selected.
  The frames are model-labelled, and one that is a matter of taste has no label.
- **Replays:** the session passes as a test, in a new home at the same path, with no masks and no
  fixed clock. It runs with `in_place = true` and `fresh_home = false`, to use that home.
"""
HEADER = (
    "| Program | Toolkit | Stale | Expired | `late:` | Needless `busy` | Wakes by itself "
    "| Median lag | Worst lag | Highlight | Replays |\n"
    "|---|---|---|---|---|---|---|---|---|---|---|"
)


def row(name: str, toolkit: str, results: Sequence[ProgramResult]) -> str:
    replies = [reply for result in results for reply in result.replies]
    if not replies:
        return f"| {name} | {toolkit} | not measured | | | | | | | | |"
    lags = [reply.lag for reply in replies]
    replays = [not result.replay_failure for result in results if result.replay_failure is not None]
    cells = (
        name,
        toolkit,
        share([reply.is_stale for reply in replies]),
        str(sum(reply.expired for reply in replies)),
        str(sum(reply.says_late for reply in replies)),
        str(sum(reply.is_needlessly_busy for reply in replies)),
        _yes_or_share([result.wakes_by_itself for result in results]),
        ms(median(lags)),
        ms(max(lags)),
        share(_highlights(results)),
        _yes_or_share(replays),
    )
    return table_line(*cells)


def _yes_or_share(outcomes: Sequence[bool]) -> str:
    return ("no", "yes")[outcomes[0]] if len(outcomes) == 1 else share(outcomes)


def _allowed_lag(result: ProgramResult) -> float:
    return LAG_IF_IT_WAKES_ITSELF if result.wakes_by_itself else LAG_IF_ONLY_INPUT_WAKES


def program_row(result: ProgramResult) -> str:
    return row(result.program.title, result.program.toolkit, [result])


def total_rows(results: Sequence[ProgramResult]) -> Iterator[str]:
    for name, held_aside in (("Tuned on", False), ("Held aside", True)):
        if group := [result for result in results if result.program.held_aside == held_aside]:
            yield row(f"**{name}**", "", group)
    yield row("**All**", "", results)


def faults(result: ProgramResult) -> Iterator[str]:
    for reply in result.replies:
        for reason in _faults_of(reply, _allowed_lag(result)):
            yield f"{result.program.name} step {reply.step} ({reply.input.source}): {reason}"
    if result.replay_failure:
        yield f"{result.program.name} does not replay: {result.replay_failure}"


def _faults_of(reply: JudgedReply, allowed_lag: float) -> Iterator[str]:
    if reply.is_stale:
        yield f"stale: {reply.later_change}"
    if reply.expired:
        yield f"expired by itself: {reply.later_change}"
    if reply.is_needlessly_busy:
        yield f"needlessly {reply.status}"
    if reply.lag > allowed_lag:
        yield f"slow: {reply.status} {ms(reply.lag)} after the last output"
    if reply.input.selected and not reply.names_selection:
        yield f"highlight: {reply.highlight!r}, not {reply.input.selected!r}"


def missed_targets(results: Sequence[ProgramResult]) -> Iterator[str]:
    replies = [reply for result in results for reply in result.replies]
    if any(reply.is_stale for reply in replies):
        yield "no stale reply"
    lags = [one.lag for result in results if not result.wakes_by_itself for one in result.replies]
    if lags and median(lags) >= MEDIAN_LAG:
        yield f"a median lag under {ms(MEDIAN_LAG)} in the programs that only input wakes"
    for result in results:
        if result.failure:
            yield f"{result.program.name} takes its inputs: {result.failure}"
        elif median(reply.lag for reply in result.replies) > _allowed_lag(result):
            yield f"{result.program.name}'s median lag within {ms(_allowed_lag(result))}"
    right = _highlights([result for result in results if result.program.held_aside])
    if sum(right) < RIGHT_HIGHLIGHTS * len(right):
        yield f"the highlight right in {RIGHT_HIGHLIGHTS:.0%} of the frames held aside"


def _highlights(results: Sequence[ProgramResult]) -> list[bool]:
    replies = (reply for result in results for reply in result.replies)
    return [reply.names_selection for reply in replies if reply.input.selected]


def share(outcomes: Sequence[bool]) -> str:
    """Count the true outcomes, as in "3 of 5"."""
    return f"{sum(outcomes)} of {len(outcomes)}" if outcomes else ""
