"""Which input is behind each callback of an event loop, and what is left of its work.

A callback that reads the terminal begins a cause, which is named by its time. Whatever a callback
schedules has that callback's cause. Waking a task is scheduling too, so a cause passes through
queues, events and futures, while a spinner that sets its own timer keeps its old cause for ever.
"""

from __future__ import annotations

import asyncio
import os
import threading
from asyncio import base_subprocess, selector_events
from time import monotonic
from types import MethodType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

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


class Causes:
    def __init__(self) -> None:
        self.loop: Any = None
        self.thread: int | None = None
        self._began = monotonic()
        self._current = self._input = Origin(self._began)
        self._timers = Timers()
        self._scheduled: WeakKeyDictionary[asyncio.Handle, Origin] = WeakKeyDictionary()
        self._readers: WeakKeyDictionary[asyncio.Handle, int] = WeakKeyDictionary()
        self._used: dict[int, Origin] = {}  # a socket or pipe, by who last opened it or wrote to it
        self._is_answered: dict[int, bool] = {}  # for those that have ever been read
        self._jobs: WeakKeyDictionary[asyncio.Future[Any], Origin] = WeakKeyDictionary()
        self._children: WeakKeyDictionary[asyncio.SubprocessTransport, Origin] = WeakKeyDictionary()
        self._woken: WeakKeyDictionary[asyncio.Task[Any], tuple[float, Stop]] = WeakKeyDictionary()

    def watch(self, patches: Patches) -> None:
        patches.around(asyncio.Handle, "_run", self._run)
        patches.after(asyncio.BaseEventLoop, "call_soon", self._on_call_soon)
        patches.after(asyncio.BaseEventLoop, "call_at", self._on_call_at)
        patches.after(asyncio.BaseEventLoop, "run_in_executor", self._on_job)
        patches.after(base_subprocess.BaseSubprocessTransport, "__init__", self._on_child)
        patches.after(selector_events.BaseSelectorEventLoop, "_add_reader", self._on_reader)
        patches.after(vars(selector_events)["_SelectorSocketTransport"], "write", self._on_write)

    def state(self, since: float) -> Message:
        work = self._work(since)
        end = self._input.cause + LONGEST_REQUEST if since else self._began + STARTUP_GRACE
        timer, repeats = self._timers.pending(self.loop, since)
        busy = work if monotonic() < end else None
        return {"busy": busy, "timer": timer, "repeating": repeats or bool(work)}

    # Following

    def _run(self, run: Function, handle: Any) -> None:
        if handle._loop is self.loop:
            self._current = origin = self._origin_of(handle)
            task = getattr(handle._callback, "__self__", None)
            if isinstance(task, asyncio.Task) and self._woken.get(task, (0, ()))[0] < origin.cause:
                self._woken[task] = (origin.cause, _stop(task))
        run(handle)

    def _origin_of(self, handle: asyncio.Handle) -> Origin:
        if origin := self._scheduled.pop(handle, None):
            return Origin(origin.cause, self._timers.fire(handle) or origin.timer)
        descriptor = self._readers.get(handle)
        if descriptor is not None and descriptor in self._used:
            self._is_answered[descriptor] = True
            return self._used[descriptor]
        if descriptor is not None and not os.isatty(descriptor):
            return self._current  # the loop's own pipe, or ours
        if origin := self._starter_of(handle):
            return origin
        # It may come from a signal, or from a thread. That has read a key if the loop does not.
        is_signal = handle in getattr(self.loop, "_signal_handlers", {}).values()
        if descriptor is not None or is_signal or not self._reads_terminal():
            self._timers.note_input()
            self._input = Origin(monotonic())
        return self._input

    def _starter_of(self, handle: Any) -> Origin | None:
        """Who started the job or the child, if a thread reports the end of one with this."""
        for part in (handle._callback, *(handle._args or ())):
            child = part.__self__ if isinstance(part, MethodType) else None
            if isinstance(child, asyncio.SubprocessTransport):
                return self._children.get(child)
            if isinstance(part, asyncio.Future) and (origin := self._jobs.get(part)):
                # Unless a timer started it, it may be how the app reads the terminal.
                return origin if origin.timer or self._reads_terminal() else None
        return None

    def _origin_now(self, loop: object) -> Origin | None:
        """None for a loop that is not followed. Between two runs, a key may have been read."""
        if self.loop is None:
            self._current = self._input = Origin(monotonic())
        elif loop is not self.loop or threading.get_ident() != self.thread:
            return None
        return self._current

    def _on_call_soon(self, handle: asyncio.Handle, loop: object, *_: Any, **__: Any) -> None:
        if origin := self._origin_now(loop):
            self._scheduled[handle] = origin

    def _on_call_at(self, handle: asyncio.TimerHandle, loop: object, *_: Any, **__: Any) -> None:
        if origin := self._origin_now(loop):
            self._scheduled[handle] = origin
            self._timers.add(handle, *origin)

    def _on_job(self, future: asyncio.Future[Any], loop: object, *_: Any) -> None:
        if origin := self._origin_now(loop):
            self._jobs[future] = origin

    def _on_child(self, _: None, transport: Any, *__: Any, **___: Any) -> None:
        if origin := self._origin_now(transport._loop):
            self._children[transport] = origin

    def _on_reader(self, _: object, loop: Any, source: Any, callback: Any, *__: Any) -> None:
        key = loop._selector.get_key(source)
        self._readers[key.data[0]] = key.fd
        self._used.pop(key.fd, None)
        self._is_answered.pop(key.fd, None)
        is_ours = getattr(callback, "__module__", None) == Channel.__module__
        is_plumbing = is_ours or key.fd == loop._ssock.fileno() or os.isatty(key.fd)
        if not is_plumbing and (origin := self._origin_now(loop)):
            self._used[key.fd] = origin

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
        watched = self.loop._selector.get_map()
        used = [fd for fd, origin in self._used.items() if origin.cause >= since and fd in watched]
        for task, (woken_at, rest) in list(self._woken.items()):
            stop = () if task.done() or woken_at < since else _stop(task)
            is_away = stop and stop != rest and not _module(task).startswith(PLUMBING)
            # It may as well be waiting for the user, unless the answer must come from outside.
            if is_away and (used or any(code is AWAITS_CHILD for code, _ in stop)):
                return f"task {stop[0][0].co_name}"
        return "request" if any(self._is_answered.get(fd) is False for fd in used) else None

    def _reads_terminal(self) -> bool:
        return any(os.isatty(key.fd) for key in list(self.loop._selector.get_map().values()))


def _stop(task: asyncio.Task[Any]) -> Stop:
    stop = []
    coroutine: Any = task.get_coro()
    while frame := getattr(coroutine, "cr_frame", None):
        stop.append((frame.f_code, frame.f_lasti))
        coroutine = coroutine.cr_await
    return tuple(stop)


def _module(task: Any) -> str:
    return str(task.get_coro().cr_frame.f_globals.get("__name__"))
