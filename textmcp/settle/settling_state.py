"""Remembers an app's routine, and what has come of the latest input.

A wait that the input caused is work in progress. One that was there before, or that the app keeps
repeating, is its routine: a blinking cursor, a poll, a nap between looks at the keyboard.
"""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from textmcp.host.process_probe import Connection, ThreadState, Wait
from textmcp.settle.evidence import Observation, Statement, Stimulus
from textmcp.settle.silent_timers import SilentTimers, same_length
from textmcp.settle.thresholds import LONG_TIMER, QUIET, SAME_TIME, SHORT_TIMER, TICK

MAX_PERIODS = 16
NO_THREADS: Mapping[int, Wait] = MappingProxyType({})


class Rest(NamedTuple):
    """Holds how the app was waiting before the input, with its threads by their ids."""

    at: float = 0.0
    threads: Mapping[int, Wait] = NO_THREADS
    connections: tuple[Connection, ...] = ()
    is_synchronizing: bool = False  # A program that is killed while it draws leaves it so.

    @property
    def listens(self) -> bool:
        return any(wait.listens for wait in self.threads.values())


class Memory(NamedTuple):
    """Holds all that the judge carries from one look at an app to the next."""

    stimulus: Stimulus
    rest: Rest = Rest()
    last: Observation = Observation()
    ours: tuple[Wait, ...] = ()  # These are the last look's threads in the foreground.

    # These fields hold the app's routine.
    threads: Mapping[int, Wait] = NO_THREADS  # Each is as it last waited.
    listeners: frozenset[int] = frozenset()  # These processes have waited for the terminal.
    periods: tuple[Wait, ...] = ()  # These timers were seen to repeat by themselves.
    computing: frozenset[int] = frozenset()  # These threads ran on their own before the input.
    event_loops: frozenset[int] = frozenset()  # These threads keep several timers, and show one.
    silence: SilentTimers = SilentTimers()

    # These fields begin anew with each stimulus.
    first_ready: Observation | None = None  # This look first found the app ready for more.
    pending_at: float = 0.0  # A look last found a timer, a request or a bridge's work then.
    awaited_tick: float | None = None  # The last tick that may bring the answer is due then.
    was_ready: bool = False  # The last look found the app ready for more.
    statement: Statement | None = None  # It is kept for as long as it holds.
    asked: Observation = Observation()  # This look came just before the statement.
    # Each thread that began a request on a Unix socket has its count of wakes at that time.
    unix_requests: Mapping[int, int] = MappingProxyType({})
    helpers: frozenset[int] = frozenset()  # These threads have worked for the one that listens.
    busy_since: float | None = None
    calm_since: float = 0.0  # The app last ended a long run then.
    at_rest: bool = False  # The app has been found idle.

    @property
    def is_starting(self) -> bool:
        return self.stimulus.kind == "start"

    @property
    def is_unprompted(self) -> bool:
        """Return whether what the app draws now is no answer to any input."""
        return self.at_rest or (self.is_starting and self.first_ready is not None)

    @property
    def ready_at(self) -> float:
        """Return when the app was first ready for more input, or else the last look's time."""
        return (self.first_ready or self.last).at

    def has_finished_input(self, now: float) -> bool:
        """Return whether the last input is so far behind that the app's waits are its routine.

        Work that a recent input left unfinished must not pass for routine.
        """
        return self.at_rest or now - self.stimulus.at > LONG_TIMER

    def foreground(self, seen: Observation) -> tuple[Wait, ...]:
        """Return a look's threads, less background jobs and those that compute on their own."""
        computing = self.computing if any(wait.listens for wait in seen.waits) else ()
        return tuple(w for w in seen.waits if not w.background and w.tid not in computing)

    def is_routine(self, wait: Wait) -> bool:
        """Return whether a timer was there before the input, or is one that the app repeats."""
        before = self.rest.threads.get(wait.tid)
        if wait.doing == ThreadState.TIMER:
            is_same = before is not None and (before.wakes == wait.wakes or before.repeats)
            return is_same or self._is_next_round(wait)
        return (
            self.is_periodic(wait)
            or (before is not None and same_timeout(wait, before))
            # Some runtimes hand their timers from thread to thread.
            or any(
                other.pid == wait.pid and abs(other.deadline - wait.deadline) < SAME_TIME
                for other in self.rest.threads.values()
                if other.tid == wait.tid or (other.doing == wait.doing and self._has_woken(other))
            )
        )

    def is_periodic(self, wait: Wait) -> bool:
        return any(wait.pid == other.pid and same_timeout(wait, other) for other in self.periods)

    def is_no_debounce(self, wait: Wait) -> bool:
        """Return whether a wait is a ticker, or a pool thread's after it handed over a result."""
        before = self.rest.threads.get(wait.tid)
        has_written = wait.writes > (before.writes if before else 0)
        return wait.repeats or (
            wait.doing == ThreadState.LOCKED and wait.tid != wait.pid and has_written
        )

    def next_look(self, now: float) -> float | None:
        """Return when to look at the app between calls, which is as its next timer fires.

        A look just then keeps the timer's phase and period known.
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
        """Return whether a Go timer only replaces one of the same length.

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
    """Return the memory for a new input, which keeps only the app's routine.

    If the app `has_finished_input`, the last look shows how it rests, and so must be a fresh one.
    """
    rest, computing, last = memory.rest, memory.computing, memory.last
    if memory.has_finished_input(stimulus.at):
        computing = frozenset(wait.tid for wait in last.waits if _is_computing(memory, wait))
        threads = {wait.tid: wait for wait in last.waits}
        rest = Rest(last.at, threads, last.connections, last.is_synchronizing)
    silence = (
        memory.silence.after_rest(last) if memory.at_rest else SilentTimers(memory.silence.outcomes)
    )
    return Memory(
        stimulus,
        rest,
        last,
        memory.ours,
        threads=memory.threads,
        listeners=memory.listeners,
        periods=memory.periods,
        computing=computing,
        event_loops=memory.event_loops,
        silence=silence,
    )


def after_look(memory: Memory, seen: Observation) -> Memory:
    """Return the memory with a look added: who reads the terminal, and which timers repeat."""
    if memory.rest.is_synchronizing and not seen.is_synchronizing:
        memory = memory._replace(rest=memory.rest._replace(is_synchronizing=False))
    threads, periods = {}, memory.periods
    for wait in seen.waits:
        # A thread caught running between two rounds keeps its last timer.
        is_running = wait.doing == ThreadState.RUNNING
        threads[wait.tid] = memory.threads.get(wait.tid, wait) if is_running else wait
        if is_timer(wait) and _has_repeated(memory, seen, wait) and not memory.is_periodic(wait):
            periods = (*periods[1 - MAX_PERIODS :], wait)
    candidates = [
        wait
        for wait in memory.ours
        if memory.was_ready or memory.at_rest  # Otherwise other work may be what draws next.
        if is_timer(wait) and memory.is_no_debounce(wait) and not memory.is_routine(wait)
    ]
    return memory._replace(
        last=seen,
        ours=memory.foreground(seen),
        threads=threads,
        listeners=memory.listeners.union(wait.pid for wait in seen.waits if wait.listens),
        periods=periods,
        silence=memory.silence.after_look(candidates, memory.last, seen),
        was_ready=False,
    )


def is_timer(wait: Wait) -> bool:
    """Return whether a wait's timeout is long enough to matter, and short enough to be a delay."""
    return wait.timeout is not None and SHORT_TIMER < wait.timeout <= LONG_TIMER


def is_tick(wait: Wait) -> bool:
    """Return whether a wait's timeout is short enough to be one round of a polling loop."""
    return wait.timeout is not None and wait.timeout <= TICK


def same_timeout(wait: Wait, other: Wait) -> bool:
    if wait.timeout is None or other.timeout is None or wait.doing != other.doing:
        return False
    return abs(wait.timeout - other.timeout) < SAME_TIME


def _has_repeated(memory: Memory, seen: Observation, wait: Wait) -> bool:
    """Return whether a timer has been set again since the last look, by no input."""
    before = memory.threads.get(wait.tid)
    if wait.doing == ThreadState.TIMER and before is None:  # each round has a new one
        gone = (old for old in memory.threads.values() if old.deadline < seen.at)
        before = next((old for old in gone if same_length(wait, old)), None)
    if before is None or before.wakes == wait.wakes:
        return False
    return memory.at_rest or (memory.is_starting and same_timeout(wait, before))


def _is_computing(memory: Memory, wait: Wait) -> bool:
    """Return whether a thread keeps the processor busy on its own account."""
    before = memory.rest.threads.get(wait.tid)
    used = wait.busy_seconds - (before.busy_seconds if before else 0)
    is_hungry = used > (memory.last.at - max(memory.rest.at, memory.stimulus.at)) / 4
    if wait.tid in memory.computing:
        return wait.doing == ThreadState.RUNNING or is_hungry
    return memory.busy_since is not None and wait.doing == ThreadState.RUNNING and is_hungry
