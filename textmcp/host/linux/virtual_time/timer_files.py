"""This module runs the timers that a program reads as a file, which `timerfd_create` makes.

The kernel's own timer is left unset. When the virtual time has come, the tracer borrows the app's
descriptor for a moment, and adds to its count of expirations, which makes it readable.

All timerfds share one inode, and a descriptor may be copied or inherited. So each timer is known by
a number that is stored as the unset kernel timer's period, where /proc shows it.
"""

import fcntl
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from typing import NamedTuple

from textmcp.host.linux.pinning.ptrace import checked, libc, words
from textmcp.host.linux.pinning.seccomp import NUMBERS, Trap
from textmcp.host.linux.pinning.trapped_call import TrappedCall
from textmcp.host.linux.syscalls import TIMER_ABSTIME, read_file
from textmcp.host.linux.virtual_time.blocked_threads import BlockedThreads
from textmcp.host.linux.virtual_time.interval_timer import IntervalTimer, read_setting
from textmcp.host.linux.virtual_time.schedule import Schedule
from textmcp.host.linux.virtual_time.time_values import TIMESPEC
from textmcp.host.linux.virtual_time.timed_waits import INT_BITS
from textmcp.host.linux.virtual_time.virtual_clock import VirtualClock

SET_EXPIRATIONS = 0x40085400  # This is the ioctl TFD_IOC_SET_TICKS.
TIMER_INFO = re.compile(rb"clockid: (\d+)\nticks: (\d+)\n(?:.*\n)*it_interval: \((\d+),")


class TimerFile(NamedTuple):
    """A `TimerFile` is what /proc shows of one descriptor of a timerfd."""

    pid: int
    descriptor: int
    clock: int
    unread: int  # It has expired this often since it was last read.
    number: int  # This is 0 until the tracer has given it one.


class TimerFiles:
    """`TimerFiles` handles the calls that set and read a timerfd."""

    def __init__(
        self,
        schedule: Schedule,
        clock: VirtualClock,
        threads: BlockedThreads,
        report_error: Callable[[str], None],
    ) -> None:
        self._schedule, self._clock, self._threads = schedule, clock, threads
        self._report_error = report_error
        self._timers: dict[int, IntervalTimer] = {}  # The keys are their numbers.
        self._last_seen: dict[int, TimerFile] = {}

    def traps(self) -> list[Trap]:
        return [Trap("timerfd_settime", self._settime), Trap("timerfd_gettime", self._gettime)]

    def _settime(self, call: TrappedCall) -> None:
        descriptor, flags, new, old = call.arguments[:4]
        period, first = read_setting(call, new, TIMESPEC)
        file = _timer_file(call.pid, descriptor & INT_BITS)
        if not (file and (number := self._number_of(file, call.rank))):
            return
        is_absolute = flags & TIMER_ABSTIME
        due = self._clock.due(file.clock, first) if is_absolute else self._schedule.now + first

        def set_virtual_timer(result: int) -> int:
            if result == 0:
                self._timers[number].tell(call, old, TIMESPEC)
                self._timers[number].set(due if first else None, period)
            return result

        self._last_seen[number] = file
        # Stopping the kernel's timer also clears its count, as any new setting does.
        call.amend(2, words(number, 0, 0, 0), set_virtual_timer)

    def _gettime(self, call: TrappedCall) -> None:
        file = _timer_file(call.pid, call.arguments[0] & INT_BITS)
        if file and (timer := self._timers.get(file.number)):
            timer.tell(call, call.arguments[1], TIMESPEC)
            call.answer(0)

    def _number_of(self, file: TimerFile, rank: int) -> int | None:
        """Return the number of a file's virtual timer, or None if this system can't provide one."""
        if file.number in self._timers:
            return file.number
        try:
            _add_expirations(file, 1)  # The call that follows undoes this trial.
        except OSError as error:
            self._report_error(
                "The app's timerfd can't follow virtual time, as this system does not let its"
                f' tracer use it ({error.strerror}). Set time = "real".'
            )
            return None
        number = len(self._timers) + 1
        self._timers[number] = IntervalTimer(self._schedule, rank, partial(self._expire, number))
        return number

    def _expire(self, number: int, count: int) -> None:
        """Let the timer with this number expire. Raise OSError if the app has closed it."""
        last = self._last_seen[number]
        for file in chain([_timer_file(last.pid, last.descriptor)], self._all_files()):
            if file and file.number == number:
                self._last_seen[number] = file
                _add_expirations(file, count)
                return
        raise FileNotFoundError

    def _all_files(self) -> Iterator[TimerFile | None]:
        for pid in self._threads.processes:
            with suppress(OSError):
                for name in os.listdir(f"/proc/{pid}/fd"):  # noqa: PTH208
                    yield _timer_file(pid, int(name))


def _timer_file(pid: int, descriptor: int) -> TimerFile | None:
    """Describe a process's descriptor, or return None if it is no open timerfd."""
    with suppress(OSError):
        if info := TIMER_INFO.search(read_file(f"/proc/{pid}/fdinfo/{descriptor}")):
            return TimerFile(pid, descriptor, *map(int, info.groups()))
    return None


def _add_expirations(file: TimerFile, count: int) -> None:
    with _borrowed(file.pid, file.descriptor) as ours:
        fcntl.ioctl(ours, SET_EXPIRATIONS, words(file.unread + count))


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
