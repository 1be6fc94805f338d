"""Decide whether a Textual app is still working on its last input.

Work counts only if it began after that input, so a poller or a clock never holds a reply back.
To know when work began, each message handler and each worker starts a `Cause`, which the tasks and
timers that it creates inherit through a context variable. What a repeating timer starts has a
cause older than any input.

Everything here only looks: asking must not repaint, post a message or set a timer.
"""

from __future__ import annotations

import asyncio
import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from math import inf
from time import monotonic
from types import CodeType, FrameType
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from textual._xterm_parser import XTermParser
from textual.app import App
from textual.message_pump import MessagePump
from textual.timer import Timer
from textual.worker import Worker, get_current_worker

from .channel import Message
from .patches import Function, Patches
from .thresholds import CHAIN_GAP, LONGEST_TIMER, SLOWEST_STREAM, STARTUP_GRACE

# The time of a cause that no input is behind.
BACKGROUND = -inf
# The tasks and timers of these packages are plumbing for work that is followed in its own right.
PLUMBING = ("textual.", "asyncio.", "anyio.", f"{__package__}.")
# Where a task waits to be given work.
SIGNALS = (asyncio.Queue.get.__code__, asyncio.Event.wait.__code__)


@dataclass
class Cause:
    time: float


@dataclass
class Job:
    """A task at work: a message handler, a worker, or one that the app made itself."""

    label: str
    cause: Cause
    question: asyncio.Future[Any] | None = None  # the result of a screen that it waits for
    serves: bool = False  # an input has woken it from a queue or an event, to which it returns


@dataclass
class Delay:
    """A timer that the app has set."""

    cause: Cause
    seconds: float | None  # None for one that goes on and on
    is_pending: Callable[[], bool]


_cause: ContextVar[Cause] = ContextVar("cause")


def begin_cause() -> Cause:
    """Treat what the current context does from here on as new work."""
    _cause.set(cause := Cause(monotonic()))
    return cause


def _current_cause() -> Cause:
    return _cause.get(None) or Cause(monotonic())


class Activity:
    def __init__(self, app: App[Any]) -> None:
        self._app = app
        self._handlers: WeakKeyDictionary[MessagePump, Job] = WeakKeyDictionary()
        self._workers: WeakKeyDictionary[Worker[Any], Job] = WeakKeyDictionary()
        self._jobs: dict[asyncio.Future[Any], Job] = {}
        self._delays: dict[object, Delay] = {}
        self._chains: dict[CodeType, tuple[float, float]] = {}  # when it began, when it is due
        self._parsers: WeakSet[XTermParser] = WeakSet()

    def watch(self, patches: Patches) -> None:
        patches.around(MessagePump, "_get_message", self._get_message)
        patches.around(Worker, "_run", self._run_worker)
        patches.around(Timer, "_run", self._run_timer)
        patches.after(MessagePump, "set_timer", self._on_set_timer)
        patches.after(Timer, "reset", self._on_reset_timer)
        patches.after(MessagePump, "set_interval", lambda timer, *a, **k: self._on_interval(timer))
        patches.after(Timer, "resume", lambda _, timer: self._on_interval(timer))
        patches.after(App, "push_screen", self._on_push_screen)
        patches.after(XTermParser, "__init__", lambda _, parser, *a, **k: self._parsers.add(parser))
        uvloop = sys.modules.get("uvloop")
        for loops in (asyncio.BaseEventLoop, *([uvloop.Loop] if uvloop else [])):
            patches.after(loops, "create_task", self._on_create_task)
            patches.after(loops, "call_later", self._on_call_later)
        patches.after(asyncio.Queue, "put_nowait", self._on_signal)
        patches.after(asyncio.Event, "set", self._on_signal)

    def busy(self, since: float) -> str | None:
        """The most telling reason why the app is not done with the input sent at `since`."""
        return next(self._reasons(since or monotonic() - STARTUP_GRACE), None)

    def timers(self, since: float) -> Message:
        start = since or monotonic() - STARTUP_GRACE
        delays = [d for d in [*self._delays.values()] if d.cause.time >= start and d.is_pending()]
        lengths = [delay.seconds for delay in delays if delay.seconds is not None]
        return {"timer": min(lengths, default=None), "repeating": len(lengths) < len(delays)}

    def _reasons(self, since: float) -> Iterator[str]:
        app = self._app
        for task, job in list(self._jobs.items()):
            if job.cause.time >= since and not self._is_parked(task):
                yield job.label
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
        for pump, job in list(self._handlers.items()):
            if pump._running and job.cause.time >= since and not self._is_parked(pump._task):
                yield f"{type(pump).__name__} handling {job.label}"
        for node in (self._app, *self._app._registry):
            # A widget with a mistake in its CSS is registered, but never started.
            if node._closing or node._closed or not (node._task or node._running):
                continue
            if not node._mounted_event.is_set():
                yield f"mounting {type(node).__name__}"
            elif node._running and node._message_queue.qsize() and not self._is_parked(node._task):
                yield f"messages for {type(node).__name__}"

    def _is_parked(self, task: asyncio.Future[Any] | None) -> bool:
        """Whether a task waits for the user to answer a screen, or for a queue to bring work."""
        if not isinstance(task, asyncio.Task):
            return False
        job = self._jobs.get(task)
        if job is not None and job.question is not None and not job.question.done():
            return True
        awaited = getattr(task, "_fut_waiter", None)
        if awaited is None or awaited.done():
            return False
        signals = SIGNALS if job is not None and job.serves else SIGNALS[:1]
        return _waits_in(task, signals) or self._is_parked(awaited)

    def _on_signal(self, *_: Any, **__: Any) -> None:
        """A worker that has been waiting for work inherits the cause of whoever hands it some."""
        cause = _cause.get(None)
        for task, job in list(self._jobs.items()):
            awaited = getattr(task, "_fut_waiter", None)
            is_woken = awaited is not None and awaited.done() and _waits_in(task, SIGNALS)
            if is_woken and cause is not None and cause.time > job.cause.time:
                job.cause, job.serves = cause, True

    async def _get_message(self, get_message: Function, pump: MessagePump) -> Any:
        # From getting one message to asking for the next, a pump runs handlers and callbacks.
        self._handlers.pop(pump, None)
        message = await get_message(pump)
        self._handlers[pump] = Job(type(message).__qualname__, begin_cause())
        return message

    async def _run_worker(self, run: Function, worker: Worker[Any], *args: Any) -> None:
        cause = _current_cause() if _current_cause().time == BACKGROUND else begin_cause()
        job = self._workers[worker] = Job(f"worker {worker.name}".strip(), cause)
        if task := asyncio.current_task():
            self._follow(task, job)
        await run(worker, *args)

    async def _run_timer(self, run: Function, timer: Timer) -> None:
        _rich_traceback_omit = True
        if timer._repeat != 0:
            _cause.set(Cause(BACKGROUND))
        await run(timer)

    def _on_create_task(self, task: asyncio.Task[Any], loop: object, coro: Any, **_: Any) -> None:
        frame = coro.cr_frame
        if loop is self._app._loop and frame and not _is_plumbing(frame.f_globals["__name__"]):
            self._follow(task, Job(f"task {coro.__name__}", _current_cause()))

    def _follow(self, task: asyncio.Task[Any], job: Job) -> None:
        self._jobs[task] = job
        task.add_done_callback(lambda _: self._jobs.pop(task, None))

    def _on_push_screen(self, result: object, *_: Any, **__: Any) -> None:
        if not isinstance(result, asyncio.Future):
            return  # Only `wait_for_dismiss` returns one.
        # A thread worker asks through another task, so the current one may not be the worker's.
        job = self._workers[get_current_worker()]
        job.question = result

        def resume(_: object) -> None:
            job.cause.time = monotonic()  # What it does next is the result of the answer.

        result.add_done_callback(resume)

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
        is_own = not _is_plumbing(getattr(timer._callback, "__module__", None))
        if is_own and timer._repeat != 0 and timer._interval < SLOWEST_STREAM:
            self._delays[timer] = Delay(_current_cause(), None, partial(_is_ticking, timer))

    def _on_call_later(
        self,
        handle: asyncio.TimerHandle,
        loop: Any,
        delay: float,
        callback: Any,
        *_: Any,
        **__: Any,
    ) -> None:
        due = loop.time() + delay

        def is_pending() -> bool:
            return not handle.cancelled() and due > loop.time()

        if loop is self._app._loop and not _is_plumbing(getattr(callback, "__module__", None)):
            self._add_delay(handle, delay, callback, is_pending)

    def _add_delay(
        self, timer: object, seconds: float, callback: object, is_pending: Callable[[], bool]
    ) -> None:
        now = began = monotonic()
        cause = _current_cause()
        if code := _code_of(callback):
            # A callback that keeps setting its own timer is one long delay, not many short ones.
            chain_began, was_due = self._chains.get(code, (now, -inf))
            if abs(now - was_due) < CHAIN_GAP and _is_running(code):
                began = chain_began
                cause = Cause(min(cause.time, began))
            self._chains[code] = (began, now + seconds)
        self._delays = {key: each for key, each in self._delays.items() if each.is_pending()}
        if seconds <= LONGEST_TIMER:
            is_early = seconds + (now - began) <= LONGEST_TIMER
            self._delays[timer] = Delay(cause, seconds if is_early else None, is_pending)


def _is_plumbing(module: str | None) -> bool:
    return module is not None and module.startswith(PLUMBING)


def _is_ticking(timer: Timer) -> bool:
    return timer._task is not None and not timer._task.done() and timer._active.is_set()


def _is_repainting(screen: MessagePump) -> bool:
    # A screen runs this timer for just as long as it has something to lay out or to draw.
    return any(timer.name == "screen_update" and _is_ticking(timer) for timer in screen._timers)


def _has_tooltip(screen: Any) -> bool:
    return any(
        getattr(each, "tooltip", None) for each in screen._tooltip_widget.ancestors_with_self
    )


def _waits_in(task: Any, functions: tuple[CodeType, ...]) -> bool:
    """Whether a task waits in one of these functions, and would wait for ever."""
    awaiting: list[CodeType] = []
    coroutine: Any = task.get_coro()
    while hasattr(coroutine, "cr_code"):
        awaiting.append(coroutine.cr_code)
        coroutine = coroutine.cr_await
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
