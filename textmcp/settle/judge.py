"""Has the app finished with its input?

The answer comes from what its threads wait for now, set against how they rested before the input.
A wait that the input caused is work in progress. One that was there before, or that the app keeps
repeating, is its routine: a blinking cursor, a poll, a nap between looks at the keyboard. Where the
evidence cannot tell, the screen must stand still for a moment. docs/settling.md has the rules.
"""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from textmcp.host.linux.sockets import LISTEN, Connection, is_client, read_connections
from textmcp.host.waits import Doing, Wait

# All in seconds.
QUIET = 0.05  # without a change on screen, where the evidence is unclear
SHORT_TIMER = 0.045  # one that fires inside the quiet window
TICK = 0.26  # the slowest loop that is expected to pick up work on its next round
LONG_TIMER = 1.01  # anything longer is a timeout, not a delay
CHILD_SLEEP = 2.0  # except in a process that the input started
PATIENCE = 5.0  # for a reply on a socket, and for a program that pauses before its first prompt
LOADING = 3.2  # for one that sleeps again and again before it
ESCAPE_DELAY = 0.22  # a parser that polls may hold a lone Escape for two rounds
HIDDEN_TIMER = 0.35  # how long a ticking event loop may hide a timer behind its ticks
SAME_TIME = 0.01


@dataclass
class Stimulus:
    """The latest input, or the start, and what has come of it."""

    at: float = field(default_factory=time.monotonic)
    is_start: bool = False
    is_escape: bool = False
    rested_at: float | None = None  # when nothing ran for the first time since
    hold_until: float = 0.0
    socket_waits: dict[int, int] = field(default_factory=dict)  # wakes, by tid, when first seen


@dataclass
class Scene:
    """What is known of the app apart from its threads."""

    is_raw: bool
    has_unread_input: bool
    changed_at: float  # when the screen last changed
    answered_at: float  # and last did so outside the rows that tick
    ticks: bool  # a few rows have been seen to change by themselves
    bridged_pid: int | None = None  # a bridge speaks for this process's event loop


class Settler:
    def __init__(self) -> None:
        self.stimulus = Stimulus(is_start=True)
        self.at_rest = False
        self._latest: dict[int, Wait] = {}
        self._rest: dict[int, Wait] = {}
        self._rest_at = self.stimulus.at
        self._hogs: set[int] = set()
        self._jugglers: set[int] = set()
        self._periods: deque[Wait] = deque(maxlen=16)
        self._listeners: set[int] = set()
        self._connections: dict[int, Connection] = {}
        self._connections_at_rest: dict[int, Connection] = {}

    @property
    def wants_baseline(self) -> bool:
        """Work that recent input left unfinished must not pass for routine."""
        return self.at_rest or time.monotonic() - self.stimulus.at > LONG_TIMER

    @property
    def is_unprompted(self) -> bool:
        """Whether what the app draws now is no answer to any input."""
        return self.at_rest or (self.stimulus.is_start and self.stimulus.rested_at is not None)

    @property
    def has_listened(self) -> bool:
        return bool(self._listeners)

    def take_baseline(self, waits: Sequence[Wait]) -> None:
        now = time.monotonic()
        self._hogs = {wait.tid for wait in waits if self._is_hog(wait, now - self._rest_at)}
        self._rest, self._rest_at = {wait.tid: wait for wait in waits}, now
        self._connections_at_rest = self._connections

    def note_input(self, *, is_escape: bool = False) -> None:
        self.stimulus = Stimulus(is_escape=is_escape)
        self.at_rest = False

    def observe(self, waits: Sequence[Wait]) -> None:
        """Learn from a scan: who reads the terminal, and which timers repeat by themselves."""
        for wait in waits:
            before = self._latest.get(wait.tid)
            if wait.listens:
                self._listeners.add(wait.pid)
            if before and wait.wakes != before.wakes and _is_timer(wait):
                repeats = self.stimulus.is_start and _same_timeout(wait, before)
                if (self.at_rest or repeats) and not self._is_periodic(wait):
                    self._periods.append(wait)
        # A thread caught running between two rounds keeps its last timer.
        self._latest = {
            wait.tid: self._latest.get(wait.tid, wait) if wait.doing == Doing.RUNNING else wait
            for wait in waits
        }

    def next_observation(self) -> float | None:
        """When a timer fires next. A scan just then keeps its phase and period known."""
        recently = time.monotonic() - QUIET
        timers = (
            wait
            for wait in self._latest.values()
            if _is_timer(wait) and not wait.background
            # A quick one is cheaper to wait out after an input than to follow all the time.
            if not (_is_tick(wait) and self._is_periodic(wait))
        )
        return min((w.deadline + 0.003 for w in timers if w.deadline > recently), default=None)

    def significant(self, waits: Sequence[Wait]) -> list[Wait]:
        """Without background jobs, and threads that were already computing on their own."""
        hogs = self._hogs if any(wait.listens for wait in waits) else ()
        return [wait for wait in waits if not wait.background and wait.tid not in hogs]

    def unready(self, waits: Sequence[Wait], scene: Scene) -> str | None:
        """Why the app would not take another key at once."""
        ours = self.significant(waits)
        for doing in (Doing.STOPPED, Doing.RUNNING):
            if wait := next((wait for wait in ours if wait.doing == doing), None):
                return f"{wait.program} is {doing}"
        if not ours:
            return "a process is ending"
        listening = any(wait.listens for wait in ours)
        deaf = not listening and self._is_deaf(waits, ours, scene)
        if scene.has_unread_input and (scene.is_raw or not deaf):
            return "input not read"
        if listening or deaf or self._naps(ours):
            return None
        wait = min(ours, key=lambda wait: (wait.doing == Doing.BLOCKED, wait.tid != wait.pid))
        return f"{wait.program} is {wait.doing}"

    def unfinished(self, waits: Sequence[Wait], scene: Scene) -> str | None:
        """What the input has left pending in an app that is ready for more."""
        now, stimulus, ours = time.monotonic(), self.stimulus, self.significant(waits)
        if stimulus.rested_at is None:
            stimulus.rested_at = now
            stimulus.hold_until = self._hold_until(ours, scene, now)
        if now < stimulus.hold_until:
            return "timer"
        if any(self._timer_counts(wait, scene, stimulus.rested_at) for wait in ours):
            return "timer"
        if any(self._is_loading(wait, scene, now - stimulus.rested_at) for wait in ours):
            return "starting"
        if now - stimulus.rested_at < PATIENCE and self._awaits_socket(ours):
            return "waiting on a socket"
        return None

    def is_unclear(self, waits: Sequence[Wait]) -> bool:
        """Whether the app might yet draw, though nothing shows that it will."""
        ours = self.significant(waits)
        return not any(wait.listens for wait in ours) or any(
            wait.doing in (Doing.RUNNING, Doing.UNKNOWN)
            or (wait.timeout is not None and wait.timeout <= SHORT_TIMER)
            for wait in waits
        )

    def _is_hog(self, wait: Wait, seconds: float) -> bool:
        before = self._rest.get(wait.tid)
        used = wait.busy_seconds - (before.busy_seconds if before else 0)
        if wait.tid in self._hogs:
            return wait.doing == Doing.RUNNING or used > seconds / 4
        return not self.at_rest and wait.doing == Doing.RUNNING and used > seconds / 4

    def _is_deaf(self, waits: Sequence[Wait], ours: Sequence[Wait], scene: Scene) -> bool:
        """Whether it says nothing that no thread waits for the terminal."""
        if any(wait.doing == Doing.UNKNOWN for wait in ours):
            return True
        if any(wait.pid in self._listeners for wait in ours):
            return False
        if not any(wait.pid in self._listeners for wait in waits):
            return True
        # A shell's job: unlike a command that will end, it has taken the keyboard, or is a server.
        connections = self._read_connections(ours).values()
        return (
            scene.is_raw
            or any(wait.serves for wait in ours)
            or any(connection.state == LISTEN for connection in connections)
        )

    def _naps(self, ours: Sequence[Wait]) -> bool:
        return not any(wait.listens for wait in self._rest.values()) and any(
            wait.doing == Doing.SLEEPING and _is_tick(wait) and self._is_routine(wait)
            for wait in ours
        )

    def _hold_until(self, ours: Sequence[Wait], scene: Scene, now: float) -> float:
        """Routine timers can hide a pending one, or be what delivers the input."""
        if self.stimulus.is_escape and any(_is_tick(w) and self._is_routine(w) for w in ours):
            return now + ESCAPE_DELAY
        if scene.answered_at > self.stimulus.at:
            return now
        holds = [now]
        for wait in ours:
            if wait.timeout is None or wait.timeout > LONG_TIMER or _is_bridged(wait, scene):
                continue
            if self._juggles_timers(wait, scene):
                holds += [wait.deadline, now + HIDDEN_TIMER]
            elif _is_timer(wait) and _is_tick(wait) and self._is_routine(wait):
                holds.append(wait.deadline)
        return max(holds) + (SAME_TIME if len(holds) > 1 else 0)

    def _juggles_timers(self, wait: Wait, scene: Scene) -> bool:
        """An event loop shows only its earliest timer. Woken by input, it waits out the rest of
        that one, whereas a plain loop would begin its whole timeout again."""
        before = self._rest.get(wait.tid)
        if before is None or before.timeout is None or wait.wakes == before.wakes:
            return False
        if not any(
            _is_timer(other) and other.tid == wait.tid for other in (before, *self._periods)
        ):
            return False
        if wait.doing == Doing.POLLING and (wait.timeout != before.timeout or scene.ticks):
            self._jugglers.add(wait.tid)
        return wait.tid in self._jugglers

    def _is_loading(self, wait: Wait, scene: Scene, seconds_at_rest: float) -> bool:
        """Before its first prompt, a program may sleep many times. It then draws nothing, or
        something in each round, unlike a server that has said its piece."""
        if not self.stimulus.is_start or self._listeners or scene.is_raw:
            return False
        if wait.doing != Doing.SLEEPING or wait.timeout is None or wait.timeout > LONG_TIMER:
            return False
        is_blank = scene.changed_at < self.stimulus.at
        progresses = time.monotonic() - scene.changed_at < 2 * wait.timeout + QUIET
        return seconds_at_rest < LOADING and (is_blank or progresses)

    def _timer_counts(self, wait: Wait, scene: Scene, rested_at: float) -> bool:
        if wait.timeout is None or _is_bridged(wait, scene):
            return False
        if wait.timeout <= SHORT_TIMER and not self._has_begun_pacing(wait):
            return False
        longest = LONG_TIMER
        if self.stimulus.is_start and not self._listeners:
            longest = PATIENCE
        elif wait.doing == Doing.SLEEPING and wait.pid not in {*self._rest, *self._listeners}:
            longest = CHILD_SLEEP
        # Timers that go on being set, long after the input, have become a routine.
        set_in_response = wait.deadline - wait.timeout < rested_at + 1 - SAME_TIME
        return wait.timeout <= longest and set_in_response and not self._is_routine(wait)

    def _has_begun_pacing(self, wait: Wait) -> bool:
        """Whether a thread that was not doing so before works in a series of short sleeps."""
        before = self._rest.get(wait.tid)
        was_ticking = before is not None and (_is_tick(before) or before.doing == Doing.RUNNING)
        is_pause = wait.doing == Doing.SLEEPING and (wait.timeout or 0) > SAME_TIME / 2
        return is_pause and wait.pid in self._rest and not was_ticking

    def _is_routine(self, wait: Wait) -> bool:
        before = self._rest.get(wait.tid)
        return (
            self._is_periodic(wait)
            or (before is not None and _same_timeout(wait, before))
            # Some runtimes hand their timers from thread to thread.
            or any(
                other.pid == wait.pid and abs(other.deadline - wait.deadline) < SAME_TIME
                for other in self._rest.values()
                if other.tid == wait.tid or self._latest.get(other.tid) != other
            )
        )

    def _is_periodic(self, wait: Wait) -> bool:
        return any(wait.pid == other.pid and _same_timeout(wait, other) for other in self._periods)

    def _awaits_socket(self, ours: Sequence[Wait]) -> bool:
        stimulus = self.stimulus
        self._connections = self._read_connections(ours)
        for inode, connection in self._connections.items():
            before = self._connections_at_rest.get(inode, Connection())
            if connection.awaits_reply(before, time.monotonic() - stimulus.at):
                return True
        # Other sockets keep no counters, so a new one counts until its thread next wakes.
        return any(
            stimulus.socket_waits.setdefault(wait.tid, wait.wakes) == wait.wakes
            for wait in ours
            if any(map(is_client, self._new_sockets(wait)))
        )

    def _new_sockets(self, wait: Wait) -> frozenset[int]:
        """Those of a program that was there before. A new program's are part of its set-up."""
        process = self._rest.get(wait.pid)
        if not wait.sockets or process is None or process.program != wait.program:
            return frozenset()
        return wait.sockets.difference(*(other.sockets for other in self._rest.values()))

    def _read_connections(self, waits: Sequence[Wait]) -> dict[int, Connection]:
        return read_connections({inode for wait in waits for inode in wait.connections})


def _is_timer(wait: Wait) -> bool:
    return wait.timeout is not None and SHORT_TIMER < wait.timeout <= LONG_TIMER


def _is_tick(wait: Wait) -> bool:
    return wait.timeout is not None and wait.timeout <= TICK


def _is_bridged(wait: Wait, scene: Scene) -> bool:
    return wait.pid == scene.bridged_pid and wait.doing == Doing.POLLING


def _same_timeout(wait: Wait, other: Wait) -> bool:
    if wait.timeout is None or other.timeout is None or wait.doing != other.doing:
        return False
    return abs(wait.timeout - other.timeout) < SAME_TIME
