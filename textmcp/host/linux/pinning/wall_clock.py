"""This module makes a traced app's system calls use its fixed wall clock.

Calls that read the time get the app's time, and calls that wait until a time get their deadline
adjusted.
"""

import errno
import re
import struct
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from textmcp.host.linux.pinning.ptrace import RESTART_UNLESS_HANDLED, words
from textmcp.host.linux.pinning.seccomp import Trap, equals, is_set
from textmcp.host.linux.pinning.trapped_call import TrappedCall
from textmcp.host.linux.syscalls import (
    FUTEX_CLOCK_REALTIME,
    FUTEX_COMMAND,
    TIMER_ABSTIME,
    read_file,
)
from textmcp.host.pins import SECOND, Clock

WALL_CLOCKS = (0, 5, 8, 11)  # These are CLOCK_REALTIME, its coarse and alarm forms, and CLOCK_TAI.
FUTEX_LOCK_PI = 6
LATEST = 2**63 - 1
# A call that a signal has interrupted has one of these results.
RESTARTS = (-errno.EINTR, -512, -513, RESTART_UNLESS_HANDLED)
RESUME_CALL = -516  # The kernel would resume such a call without the filter.


class WallWait(NamedTuple):
    """A `WallWait` records a thread's latest wait until a time of day, with the deadline on both
    the app's fixed clock and the real clock.
    """

    deadline: int  # This is on the app's clock.
    real_deadline: int
    step: int  # The deadline is this much later than the one before.
    was_interrupted: bool = False


class WallClockCalls:
    """`WallClockCalls` handles a traced app's system calls that read the wall clock or wait until a
    time, so that they follow the app's fixed `clock` and not the real one.
    """

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self._waits: dict[int, WallWait] = {}

    def traps(self) -> list[Trap]:
        futex, sleep, queue = (partial(self._wait, argument) for argument in (3, 2, 4))
        absolute = is_set(1, TIMER_ABSTIME)
        return [
            Trap("time", self._time),
            Trap("gettimeofday", self._gettimeofday),
            *(Trap("clock_gettime", self._clock_gettime, (equals(0, c),)) for c in WALL_CLOCKS),
            *(Trap("clock_nanosleep", sleep, (equals(0, c), absolute)) for c in WALL_CLOCKS),
            Trap("futex", futex, (is_set(1, FUTEX_CLOCK_REALTIME), is_set(3))),
            Trap("futex", futex, (equals(1, FUTEX_LOCK_PI, FUTEX_COMMAND), is_set(3))),
            Trap("futex_waitv", futex, (equals(4, time.CLOCK_REALTIME), is_set(3))),
            Trap("mq_timedsend", queue, (is_set(4),)),
            Trap("mq_timedreceive", queue, (is_set(4),)),
            Trap("timer_settime", partial(self._set_timer, _clock_of_timer), (absolute,)),
            Trap("timerfd_settime", partial(self._set_timer, _clock_of_timerfd), (absolute,)),
        ]

    def forget(self, tid: int) -> None:
        self._waits.pop(tid, None)

    def _time(self, call: TrappedCall) -> None:
        seconds = self.clock.now() // SECOND
        if call.arguments[0]:
            call.memory.write(call.arguments[0], words(seconds))
        call.answer(seconds)

    def _gettimeofday(self, call: TrappedCall) -> None:
        values = (
            words(*divmod(self.clock.now() // 1000, 10**6)),
            words(0),
        )  # The zone is obsolete.
        for address, value in zip(call.arguments, values, strict=False):
            if address:
                call.memory.write(address, value)
        call.answer(0)

    def _clock_gettime(self, call: TrappedCall) -> None:
        call.memory.write(call.arguments[1], words(*divmod(self.clock.now(), SECOND)))
        call.answer(0)

    def _set_timer(self, clock_of: Callable[[int, int], int], call: TrappedCall) -> None:
        setting = call.memory.read(call.arguments[2], 32)
        interval, is_armed = setting[:16], any(setting[16:])
        if is_armed and clock_of(call.tid, call.arguments[0] & 0xFFFFFFFF) in WALL_CLOCKS:
            self._wait(2, call, interval)

    def _wait(self, argument: int, call: TrappedCall, before: bytes = b"") -> None:
        """Convert a system call's deadline from the app's fixed clock to the real clock.

        `argument` is the index of the call's argument that points at the deadline.

        `before` are the bytes that precede the deadline in its structure.
        """
        given = call.memory.read(call.arguments[argument] + len(before), 16)
        seconds, nanoseconds = struct.unpack("qq", given)
        if seconds < 0 or not 0 <= nanoseconds < SECOND:
            return  # The kernel will refuse it.
        wait = self._translate(seconds * SECOND + nanoseconds, self._waits.get(call.tid))

        def remember(result: int) -> int:
            result = RESTART_UNLESS_HANDLED if result == RESUME_CALL else result
            self._waits[call.tid] = wait._replace(was_interrupted=result in RESTARTS)
            return result

        real = min(max(wait.real_deadline, 1), LATEST)
        call.amend(argument, before + words(*divmod(real, SECOND)), remember)

    def _translate(self, deadline: int, last: WallWait | None) -> WallWait:
        """Return a `WallWait` with the real time at which a wait until the app's `deadline` should
        end.

        That is normally as far from now as `deadline` is from the app's time. On a frozen clock,
        this rule would restart a wait after each signal, and make the ticks of `next += period`
        ever longer. So the thread's `last` wait is taken into account.
        """
        real = time.time_ns() + deadline - self.clock.now()
        step = 0
        if last and not self.clock.runs:
            step = deadline - last.deadline
            if last.was_interrupted and not step:
                return last
            if step == last.step > 0:
                real = min(real, max(last.real_deadline, time.time_ns() - step) + step)
        return WallWait(deadline, real, step)


def _clock_of_timerfd(tid: int, descriptor: int) -> int:
    found = re.search(rb"clockid: (\d+)", read_file(f"/proc/{tid}/fdinfo/{descriptor}"))
    return int(found[1]) if found else -1


def _clock_of_timer(tid: int, timer: int) -> int:
    timers = read_file(f"/proc/{tid}/timers", 2**16)
    found = re.search(rb"(?ms)^ID: %d$.*?^ClockID: (-?\d+)" % timer, timers)
    return int(found[1]) if found else -1
