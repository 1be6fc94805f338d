"""This module remembers what an app does when left alone, and what it has done since its input.

A thread's wait that the input caused is work in progress. A wait that was there before, or that the
app keeps repeating, is the app's routine: a blinking cursor, or a poll of the keyboard.
"""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from textmcp.host.process_probe import Connection, ThreadState, Wait
from textmcp.settle.evidence import Observation, Statement, Stimulus
from textmcp.settle.thresholds import (
    LONG_TIMER,
    PATIENCE,
    QUIET,
    SAME_LENGTH,
    SAME_TIME,
    SHORT_TIMER,
    TICK,
)

MAX_PERIODS = 16
NO_THREADS: Mapping[int, Wait] = MappingProxyType({})


class Rest(NamedTuple):
    """A `Rest` is a snapshot of an app's threads and connections from before the last input.

    Later snapshots are compared with it to see what the input changed. `threads` is keyed by id.
    """

    at: float = 0.0
    threads: Mapping[int, Wait] = NO_THREADS
    connections: tuple[Connection, ...] = ()
    is_synchronizing: bool = False  # A program that is killed while it draws leaves it so.

    @property
    def listens(self) -> bool:
        return any(wait.listens for wait in self.threads.values())


class Memory(NamedTuple):
    """A `Memory` holds what `judge` carries from one look (snapshot) of an app to the next.

    That is the app's habits, such as its repeating timers, and its progress with the last input.
    """

    stimulus: Stimulus
    rest: Rest = Rest()
    last: Observation = Observation()
    ours: tuple[Wait, ...] = ()  # These are the last look's threads in the foreground.

    # These fields hold the app's routine.
    threads: Mapping[int, Wait] = NO_THREADS  # Each is as it last waited.
    listeners: frozenset[int] = frozenset()  # These processes have waited for the terminal.
    periods: tuple[Wait, ...] = ()  # These timers were seen to repeat by themselves.
    computing: frozenset[int] = frozenset()  # These threads ran on their own before the input.
    woke_at: float | None = None  # A thread was last seen to wake with no input and no timeout.

    # These fields begin anew with each stimulus.
    first_ready: Observation | None = None  # This look first found the app ready for more.
    worked_at: float = 0.0  # A look last found the app at work on the input then.
    stirred_at: float = 0.0  # A thread that can't be inspected last woke for the input then.
    awaited_tick: float = 0.0  # A tick that may draw another thread's result is over by then.
    was_ready: bool = False  # The last look found the app ready for more.
    statement: Statement | None = None  # It is kept for as long as it holds.
    asked: Observation = Observation()  # This look came just before the statement.
    # Each thread that began a request on a Unix socket has its count of wakes at that time.
    unix_requests: Mapping[int, int] = MappingProxyType({})
    helpers: frozenset[int] = frozenset()  # These threads have worked for the one that listens.
    busy_since: float | None = None
    calm_since: float = 0.0  # A look last found the app busy for over LONG_RUN at this time.
    at_rest: bool = False  # The app has been found idle.

    @property
    def is_starting(self) -> bool:
        return self.stimulus.kind == "start"

    @property
    def is_unprompted(self) -> bool:
        """Return whether the app is idle or newly started, so no input causes what it draws."""
        return self.at_rest or (self.is_starting and self.first_ready is not None)

    @property
    def ready_at(self) -> float:
        """Return when the app was first ready to read again after its last input.

        If it has not been ready yet, return the time of the latest snapshot.
        """
        return (self.first_ready or self.last).at

    @property
    def has_woken_lately(self) -> bool:
        """Return whether a thread has lately woken with no input and no timeout to be seen."""
        return self.woke_at is not None and self.last.at - self.woke_at < PATIENCE

    def has_finished_input(self, now: float) -> bool:
        """Return whether the app has gone idle since its last input, or LONG_TIMER has passed.

        Only then can its threads' waits be taken for its normal state, and not for unfinished work.
        """
        return self.at_rest or now - self.stimulus.at > LONG_TIMER

    def foreground(self, seen: Observation) -> tuple[Wait, ...]:
        """Return the threads in the snapshot `seen` that may be reacting to the input.

        That leaves out background jobs. While some thread waits for the terminal, it also leaves
        out threads that were already using the processor before the input.
        """
        computing = self.computing if any(wait.listens for wait in seen.waits) else ()
        return tuple(w for w in seen.waits if not w.background and w.tid not in computing)

    def is_routine(self, wait: Wait) -> bool:
        """Return whether a thread's timer was set before the input, or is one the app repeats."""
        before = self.rest.threads.get(wait.tid)
        if wait.doing == ThreadState.TIMER:
            is_same = before is not None and (before.wakes == wait.wakes or before.repeats)
            return is_same or self._is_next_round(wait)
        return (
            self.is_periodic(wait)
            or (before is not None and same_timeout(wait, before))
            or (before is not None and _was_not_called(wait, before))
            # Some runtimes hand their timers from thread to thread.
            or any(
                other.pid == wait.pid and abs(other.deadline - wait.deadline) < SAME_TIME
                for other in self.rest.threads.values()
                if other.tid == wait.tid or (other.doing == wait.doing and self._has_woken(other))
            )
        )

    def is_periodic(self, wait: Wait) -> bool:
        return any(wait.pid == other.pid and same_timeout(wait, other) for other in self.periods)

    def next_look(self, now: float) -> float | None:
        """Return when to next inspect the app between tool calls, or None if there is no need.

        That is just after its next timer fires, which shows how often and when that timer repeats.
        """
        deadlines = (
            wait.deadline
            for wait in self.threads.values()
            if is_timer(wait) and not (wait.background or wait.repeats)
            if wait.deadline > now - QUIET
            # A quick one is cheaper to wait out after an input than to follow all the time.
            if wait.doing == ThreadState.TIMER or not (is_tick(wait) and self.is_periodic(wait))
        )
        return min((deadline + SAME_TIME / 3 for deadline in deadlines), default=None)

    def _is_next_round(self, timer: Wait) -> bool:
        """Return whether a Go timer is just the successor of an earlier timer of the same length.

        A spinner or a blink sets a new timer for each round, but has only one at a time.
        """

        def count(waits: Iterable[Wait], model: Wait) -> int:
            return sum(same_length(model, wait) for wait in waits)

        before = self.rest.threads.values()
        # The period of a spinner that has stopped may be that of a stream.
        spins = self.is_starting or any(is_tick(wait) and not wait.repeats for wait in before)
        periods = (period for period in self.periods if spins or not is_tick(period))
        models = [model for model in (*before, *periods) if same_length(timer, model)]
        return any(count(self.ours, model) <= max(count(before, model), 1) for model in models)

    def _has_woken(self, before: Wait) -> bool:
        return before.tid not in self.threads or self.threads[before.tid].wakes != before.wakes


def after_stimulus(memory: Memory, stimulus: Stimulus) -> Memory:
    """Return the memory to start a new input with, which keeps what is known of the app's habits.

    If `memory.has_finished_input`, the latest snapshot becomes the baseline that later ones are
    compared with, so the caller must have just taken it.
    """
    rest, computing, last = memory.rest, memory.computing, memory.last
    if memory.has_finished_input(stimulus.at):
        computing = frozenset(wait.tid for wait in last.waits if _is_computing(memory, wait))
        threads = {wait.tid: wait for wait in last.waits}
        rest = Rest(last.at, threads, last.connections, last.is_synchronizing)
    return Memory(
        stimulus,
        rest,
        last,
        memory.ours,
        threads=memory.threads,
        listeners=memory.listeners,
        periods=memory.periods,
        computing=computing,
        woke_at=memory.woke_at,
    )


def after_look(memory: Memory, seen: Observation) -> Memory:
    """Return `memory`, updated with the new snapshot `seen`.

    It learns which processes read the terminal, which timers repeat, and what else wakes it.
    """
    if memory.rest.is_synchronizing and not seen.is_synchronizing:
        memory = memory._replace(rest=memory.rest._replace(is_synchronizing=False))
    if _has_stirred(memory, seen):
        is_habit = memory.is_unprompted or memory.has_woken_lately
        if is_habit or seen.at - memory.ready_at > LONG_TIMER:
            memory = memory._replace(woke_at=seen.at)
        else:
            memory = memory._replace(stirred_at=seen.at)
    threads, periods = {}, memory.periods
    for wait in seen.waits:
        # A thread caught running between two rounds keeps its last timer.
        is_running = wait.doing == ThreadState.RUNNING
        threads[wait.tid] = memory.threads.get(wait.tid, wait) if is_running else wait
        if is_timer(wait) and _has_repeated(memory, seen, wait) and not memory.is_periodic(wait):
            periods = (*periods[1 - MAX_PERIODS :], wait)
    return memory._replace(
        last=seen,
        ours=memory.foreground(seen),
        threads=threads,
        listeners=memory.listeners.union(wait.pid for wait in seen.waits if wait.listens),
        periods=periods,
        woke_at=seen.at if _has_woken_unasked(memory, seen) else memory.woke_at,
        was_ready=False,
    )


def is_timer(wait: Wait) -> bool:
    """Return whether a thread's timeout is over SHORT_TIMER and at most LONG_TIMER seconds.

    A shorter one ends too soon to matter, and a longer one is not expected to run out.
    """
    return wait.timeout is not None and SHORT_TIMER < wait.timeout <= LONG_TIMER


def is_tick(wait: Wait) -> bool:
    """Return whether a wait's timeout is short enough to be one round of a polling loop."""
    return wait.timeout is not None and wait.timeout <= TICK


def same_timeout(wait: Wait, other: Wait) -> bool:
    if wait.timeout is None or other.timeout is None or wait.doing != other.doing:
        return False
    return abs(wait.timeout - other.timeout) < SAME_TIME


def _was_not_called(wait: Wait, before: Wait) -> bool:
    """Return whether a thread's wait on a lock ran out, so that nobody gave it work to do."""
    if wait.timeout is None or not is_timer(before):
        return False
    began_at = wait.deadline - wait.timeout
    return wait.doing == before.doing == ThreadState.LOCKED and began_at >= before.deadline


def same_length(wait: Wait, other: Wait) -> bool:
    """Return whether two Go timers are of one kind, and about as long as each other.

    The match is loose, since such a timer's length is counted from when it was first seen.
    """
    if wait.timeout is None or other.timeout is None:
        return False
    is_alike = (wait.pid, wait.doing, wait.repeats) == (other.pid, other.doing, other.repeats)
    return is_alike and abs(wait.timeout - other.timeout) < SAME_LENGTH


def _has_woken_unasked(memory: Memory, seen: Observation) -> bool:
    """Return whether a thread of an idle app has woken although it had no timeout.

    That is the only sign of a timer that fires as a signal. An app with a bridge is left out, since
    textmcp's questions wake it.
    """
    if not memory.at_rest or seen.speaker or memory.last.speaker:
        return False
    untimed = {wait.tid: wait.wakes for wait in memory.ours if wait.timeout is None}
    return any(untimed.get(wait.tid, wait.wakes) != wait.wakes for wait in seen.waits)


def _has_stirred(memory: Memory, seen: Observation) -> bool:
    """Return whether a thread that can't be inspected has woken, well after it took the input.

    Its count of context switches shows that, however little CPU time it used. In an app that lay
    still before the input, it is the only sign of work that goes in steps, with a pause after each.
    """
    if seen.speaker or memory.last.speaker or memory.last.at < memory.ready_at + QUIET:
        return False
    before = {wait.tid: wait.wakes for wait in memory.ours if wait.doing == ThreadState.UNKNOWN}
    return any(before.get(wait.tid, wait.wakes) != wait.wakes for wait in seen.waits)


def _has_repeated(memory: Memory, seen: Observation, wait: Wait) -> bool:
    """Return whether a thread has set its timer again since the last snapshot, with no input."""
    before = memory.threads.get(wait.tid)
    if wait.doing == ThreadState.TIMER and before is None:  # each round has a new one
        gone = (old for old in memory.threads.values() if old.deadline < seen.at)
        before = next((old for old in gone if same_length(wait, old)), None)
    if before is None or before.wakes == wait.wakes:
        return False
    return memory.at_rest or (memory.is_starting and same_timeout(wait, before))


def _is_computing(memory: Memory, wait: Wait) -> bool:
    """Return whether a thread keeps using the processor whether or not there is input."""
    before = memory.rest.threads.get(wait.tid)
    used = wait.busy_seconds - (before.busy_seconds if before else 0)
    is_hungry = used > (memory.last.at - max(memory.rest.at, memory.stimulus.at)) / 4
    if wait.tid in memory.computing:
        return wait.doing == ThreadState.RUNNING or is_hungry
    return memory.busy_since is not None and wait.doing == ThreadState.RUNNING and is_hungry
