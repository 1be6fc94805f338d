"""The schedule holds the app's virtual time, and everything that is due at a later moment."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

# Time moves in whole ticks. A runtime's own pauses of some microseconds, whose number is a matter
# of chance, therefore never show in what the app reads.
TICK = 1_000_000  # All times in this package are in nanoseconds.


@dataclass(order=True)
class Appointment:
    """An appointment is something to do once the virtual time has come to `due`."""

    due: int
    rank: int  # Of two that are due together, the one with the lower rank goes first.
    number: int
    action: Callable[[], None] | None = field(compare=False)

    def cancel(self) -> None:
        self.action = None


class Schedule:
    """A schedule keeps appointments in order. `now` counts from the start of the app."""

    def __init__(self) -> None:
        self.now = 0
        self._heap: list[Appointment] = []
        self._numbers = count()
        self._prune_at = 0

    def add(self, due: int, rank: int, action: Callable[[], None]) -> Appointment:
        """Arrange for `action` to be called at the first tick that is not before `due`."""
        if len(self._heap) > self._prune_at:  # Most timeouts are cancelled long before their time.
            self._heap = sorted(each for each in self._heap if each.action)
            self._prune_at = 2 * len(self._heap) + 64
        due = max(-(-due // TICK) * TICK, self.now)
        appointment = Appointment(due, rank, next(self._numbers), action)
        heapq.heappush(self._heap, appointment)
        return appointment

    def next_due(self) -> int | None:
        """Return the time of the earliest appointment, or None if there is none."""
        while self._heap and not self._heap[0].action:
            heapq.heappop(self._heap)
        return self._heap[0].due if self._heap else None

    def take_next(self, limit: int) -> Callable[[], None] | None:
        """Move `now` to the earliest appointment, and return its action.

        If there is none up to `limit`, move `now` to that limit and return None.
        """
        while self._heap and self._heap[0].due <= limit:
            appointment = heapq.heappop(self._heap)
            if appointment.action:
                self.now = appointment.due
                return appointment.action
        self.now = max(self.now, limit)
        return None
