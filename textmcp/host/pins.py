"""This module defines "pins": a wall-clock time and a random seed that are forced on an app, so
that it behaves the same each time it runs.
"""

import time
from typing import NamedTuple, Self

SECOND = 10**9  # Moments are in nanoseconds since 1970.


class Clock(NamedTuple):
    """A `Clock` is the fake wall clock that an app sees, in nanoseconds since 1970.

    A frozen clock always shows `base`. One that `runs` shows `base` plus the system's monotonic
    time. So any process can compute the app's time from these two fields.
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
    """`Pins` holds the fake wall clock and the random seed that are forced on an app, to make it
    repeatable.

    Either may be None.
    """

    clock: Clock | None
    seed: int | None

    def __str__(self) -> str:
        return " and ".join(name for name, pin in self._asdict().items() if pin is not None)


class CannotPin(RuntimeError):
    """`CannotPin` is raised when tracing cannot give a program a fixed clock or random seed.

    Its message says why.
    """
