"""This module runs blocking tool calls on threads, so that the server's event loop stays free.

Each session has one thread, which keeps its calls in order. `anyio.to_thread` is not used: with a
second task to report progress, it would take a tenth of the time of a quick call.
"""

import itertools
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import anyio
from anyio.lowlevel import current_token

from textmcp.session.live_session import LiveSession

# These are in seconds.
PROGRESS_INTERVAL = 1
HEAD_START = 0.01  # This is enough for a quick call, and little beside a slow one.

T = TypeVar("T")
Progress = Callable[[float], Awaitable[None]]  # It is given the seconds so far.


class Workers:
    def __init__(self) -> None:
        self._threads: WeakKeyDictionary[LiveSession, ThreadPoolExecutor] = WeakKeyDictionary()
        self._starting = threading.Lock()
        self._latest = threading.Event(), 0.0  # These are the newest call's end and beginning.

    async def call(
        self, session: LiveSession, work: Callable[[Callable[[], bool]], T], progress: Progress
    ) -> T:
        """Run `work` on the session's thread, after that session's earlier calls, and return its
        result.

        `work` is given a function that tells whether the request has been cancelled.
        """
        is_over = threading.Event()

        def in_turn() -> T:
            self._give_head_start(is_over)
            return work(is_over.is_set)

        if session not in self._threads:
            self._threads[session] = ThreadPoolExecutor(1, "textmcp-calls")
        try:
            return await _outcome(self._threads[session].submit(in_turn), progress)
        finally:
            is_over.set()  # An abandoned call keeps its turn until it has seen this.

    def _give_head_start(self, is_over: threading.Event) -> None:
        """Wait up to `HEAD_START` seconds for the latest tool call, of any session, to finish.

        Calls that run at the same time pass Python's global lock back and forth at each system
        call, which makes all of them late.
        """
        with self._starting:
            earlier, began = self._latest
            earlier.wait(began + HEAD_START - time.monotonic())
            self._latest = is_over, time.monotonic()


async def in_thread(work: Callable[[], T], progress: Progress) -> T:
    """Run `work` on a new thread, without waiting for any session's calls, and return
    its result.
    """
    thread = ThreadPoolExecutor(1)
    future = thread.submit(work)
    thread.shutdown(wait=False)
    return await _outcome(future, progress)


async def _outcome(future: Future[T], progress: Progress) -> T:
    done = anyio.Event()
    loop: Any = current_token().native_token
    # The first name is asyncio's, and the second is trio's.
    call_soon = getattr(loop, "call_soon_threadsafe", None) or loop.run_sync_soon

    def wake(_: object) -> None:
        with suppress(RuntimeError):  # The loop may have ended.
            call_soon(done.set)

    future.add_done_callback(wake)
    for ticks in itertools.count(1):
        with anyio.move_on_after(PROGRESS_INTERVAL):
            await done.wait()
        if done.is_set():
            break
        await progress(ticks * PROGRESS_INTERVAL)
    return future.result()
