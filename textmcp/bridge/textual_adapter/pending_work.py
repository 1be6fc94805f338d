"""This module tells whether a Textual app is still working on its last input.

It extends the asyncio `Tracker`, which gives each piece of work a cause: the time of the event that
led to it. Keys reach a Textual app as messages, so each message and each worker begins a new cause.
A handler, a worker or a task that the app created keeps its cause whatever wakes it, and counts as
work until it ends. Work that an interval starts has a cause older than any input, so a poller or a
clock never delays a reply.

The code here only observes the app: it must not repaint, post a message or set a timer.
"""

from __future__ import annotations

import asyncio
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from math import inf
from types import CodeType, FrameType
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from textual._xterm_parser import XTermParser
from textual.app import App
from textual.message_pump import MessagePump
from textual.timer import Timer
from textual.worker import Worker, active_worker, get_current_worker

from ..channel import Message
from ..loop.pending_timers import BRIDGE_PACKAGE, LoopTimer
from ..loop.tracker import Origin, Tracker, class_to_patch, position_of
from ..patches import Function, Patches
from ..system_clock import monotonic
from ..time_limits import CHAIN_GAP, LONGEST_TIMER, SLOWEST_STREAM, STARTUP_GRACE

# No input is behind this cause.
BACKGROUND = -inf
# The tasks and timers of these packages only serve work that is followed in its own right.
LIBRARIES = ("textual.", "asyncio.", "anyio.", f"{BRIDGE_PACKAGE}.")
# A timer that calls into these modules hands work to a task, as `queue.put_nowait` does.
WAKING_MODULES = ("asyncio.queues", "asyncio.locks")
# A task waits in these functions to be given work.
QUEUE_GET, EVENT_WAIT = asyncio.Queue.get.__code__, asyncio.Event.wait.__code__


@dataclass
class Work:
    """A `Work` labels a running message handler, worker or task, as in "worker search".

    Its `cause` is the time of the event that led to it.
    """

    label: str
    cause: float
    question: asyncio.Future[Any] | None = None  # It waits for this result of a screen.
    is_consumer: bool = False  # An input has woken it from a queue or event, to which it returns.


class TextualTracker(Tracker):
    """A `TextualTracker` tells what a Textual app is still doing as a result of an input.

    Besides asyncio's callbacks, it watches Textual's messages, workers, timers and repaints.
    """

    def __init__(self, app: App[Any]) -> None:
        super().__init__()
        self._app = app
        # These tasks keep their cause. Of them, `_tasks` has those that are work until they end.
        self._work: WeakKeyDictionary[asyncio.Future[Any], Work] = WeakKeyDictionary()
        self._tasks: dict[asyncio.Future[Any], Work] = {}
        self._handlers: WeakKeyDictionary[MessagePump, Work] = WeakKeyDictionary()
        self._workers: WeakKeyDictionary[Worker[Any], Work] = WeakKeyDictionary()
        # Each callback has the time when its chain of timers began, and when the last is due.
        self._chains: dict[CodeType, tuple[float, float]] = {}
        self._intervals: WeakSet[Timer] = WeakSet()  # These call the app's own code.
        self._parsers: WeakSet[XTermParser] = WeakSet()
        self._job = threading.local()  # An executor's thread has the `origin` of its last job.

    def watch(self, patches: Patches) -> None:
        """Hook the functions by which Textual and asyncio start handlers, tasks and timers."""
        uvloop = sys.modules.get("uvloop")
        for kind in (asyncio.SelectorEventLoop, *([uvloop.Loop] if uvloop else [])):
            self.watch_loops(patches, kind)
            patches.around(class_to_patch(kind, "create_task"), "create_task", self._create_task)
            patches.around(
                class_to_patch(kind, "run_in_executor"), "run_in_executor", self._run_job
            )
        patches.after(App, "_process_messages", self._on_app_start)
        patches.around(MessagePump, "_get_message", self._get_message)
        patches.around(Worker, "_run", self._run_worker)
        patches.around(Timer, "_run", self._run_timer)
        patches.after(MessagePump, "set_timer", self._on_set_timer)
        patches.after(Timer, "reset", self._on_reset_timer)
        patches.after(MessagePump, "set_interval", lambda timer, *a, **k: self._on_interval(timer))
        patches.after(Timer, "resume", lambda _, timer: self._on_interval(timer))
        patches.after(App, "push_screen", self._on_push_screen)
        patches.after(XTermParser, "__init__", lambda _, parser, *a, **k: self._parsers.add(parser))

    def state(self, since: float) -> Message:
        since = since or monotonic() - STARTUP_GRACE
        return {
            "busy": next(self._reasons(since), None),
            "routine": self._wakes_by_itself(),
            **self._timers.state(self.loop, since),
        }

    def _wakes_by_itself(self) -> bool:
        """Return whether the app's own code has a timer or a task that may yet draw something."""
        return (
            any(map(_is_ticking, self._intervals))
            or self._timers.any_matters(self.loop)
            or not all(map(self._is_parked, list(self._tasks)))
        )

    # These override the tracker's own rules.

    def _running_origin(self) -> Origin | None:
        task = asyncio.current_task(self.loop)
        work = self._work.get(task) if task else None
        return Origin(work.cause) if work else self._running

    def _unknown_origin(self) -> Origin:
        worker = active_worker.get(None)  # A call from a worker's thread brings its context along.
        work = self._workers.get(worker) if worker and worker.is_running else None
        return Origin(work.cause) if work else Origin(monotonic(), is_guess=True)

    def _on_wake(self, task: asyncio.Task[Any], origin: Origin) -> None:
        """Attribute a task to the input in `origin`, if that woke it from a queue or an event."""
        work = self._tasks.get(task)
        if work is None or origin.is_guess or origin.cause <= work.cause:
            return
        if _waits_in(task, QUEUE_GET, EVENT_WAIT):
            work.cause = origin.cause
            work.is_consumer = True

    def _on_timer(self, loop: Any, handle: Any, callback: Function, origin: Origin) -> None:
        """Record a loop timer whose callback is the app's code, or wakes a task from a queue.

        That leaves out `asyncio.sleep`, since the sleeping task already counts as pending work.
        """
        module = getattr(callback, "__module__", None)
        if loop is self.loop and (module in WAKING_MODULES or not _is_library(module)):
            seconds = round(handle.when() - loop.time(), 3)
            self._add_delay(handle, seconds, callback, lambda: not handle.cancelled())

    # Textual reads its keys in a thread of its own, so a job is never how a new input arrives.

    def _run_job(
        self, start: Function, loop: object, executor: object, func: Function, *args: Any
    ) -> Any:
        """Start an executor's job, whose thread then acts for the input that started the job."""
        origin = self._origin_now(loop)
        if origin is None or not (executor is None or isinstance(executor, ThreadPoolExecutor)):
            return start(loop, executor, func, *args)

        def run() -> Any:
            self._job.origin = origin  # It stays set while the thread reports the job's end.
            return func(*args)

        return start(loop, executor, run)

    def _call_from_thread(
        self, call: Function, loop: object, callback: Function, *args: Any, **options: Any
    ) -> Any:
        if origin := getattr(self._job, "origin", None):
            return call(loop, self._track(loop, callback, lambda *_: origin), *args, **options)
        return super()._call_from_thread(call, loop, callback, *args, **options)

    # These say why the app is busy.

    def _reasons(self, since: float) -> Iterator[str]:
        """Yield a label for each thing that keeps the app busy with the input sent at `since`.

        The most specific come first, such as "worker search" before "repaint".
        """
        app = self._app
        for task, work in list(self._tasks.items()):
            if work.cause >= since and not self._is_parked(task):
                yield work.label
        yield from self._message_reasons(since)
        if app.animator._animations:
            yield "animation"
        if app._batch_count or any(map(_is_repainting, app.screen_stack)):
            yield "repaint"
        # Textual holds a lone Escape back until it is sure that no sequence follows.
        if any(getattr(parser, "_timeout_time", None) for parser in self._parsers):
            yield "escape key"
        if app._exit:
            yield "exiting"

    def _message_reasons(self, since: float) -> Iterator[str]:
        for pump, work in list(self._handlers.items()):
            if pump._running and work.cause >= since and not self._is_parked(pump._task):
                yield f"{type(pump).__name__} handling {work.label}"
        for node in (self._app, *self._app._registry):
            # A widget with a mistake in its CSS is registered, but never started.
            if node._closing or node._closed or not (node._task or node._running):
                continue
            if not node._mounted_event.is_set():
                yield f"mounting {type(node).__name__}"
            elif node._running and node._message_queue.qsize() and not self._is_parked(node._task):
                yield f"messages for {type(node).__name__}"

    def _is_parked(self, task: asyncio.Future[Any] | None) -> bool:
        """Return whether a task is idle: it awaits a dialog's result, or an item from a queue.

        A task that has gone back to waiting on an event, or that awaits an idle task, is idle too.
        """
        if not isinstance(task, asyncio.Task):
            return False
        work = self._tasks.get(task)
        if work and work.question and not work.question.done():
            return True
        awaited = getattr(task, "_fut_waiter", None)
        if awaited is None or awaited.done():
            return False
        if work and work.is_consumer and _waits_in(task, EVENT_WAIT):
            return True
        return _waits_in(task, QUEUE_GET) or self._is_parked(awaited)

    # These tell the tracker where work begins.

    def _on_app_start(self, _: object, app: App[Any], *__: Any, **___: Any) -> None:
        if app is self._app:
            self.follow(asyncio.get_running_loop())

    def _cause_now(self) -> float:
        return (self._origin_now(self.loop) or self._unknown_origin()).cause

    def _begin(self, label: str, cause: float) -> Work:
        """Attribute what the current task does next to the event at time `cause`.

        Return the new `Work` that records this.
        """
        work = Work(label, cause)
        if task := asyncio.current_task():
            self._work[task] = work
        return work

    def _await_end(self, task: asyncio.Task[Any], work: Work) -> None:
        self._work[task] = self._tasks[task] = work
        task.add_done_callback(lambda _: self._tasks.pop(task, None))

    def _create_task(self, create: Function, loop: object, coro: Any, **options: Any) -> Any:
        origin = self._origin_now(loop) if loop is self.loop else None
        if origin is None:
            return create(loop, coro, **options)
        # An eager task takes its first step at once, and needs its origin for that.
        task = self._run(loop, lambda *_: origin, partial(create, loop, coro, **options))
        frame = getattr(coro, "cr_frame", None)
        if frame and not _is_library(frame.f_globals.get("__name__")):
            self._await_end(task, Work(f"task {coro.__name__}", origin.cause))
        return task

    async def _get_message(self, get_message: Function, pump: MessagePump) -> Any:
        # From getting one message to asking for the next, a pump runs handlers and callbacks.
        self._handlers.pop(pump, None)
        message = await get_message(pump)
        self._handlers[pump] = self._begin(type(message).__qualname__, monotonic())
        return message

    async def _run_worker(self, run: Function, worker: Worker[Any], *args: Any) -> None:
        cause = BACKGROUND if self._cause_now() == BACKGROUND else monotonic()
        work = self._workers[worker] = Work(f"worker {worker.name}".strip(), cause)
        if task := asyncio.current_task():
            self._await_end(task, work)
        await run(worker, *args)

    async def _run_timer(self, run: Function, timer: Timer) -> None:
        _rich_traceback_omit = True
        if timer._repeat != 0:
            self._begin("interval", BACKGROUND)
        await run(timer)

    def _on_push_screen(self, result: object, *_: Any, **__: Any) -> None:
        if not isinstance(result, asyncio.Future):
            return  # Only `wait_for_dismiss` returns one.
        # A thread worker asks through another task, so the current one may not be the worker's.
        work = self._workers[get_current_worker()]
        work.question = result

        def resume(_: object) -> None:
            work.cause = monotonic()  # What it does next is the result of the answer.

        result.add_done_callback(resume)

    # These tell the tracker of Textual's timers, which the loop sees only as sleeps.

    def _on_set_timer(
        self, timer: Timer, pump: object, delay: float, callback: object = None, **_: Any
    ) -> None:
        if timer.name == "tooltip-timer" and not _has_tooltip(pump):
            return  # Every mouse move sets this one.
        self._add_delay(timer, delay, callback, partial(_is_ticking, timer))

    def _on_reset_timer(self, _: None, timer: Timer) -> None:
        if timer._repeat == 0:
            self._add_delay(timer, timer._interval, None, partial(_is_ticking, timer))

    def _on_interval(self, timer: Timer) -> None:
        is_own = not _is_library(getattr(timer._callback, "__module__", None))
        if is_own and timer._interval <= LONGEST_TIMER:
            self._intervals.add(timer)
        if is_own and timer._repeat != 0 and timer._interval < SLOWEST_STREAM:
            is_set, cause = partial(_is_ticking, timer), self._cause_now()
            interval = LoopTimer(self.loop, cause, timer._interval, is_early=False, is_set=is_set)
            self._timers.add(timer, interval)

    def _add_delay(
        self, handle: object, seconds: float, callback: object, is_set: Callable[[], bool]
    ) -> None:
        """Record a one-shot timer, unless it is longer than LONGEST_TIMER.

        A callback that keeps setting a timer for itself counts as one long delay. Each round
        arrives as a Textual message, which looks like a new input, so the chain is recognized by
        the callback's code object.
        """
        now = began = monotonic()
        cause = self._cause_now()
        if code := _code_of(callback):
            chain_began, was_due = self._chains.get(code, (now, -inf))
            if abs(now - was_due) < CHAIN_GAP and _is_running(code):
                began = chain_began
                cause = min(cause, began)
            self._chains[code] = (began, now + seconds)
        if seconds <= LONGEST_TIMER:
            is_early = seconds + (now - began) <= LONGEST_TIMER
            self._timers.add(handle, LoopTimer(self.loop, cause, seconds, is_early, is_set))


def _is_library(module: str | None) -> bool:
    return module is not None and module.startswith(LIBRARIES)


def _is_ticking(timer: Timer) -> bool:
    return timer._task is not None and not timer._task.done() and timer._active.is_set()


def _is_repainting(screen: MessagePump) -> bool:
    # A screen runs this timer for just as long as it has something to lay out or to draw.
    return any(timer.name == "screen_update" and _is_ticking(timer) for timer in screen._timers)


def _has_tooltip(screen: Any) -> bool:
    return any(
        getattr(each, "tooltip", None) for each in screen._tooltip_widget.ancestors_with_self
    )


def _waits_in(task: asyncio.Task[Any], *functions: CodeType) -> bool:
    """Return whether a task is suspended inside one of `functions`, and not under `wait_for`."""
    awaiting = [code for code, _ in position_of(task)]
    return any(code in awaiting for code in functions) and asyncio.wait_for.__code__ not in awaiting


def _code_of(callback: object) -> CodeType | None:
    while isinstance(callback, partial):
        callback = callback.func
    return getattr(callback, "__code__", None)


def _is_running(code: CodeType) -> bool:
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code is not code:
        frame = frame.f_back
    return frame is not None
