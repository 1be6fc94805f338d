"""This module learns which of an app's timers draw nothing when they fire, and need no waiting.

Drawing nothing proves little, since a debounce also draws nothing while its result stays the same.
So only two kinds of wait, which can't be debounces, are learned: a Go ticker, and the idle timeout
of a pool's thread that has delivered its result.
"""

from collections.abc import Iterator
from typing import NamedTuple

from textmcp.host.process_probe import ThreadState, Wait
from textmcp.settle.evidence import Observation
from textmcp.settle.thresholds import SAME_LENGTH, SAME_TIME

SILENT_RUNS_NEEDED = 2  # A timer must run out in silence after this many inputs.
MAX_OUTCOMES = 8


class SilentTimers(NamedTuple):
    """`SilentTimers` records whether the timers of earlier inputs changed the screen on firing."""

    # Each timer of an earlier input is paired with whether it drew nothing.
    outcomes: tuple[tuple[Wait, bool], ...] = ()
    # Each timer that has run out since the input is paired with when it was last seen pending.
    expired: tuple[tuple[Wait, float], ...] = ()

    def is_known_silent(self, wait: Wait) -> bool:
        """Return whether timers like `wait` have never drawn on firing, and so can be ignored.

        They must be of the same kind and length, and have fired after SILENT_RUNS_NEEDED inputs.
        """
        outcomes = [was_silent for other, was_silent in self.outcomes if same_length(wait, other)]
        return len(outcomes) >= SILENT_RUNS_NEEDED and all(outcomes)

    def after_look(
        self, candidates: list[Wait], last: Observation, seen: Observation
    ) -> "SilentTimers":
        """Return a copy that notes which timers in `candidates` fired between two snapshots.

        `last` is the earlier snapshot of the app, and `seen` the later one.
        """
        expired = self.expired
        for wait in candidates:
            has_run_out = wait not in seen.waits and wait.deadline < seen.at + SAME_TIME
            if has_run_out and not any(same_length(wait, other) for other, _ in expired):
                expired += ((wait, last.at),)
        return self._replace(expired=expired)

    def after_rest(self, last: Observation) -> "SilentTimers":
        """Return a copy for the next input, noting whether each timer that fired drew anything.

        `last` is the latest snapshot of the app, which has gone idle.
        """
        return SilentTimers((*self.outcomes, *self._new_outcomes(last))[-MAX_OUTCOMES:])

    def _new_outcomes(self, last: Observation) -> Iterator[tuple[Wait, bool]]:
        for wait, pending_at in self.expired:
            goes_on = wait.doing != ThreadState.TIMER and any(w.tid == wait.tid for w in last.waits)
            yield wait, last.changed_at <= pending_at and not goes_on


def same_length(wait: Wait, other: Wait) -> bool:
    """Return whether two timers are of one kind, and about as long as each other.

    The match is loose, since a Go timer's length is counted from when it was first seen.
    """
    if wait.timeout is None or other.timeout is None:
        return False
    return _kind(wait) == _kind(other) and abs(wait.timeout - other.timeout) < SAME_LENGTH


def _kind(wait: Wait) -> tuple[object, ...]:
    return wait.pid, wait.doing, wait.repeats, wait.lock
