"""What is the same in every run of an app: its wall clock, and the seed of its random values."""

import time
from typing import NamedTuple, Self

SECOND = 10**9  # moments are in nanoseconds since 1970


class Clock(NamedTuple):
    """It shows `base`, plus the monotonic clock if it runs. So any process can read it."""

    base: int
    runs: bool

    @classmethod
    def showing(cls, moment: int, runs: bool) -> Self:
        return cls(moment - runs * time.monotonic_ns(), runs)

    def now(self) -> int:
        return self.base + self.runs * time.monotonic_ns()


class Pins(NamedTuple):
    clock: Clock | None
    seed: int | None

    def __str__(self) -> str:
        return " and ".join(name for name, pin in self._asdict().items() if pin is not None)


class CannotPin(RuntimeError):
    """Its text is the cause."""
