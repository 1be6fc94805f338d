"""Timers that have shown that they draw nothing.

That alone says little, since a debounce also draws nothing while its result stays the same. So it
is learned only of two kinds of wait that a debounce is not: a Go ticker, and the wait of a pool's
thread that has handed over a result and ends unless more work comes.
"""

from collections.abc import Iterator
from typing import NamedTuple

from textmcp.host.probe import Doing, Wait
from textmcp.settle.evidence import Observation
from textmcp.settle.thresholds import SAME_LENGTH, SAME_TIME

PROOFS = 2  # inputs after which it must have run out in silence
MAX_OUTCOMES = 8


class Silence(NamedTuple):
    outcomes: tuple[tuple[Wait, bool], ...] = ()  # of earlier inputs: whether it was silent
    # Since the input, each with the time of the last look that found it pending.
    expired: tuple[tuple[Wait, float], ...] = ()

    def is_proved_of(self, wait: Wait) -> bool:
        outcomes = [was_silent for other, was_silent in self.outcomes if same_length(wait, other)]
        return len(outcomes) >= PROOFS and all(outcomes)

    def after_look(self, candidates: list[Wait], last: Observation, seen: Observation) -> "Silence":
        expired = self.expired
        for wait in candidates:
            has_run_out = wait not in seen.waits and wait.deadline < seen.at + SAME_TIME
            if has_run_out and not any(same_length(wait, other) for other, _ in expired):
                expired += ((wait, last.at),)
        return self._replace(expired=expired)

    def after_rest(self, last: Observation) -> "Silence":
        return Silence((*self.outcomes, *self._new_outcomes(last))[-MAX_OUTCOMES:])

    def _new_outcomes(self, last: Observation) -> Iterator[tuple[Wait, bool]]:
        for wait, pending_at in self.expired:
            goes_on = wait.doing != Doing.TIMER and any(w.tid == wait.tid for w in last.waits)
            yield wait, last.changed_at <= pending_at and not goes_on


def same_length(wait: Wait, other: Wait) -> bool:
    """For timers of which only the deadline is known, and so the length only as well as the time
    when they were first seen."""
    if wait.timeout is None or other.timeout is None:
        return False
    return _kind(wait) == _kind(other) and abs(wait.timeout - other.timeout) < SAME_LENGTH


def _kind(wait: Wait) -> tuple[object, ...]:
    return wait.pid, wait.doing, wait.repeats, wait.lock
