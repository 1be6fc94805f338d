"""What the sections share: a run's settings, table rows, and timing."""

import math
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import TypeVar

COLS, ROWS = 100, 32  # the server's default grid
KB, MB = 10**3, 10**6
HEADER = "| Measure | Result | Target | Verdict | Baseline |\n|---|---|---|---|---|"

T = TypeVar("T")


@dataclass(frozen=True)
class Run:
    folder: Path  # removed after the section
    quick: bool

    def count(self, full: T, *, quick: T) -> T:
        return quick if self.quick else full


@dataclass(frozen=True)
class Row:
    measure: str
    result: str
    target: str = ""
    met: bool | None = None  # None where there is no target
    baseline: str = ""

    def __str__(self) -> str:
        verdict = {True: "met", False: "MISSED", None: ""}[self.met]
        cells = (self.measure, self.result, self.target, verdict, self.baseline)
        return "| " + " | ".join(" ".join(c.split()).replace("|", "\\|") for c in cells) + " |"


def progress(message: str) -> None:
    print(f"bench: {message}", file=sys.stderr, flush=True)


def timed(function: Callable[..., T], *arguments: object, **options: object) -> tuple[float, T]:
    """The seconds that a call took, and its result."""
    began = time.monotonic()
    result = function(*arguments, **options)
    return time.monotonic() - began, result


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.{1 if abs(seconds) < 0.1 else 0}f} ms"


def mb(size: float) -> str:
    return f"{size / MB:.1f} MB"


def median_and_p95(times: Sequence[float]) -> str:
    p95 = sorted(times)[math.ceil(len(times) * 0.95) - 1]  # nearest rank: a time that was seen
    return f"median {ms(median(times))}, p95 {ms(p95)}"


def median_and_worst(times: Sequence[float]) -> str:
    return f"median {ms(median(times))}, worst {ms(max(times))}"
