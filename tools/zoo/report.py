"""The visits as a Markdown table, and each fault as a line."""

from collections.abc import Iterator, Sequence
from statistics import median

from tools.bench.harness import ms
from tools.zoo.visit import Visit

MEDIAN_LAG, LATE = 0.020, 0.100  # the targets, in seconds: for all replies, and for any program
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
- **Lag:** from the last byte to or from the app until the reply.
- **Highlight:** the first span holds the selected item, or there is none where nothing is selected.
  The frames are model-labelled, and one that is a matter of taste has no label.
- **Replays:** `replay --live` passes in a new home at the same path, with no masks and no fixed
  clock.
"""
HEADER = (
    "| Program | Toolkit | Stale | Expired | Needless `busy` | Median lag | Worst lag "
    "| Highlight | Replays |\n|---|---|---|---|---|---|---|---|---|"
)


def row(name: str, toolkit: str, visits: Sequence[Visit]) -> str:
    answers = [answer for visit in visits for answer in visit.answers]
    if not answers:
        return f"| {name} | {toolkit} | not measured | | | | | | |"
    lags = [answer.lag for answer in answers]
    replays = [not visit.replay_failure for visit in visits if visit.replay_failure is not None]
    cells = (
        name,
        toolkit,
        _share([answer.is_stale for answer in answers]),
        str(sum(answer.expired for answer in answers)),
        str(sum(answer.is_needlessly_busy for answer in answers)),
        ms(median(lags)),
        ms(max(lags)),
        _share(_highlights(visits)),
        ("no", "yes")[replays[0]] if len(replays) == 1 else _share(replays),
    )
    return f"| {' | '.join(cells)} |"


def program_row(visit: Visit) -> str:
    program = visit.program
    return row(program.name + " (held aside)" * program.held_aside, program.toolkit, [visit])


def total_rows(visits: Sequence[Visit]) -> Iterator[str]:
    for name, held_aside in (("Tuned on", False), ("Held aside", True)):
        if group := [visit for visit in visits if visit.program.held_aside == held_aside]:
            yield row(f"**{name}**", "", group)
    yield row("**All**", "", visits)


def faults(visit: Visit) -> Iterator[str]:
    for answer in visit.answers:
        reasons = (
            answer.is_stale and f"stale: {answer.sequel}",
            answer.expired and f"expired by itself: {answer.sequel}",
            answer.is_needlessly_busy and f"needlessly {answer.status}",
            answer.lag > LATE and f"late: {answer.status} {ms(answer.lag)} after the last output",
            answer.input.selected
            and not answer.names_selection
            and f"highlight: {answer.highlight!r}, not {answer.input.selected!r}",
        )
        for reason in filter(None, reasons):
            yield f"{visit.program.name} step {answer.step} ({answer.input.source}): {reason}"
    if visit.replay_failure:
        yield f"{visit.program.name} does not replay: {visit.replay_failure}"


def missed_targets(visits: Sequence[Visit]) -> Iterator[str]:
    answers = [answer for visit in visits for answer in visit.answers]
    if any(answer.is_stale for answer in answers):
        yield "no stale reply"
    if answers and median(answer.lag for answer in answers) >= MEDIAN_LAG:
        yield f"a median lag under {ms(MEDIAN_LAG)}"
    for visit in visits:
        if visit.failure:
            yield f"{visit.program.name} takes its inputs: {visit.failure}"
        elif median(answer.lag for answer in visit.answers) > LATE:
            yield f"{visit.program.name}'s median lag within {ms(LATE)}"
    right = _highlights([visit for visit in visits if visit.program.held_aside])
    if sum(right) < RIGHT_HIGHLIGHTS * len(right):
        yield f"the highlight right in {RIGHT_HIGHLIGHTS:.0%} of the frames held aside"


def _highlights(visits: Sequence[Visit]) -> list[bool]:
    return [a.names_selection for visit in visits for a in visit.answers if a.input.selected]


def _share(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)}" if outcomes else ""
