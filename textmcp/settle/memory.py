"""What is remembered of an app: its routine, and what has come of the latest input.

A wait that the input caused is work in progress. One that was there before, or that the app keeps
repeating, is its routine: a blinking cursor, a poll, a nap between looks at the keyboard.
"""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from textmcp.host.probe import Connection, Doing, Wait
from textmcp.settle.evidence import Observation, Statement, Stimulus
from textmcp.settle.silent_timers import Silence, same_length
from textmcp.settle.thresholds import LONG_TIMER, QUIET, SAME_TIME, SHORT_TIMER, TICK

MAX_PERIODS = 16
NO_THREADS: Mapping[int, Wait] = MappingProxyType({})


class Rest(NamedTuple):
    """How the app was before the input. Threads go by their id."""

    at: float = 0.0
    threads: Mapping[int, Wait] = NO_THREADS
    connections: tuple[Connection, ...] = ()
    is_synchronizing: bool = False  # as a program leaves it that was killed while it drew

    @property
    def listens(self) -> bool:
        return any(wait.listens for wait in self.threads.values())


class Memory(NamedTuple):
    stimulus: Stimulus
    rest: Rest = Rest()
    last: Observation = Observation()
    ours: tuple[Wait, ...] = ()  # its threads in the foreground

    # Its routine
    threads: Mapping[int, Wait] = NO_THREADS  # each as it last waited
    listeners: frozenset[int] = frozenset()  # processes that have waited for the terminal
    periods: tuple[Wait, ...] = ()  # timers that were seen to repeat by themselves
    computing: frozenset[int] = frozenset()  # threads that ran on their own before the input
    event_loops: frozenset[int] = frozenset()  # threads that keep several timers, and show one
    silence: Silence = Silence()

    # Since the stimulus
    first_ready: Observation | None = None  # the first look that found it ready for more
    pending_at: float = 0.0  # the last look that found a timer, a request or a bridge's work
    awaited_tick: float | None = None  # when the last routine tick is due that may bring the answer
    was_ready: bool = False  # at the last look
    statement: Statement | None = None  # for as long as it holds
    asked: Observation = Observation()  # the look just before it was asked for
    calls: Mapping[int, int] = MappingProxyType({})  # a thread's wakes when it began a Unix call
    helpers: frozenset[int] = frozenset()  # threads that have worked for the one that listens
    busy_since: float | None = None
    calm_since: float = 0.0  # when it last ended a long run
    at_rest: bool = False  # it has been found idle

    @property
    def is_starting(self) -> bool:
        return self.stimulus.kind == "start"

    @property
    def is_unprompted(self) -> bool:
        """Whether what the app draws now is no answer to any input."""
        return self.at_rest or (self.is_starting and self.first_ready is not None)

    @property
    def ready_at(self) -> float:
        return (self.first_ready or self.last).at

    def is_over_input(self, now: float) -> bool:
        """Work that recent input left unfinished must not pass for routine."""
        return self.at_rest or now - self.stimulus.at > LONG_TIMER

    def foreground(self, seen: Observation) -> tuple[Wait, ...]:
        """Without background jobs, and threads that were already computing on their own."""
        computing = self.computing if any(wait.listens for wait in seen.waits) else ()
        return tuple(w for w in seen.waits if not w.background and w.tid not in computing)

    def is_routine(self, wait: Wait) -> bool:
        before = self.rest.threads.get(wait.tid)
        if wait.doing == Doing.TIMER:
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
        """Whether it is a ticker, or a spare thread's wait after it has handed over a result."""
        before = self.rest.threads.get(wait.tid)
        has_written = wait.writes > (before.writes if before else 0)
        return wait.repeats or (wait.doing == Doing.LOCKED and wait.tid != wait.pid and has_written)

    def next_look(self, now: float) -> float | None:
        """When a timer fires next. A look just then keeps its phase and period known."""
        deadlines = (
            wait.deadline
            for wait in self.threads.values()
            if is_timer(wait) and not (wait.background or wait.repeats)
            if wait.deadline > now - QUIET
            # A quick one is cheaper to wait out after an input than to follow all the time.
            if wait.doing == Doing.TIMER or not (is_tick(wait) and self.is_periodic(wait))
        )
        return min((deadline + SAME_TIME / 3 for deadline in deadlines), default=None)

    def _is_next_round(self, timer: Wait) -> bool:
        """A spinner or a blink sets a new timer for each round, but has only one at a time."""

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
    """The last look must be a fresh one if the app `is_over_input`, since it shows its rest."""
    rest, computing, last = memory.rest, memory.computing, memory.last
    if memory.is_over_input(stimulus.at):
        computing = frozenset(wait.tid for wait in last.waits if _is_computing(memory, wait))
        threads = {wait.tid: wait for wait in last.waits}
        rest = Rest(last.at, threads, last.connections, last.is_synchronizing)
    silence = (
        memory.silence.after_rest(last) if memory.at_rest else Silence(memory.silence.outcomes)
    )
    routine = (memory.threads, memory.listeners, memory.periods, computing, memory.event_loops)
    return Memory(stimulus, rest, last, memory.ours, *routine, silence)


def after_look(memory: Memory, seen: Observation) -> Memory:
    """Learn who reads the terminal, and which timers repeat by themselves."""
    if memory.rest.is_synchronizing and not seen.is_synchronizing:
        memory = memory._replace(rest=memory.rest._replace(is_synchronizing=False))
    threads, periods = {}, memory.periods
    for wait in seen.waits:
        # A thread caught running between two rounds keeps its last timer.
        is_running = wait.doing == Doing.RUNNING
        threads[wait.tid] = memory.threads.get(wait.tid, wait) if is_running else wait
        if is_timer(wait) and _has_repeated(memory, seen, wait) and not memory.is_periodic(wait):
            periods = (*periods[1 - MAX_PERIODS :], wait)
    candidates = [
        wait
        for wait in memory.ours
        if memory.was_ready or memory.at_rest  # or other work may be what draws next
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
    return wait.timeout is not None and SHORT_TIMER < wait.timeout <= LONG_TIMER


def is_tick(wait: Wait) -> bool:
    return wait.timeout is not None and wait.timeout <= TICK


def same_timeout(wait: Wait, other: Wait) -> bool:
    if wait.timeout is None or other.timeout is None or wait.doing != other.doing:
        return False
    return abs(wait.timeout - other.timeout) < SAME_TIME


def _has_repeated(memory: Memory, seen: Observation, wait: Wait) -> bool:
    """Whether a timer has been set again since the last look, by no input."""
    before = memory.threads.get(wait.tid)
    if wait.doing == Doing.TIMER and before is None:  # each round has a new one
        gone = (old for old in memory.threads.values() if old.deadline < seen.at)
        before = next((old for old in gone if same_length(wait, old)), None)
    if before is None or before.wakes == wait.wakes:
        return False
    return memory.at_rest or (memory.is_starting and same_timeout(wait, before))


def _is_computing(memory: Memory, wait: Wait) -> bool:
    before = memory.rest.threads.get(wait.tid)
    used = wait.busy_seconds - (before.busy_seconds if before else 0)
    is_hungry = used > (memory.last.at - max(memory.rest.at, memory.stimulus.at)) / 4
    if wait.tid in memory.computing:
        return wait.doing == Doing.RUNNING or is_hungry
    return memory.busy_since is not None and wait.doing == Doing.RUNNING and is_hungry
