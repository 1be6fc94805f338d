"""This module runs the timers that send a signal: `alarm`, `setitimer` and POSIX timers.

The kernel's own timer is never set. The tracer sends the signal when the virtual time has come.
"""

import os
import signal
import struct
from dataclasses import dataclass
from functools import partial

from textmcp.host.linux.pinning.ptrace import checked, libc
from textmcp.host.linux.pinning.seccomp import NUMBERS, Trap, equals
from textmcp.host.linux.pinning.trapped_call import TrappedCall
from textmcp.host.linux.syscalls import TIMER_ABSTIME
from textmcp.host.linux.virtual_time.interval_timer import IntervalTimer, read_setting
from textmcp.host.linux.virtual_time.schedule import Schedule
from textmcp.host.linux.virtual_time.time_values import TIMESPEC, TIMEVAL
from textmcp.host.linux.virtual_time.timed_waits import INT_BITS
from textmcp.host.linux.virtual_time.virtual_clock import VIRTUAL_CLOCKS, VirtualClock
from textmcp.host.pins import SECOND

SIGEV_SIGNAL, SIGEV_NONE, SIGEV_THREAD_ID = 0, 1, 4
SI_TIMER = -2
SIGEVENT = struct.Struct("qiii")  # It has a value, a signal, a way to notify, and a thread's id.
SIGINFO = struct.Struct("i4xi4xiiq96x")  # It has a signal, a code, a timer, an overrun and a value.


@dataclass
class PosixTimer:
    clock: int
    timer: IntervalTimer


class SignalTimers:
    """`SignalTimers` handles the calls that create, set and read a process's signal timers."""

    def __init__(self, schedule: Schedule, clock: VirtualClock) -> None:
        self._schedule, self._clock = schedule, clock
        self._alarms: dict[int, IntervalTimer] = {}  # Each process has one.
        self._timers: dict[int, dict[int, PosixTimer]] = {}  # They are by process, and then by id.

    def traps(self) -> list[Trap]:
        is_real = (equals(0, signal.ITIMER_REAL),)  # The others count CPU time.
        return [
            Trap("alarm", self._alarm),
            Trap("setitimer", self._setitimer, is_real),
            Trap("getitimer", self._getitimer, is_real),
            *(Trap("timer_create", self._create, (equals(0, clock),)) for clock in VIRTUAL_CLOCKS),
            Trap("timer_settime", self._settime),
            Trap("timer_gettime", self._gettime),
            Trap("timer_delete", self._delete),
        ]

    def forget(self, pid: int, *, keep_alarm: bool = False) -> None:
        """Stop the timers of a process that has ended. Its alarm outlives an exec."""
        for posix in self._timers.pop(pid, {}).values():
            posix.timer.set(None)
        if not keep_alarm and (alarm := self._alarms.pop(pid, None)):
            alarm.set(None)

    def _alarm_of(self, call: TrappedCall) -> IntervalTimer:
        pid = call.pid
        alarm = IntervalTimer(self._schedule, call.rank, lambda _: os.kill(pid, signal.SIGALRM))
        return self._alarms.setdefault(pid, alarm)

    def _alarm(self, call: TrappedCall) -> None:
        alarm, seconds = self._alarm_of(call), call.arguments[0] & INT_BITS
        call.answer(alarm.left and max(round(alarm.left / SECOND), 1))
        alarm.set(self._schedule.now + seconds * SECOND if seconds else None)

    def _setitimer(self, call: TrappedCall) -> None:
        alarm, (_, new, old) = self._alarm_of(call), call.arguments[:3]
        period, first = read_setting(call, new, TIMEVAL) if new else (0, 0)
        alarm.tell(call, old, TIMEVAL)
        alarm.set(self._schedule.now + first if first else None, period if first else 0)
        call.answer(0)

    def _getitimer(self, call: TrappedCall) -> None:
        self._alarm_of(call).tell(call, call.arguments[1], TIMEVAL)
        call.answer(0)

    def _create(self, call: TrappedCall) -> None:
        """Let the kernel create a timer, and keep a virtual one in its place under the same id."""
        clock, event_at, id_at = call.arguments[:3]
        event = SIGEVENT.unpack(call.memory.read(event_at, SIGEVENT.size)) if event_at else None

        def remember(result: int) -> int:
            if result == 0:
                (timer_id,) = struct.unpack("i", call.memory.read(id_at, 4))
                notice = event or (timer_id, signal.SIGALRM, SIGEV_SIGNAL, 0)
                timer = IntervalTimer(
                    self._schedule, call.rank, partial(_notify, call.pid, timer_id, notice)
                )
                timers = self._timers.setdefault(call.pid, {})
                timers[timer_id] = PosixTimer(clock & INT_BITS, timer)
            return result

        call.replace({}, remember)

    def _find(self, call: TrappedCall) -> PosixTimer | None:
        return self._timers.get(call.pid, {}).get(call.arguments[0] & INT_BITS)

    def _settime(self, call: TrappedCall) -> None:
        if posix := self._find(call):
            _, flags, new, old = call.arguments[:4]
            period, first = read_setting(call, new, TIMESPEC)
            is_absolute = flags & TIMER_ABSTIME
            due = self._clock.due(posix.clock, first) if is_absolute else self._schedule.now + first
            posix.timer.tell(call, old, TIMESPEC)
            posix.timer.set(due if first else None, period)
            call.answer(0)

    def _gettime(self, call: TrappedCall) -> None:
        if posix := self._find(call):
            posix.timer.tell(call, call.arguments[1], TIMESPEC)
            call.answer(0)

    def _delete(self, call: TrappedCall) -> None:
        if posix := self._timers.get(call.pid, {}).pop(call.arguments[0] & INT_BITS, None):
            posix.timer.set(None)


def _notify(pid: int, timer_id: int, event: tuple[int, ...], count: int) -> None:
    """Send a POSIX timer's signal, with the same details that the kernel would give it."""
    value, number, how, tid = event
    details = SIGINFO.pack(number, SI_TIMER, timer_id, count - 1, value)
    if how & SIGEV_THREAD_ID:
        checked(libc.syscall(NUMBERS["rt_tgsigqueueinfo"], pid, tid, number, details))
    elif how != SIGEV_NONE:
        checked(libc.syscall(NUMBERS["rt_sigqueueinfo"], pid, number, details))
