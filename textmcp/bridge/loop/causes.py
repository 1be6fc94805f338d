"""Which input is behind each callback of an event loop, and what is left of its work.

A callback that reads the terminal begins a cause, which is named by its time. Whatever a callback
schedules has that callback's cause. Waking a task is scheduling too, so a cause passes through
queues, events and futures, while a spinner that sets its own timer keeps its old cause for ever.

Callbacks are wrapped as they are handed to the loop, which works for a compiled loop such as
uvloop's too.
"""

from __future__ import annotations

import asyncio
import os
import threading
from asyncio import base_subprocess, selector_events
from functools import partial
from time import monotonic
from types import FunctionType, MethodType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, WeakValueDictionary

from ..channel import Channel, Message
from ..patches import Function, Patches
from ..thresholds import LONGEST_REQUEST, STARTUP_GRACE
from .timers import Site, Timers

# Tasks that these packages start are there to serve the terminal, or another task.
PLUMBING = ("prompt_toolkit.", "asyncio.", "anyio.")
AWAITS_CHILD = asyncio.subprocess.Process.wait.__code__

Stop = tuple[tuple[Any, int], ...]  # where a task waits: each coroutine's code, and offset in it


class Origin(NamedTuple):
    cause: float
    timer: Site | None = None  # the last one that fired on the way here


class Followed:
    """Stands in for a callback, also in the loop's error messages."""

    def __init__(self, callback: Function, run: Function) -> None:
        self.__wrapped__, self._run = callback, run

    def __call__(self, *args: Any) -> Any:
        return self._run(self.__wrapped__, *args)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)


class Causes:
    def __init__(self) -> None:
        self.loop: Any = None
        self.thread: int | None = None
        self._began = monotonic()
        self._input = Origin(self._began)
        self._current: Origin | None = None  # of the callback that is running
        self._timers = Timers()
        # By loop id and descriptor. A loop lets go of the callback when it stops reading.
        self._readers: WeakValueDictionary[tuple[int, int], Followed] = WeakValueDictionary()
        self._used: dict[int, Origin] = {}  # a socket or pipe, by who last opened it or wrote to it
        self._is_answered: dict[int, bool] = {}  # for those that have ever been read
        self._jobs: WeakKeyDictionary[asyncio.Future[Any], Origin] = WeakKeyDictionary()
        self._children: WeakKeyDictionary[asyncio.SubprocessTransport, Origin] = WeakKeyDictionary()
        self._woken: WeakKeyDictionary[asyncio.Task[Any], tuple[float, Stop]] = WeakKeyDictionary()

    def watch_loops(self, patches: Patches, kind: type) -> None:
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
            patches.around(_owner(kind, name), name, wrapper)
        patches.after(_owner(kind, "run_in_executor"), "run_in_executor", self._on_job)

    def watch_transports(self, patches: Patches) -> None:
        patches.after(base_subprocess.BaseSubprocessTransport, "__init__", self._on_child)
        patches.after(vars(selector_events)["_SelectorSocketTransport"], "write", self._on_write)

    def state(self, since: float) -> Message:
        work = self._work(since)
        end = self._input.cause + LONGEST_REQUEST if since else self._began + STARTUP_GRACE
        timer, repeats = self._timers.pending(self.loop, since)
        return {
            "busy": work if monotonic() < end else None,
            "timer": timer,
            "repeating": repeats or bool(work),
            "routine": self._timers.any_matters(self.loop),
        }

    # Handing callbacks to a loop. Arguments have asyncio's names, since the app may use those.

    def _call_soon(
        self, call: Function, loop: object, callback: Function, *args: Any, **options: Any
    ) -> Any:
        if origin := self._origin_now(loop, callback):
            callback = self._follow(loop, callback, lambda *_: origin)
        return call(loop, callback, *args, **options)

    def _call_from_thread(
        self, call: Function, loop: object, callback: Function, *args: Any, **options: Any
    ) -> Any:
        return call(loop, self._follow(loop, callback, self._origin_of_report), *args, **options)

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
        if origin is None or isinstance(callback, Followed):  # one of the two calls the other
            return call(callback, *args, **options)

        def fire(*_: Any) -> Origin:
            return Origin(origin.cause, self._timers.fire(key) or origin.timer)

        handle = call(self._follow(loop, callback, fire), *args, **options)
        key = self._timers.add(loop, handle, *origin)
        return handle

    def _add_signal_handler(
        self, add: Function, loop: object, sig: int, callback: Function, *args: Any
    ) -> Any:
        return add(loop, sig, self._follow(loop, callback, self._begin_input), *args)

    def _add_reader(self, add: Function, loop: Any, fd: Any, callback: Function, *args: Any) -> Any:
        is_ours = getattr(callback, "__module__", None) == Channel.__module__
        if is_ours or callback == getattr(loop, "_read_from_self", None):
            return add(loop, fd, callback, *args)
        followed = self._follow(loop, callback, lambda *_: self._origin_of_data(descriptor))
        handle = add(loop, fd, followed, *args)
        descriptor = fd if isinstance(fd, int) else fd.fileno()
        self._readers[id(loop), descriptor] = followed
        self._used.pop(descriptor, None)
        self._is_answered.pop(descriptor, None)
        if not os.isatty(descriptor) and (origin := self._origin_now(loop)):
            self._used[descriptor] = origin
        return handle

    def _follow(self, loop: object, callback: Function, find_origin: Function) -> Followed:
        """`find_origin` gets the callback and its arguments, when they are about to run."""
        return Followed(callback, partial(self._run, loop, find_origin))

    def _run(self, loop: object, find_origin: Function, callback: Function, *args: Any) -> Any:
        if loop is not self.loop:
            return callback(*args)
        outer = self._current
        self._current = origin = find_origin(callback, *args)
        if (task := _task_of(callback)) and self._woken.get(task, (0, ()))[0] < origin.cause:
            self._woken[task] = (origin.cause, _stop(task))
        try:
            return callback(*args)
        finally:
            self._current = outer

    # Finding origins

    def _begin_input(self, *_: Any) -> Origin:
        self._timers.note_input()
        self._input = Origin(monotonic())
        return self._input

    def _origin_now(self, loop: object, callback: object = None) -> Origin | None:
        """Of what is being scheduled, or None for a loop that is not followed."""
        if self.loop is None:  # Between two runs, a key may have been read.
            self._input = Origin(monotonic())
            return self._input
        if loop is not self.loop or threading.get_ident() != self.thread:
            return None
        if self._current is not None:
            return self._current
        # The loop itself wakes a task, as uvloop does when a socket has data.
        if (task := _task_of(callback)) and task in self._woken and self._reads_terminal():
            return Origin(self._woken[task][0])
        return self._unknown_origin()

    def _origin_of_data(self, descriptor: int) -> Origin:
        if descriptor in self._used:
            self._is_answered[descriptor] = True
            return self._used[descriptor]
        return self._begin_input() if os.isatty(descriptor) else self._input

    def _origin_of_report(self, *parts: Any) -> Origin:
        """Of a callback from a thread, which may report the end of a job or of a child."""
        for part in parts:
            child = part.__self__ if isinstance(part, MethodType) else None
            if isinstance(child, asyncio.SubprocessTransport) and child in self._children:
                return self._children[child]
            origin = self._jobs.get(part) if isinstance(part, asyncio.Future) else None
            # Unless a timer started it, it may be how the app reads the terminal.
            if origin and (origin.timer or self._reads_terminal()):
                return origin
        return self._unknown_origin()

    def _unknown_origin(self) -> Origin:
        """Unless the loop reads the terminal itself, this may be how a key arrives."""
        return self._input if self._reads_terminal() else self._begin_input()

    def _on_job(self, future: asyncio.Future[Any], loop: object, *_: Any) -> None:
        if origin := self._origin_now(loop):
            self._jobs[future] = origin

    def _on_child(self, _: None, transport: Any, *__: Any, **___: Any) -> None:
        if origin := self._origin_now(transport._loop):
            self._children[transport] = origin

    def _on_write(self, _: None, transport: Any, *__: Any) -> None:
        if origin := self._origin_now(transport._loop):
            self._used[transport._sock_fd] = origin
            if transport._sock_fd in self._is_answered:
                self._is_answered[transport._sock_fd] = False

    # Answering

    def _work(self, since: float) -> str | None:
        # A job may be what reads the terminal, if the loop does not.
        jobs = list(self._jobs.items()) if self._reads_terminal() else ()
        if any(origin.cause >= since and not job.done() for job, origin in jobs):
            return "thread job"
        watched = self._watched()
        used = [fd for fd, origin in self._used.items() if origin.cause >= since and fd in watched]
        for task, (woken_at, rest) in list(self._woken.items()):
            stop = () if task.done() or woken_at < since else _stop(task)
            is_away = stop and stop != rest and not _module(task).startswith(PLUMBING)
            # It may as well be waiting for the user, unless the answer must come from outside.
            if is_away and (used or any(code is AWAITS_CHILD for code, _ in stop)):
                return f"task {stop[0][0].co_name}"
        return "request" if any(self._is_answered.get(fd) is False for fd in used) else None

    def _reads_terminal(self) -> bool:
        return any(map(os.isatty, self._watched()))

    def _watched(self) -> list[int]:
        return [descriptor for loop, descriptor in list(self._readers) if loop == id(self.loop)]


def _owner(kind: type, method: str) -> type:
    """The class that defines it, unless that is compiled and can't be changed."""
    if not isinstance(getattr(kind, method), FunctionType):
        return kind
    return next(base for base in kind.__mro__ if method in vars(base))


def _task_of(callback: object) -> asyncio.Task[Any] | None:
    owner = getattr(callback, "__self__", None)
    return owner if isinstance(owner, asyncio.Task) else None


def _stop(task: asyncio.Task[Any]) -> Stop:
    stop = []
    coroutine: Any = task.get_coro()
    while frame := getattr(coroutine, "cr_frame", None):
        stop.append((frame.f_code, frame.f_lasti))
        coroutine = coroutine.cr_await
    return tuple(stop)


def _module(task: Any) -> str:
    return str(task.get_coro().cr_frame.f_globals.get("__name__"))
