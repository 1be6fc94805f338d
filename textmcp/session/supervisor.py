"""This module runs a session's background thread, and lets one tool call at a time use the session.

During a call, the caller's thread has the session and reads the app's output. Between calls, the
background thread does, so the app never blocks on a full terminal buffer.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from textmcp.host.process import readable
from textmcp.session.deadline import Deadline, Predicate

# These are in seconds.
REPLY_TIME = 0.01  # After a call, the thread sleeps this long so the reply is sent first.
SHORTEST_SLEEP = 0.002
CANCEL_CHECK = 0.05


class Agenda(NamedTuple):
    """An `Agenda` says when a session's background thread must wake up.

    That is when one of `descriptors` is readable, or at the monotonic time `due`.
    """

    descriptors: list[int]
    due: float | None = None


class Duties(NamedTuple):
    """A `Duties` holds the callbacks that a session's background thread runs.

    They start the app, read its output between calls, report an error and end the session.
    """

    begin: Callable[[], None]
    attend: Callable[[], Agenda]
    report: Callable[[Exception], None]  # It is given what one of the others has raised.
    end: Callable[[], None]


class Supervisor:
    """A supervisor owns the session's background thread, and the lock that calls take."""

    def __init__(self, duties: Duties, deadline: Deadline) -> None:
        self.has_begun = threading.Event()
        self._duties, self._deadline = duties, deadline
        self._lock, self._queue = threading.Lock(), threading.Lock()
        self._called_at = 0.0
        self._stopping = threading.Event()
        self._wakeup = self._waker = -1
        self._thread = threading.Thread(target=self._run, name="textmcp-session", daemon=True)

    def start(self) -> None:
        self._wakeup, self._waker = os.pipe()
        os.set_blocking(self._wakeup, False)
        os.set_blocking(self._waker, False)
        self._thread.start()

    @contextmanager
    def turn(self, is_abandoned: Predicate, arrived_at: float) -> Iterator[None]:
        """Give the caller sole use of the session for a `with` block.

        First wait until the app has started and earlier callers are done.
        """
        while not (self.has_begun.wait(CANCEL_CHECK) and self._queue.acquire(timeout=CANCEL_CHECK)):
            self._deadline.check_caller(is_abandoned)
        try:
            with self._lock, self._deadline.for_caller(is_abandoned, arrived_at):
                self._deadline.check()
                try:
                    yield
                finally:
                    self._called_at = time.monotonic()
                    self._wake()
        finally:
            self._queue.release()

    def stop(self) -> None:
        """Cancel any call in progress, end the session, and wait for its background thread.

        The garbage collector may call this on any thread. On the background thread, it does not
        wait.
        """
        self._deadline.close()
        if self._thread is threading.current_thread():
            self._wake()
        elif self._thread.is_alive():
            # The supervisor's own thread must not do this, as it may hold the event's lock.
            self._stopping.set()
            with self._lock:
                self._wake()
            self._thread.join()

    def _run(self) -> None:
        with self._duty():
            self._duties.begin()
        self.has_begun.set()
        while not self._deadline.is_closing:
            # A call goes first, even during a flood. To queue behind it would be to wake just
            # when its reply needs the interpreter.
            rest = self._called_at + REPLY_TIME - time.monotonic()
            if (pause := REPLY_TIME if self._queue.locked() else rest) > 0:
                self._stopping.wait(pause)
            else:
                self._attend()
        with self._duty():
            waker, self._waker = self._waker, -1
            os.close(waker)
            os.close(self._wakeup)
            self._duties.end()

    def _attend(self) -> None:
        agenda = Agenda([])
        with self._duty():
            with suppress(BlockingIOError):  # This round covers all the calls so far.
                os.read(self._wakeup, 2**16)
            agenda = self._duties.attend()
        timeout = agenda.due and max(agenda.due - time.monotonic(), SHORTEST_SLEEP)
        if not self._deadline.is_closing:
            readable([self._wakeup, *agenda.descriptors], timeout)

    @contextmanager
    def _duty(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except Exception as error:
                self._duties.report(error)

    def _wake(self) -> None:
        with suppress(OSError):
            os.write(self._waker, b".")
