"""A server journals 1,000 `press` calls in less, on a log whose lines all differ. Bytes a step are
the closed file's size over the steps, beside the text of the replies.

Offline replay runs in a new process, and its processor time leaves out the imports. The journals
are replayed by turns, five times, since a machine's speed drifts, and each has its median. Whole
pages replay more slowly than scrolls, since every row is new and must be read, drawn and compared.

Reading one frame includes opening the journal, and is timed at 20 steps chosen at random. Memory is
the growth in resident size over the work. For ten times the steps, linear means at most 11 times
the time, and 11 times the growth, which is counted as at least 1 MB.
"""

import json
import random
import subprocess
from collections.abc import Iterator
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from textmcp import Journal
from tools.bench.harness import MB, ROWS, Row, Run, mb, median_and_worst, progress, timed
from tools.bench.programs import app, less
from tools.bench.rpc_client import serving

LINEAR_FACTOR = 11


class Cost(NamedTuple):
    seconds: float
    growth: int  # The resident size grew by this many bytes.


class Recorded(NamedTuple):
    path: Path
    steps: int
    cost: Cost
    reply_bytes: int


def record(folder: Path, steps: int, *, pages: bool = False) -> Recorded:
    progress(f"{steps:,} {'pages' if pages else 'lines'} in less")
    key, lines = ("space", ROWS * (steps + 1)) if pages else ("j", ROWS + steps)
    path = folder / f"{key}-{steps}.db"
    with serving(folder, "--journal", path, "--", *less(folder, lines).command) as server:
        server.call("read_frame")
        before = server.rss
        replies = (len(server.call("press", keys=key).encode()) for _ in range(steps))
        seconds, reply_bytes = timed(sum, replies)
        return Recorded(path, steps, Cost(seconds, server.rss - before), reply_bytes)


def replay_offline(journals: list[Recorded], turns: int) -> dict[Recorded, Cost]:
    costs: dict[Recorded, list[Cost]] = {recorded: [] for recorded in journals}
    for recorded in journals * turns:
        output = subprocess.check_output(app("timed_verify", recorded.path))
        costs[recorded].append(Cost(*json.loads(output)))
    return {recorded: median_low(some) for recorded, some in costs.items()}


def read_frame(path: Path, number: int) -> str:
    with Journal(path) as journal:
        return journal.step(number).frame.text


def frame_times(recorded: Recorded) -> list[float]:
    numbers = random.Random(1).sample(range(recorded.steps), 20)
    return [timed(read_frame, recorded.path, number)[0] for number in numbers]


def size_row(recorded: Recorded, what: str) -> Row:
    size = recorded.path.stat().st_size / recorded.steps
    return Row(
        f"Journal of {what} in less",
        f"{size:,.0f} B a step",
        baseline=f"the replies {recorded.reply_bytes / recorded.steps:,.0f} B a step",
    )


def scaling_rows(work: str, steps: int, small: Cost, large: Cost) -> Iterator[Row]:
    yield Row(
        f"Time to {work} {10 * steps:,} steps",
        f"{large.seconds:.2f} s ({large.seconds / small.seconds:.1f}×)",
        "linear",
        large.seconds <= LINEAR_FACTOR * small.seconds,
        f"{small.seconds:.2f} s for {steps:,}",
    )
    yield Row(
        f"Memory to {work} {10 * steps:,} steps",
        mb(large.growth),
        "linear",
        large.growth <= LINEAR_FACTOR * max(small.growth, MB),
        f"{mb(small.growth)} for {steps:,}",
    )


def measure(run: Run) -> Iterator[Row]:
    steps = run.pick(1000, quick=100)
    small = record(run.folder, steps)
    yield size_row(small, "one-line scrolls")
    pages = record(run.folder, steps, pages=True)
    yield size_row(pages, "whole pages")
    large = record(run.folder, 10 * steps)
    replays = replay_offline([small, pages, large], run.pick(5, quick=1))
    for recorded, what in ((small, "one-line scrolls"), (pages, "whole pages")):
        rate = steps / replays[recorded].seconds
        yield Row(
            f"Offline replay of {steps:,} {what}",
            f"{rate:,.0f} steps/s",
            "≥ 1,000",
            rate >= 1000,
            f"recorded at {steps / recorded.cost.seconds:,.0f} steps/s",
        )
    times = frame_times(large)
    yield Row(
        f"One frame from {large.steps:,} steps",
        median_and_worst(times),
        "≤ 50 ms",
        max(times) <= 0.05,
        f"from {steps:,}: {median_and_worst(frame_times(small))}",
    )
    yield from scaling_rows("serve", steps, small.cost, large.cost)
    yield from scaling_rows("replay", steps, replays[small], replays[large])
