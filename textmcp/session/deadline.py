"""What ends the waits of the call in progress. Every wait of a session goes through its one."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf

from textmcp.core.errors import Code, TextmcpError


def never() -> bool:
    return False


class Deadline:
    def __init__(self) -> None:
        self.arrived = inf  # the latest call from outside, before it waited for its turn
        self.began = 0.0  # the current step
        self.is_closing = False
        self.is_abandoned: Callable[[], bool] = never  # by the caller, which fails the call
        self.is_interrupted: Callable[[], bool] = never  # by a person, which cuts settling short
        self._at = inf

    @contextmanager
    def limited_to(self, seconds: float) -> Iterator[None]:
        self._at = time.monotonic() + seconds
        try:
            yield
        finally:
            self._at = inf

    def within(self, seconds: float) -> float:
        """When a wait of that length must end."""
        return min(time.monotonic() + seconds, self._at)

    def leaves(self, seconds: float) -> bool:
        return time.monotonic() + seconds < self._at

    def is_cancelled(self) -> bool:
        return self.is_closing or self.is_abandoned()

    def check(self, is_abandoned: Callable[[], bool] | None = None) -> None:
        """Raises if the call is cancelled: the current one, or one that waits for its turn."""
        if self.is_closing:
            raise TextmcpError(Code.CANCELLED, "The session has been closed.")
        if (is_abandoned or self.is_abandoned)():
            raise TextmcpError(Code.CANCELLED, "The call was cancelled.")
