"""The deadline decides when the waits of a session end.

Every wait goes through the session's one `Deadline`. It holds the context of the call in progress,
which is made afresh for each call, so that no call inherits another's limit or cancellation.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from math import inf
from typing import Any

from textmcp.core.errors import Code, TextmcpError

Predicate = Callable[[], bool]


def never() -> bool:
    return False


@dataclass(frozen=True)
class CallContext:
    """A call's context says how long it may wait. Times are seconds on the monotonic clock."""

    is_abandoned: Predicate = never  # Tells whether the caller has stopped waiting for the reply.
    arrived_at: float = inf  # This is before the call waited for its turn.
    step_began_at: float = 0.0
    ends_at: float = inf
    is_shielded: bool = False


class Deadline:
    """A deadline ends waits when the call's time is up, its caller leaves or the session closes."""

    def __init__(self) -> None:
        self._context = CallContext()
        self._is_closing = False
        self._interruption: Predicate = never

    @property
    def context(self) -> CallContext:
        return self._context

    @property
    def is_closing(self) -> bool:
        return self._is_closing

    def for_caller(
        self, is_abandoned: Predicate, arrived_at: float
    ) -> AbstractContextManager[None]:
        """Cancel the waits inside once the caller has left."""
        return self._with(is_abandoned=is_abandoned, arrived_at=arrived_at)

    def for_step(self) -> AbstractContextManager[None]:
        """Note that what happens inside is a step that begins now."""
        return self._with(step_began_at=time.monotonic())

    def limited_to(self, seconds: float) -> AbstractContextManager[None]:
        """End the waits inside after `seconds` in all."""
        return self._with(ends_at=time.monotonic() + seconds)

    def shielded(self) -> AbstractContextManager[None]:
        """Let the clean-up inside finish, even if the call is cancelled or the session closes."""
        return self._with(is_shielded=True)

    def close(self) -> None:
        """Cancel the call in progress, and all later ones."""
        self._is_closing = True

    def interrupt_when(self, interruption: Predicate) -> None:
        """Cut settling short, with no error, whenever `interruption()` holds.

        A person who records a session must not have to wait for the app before their next key.
        """
        self._interruption = interruption

    def within(self, seconds: float) -> float:
        """Return the time at which a wait of at most `seconds` must end."""
        return min(time.monotonic() + seconds, self._context.ends_at)

    def leaves(self, seconds: float) -> bool:
        """Tell whether the call has more than `seconds` left."""
        return time.monotonic() + seconds < self._context.ends_at

    def is_interrupted(self) -> bool:
        return not self._context.is_shielded and self._interruption()

    def is_cancelled(self) -> bool:
        return self._is_closing or self._context.is_abandoned()

    def check(self) -> None:
        """Raise an error if the call in progress has been cancelled."""
        if not self._context.is_shielded:
            self.check_caller(self._context.is_abandoned)

    def check_caller(self, is_abandoned: Predicate) -> None:
        """Raise an error if the session is closing, or the given caller has left."""
        if self._is_closing:
            raise TextmcpError(Code.CANCELLED, "The session has been closed.")
        if is_abandoned():
            raise TextmcpError(Code.CANCELLED, "The call was cancelled.")

    @contextmanager
    def _with(self, **changes: Any) -> Iterator[None]:
        outer = self._context
        self._context = replace(outer, **changes)
        try:
            yield
        finally:
            self._context = outer
