"""An interval timer is what `setitimer`, POSIX timers and `timerfd` have in common."""

from collections.abc import Callable

from textmcp.host.linux.pinning.trapped_call import TrappedCall
from textmcp.host.linux.virtual_time import time_values
from textmcp.host.linux.virtual_time.schedule import Appointment, Schedule
from textmcp.host.linux.virtual_time.time_values import read_time, write_times


class IntervalTimer:
    """An interval timer calls `fire` at a moment of virtual time, and then again each period.

    `fire` is told how many periods have ended, which is more than one if they are under a tick. If
    it raises OSError, the timer's owner has gone, and the timer stops.
    """

    def __init__(self, schedule: Schedule, rank: int, fire: Callable[[int], None]) -> None:
        self._schedule, self._rank, self._fire = schedule, rank, fire
        self._appointment: Appointment | None = None
        self._due = self._period = 0

    @property
    def left(self) -> int:
        """Return the time until it fires next, which is 0 only if it is not set."""
        return max(self._due - self._schedule.now, 1000) if self._appointment else 0

    def set(self, due: int | None, period: int = 0) -> None:
        """Set the timer for the schedule's time `due`, or stop it if that is None."""
        if self._appointment:
            self._appointment.cancel()
        self._due, self._period = due or 0, period
        self._appointment = None if due is None else self._schedule.add(due, self._rank, self._end)

    def tell(self, call: TrappedCall, address: int, unit: int) -> None:
        """Write the timer's period and the time that is left at `address`, as the kernel would."""
        write_times(call, address, unit, self._period, self.left)

    def _end(self) -> None:
        count = 1 + (self._schedule.now - self._due) // self._period if self._period else 1
        self.set(self._due + count * self._period if self._period else None, self._period)
        try:
            self._fire(count)
        except OSError:
            self.set(None)


def read_setting(call: TrappedCall, address: int, unit: int) -> tuple[int, int]:
    """Return the period and the first time of a timer's new setting. A time of 0 stops it."""
    return read_time(call, address, unit), read_time(call, address + time_values.SIZE, unit)
