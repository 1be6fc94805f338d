"""This module traces each callback of an asyncio loop back to the input that led to it.

That tells which tasks, timers and requests of the input are still pending.

An input is identified by the time at which a callback read it from the terminal, called a cause.
Whatever a callback schedules inherits its cause. Waking a task is scheduling too, so a cause passes
through queues, events and futures, while a spinner that sets its own timer keeps its old cause.

Callbacks are wrapped as they are handed to the loop, which works for a compiled loop such as
uvloop's too.
"""

from __future__ import annotations

import asyncio
import os
import threading
from asyncio import base_subprocess, selector_events
from functools import partial
from types import CodeType, FunctionType, MethodType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

from ..channel import Channel, Message
from ..patches import Function, Patches
from ..system_clock import monotonic
from ..time_limits import LONGEST_REQUEST, STARTUP_GRACE
from .pending_timers import Site, Timers

# Tasks that these packages start are there to serve the terminal, or another task.
LIBRARIES = ("prompt_toolkit.", "asyncio.", "anyio.")
AWAITS_CHILD = asyncio.subprocess.Process.wait.__code__

# A task's position is the code of each coroutine that it waits in, with the offset in that code.
Position = tuple[tuple[CodeType, int], ...]


class Origin(NamedTuple):
    """An `Origin` identifies the input that led to a callback. `cause` is that input's time."""

    cause: float
    timer: Site | None = None  # This is the last timer that fired on the way here.
    is_guess: bool = False  # Nothing is known, so the callback is taken for a new input.


class Wake(NamedTuple):
    """A `Wake` records the newest input that has woken a task, and where the task was waiting.

    `cause` is that input's time. `position` shows later whether the task has moved on since.
    """

    cause: float
    position: Position


class TrackedCallback:
    """A `TrackedCallback` wraps an event loop's callback, so that the tracker sees it run.

    It has the callback's attributes and repr, so the loop's error messages are unchanged.
    """

    def __init__(self, callback: Function, run: Function) -> None:
        self.__wrapped__ = callback
        self._run = run

    def __call__(self, *args: Any) -> Any:
        return self._run(self.__wrapped__, *args)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)


class Tracker:
    """A `Tracker` traces an event loop's callbacks, tasks and timers to the inputs behind them.

    A subclass for a framework, such as `TextualTracker`, overrides `state` and the four methods
    that follow it.
    """

    def __init__(self) -> None:
        self.loop: Any = None
        self.thread: int | None = None
        self._timers = Timers()
        self._began = monotonic()
        self._last_input = Origin(self._began)
        self._running: Origin | None = None
        # The key is a loop's id and a descriptor. A loop drops the callback when it stops reading.
        self._readers: WeakValueDictionary[tuple[int, int], TrackedCallback] = WeakValueDictionary()
        # A socket or pipe belongs to whoever last opened it or wrote to it.
        self._users: dict[int, Origin] = {}
        self._is_answered: dict[int, bool] = {}  # A descriptor is entered once it has been read.
        self._jobs: WeakKeyDictionary[asyncio.Future[Any], Origin] = WeakKeyDictionary()
        self._children: WeakKeyDictionary[asyncio.SubprocessTransport, Origin] = WeakKeyDictionary()
        self._wakes: WeakKeyDictionary[asyncio.Task[Any], Wake] = WeakKeyDictionary()

    def watch_loops(self, patches: Patches, kind: type) -> None:
        """Wrap `call_soon`, `call_later` and similar methods of the event loop class `kind`."""
        # asyncio's transports call the private one, and so does its public one.
        add_reader = "_add_reader" if hasattr(kind, "_add_reader") else "add_reader"
        for name, wrapper in (
            (add_reader, self._add_reader),
            ("add_signal_handler", self._add_signal_handler),
            ("call_soon", self._call_soon),
            ("call_soon_threadsafe", self._call_from_thread),
            ("call_later", self._call_later),
            ("call_at", self._call_at),
        ):
            patches.around(class_to_patch(kind, name), name, wrapper)
        patches.after(class_to_patch(kind, "run_in_executor"), "run_in_executor", self._on_job)

    def watch_transports(self, patches: Patches) -> None:
        """Hook asyncio to record which input starts each child process or writes to each socket."""
        patches.after(base_subprocess.BaseSubprocessTransport, "__init__", self._on_child)
        patches.after(vars(selector_events)["_SelectorSocketTransport"], "write", self._on_write)

    def follow(self, loop: object) -> None:
        """Start tracking `loop`, which runs in the calling thread, or stop if `loop` is None."""
        self.loop = loop
        self.thread = None if loop is None else threading.get_ident()

    def state(self, since: float) -> Message:
        """Return a dict of the work that is still pending from the input sent at time `since`.

        `busy` names unfinished work, such as "thread job", and `timer` is the length of the input's
        shortest timer. `repeating` says that longer-lived work goes on, and `routine` that the loop
        has some timer pending, whatever set it.
        """
        work = self._outside_work(since)
        end = self._last_input.cause + LONGEST_REQUEST if since else self._began + STARTUP_GRACE
        self._timers.adopt_new_sites(self.loop, since)
        timers = self._timers.state(self.loop, since)
        return {
            "busy": work if monotonic() < end else None,
            "timer": timers["timer"],
            "repeating": timers["repeating"] or bool(work),
            "routine": self._timers.any_matters(self.loop),
        }

    # An adapter may override these four methods.

    def _running_origin(self) -> Origin | None:
        """Return which input led to the callback that is running now, or None if unknown."""
        return self._running

    def _unknown_origin(self) -> Origin:
        """Return the input to assume for a callback that can't be traced to one.

        That is the latest input if the loop reads the terminal itself. Otherwise the callback may
        be how a key arrives, so it counts as a new input.
        """
        return self._last_input if self._reads_terminal() else self._begin_input()

    def _on_wake(self, task: asyncio.Task[Any], origin: Origin) -> None:
        """Record that the input in `origin` has woken `task`, unless a newer input already has."""
        if task not in self._wakes or self._wakes[task].cause < origin.cause:
            self._wakes[task] = Wake(origin.cause, position_of(task))

    def _on_timer(self, loop: Any, handle: Any, callback: Function, origin: Origin) -> None:
        """Record a timer that was just set on the loop, as caused by the input in `origin`."""
        self._timers.add_from_stack(loop, handle, origin.cause, after=origin.timer)

    # These wrap the loop's methods. Arguments have asyncio's names, since the app may use those.

    def _call_soon(
        self, call: Function, loop: object, callback: Function, *args: Any, **options: Any
    ) -> Any:
        task = _task_of(callback)
        if origin := self._origin_now(loop, task):
            if task:
                self._on_wake(task, origin)
            callback = self._track(loop, callback, lambda *_: origin)
        return call(loop, callback, *args, **options)

    def _call_from_thread(
        self, call: Function, loop: object, callback: Function, *args: Any, **options: Any
    ) -> Any:
        return call(loop, self._track(loop, callback, self._origin_in_thread), *args, **options)

    def _call_later(
        self, call: Function, loop: object, delay: float, *args: Any, **options: Any
    ) -> Any:
        return self._set_timer(partial(call, loop, delay), loop, *args, **options)

    def _call_at(
        self, call: Function, loop: object, when: float, *args: Any, **options: Any
    ) -> Any:
        return self._set_timer(partial(call, loop, when), loop, *args, **options)

    def _set_timer(
        self, call: Function, loop: Any, callback: Function, *args: Any, **options: Any
    ) -> Any:
        origin = self._origin_now(loop)
        # One of call_later and call_at calls the other, so the callback may be wrapped already.
        if origin is None or isinstance(callback, TrackedCallback):
            return call(callback, *args, **options)

        def fire(*_: Any) -> Origin:
            return Origin(origin.cause, self._timers.fire(handle_id) or origin.timer)

        handle = call(self._track(loop, callback, fire), *args, **options)
        handle_id = id(handle)
        if hasattr(handle, "when"):  # uvloop makes no timer of a delay under a millisecond.
            self._on_timer(loop, handle, callback, origin)
        return handle

    def _add_signal_handler(
        self, add: Function, loop: object, sig: int, callback: Function, *args: Any
    ) -> Any:
        return add(loop, sig, self._track(loop, callback, self._begin_input), *args)

    def _add_reader(self, add: Function, loop: Any, fd: Any, callback: Function, *args: Any) -> Any:
        is_ours = getattr(callback, "__module__", None) == Channel.__module__
        if is_ours or callback == getattr(loop, "_read_from_self", None):
            return add(loop, fd, callback, *args)
        tracked = self._track(loop, callback, lambda *_: self._origin_of_data(descriptor))
        handle = add(loop, fd, tracked, *args)
        descriptor = fd if isinstance(fd, int) else fd.fileno()
        self._readers[id(loop), descriptor] = tracked
        self._users.pop(descriptor, None)
        self._is_answered.pop(descriptor, None)
        if not os.isatty(descriptor) and (origin := self._origin_now(loop)):
            self._users[descriptor] = origin
        return handle

    def _track(self, loop: object, callback: Function, find_origin: Function) -> TrackedCallback:
        """Return `callback`, wrapped so that the tracker knows which input is behind it as it runs.

        Just before each run, `find_origin(callback, *args)` is called to name that input.
        """
        return TrackedCallback(callback, partial(self._run, loop, find_origin))

    def _run(self, loop: object, find_origin: Function, callback: Function, *args: Any) -> Any:
        if loop is not self.loop:
            return callback(*args)
        outer, self._running = self._running, find_origin(callback, *args)
        try:
            return callback(*args)
        finally:
            self._running = outer

    # These find origins.

    def _begin_input(self, *_: Any) -> Origin:
        self._timers.note_input()
        self._last_input = Origin(monotonic())
        return self._last_input

    def _origin_now(self, loop: object, woken: asyncio.Task[Any] | None = None) -> Origin | None:
        """Return which input is behind the code that is scheduling something on `loop` now.

        Return None if another loop is being tracked, or if the caller is in another thread.
        """
        if self.loop is None:  # Between two runs, a key may have been read.
            self._last_input = Origin(monotonic())
            return self._last_input
        if loop is not self.loop or threading.get_ident() != self.thread:
            return None
        if origin := self._running_origin():
            return origin
        # The loop itself wakes a task, as uvloop does when a socket has data.
        if woken and woken in self._wakes and self._reads_terminal():
            return Origin(self._wakes[woken].cause)
        return self._unknown_origin()

    def _origin_of_data(self, descriptor: int) -> Origin:
        if descriptor in self._users:
            self._is_answered[descriptor] = True
            return self._users[descriptor]
        return self._begin_input() if os.isatty(descriptor) else self._last_input

    def _origin_in_thread(self, *callback_and_arguments: Any) -> Origin:
        """Return which input is behind a callback that another thread has handed to the loop.

        If the callback reports the end of an executor job or a child process, that is the input
        that started the job or child.
        """
        for part in callback_and_arguments:
            child = part.__self__ if isinstance(part, MethodType) else None
            if isinstance(child, asyncio.SubprocessTransport) and child in self._children:
                return self._children[child]
            origin = self._jobs.get(part) if isinstance(part, asyncio.Future) else None
            # Unless a timer started the job, it may be how the app reads the terminal.
            if origin and (origin.timer or self._reads_terminal()):
                return origin
        return self._unknown_origin()

    def _on_job(self, future: asyncio.Future[Any], loop: object, *_: Any) -> None:
        if origin := self._origin_now(loop):
            self._jobs[future] = origin

    def _on_child(self, _: None, transport: Any, *__: Any, **___: Any) -> None:
        if origin := self._origin_now(transport._loop):
            self._children[transport] = origin

    def _on_write(self, _: None, transport: Any, *__: Any) -> None:
        if origin := self._origin_now(transport._loop):
            self._users[transport._sock_fd] = origin
            if transport._sock_fd in self._is_answered:
                self._is_answered[transport._sock_fd] = False

    # These find what is pending.

    def _outside_work(self, since: float) -> str | None:
        """Return a label for work outside the loop that the input at `since` awaits, or None.

        It is "thread job", "request" for an unanswered write to a socket, or "task NAME" for a task
        that waits on a socket or a child process.
        """
        # A job may be what reads the terminal, if the loop does not.
        jobs = list(self._jobs.items()) if self._reads_terminal() else ()
        if any(origin.cause >= since and not job.done() for job, origin in jobs):
            return "thread job"
        watched = self._watched_descriptors()
        used = [fd for fd, origin in self._users.items() if origin.cause >= since and fd in watched]
        for task, wake in list(self._wakes.items()):
            position = () if task.done() or wake.cause < since else position_of(task)
            if not position or position == wake.position or _is_library_task(task):
                continue
            # It may as well be waiting for the user, unless the answer must come from outside.
            if used or any(code is AWAITS_CHILD for code, _ in position):
                outermost, _ = position[0]
                return f"task {outermost.co_name}"
        return "request" if any(self._is_answered.get(fd) is False for fd in used) else None

    def _reads_terminal(self) -> bool:
        return any(map(os.isatty, self._watched_descriptors()))

    def _watched_descriptors(self) -> list[int]:
        return [descriptor for loop, descriptor in list(self._readers) if loop == id(self.loop)]


def position_of(task: asyncio.Task[Any]) -> Position:
    """Return the code and offset of each coroutine that a task waits in, outermost first."""
    position = []
    coroutine: Any = task.get_coro()
    while frame := getattr(coroutine, "cr_frame", None):
        position.append((frame.f_code, frame.f_lasti))
        coroutine = coroutine.cr_await
    return tuple(position)


def class_to_patch(kind: type, method: str) -> type:
    """Return the class on which to wrap `method`: `kind`, or the base class that defines it.

    If the method is compiled, as in uvloop, it can't be replaced there, so return `kind` itself.
    """
    if not isinstance(getattr(kind, method), FunctionType):
        return kind
    return next(base for base in kind.__mro__ if method in vars(base))


def _task_of(callback: object) -> asyncio.Task[Any] | None:
    owner = getattr(callback, "__self__", None)
    return owner if isinstance(owner, asyncio.Task) else None


def _is_library_task(task: Any) -> bool:
    return str(task.get_coro().cr_frame.f_globals.get("__name__")).startswith(LIBRARIES)
