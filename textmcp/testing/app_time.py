"""These functions let the app's time pass in a run in virtual time, where nothing is waited for.

A test's calls move that time, and each step is checked once. Only the `after` and `pause` of a
step, which come from real time or from an author, need more. They become ordinary calls, so that
the run's own journal replays exactly too. `timer_waits` is the counterpart for real time.
"""

import time
from collections.abc import Callable

from textmcp.actions.base import FrameAction
from textmcp.actions.dispatch import perform
from textmcp.actions.registry import REPLAYED, traits_of
from textmcp.core.errors import Code
from textmcp.core.json_objects import Json
from textmcp.session.live_session import LiveSession
from textmcp.session.time_stepper import TimeStepper
from textmcp.testing import verdict_rules
from textmcp.testing.model import TestStep

ROUNDING_MS = 100  # A `.steps` file gives its times only this exactly.
LOOK_AHEAD = 5.0  # A late answer is sought for this many seconds of the app's time,
LONGEST_LOOK = 2.0  # and for no more than this many real ones.
# This call takes as much time as a run gives the app after the test's last step.
LAST_CALL = "advance_clock", {"by": f"{verdict_rules.TIMER_HORIZON:g}s"}


def stepper_of(session: LiveSession) -> TimeStepper | None:
    """Return what moves the time of the session's app, or None if it has no app or real time."""
    watcher = session.watcher if session.has_app else None
    return watcher if isinstance(watcher, TimeStepper) else None


def due_ms(step: TestStep) -> int:
    """Return how long after the last input the test says that `step` is drawn, or 0."""
    seconds = min(step.after, verdict_rules.LONGEST_WAIT)
    return round(seconds * 1000) + ROUNDING_MS if seconds else 0


def with_time_to_draw(step: TestStep, arguments: Json, step_ms: int) -> Json:
    """Return a call's `arguments`, with a `settleMs` if its frame is due later than `step_ms`."""
    if not (step.is_input and issubclass(traits_of(step.call.tool), FrameAction)):
        return arguments
    given = arguments.get("settleMs")
    is_late = due_ms(step) > (given if isinstance(given, int) else step_ms)
    return arguments | {"settleMs": due_ms(step)} if is_late else arguments


def pass_time(session: LiveSession, stepper: TimeStepper, since_input_ms: int) -> None:
    """Run the app until its last input is that long ago, as a journaled `advance_clock` call."""
    left = since_input_ms - stepper.since_input_ms
    if left <= 0 or session.app.ended:
        return
    with session.steps.step("advance_clock", {"by": f"{left}ms"}) as call:
        perform(session, call, REPLAYED)
    if call.error and call.error.code == Code.CANCELLED:
        raise call.error


def time_until(stepper: TimeStepper, holds: Callable[[], bool]) -> int | None:
    """Run the app on until `holds()`, and return the milliseconds since its last input.

    Return None if that does not come about soon.
    """
    end = time.monotonic() + LONGEST_LOOK
    stepper.wait(lambda: holds() or time.monotonic() > end, LOOK_AHEAD)
    return stepper.since_input_ms if holds() else None
