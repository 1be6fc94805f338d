"""This module lets the app's threads run one at a time, in the same order in every run.

Which of two threads runs first would otherwise be chance. So a thread that wakes is kept stopped
until all others are blocked. It then has the turn until it blocks, polls, yields or has made many
system calls. Threads that wake during one turn queue up in the order in which they were started.
"""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from textmcp.host.linux.pinning.seccomp import Trap, equals
from textmcp.host.linux.pinning.trapped_call import TrappedCall
from textmcp.host.pins import SECOND

# A busy thread is interrupted by a count of its calls, which unlike CPU time is alike in each run.
CALLS_PER_TURN = 100
# A thread may be spinning on a lock that a stopped one holds. So once it has used this much CPU
# time without a call, all threads run at once until the app has come to rest.
LONGEST_TURN = SECOND // 5
# An app that takes this many turns with no rest may be waiting for one of its own sleepers.
TURNS_PER_STALL = 1000
# These calls block with no timeout. `timed_waits` and `app_io` stop at the end of the others.
BLOCKING_CALLS = ("wait4", "waitid", "pause", "rt_sigsuspend", "accept", "accept4")
# These end a turn even if they don't block. A waiter that one of them frees goes on in the kernel,
# where it would race with the caller's next call.
YIELDING_CALLS = ("sched_yield", "flock", "semop", "msgsnd", "msgrcv")
WAITS_FOR_LOCK = (7, 38)  # These are the commands F_SETLKW and F_OFD_SETLKW of fcntl.


class Woken(NamedTuple):
    """A `Woken` is a thread that waits for its turn, with the function that lets it go on."""

    rank: int
    tid: int
    resume: Callable[[], None]


class Turns:
    """`Turns` decides which of an app's threads may run."""

    def __init__(self) -> None:
        self._owner: int | None = None
        self._newly_woken: list[Woken] = []
        self._queue: deque[Woken] = deque()
        self._are_all_free = False
        self._turns = 0  # So many have been given since the app was last at rest, or stalled.
        self._calls = 0  # The tracer has seen this many system calls in this turn.
        self._cpu_time_before: int | None = None  # It is taken only once a turn proves long.

    def traps(self) -> list[Trap]:
        return [
            *(Trap(name, TrappedCall.stop_at_return) for name in BLOCKING_CALLS),
            *(Trap(name, self.step_aside) for name in YIELDING_CALLS),
            *(Trap("fcntl", self.step_aside, (equals(1, command),)) for command in WAITS_FOR_LOCK),
        ]

    @property
    def has_waiting_thread(self) -> bool:
        return bool(self._queue or self._newly_woken)

    def admit(self, thread: Woken) -> None:
        """Let a thread that has stopped for the tracer go on, now or when its turn has come."""
        if thread.tid == self._owner or self._are_all_free:
            thread.resume()
        else:
            self._newly_woken.append(thread)

    def give_to(self, tid: int | None) -> None:
        self._owner, self._calls, self._cpu_time_before = tid, 0, None

    def count_call(self, call: TrappedCall) -> None:
        """Note a system call of the running thread, and end its turn if it has made many."""
        self._calls += 1
        self._cpu_time_before = None
        if self._calls >= CALLS_PER_TURN:
            self.step_aside(call)

    def pass_on(self) -> bool:
        """Give the turn to the next thread that waits for one, and tell whether there was any."""
        self._queue.extend(sorted(self._newly_woken, key=lambda thread: thread.rank))
        self._newly_woken.clear()
        thread = self._queue.popleft() if self._queue else None
        self.give_to(thread.tid if thread else None)
        if thread:
            self._turns += 1
            with suppress(ProcessLookupError):
                thread.resume()
        return thread is not None

    def take_stall(self) -> bool:
        """Tell whether the app has taken many turns with no rest, and if so count them anew."""
        if self._turns < TURNS_PER_STALL:
            return False
        self._turns = 0
        return True

    def limit_turn(self, cpu_time: int) -> bool:
        """Free all threads if one has computed for too long, going by the app's `cpu_time`.

        Return whether it has, or whether they were free already.
        """
        if self._cpu_time_before is None:
            self._cpu_time_before = cpu_time
        if cpu_time - self._cpu_time_before <= LONGEST_TURN:
            return self._are_all_free
        self._cpu_time_before = cpu_time
        if self.has_waiting_thread:
            self.free_all()
        return True

    def free_all(self) -> None:
        """Let all threads run at once, until `note_rest` is called."""
        self._are_all_free = True
        while self.pass_on():
            pass

    def note_rest(self) -> None:
        self._are_all_free, self._turns = False, 0

    def forget(self, tid: int) -> None:
        self._newly_woken = [thread for thread in self._newly_woken if thread.tid != tid]
        self._queue = deque(thread for thread in self._queue if thread.tid != tid)

    def step_aside(self, call: TrappedCall) -> None:
        """End a thread's turn at this call, even if it does not block.

        A thread that yields or polls in a loop may be waiting for what another has yet to do.
        """
        self.give_to(None)
        if not call.on_return:
            call.stop_at_return()
