"""Gives the sections what they share: a run's settings, table rows, timing and formatting."""

import math
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import TypeVar

COLS, ROWS = 100, 32  # This is the server's default grid.
KB, MB = 10**3, 10**6
HEADER = "| Measure | Result | Target | Verdict | Baseline |\n|---|---|---|---|---|"

T = TypeVar("T")


@dataclass(frozen=True)
class Run:
    """Tells a section its temporary folder, and whether to use small counts."""

    folder: Path
    quick: bool

    def pick(self, full: T, *, quick: T) -> T:
        """Return `quick` in a quick run, and `full` in any other."""
        return quick if self.quick else full


@dataclass(frozen=True)
class Row:
    """Holds one figure, with its target and baseline, and prints as a row of a Markdown table."""

    measure: str
    result: str
    target: str = ""
    met: bool | None = None  # It is None where there is no target.
    baseline: str = ""

    def __str__(self) -> str:
        verdict = {True: "met", False: "MISSED", None: ""}[self.met]
        return table_line(self.measure, self.result, self.target, verdict, self.baseline)


def measured(name: str, measure: Callable[[Run], Iterator[Row]], quick: bool) -> Generator[Row]:
    """Yield a section's rows, measured in a temporary folder, and log how long that took."""
    progress(f"{name}...")
    began = time.monotonic()
    try:
        with tempfile.TemporaryDirectory(prefix="bench-") as folder:
            yield from measure(Run(Path(folder), quick))
    finally:
        progress(f"{name} took {time.monotonic() - began:.0f} s")


def unwind_on_signals() -> None:
    """Treat SIGTERM and SIGHUP as ctrl+c, so that the processes that were started are ended."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)


def table_line(*cells: str) -> str:
    escaped = (" ".join(cell.split()).replace("|", "\\|") for cell in cells)
    return f"| {' | '.join(escaped)} |"


def noted(result: str, faults: Mapping[str, int]) -> str:
    """Append the count of each fault that occurred to a result, as in "9 ms, 2 stale"."""
    return ", ".join([result, *(f"{count} {name}" for name, count in faults.items() if count)])


def progress(message: str) -> None:
    print(f"bench: {message}", file=sys.stderr, flush=True)


def timed(function: Callable[..., T], *arguments: object, **options: object) -> tuple[float, T]:
    """Call a function, and return the seconds that it took and its result."""
    began = time.monotonic()
    result = function(*arguments, **options)
    return time.monotonic() - began, result


def ms(seconds: float) -> str:
    decimals = 1 if abs(seconds) < 0.1 else 0
    return f"{seconds * 1000:,.{decimals}f} ms"


def mb(size: float) -> str:
    return f"{size / MB:.1f} MB"


def median_and_p95(times: Sequence[float]) -> str:
    # The nearest rank gives a time that was really seen.
    p95 = sorted(times)[math.ceil(len(times) * 0.95) - 1]
    return f"median {ms(median(times))}, p95 {ms(p95)}"


def median_and_worst(times: Sequence[float]) -> str:
    return f"median {ms(median(times))}, worst {ms(max(times))}"
