"""This module runs the timers that a program reads as a file, which `timerfd_create` makes.

The kernel's own timer is left unset. When the virtual time has come, the tracer borrows the app's
descriptor for a moment, and adds to its count of expirations, which makes it readable.
"""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from textmcp.host.linux.pinning.ptrace import checked, libc, words
from textmcp.host.linux.pinning.seccomp import NUMBERS, Trap
from textmcp.host.linux.pinning.trapped_call import TrappedCall
from textmcp.host.linux.syscalls import TIMER_ABSTIME, read_file
from textmcp.host.linux.virtual_time import time_values
from textmcp.host.linux.virtual_time.interval_timer import IntervalTimer, read_setting
from textmcp.host.linux.virtual_time.schedule import Schedule
from textmcp.host.linux.virtual_time.time_values import TIMESPEC
from textmcp.host.linux.virtual_time.timed_waits import INT_BITS
from textmcp.host.linux.virtual_time.virtual_clock import VirtualClock

SET_EXPIRATIONS = 0x40085400  # This is the ioctl TFD_IOC_SET_TICKS.


class TimerFiles:
    """`TimerFiles` handles the calls that create, set and read a timerfd."""

    def __init__(
        self, schedule: Schedule, clock: VirtualClock, report_error: Callable[[str], None]
    ) -> None:
        self._schedule, self._clock, self._report_error = schedule, clock, report_error
        self._timers: dict[
            int, dict[int, IntervalTimer]
        ] = {}  # They are by process and descriptor.

    def traps(self) -> list[Trap]:
        return [
            Trap("timerfd_create", self._create),
            Trap("timerfd_settime", self._settime),
            Trap("timerfd_gettime", self._gettime),
        ]

    def forget(self, pid: int) -> None:
        for timer in self._timers.pop(pid, {}).values():
            timer.set(None)

    def _create(self, call: TrappedCall) -> None:
        def stop_closed_timer(descriptor: int) -> int:
            if closed := self._timers.get(call.pid, {}).pop(descriptor, None):
                closed.set(None)
            return descriptor

        call.replace({}, stop_closed_timer)

    def _settime(self, call: TrappedCall) -> None:
        descriptor, flags, new, old = call.arguments[0] & INT_BITS, *call.arguments[1:4]
        period, first = read_setting(call, new, TIMESPEC)
        clock = _field(call.pid, descriptor, b"clockid")
        due = self._clock.due(clock, first) if flags & TIMER_ABSTIME else self._schedule.now + first
        if not (timer := self._timer(call, descriptor)):
            return

        def set_virtual_timer(result: int) -> int:
            if result == 0:
                timer.tell(call, old, TIMESPEC)
                timer.set(due if first else None, period)
            return result

        # Stopping the kernel's timer also clears its count, as any new setting does.
        call.amend(2, bytes(2 * time_values.SIZE), set_virtual_timer)

    def _gettime(self, call: TrappedCall) -> None:
        if timer := self._timers.get(call.pid, {}).get(call.arguments[0] & INT_BITS):
            timer.tell(call, call.arguments[1], TIMESPEC)
            call.answer(0)

    def _timer(self, call: TrappedCall, descriptor: int) -> IntervalTimer | None:
        """Return the virtual timer of a descriptor, or None if this system can't provide one."""
        timers = self._timers.setdefault(call.pid, {})
        if descriptor not in timers:
            try:
                _expire(call.pid, descriptor, 1)  # The call that follows undoes this trial.
            except OSError as error:
                self._report_error(
                    "The app's timerfd can't follow virtual time, as this system does not let its"
                    f' tracer use it ({error.strerror}). Set time = "real".'
                )
                return None
            fire = partial(_expire, call.pid, descriptor)
            timers[descriptor] = IntervalTimer(self._schedule, call.rank, fire)
        return timers[descriptor]


def _expire(pid: int, descriptor: int, count: int) -> None:
    unread = _field(pid, descriptor, b"ticks")
    with _borrowed(pid, descriptor) as ours:
        fcntl.ioctl(ours, SET_EXPIRATIONS, words(unread + count))


def _field(pid: int, descriptor: int, name: bytes) -> int:
    """Return a number that /proc shows of a timerfd. Raise OSError for any other descriptor."""
    info = read_file(f"/proc/{pid}/fdinfo/{descriptor}").split()
    if b"clockid:" not in info:
        raise OSError
    return int(info[info.index(name + b":") + 1])


@contextmanager
def _borrowed(pid: int, descriptor: int) -> Iterator[int]:
    """Yield a copy of a process's descriptor. A lasting one would keep its file in every epoll."""
    process = os.pidfd_open(pid)
    try:
        checked(ours := libc.syscall(NUMBERS["pidfd_getfd"], process, descriptor, 0))
    finally:
        os.close(process)
    try:
        yield ours
    finally:
        os.close(ours)
