"""Defines an app's pins: the wall clock and the random seed that are the same in every run."""

import time
from typing import NamedTuple, Self

SECOND = 10**9  # Moments are in nanoseconds since 1970.


class Clock(NamedTuple):
    """A `Clock` is an app's wall clock, which shows `base`, plus the monotonic clock if it runs.

    Any process can therefore tell its time from these two values.
    """

    base: int
    runs: bool

    @classmethod
    def showing(cls, moment: int, runs: bool) -> Self:
        """Return a clock that shows `moment` now, and runs on from there if `runs` is true."""
        return cls(moment - runs * time.monotonic_ns(), runs)

    def now(self) -> int:
        return self.base + self.runs * time.monotonic_ns()


class Pins(NamedTuple):
    """Holds the wall clock and the random seed that are fixed for an app. Either may be None."""

    clock: Clock | None
    seed: int | None

    def __str__(self) -> str:
        return " and ".join(name for name, pin in self._asdict().items() if pin is not None)


class CannotPin(RuntimeError):
    """Says why a program's clock or seed cannot be fixed by tracing it."""
