"""These are the changes that an update refuses to accept.

An update accepts a changed screen. It refuses what looks like a fault of the app, and `REFUSALS`
lists those faults. Most of them can be accepted by force.
"""

from collections.abc import Callable
from typing import NamedTuple

from textmcp.analysis.crash import stack_trace_in
from textmcp.compare.cells import compare_cells
from textmcp.compare.masks import Masks
from textmcp.core.step import Step
from textmcp.redaction.star_out import STAR_RUN
from textmcp.testing.outcome import ComparedStep


class Change(NamedTuple):
    """A `Change` holds one step's comparison of expected and actual.

    It adds the context that is needed to decide whether an update may accept the difference.
    """

    compared: ComparedStep
    previous: ComparedStep | None  # This is the last step before it that had a frame.
    sent_input: bool
    masks: Masks


def _fails_a_call(change: Change) -> bool:
    """Tell whether a call failed unexpectedly, or succeeded where a `.steps` file says it fails.

    In a journal, a call that used to fail and now succeeds is acceptable. In a `.steps` file, only
    the author may change which calls fail.
    """
    compared = change.compared
    is_in_steps_file = bool(compared.call_line)
    has_failed = bool(compared.actual and compared.actual.error)
    return "call" in compared.subjects and (is_in_steps_file or has_failed)


def _keeps_changing(change: Change) -> bool:
    return "motion" in change.compared.subjects


def _ends_newly(change: Change) -> bool:
    """Tell whether the app failed in a new way, or quit where it should still be running."""
    compared = change.compared
    old, new = (step.status if step else None for step in (compared.expected, compared.actual))
    if not (new and "state" in compared.subjects):
        return False
    # An app that failed before, and exits cleanly in this run, has been mended.
    had_ended = old is not None and old.ended
    return new.failed or (new.ended and not had_ended)


def _hangs(change: Change) -> bool:
    actual = change.compared.actual
    return "state" in change.compared.subjects and actual is not None and actual.is_busy


def _logs_an_error(change: Change) -> bool:
    return any(words.startswith("new error") for words in change.compared.messages)


def _shows_a_stack_trace(change: Change) -> bool:
    """Tell whether the app shows a stack trace that was neither expected nor there a step ago."""
    earlier = change.previous.actual if change.previous else None
    trace = stack_trace_in(_shown_text(change.compared.actual))
    known = (stack_trace_in(_shown_text(step)) for step in (change.compared.expected, earlier))
    return trace is not None and trace not in known


def _shows_a_secret(change: Change) -> bool:
    """Tell whether the app shows more redacted secrets (stars) than the expected screen."""
    actual = STAR_RUN.findall(_shown_text(change.compared.actual))
    expected = STAR_RUN.findall(_shown_text(change.compared.expected))
    return len(actual) > len(expected)


def _shown_text(step: Step | None) -> str:
    """Return the text of a step's frame, after the lines that scrolled off the top."""
    return "\n".join([*(step.lines_above or ()), step.frame.text]) if step and step.frame else ""


def _does_nothing(change: Change) -> bool:
    """Tell whether an input that should change the screen has left it as it was."""
    compared, previous = change.compared, change.previous
    if not (change.sent_input and previous and compared.subjects & {"text", "style"}):
        return False

    def differ(old: Step | None, new: Step | None) -> bool:
        if not (old and old.frame and new and new.frame):
            return True
        return bool(compare_cells(old.frame, new.frame, change.masks, compared.moving).rows)

    return not differ(previous.actual, compared.actual) and differ(
        previous.expected, compared.expected
    )


class Refusal(NamedTuple):
    """A `Refusal` is a kind of change that looks like a bug, so an update will not accept it."""

    applies_to: Callable[[Change], bool]
    reason: str  # It completes "Not updated, because ...".
    may_be_forced: bool = True


REFUSALS = (
    Refusal(_fails_a_call, "a call ended otherwise than the test says", may_be_forced=False),
    Refusal(_keeps_changing, "the screen keeps changing by itself", may_be_forced=False),
    Refusal(_ends_newly, "the app crashed or quit where it did not before"),
    Refusal(_hangs, "the app stays busy"),
    Refusal(_logs_an_error, "the app logged a new error"),
    Refusal(_shows_a_stack_trace, "the app shows a stack trace"),
    Refusal(_shows_a_secret, "the app shows a secret where it did not before"),
    Refusal(_does_nothing, "an input that changed the screen now changes nothing"),
)


def refusal_of(change: Change, *, forced: bool) -> Refusal | None:
    """Return the first reason why an update must not accept `change`, if there is one."""
    if not change.compared.differs:
        return None
    in_force = (each for each in REFUSALS if not (forced and each.may_be_forced))
    return next((each for each in in_force if each.applies_to(change)), None)
