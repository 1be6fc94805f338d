"""When a step passes, how long a run waits for it, and what an update refuses.

**Pass.** Nothing is left out of a comparison unless the test or the config says so, by a mask, by
`= moving` or by stating less. Beside what a step states, these always hold:

- Its call succeeds, and no error is logged but those that it lists.
- The app does not fail, unless the test expects that before its next input.
- A frame counts only once the app is idle on it, unless the step says `busy`. So the app must also
  be idle when the test ends or reloads it.

**Wait.** A step is over as soon as it passes, and fails once `Patience` has run out. A recorded
pause is kept for as long as the app has a timer that falls into it. Timers that are about to fire
are also waited out at the end, and after a frame that came late, to see that the app stays on it.

**Refuse.** An update accepts a changed screen. It does not accept what looks like a fault, unless
it is forced. `REFUSALS` lists those.
"""

from collections.abc import Callable, Iterator, Sequence, Set
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple

from textmcp.analysis.crash import stack_trace_in
from textmcp.compare.cells import compare_cells
from textmcp.compare.masks import Cell, Masks
from textmcp.core.errors import Code
from textmcp.core.step import Status, Step
from textmcp.redaction.stars import STAR_RUN
from textmcp.testing.outcome import Pair

if TYPE_CHECKING:
    from textmcp.actions.base import Action
    from textmcp.testing.model import TestStep

# Pass

MAX_LOOK_AHEAD = 20  # steps, whose errors may be logged early


class Leeway(NamedTuple):
    """What the steps around a step allow it, since an app's work does not stop at a call's end."""

    must_settle: bool = True  # It fails if the app is busy.
    may_end: bool = False  # The test expects the app to end here, or before its next input.
    coming_errors: Sequence[str] = ()  # Later steps list them, and they may be logged early.
    awaited_logs: Sequence[tuple[str, bool]] = ()  # Each is a text, and whether that is a regex.
    expects_crash: bool = False  # It names the status and the cause, which stand for the screen.
    compares_scrolled: bool = True  # If the top row moves, what scrolls off is a matter of chance.
    moved_before: Set[Cell] = frozenset()  # These are the moving cells of the last frame.


def state_passes(stated: Status | None, actual: Status, leeway: Leeway) -> bool:
    if stated and stated.ended:
        return actual == stated
    if actual.ended:
        return leeway.may_end or not (stated or actual.failed)
    return actual.state == "idle" or not leeway.must_settle


def is_race_with_exit(
    expected: Step, old: str | None, new: str | None, action: "type[Action]"
) -> bool:
    """Keys that follow the one that ends an app may or may not be sent in time."""
    has_ended = expected.status is not None and expected.status.ended
    return {old, new} == {None, Code.EXITED} and has_ended and not action.asserts


def leeway_of(steps: Sequence["TestStep"]) -> Iterator[Leeway]:
    """Yield the leeway of each of a test's steps."""
    moved: Set[Cell] = frozenset()
    for step, leeway in zip(steps, _leeway_between_inputs(steps), strict=True):
        is_scrolling = any(y == 0 for _, y in step.moving | moved)
        is_steady = not (step.is_busy or is_scrolling)
        yield leeway._replace(compares_scrolled=is_steady, moved_before=moved)
        if step.needs_frame and not step.is_busy:
            moved = step.moving


def _leeway_between_inputs(steps: Sequence["TestStep"]) -> Iterator[Leeway]:
    """An exit or an error that follows an input may come in any step before the next input."""
    stretches = _between_inputs(steps)
    ending: Status | None = None  # The test has expected this of the running app.
    names_cause = False
    for stretch, following in zip(stretches, [*stretches[1:], []], strict=True):
        if stretch[0].restarts:
            ending, names_cause = None, False
        ending = next(filter(None, map(_ending_in, stretch)), ending)
        names_cause |= bool(ending) and any(step.errors for step in (*stretch, *following[:1]))
        logs = _logs_awaited_in(stretch, ending)
        must_settle = _which_must_settle(stretch, following)
        for index, step in enumerate(stretch):
            later = [*stretch[index + 1 : index + MAX_LOOK_AHEAD], *following[:1]]
            yield Leeway(
                must_settle=next(must_settle),
                may_end=bool(ending or (step.is_busy and any(map(_ending_in, following)))),
                coming_errors=[entry for each in later for entry in each.errors],
                awaited_logs=logs,
                expects_crash=bool(ending and ending.crashed) and names_cause,
            )


def _which_must_settle(stretch: list["TestStep"], following: list["TestStep"]) -> Iterator[bool]:
    """The app must be idle on a frame. So it must at its end, unless the test last said `busy`."""
    was_said_busy = False
    for step, next_step in zip_longest(stretch, [*stretch[1:], *following[:1]]):
        was_said_busy = step.is_busy if step.state else was_said_busy
        is_last = step.is_end or bool(next_step and next_step.call.tool == "reload")
        yield not step.is_busy and (step.needs_frame or (is_last and not was_said_busy))


def _logs_awaited_in(stretch: list["TestStep"], ending: Status | None) -> list[tuple[str, bool]]:
    logs = [text for step in stretch for text in _awaited_logs(step)]
    if ending and ending.failed and not any(step.errors or step.is_complete for step in stretch):
        logs.append((".", True))  # A test that expects a failure need not list its errors.
    return logs


def _between_inputs(steps: Sequence["TestStep"]) -> list[list["TestStep"]]:
    stretches: list[list[TestStep]] = []
    for step in steps:
        if step.is_input or not stretches:
            stretches.append([])
        stretches[-1].append(step)
    return stretches


def _ending_in(step: "TestStep") -> Status | None:
    if isinstance(code := step.call.arguments.get("exitCode"), int):
        return Status("exited", str(code))
    return step.state if step.state and step.state.ended else None


def _awaited_logs(step: "TestStep") -> Iterator[tuple[str, bool]]:
    """A test that waits for an error in the logs expects it."""
    given = step.call.arguments
    if (
        given.get("logs")
        and given.get("gone") is not True
        and not (step.errors or step.is_complete)
    ):
        texts = given.get("text") or []
        for text in texts if isinstance(texts, list) else [texts]:
            yield str(text), given.get("regex") is True
        if isinstance(regex := given.get("regex"), str):
            yield regex, True


# Wait. Times are in seconds.

SLOWER = 1.25  # A run may take this many times as long as the recording did.
LONGEST_WAIT = 120.0  # No more of a recorded time is waited for.
MARGIN = 3.0  # A step fails if it still differs this much later.
BRIEF = 0.2  # This is the margin where differences are expected.
HANG = 10.0  # An update takes an app that is busy for less to be on a busy machine.
SHORTEST_PAUSE, LONGEST_PAUSE = 1.0, 3.0  # A test keeps such pauses. Settling covers shorter ones.
STAY = 1.5  # Timers that are due this soon are waited out, to see that the app stays on a frame.
LATENESS = 0.05  # A timer's work is done this long after it was due.
TICK = 1.1  # A clock has shown itself within this long.

RESTLESS = 3  # A row does not stay if it changes this many times, or goes back to what it showed.


class Patience(NamedTuple):
    """How long a step may take to pass, beyond the time that it took when it was recorded."""

    usual: float
    for_idle: float = 0.0  # while the app is busy, and should not be
    for_busy_frame: float = 0.0  # while it is busy, and may yet draw a frame recorded as busy
    for_timers: float = 0.0  # if a pending timer may yet draw a hand-written frame

    def with_app(self, step: "TestStep", *, is_busy: bool) -> float:
        if not is_busy:
            return self.usual
        is_open = step.is_busy or step.asks_for_a_frame
        return max(self.usual, self.for_busy_frame if is_open else self.for_idle)


class Policy(NamedTuple):
    """What a kind of run does about a step that differs."""

    patience: Patience
    later_patience: Patience  # once a step has differed, since later ones may well differ too
    stops_at: Callable[["Change"], bool]
    studies_motion: bool = False  # It watches the app there, so that its journal shows what moves.


def for_a_test() -> Policy:
    """It stops at the first difference, since later keys would mean something else."""
    return Policy(Patience(MARGIN), Patience(MARGIN), lambda change: bool(change.pair.found))


def for_an_update(*, forced: bool) -> Policy:
    """It can't wait for each step to pass, since some never will. So it waits for idle."""
    first = Patience(0, for_idle=HANG, for_busy_frame=MARGIN, for_timers=MARGIN)
    later = first._replace(for_busy_frame=BRIEF)
    return Policy(first, later, lambda change: bool(refusal_of(change, forced=forced)))


def for_a_survey(*, studies_motion: bool) -> Policy:
    """`stabilize` wants to see every step, and expects many to differ."""
    brief = Patience(BRIEF, for_idle=MARGIN)
    return Policy(brief, brief, lambda _: False, studies_motion)


def for_a_reproduction() -> Policy:
    """It goes on, since a report from another machine often differs in some detail."""
    return Policy(Patience(MARGIN), Patience(BRIEF), lambda _: False)


# Refuse


class Change(NamedTuple):
    """A step that an update would rewrite."""

    pair: Pair
    previous: Pair | None  # the last one that had a frame
    sent_input: bool
    masks: Masks


def _fails_a_call(change: Change) -> bool:
    """Only its author says which calls of a `.steps` file fail. A journal's may start to work."""
    pair = change.pair
    return "call" in pair.subjects and bool(pair.call_line or (pair.actual and pair.actual.error))


def _ends(change: Change) -> bool:
    """An app that failed, and now exits cleanly, has been mended."""
    old, new = (step and step.status for step in (change.pair.expected, change.pair.actual))
    is_worse = bool(new and (new.failed or (new.ended and not (old and old.ended))))
    return "state" in change.pair.subjects and is_worse


def _hangs(change: Change) -> bool:
    actual = change.pair.actual
    return "state" in change.pair.subjects and actual is not None and actual.is_busy


def _logs_an_error(change: Change) -> bool:
    return any(words.startswith("new error") for words in change.pair.differences)


def _shows_a_stack_trace(change: Change) -> bool:
    def trace_in(*steps: Step | None) -> set[str | None]:
        shown = (step for step in steps if step and step.frame)
        texts = (
            "\n".join([*(s.lines_above or ()), s.frame.text if s.frame else ""]) for s in shown
        )
        return {None, *map(stack_trace_in, texts)}

    earlier = change.previous.actual if change.previous else None
    return bool(trace_in(change.pair.actual) - trace_in(change.pair.expected, earlier))


def _shows_a_secret(change: Change) -> bool:
    """A run's frames have stars where the app showed a secret."""

    def count_in(step: Step | None) -> int:
        shown = [*(step.lines_above or ()), step.frame.text] if step and step.frame else []
        return len(STAR_RUN.findall("\n".join(shown)))

    return count_in(change.pair.actual) > count_in(change.pair.expected)


def _does_nothing(change: Change) -> bool:
    """Tell whether a key that changed the screen now leaves it as it was."""
    pair, previous = change.pair, change.previous
    if not (change.sent_input and previous and pair.subjects & {"text", "style"}):
        return False

    def differ(old: Step | None, new: Step | None) -> bool:
        if not (old and old.frame and new and new.frame):
            return True
        return bool(compare_cells(old.frame, new.frame, change.masks, pair.moving).rows)

    return not differ(previous.actual, pair.actual) and differ(previous.expected, pair.expected)


def _is_restless(change: Change) -> bool:
    return "motion" in change.pair.subjects


class Refusal(NamedTuple):
    holds: Callable[[Change], bool]
    reason: str  # It completes "Not updated, because ...".
    may_be_forced: bool = True


REFUSALS = (
    Refusal(_fails_a_call, "a call ended otherwise than the test says", may_be_forced=False),
    Refusal(_is_restless, "the screen keeps changing by itself", may_be_forced=False),
    Refusal(_ends, "the app crashed or quit where it did not before"),
    Refusal(_hangs, "the app stays busy"),
    Refusal(_logs_an_error, "the app logged a new error"),
    Refusal(_shows_a_stack_trace, "the app shows a stack trace"),
    Refusal(_shows_a_secret, "the app shows a secret where it did not before"),
    Refusal(_does_nothing, "an input that changed the screen now changes nothing"),
)


def refusal_of(change: Change, *, forced: bool) -> Refusal | None:
    kinds = (each for each in REFUSALS if not (forced and each.may_be_forced))
    return next((each for each in kinds if change.pair.differences and each.holds(change)), None)
