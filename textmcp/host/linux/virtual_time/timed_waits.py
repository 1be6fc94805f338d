"""This module makes each wait with a timeout last until its deadline in virtual time.

The thread goes into the same system call with no timeout, so any real event still wakes it. At the
deadline the tracer interrupts the call, and gives it the result that its timeout would have had.
"""

import errno
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from time import CLOCK_MONOTONIC, CLOCK_REALTIME
from typing import NamedTuple

from textmcp.host.linux.pinning import ptrace
from textmcp.host.linux.pinning.seccomp import NUMBERS, Trap, equals, is_set
from textmcp.host.linux.pinning.trapped_call import TrappedCall
from textmcp.host.linux.pinning.wall_clock import FUTEX_LOCK_PI, RESTARTS, RESUME_CALL
from textmcp.host.linux.syscalls import (
    FUTEX_CLOCK_REALTIME,
    FUTEX_COMMAND,
    FUTEX_WAIT,
    FUTEX_WAIT_BITSET,
    TIMER_ABSTIME,
    read_file,
)
from textmcp.host.linux.virtual_time import time_values
from textmcp.host.linux.virtual_time.schedule import TICK, Appointment, Schedule
from textmcp.host.linux.virtual_time.time_values import TIMESPEC, TIMEVAL, read_time, write_times
from textmcp.host.linux.virtual_time.turns import Turns
from textmcp.host.linux.virtual_time.virtual_clock import VIRTUAL_CLOCKS, VirtualClock

FUTEX_WAIT_REQUEUE_PI, FUTEX_LOCK_PI2 = 11, 13
FUTEX_WAITS = (FUTEX_WAIT, FUTEX_WAIT_BITSET, FUTEX_LOCK_PI, FUTEX_WAIT_REQUEUE_PI, FUTEX_LOCK_PI2)
INTERRUPTED = (*RESTARTS, RESUME_CALL)
RESTART_IF_ASKED, ALWAYS_RESTART = -512, -513
INT_BITS, SIGN_BIT = 0xFFFFFFFF, 0x80000000
MILLISECOND = 1_000_000
SHORTEST_WAIT = 50_000  # The kernel too lets a wait take this much longer than was asked.
POLLS_AFTER_TIMEOUT = 20  # A thread that polls this often is waiting for the clock to move on.
ENDLESS_SLEEP = dict.fromkeys(range(5), 0)  # These are the arguments of a ppoll that never ends.

# These calls take their timeout as an int of milliseconds, in the argument with this index.
MILLISECOND_CALLS = {"poll": 2, "epoll_wait": 3, "epoll_pwait": 3}
# These take a pointer to a span of time. Each has that argument's index, and its timeout's result.
SPAN_CALLS = {
    "ppoll": (2, 0),
    "epoll_pwait2": (3, 0),
    "io_getevents": (4, 0),
    "rt_sigtimedwait": (2, -errno.EAGAIN),
    "semtimedop": (3, -errno.EAGAIN),
}

POLLS = {"select", "pselect6", "ppoll", "epoll_pwait2", *MILLISECOND_CALLS}

Handler = Callable[[TrappedCall], None]
# It is told how much of the timeout is left and whether the wait timed out, as the call returns.
WriteBack = Callable[[int, bool], None]


class Interruption(NamedTuple):
    """An interruption records a wait that a signal broke off, and that the kernel will repeat."""

    call: tuple[int, ...]  # This is the number of the system call, and its arguments.
    due: int


@dataclass
class Waiter:
    """A waiter holds what is known of one thread's waits."""

    appointment: Appointment | None = None
    is_due: bool = False  # The tracer has interrupted the wait, since its deadline has come.
    interruption: Interruption | None = None
    is_short: bool = False  # Its present wait is of under a tick.
    short_waits: int = 0  # Waits of under a tick take no time, until they add up to one.
    timed_out_at: int | None = None
    polls: int = 0  # It has made this many waits with a timeout of 0, each just after a timeout.


class TimedWaits:
    """`TimedWaits` handles every system call that can wait with a timeout."""

    def __init__(self, schedule: Schedule, clock: VirtualClock, turns: Turns) -> None:
        self.polls = Counter[int]()  # Each process has made this many waits with a timeout of 0.
        self._schedule, self._clock, self._turns = schedule, clock, turns
        self._waiters: dict[int, Waiter] = {}

    def traps(self) -> list[Trap]:
        """Return a trap for each of those calls, which also stops one that has no timeout."""
        futex = _if_timed(3, self._futex)
        traps = [
            Trap("nanosleep", partial(self._sleep, 0)),
            *(Trap("clock_nanosleep", self._clock_sleep, (equals(0, c),)) for c in VIRTUAL_CLOCKS),
            Trap("select", _if_timed(4, partial(self._select, TIMEVAL))),
            Trap("pselect6", _if_timed(4, partial(self._select, TIMESPEC))),
            *(Trap("futex", futex, (equals(1, kind, FUTEX_COMMAND),)) for kind in FUTEX_WAITS),
            Trap("futex_waitv", _if_timed(3, self._several_futexes)),
            Trap("mq_timedsend", _if_timed(4, self._message_queue)),
            Trap("mq_timedreceive", _if_timed(4, self._message_queue)),
        ]
        for name, index in MILLISECOND_CALLS.items():
            traps.append(Trap(name, partial(self._milliseconds, index), (is_set(index),)))
        for name, (index, result) in SPAN_CALLS.items():
            traps.append(Trap(name, _if_timed(index, partial(self._span, index, result))))
        return [self._ending_turn(trap) if trap.name in POLLS else trap for trap in traps]

    def _ending_turn(self, trap: Trap) -> Trap:
        def handle(call: TrappedCall) -> None:
            trap.handle(call)
            self._turns.step_aside(call)

        return trap._replace(handle=handle)

    def forget(self, tid: int) -> None:
        if (waiter := self._waiters.pop(tid, None)) and waiter.appointment:
            waiter.appointment.cancel()

    def see_signal(self, tid: int, number: int) -> None:
        """Note that a thread gets a signal. If it has a handler, its wait will not be repeated."""
        waiter = self._waiters.get(tid)
        if waiter and waiter.interruption and _is_caught(tid, number):
            waiter.interruption = None

    def end_short_waits(self) -> None:
        """End each wait of under a tick at once, without moving the clock.

        A thread may be computing only until such a sleeper has acted, as Go's runtime does.
        """
        for waiter in self._waiters.values():
            if waiter.is_short and waiter.appointment and (wake := waiter.appointment.action):
                waiter.appointment.cancel()
                with suppress(ProcessLookupError):
                    wake()

    def pause(self, call: TrappedCall, then: Callable[[], int]) -> None:
        """Let a thread sleep for one tick in place of its call. `then` gives the call's result."""
        waiter = self._begin(call, self._schedule.now + TICK)
        # It may be asleep with a lock that it frees only while it runs, such as Python's.
        self._turns.free_all()

        def finish(_: int) -> int:
            self._end(waiter)
            return then()

        call.replace(ENDLESS_SLEEP, finish, NUMBERS["ppoll"])

    def wait_for_key(self, call: TrappedCall, timeout: int) -> None:
        """Time a read from a terminal that is set to return nothing after `timeout`.

        That timeout can't be taken away, so the read is repeated whenever it ends too early.
        """
        due = self._due_after(call, timeout)
        finish = self._finisher(call, due, 0)

        def repeat_if_early(result: int) -> int:
            if result == 0:
                ptrace.interrupt(call.tid)  # The kernel repeats only a call that was interrupted.
            corrected = finish(result or -errno.EINTR)
            # Unlike the other waits, a read goes on after a handler that was set with SA_RESTART.
            return RESTART_IF_ASKED if corrected == ptrace.RESTART_UNLESS_HANDLED else corrected

        call.replace({}, repeat_if_early)

    # Each of these methods handles one form of timeout.

    def _milliseconds(self, index: int, call: TrappedCall) -> None:
        if call.arguments[index] & SIGN_BIT:
            call.stop_at_return()
        else:
            due = self._due_after(call, (call.arguments[index] & INT_BITS) * MILLISECOND)
            call.replace({index: -1}, self._finisher(call, due, 0))

    def _span(self, index: int, timeout_result: int, call: TrappedCall) -> None:
        if span := self._timeout(call, index, TIMESPEC):
            due = self._due_after(call, span)
            call.replace({index: 0}, self._finisher(call, due, timeout_result))

    def _until(self, call: TrappedCall, index: int, clock: int) -> None:
        due = self._due_at(call, clock, call.arguments[index])
        if due is not None:
            call.replace({index: 0}, self._finisher(call, due, -errno.ETIMEDOUT))
        else:  # The kernel must find that the deadline has passed on its own clock too.
            call.amend(index, bytes(time_values.SIZE), lambda result: result)

    def _futex(self, call: TrappedCall) -> None:
        command = call.arguments[1] & FUTEX_COMMAND
        is_wall = call.arguments[1] & FUTEX_CLOCK_REALTIME or command == FUTEX_LOCK_PI
        if command == FUTEX_WAIT:
            self._span(3, -errno.ETIMEDOUT, call)
        else:
            self._until(call, 3, CLOCK_REALTIME if is_wall else CLOCK_MONOTONIC)

    def _several_futexes(self, call: TrappedCall) -> None:
        self._until(call, 3, call.arguments[4] & INT_BITS)

    def _message_queue(self, call: TrappedCall) -> None:
        self._until(call, 4, CLOCK_REALTIME)

    def _select(self, unit: int, call: TrappedCall) -> None:
        def write_back(left: int, has_timed_out: bool) -> None:
            if has_timed_out:
                size = ((call.arguments[0] & INT_BITS) + 63) // 64 * 8
                for descriptors in filter(None, call.arguments[1:4]):
                    call.memory.write(descriptors, bytes(size))
            write_times(call, call.arguments[4], unit, left)

        if span := self._timeout(call, 4, unit):
            due = self._due_after(call, span)
            call.replace({4: 0}, self._finisher(call, due, 0, write_back))

    def _sleep(self, index: int, call: TrappedCall) -> None:
        def write_back(left: int, has_timed_out: bool) -> None:
            if not has_timed_out:
                write_times(call, call.arguments[index + 1], TIMESPEC, left)

        if span := read_time(call, call.arguments[index]):
            finish = self._finisher(call, self._due_after(call, span), 0, write_back)
            call.replace(ENDLESS_SLEEP, finish, NUMBERS["ppoll"])

    def _clock_sleep(self, call: TrappedCall) -> None:
        if not call.arguments[1] & TIMER_ABSTIME:
            return self._sleep(2, call)
        due = self._due_at(call, call.arguments[0] & INT_BITS, call.arguments[2])
        if due is not None:
            return call.replace(ENDLESS_SLEEP, self._finisher(call, due, 0), NUMBERS["ppoll"])
        return call.answer(0)

    # These methods keep track of a wait.

    def _timeout(self, call: TrappedCall, index: int, unit: int) -> int:
        """Return the timeout that the argument `index` points to, or 0 if the call only polls.

        A program that rounds its timeout down wakes just short of its deadline, and polls for the
        rest. That rest never passes by itself here, so one of those polls is given a tick.
        """
        waiter = self._waiter(call.tid)
        if span := read_time(call, call.arguments[index], unit):
            waiter.polls = 0
            return span
        self.polls[call.pid] += 1
        if waiter.timed_out_at != self._schedule.now:
            return 0
        waiter.polls += 1
        return TICK if waiter.polls == POLLS_AFTER_TIMEOUT else 0

    def _due_at(self, call: TrappedCall, clock: int, address: int) -> int | None:
        """Return the deadline of a wait until the time at `address`, or None if that is long past.

        A program may wait again and again until its clock is beyond a deadline, which never happens
        by itself here. So a deadline that has only just come counts as a short wait.
        """
        due = self._clock.due(clock, read_time(call, address))
        if due > self._schedule.now:
            return due
        return self._due_after(call, 0) if due > self._schedule.now - TICK else None

    def _due_after(self, call: TrappedCall, span: int) -> int:
        """Return the deadline of a wait of `span`, or its old one if the kernel is repeating it."""
        waiter, now = self._waiter(call.tid), self._schedule.now
        if waiter.interruption and waiter.interruption.call == (call.number, *call.arguments):
            return waiter.interruption.due
        waiter.is_short = span < TICK
        if not waiter.is_short:
            waiter.short_waits = 0
            return now + span
        ticks, waiter.short_waits = divmod(waiter.short_waits + max(span, SHORTEST_WAIT), TICK)
        return now + ticks * TICK

    def _finisher(
        self, call: TrappedCall, due: int, timeout_result: int, write_back: WriteBack | None = None
    ) -> Callable[[int], int]:
        """Schedule the end of a wait. Return a function that corrects the call's real result."""
        waiter = self._begin(call, due)

        def finish(result: int) -> int:
            has_timed_out = self._end(waiter) and result in INTERRUPTED
            if write_back:
                with suppress(OSError):
                    write_back(max(due - self._schedule.now, 0), has_timed_out)
            if has_timed_out:
                waiter.timed_out_at = self._schedule.now
                return timeout_result
            if result not in INTERRUPTED:
                return result
            # With this result the call passes the filter again, unless a signal's handler runs.
            waiter.interruption = Interruption((call.number, *call.arguments), due)
            return result if result == ALWAYS_RESTART else ptrace.RESTART_UNLESS_HANDLED

        return finish

    def _begin(self, call: TrappedCall, due: int) -> Waiter:
        waiter, tid = self._waiter(call.tid), call.tid

        def wake() -> None:
            self._turns.give_to(tid)
            waiter.is_due = True
            ptrace.interrupt(tid)

        waiter.interruption = None
        waiter.appointment = self._schedule.add(due, call.rank, wake)
        return waiter

    def _end(self, waiter: Waiter) -> bool:
        """Note that a thread's wait is over, and tell whether its deadline had come."""
        if waiter.appointment:
            waiter.appointment.cancel()
        was_due, waiter.is_due, waiter.is_short = waiter.is_due, False, False
        return was_due

    def _waiter(self, tid: int) -> Waiter:
        return self._waiters.get(tid) or self._waiters.setdefault(tid, Waiter())


def _if_timed(index: int, handle: Handler) -> Handler:
    """Return a handler that passes a call to `handle` only if its argument `index` is not null."""
    return lambda call: handle(call) if call.arguments[index] else call.stop_at_return()


def _is_caught(tid: int, number: int) -> bool:
    """Tell whether a thread's process has a handler for the signal `number`."""
    caught = read_file(f"/proc/{tid}/status").partition(b"SigCgt:")[2].split()[0]
    return bool(int(caught, 16) >> (number - 1) & 1)
