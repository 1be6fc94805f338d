"""2 MB of each workload in tools/bench/workloads.py is fed in 4 KB chunks to a new 100×32
terminal, whose screen is read once at the end. Ours keeps its default scrollback; stock pyte is a
`Screen` and a `ByteStream`, which keep none. The baseline also gives ours with the screen read
after every chunk, when no scrolled line can be skipped. These three are timed by the processor time
that they use, and take turns at each 100 KB, so that all meet the machine at the same speed. tmux
is detached and gets the same bytes from `cat` through a raw pty, until it answers a query sent
after them, so its time includes the pty's. It is the median of 3 runs.
"""

import time
from collections.abc import Callable, Iterator
from statistics import median
from typing import NamedTuple

import pyte

from textmcp import Terminal
from tools.bench import workloads
from tools.bench.harness import COLS, MB, ROWS, Row, Run, progress
from tools.bench.tmux import time_in_tmux

CHUNK, CHUNKS_A_TURN = 4096, 25
# The targets are multiples of stock pyte's speed.
TARGETS = {"plain": 15, "wide": 12, "coloured": 12, "redraws": 12, "gradient": 4}


class Emulator(NamedTuple):
    feed: Callable[[bytes], object]
    read: Callable[[], object]


def ours(*, reads_each_chunk: bool) -> Emulator:
    terminal = Terminal(COLS, ROWS, widths="graphemes")
    if reads_each_chunk:
        return Emulator(lambda chunk: (terminal.feed(chunk), terminal.frame()), terminal.frame)
    return Emulator(terminal.feed, terminal.frame)


def stock_pyte() -> Emulator:
    screen = pyte.Screen(COLS, ROWS)
    return Emulator(pyte.ByteStream(screen).feed, lambda: screen.display)


def time_in_turns(emulators: list[Emulator], data: bytes) -> list[float]:
    """Feed the data to each emulator in turns, and return the processor time that each used."""
    chunks = [data[start : start + CHUNK] for start in range(0, len(data), CHUNK)]
    seconds = [0.0] * len(emulators)
    for first in range(0, len(chunks), CHUNKS_A_TURN):
        for number, emulator in enumerate(emulators):
            began = time.process_time()
            for chunk in chunks[first : first + CHUNKS_A_TURN]:
                emulator.feed(chunk)
            if first + CHUNKS_A_TURN >= len(chunks):
                emulator.read()
            seconds[number] += time.process_time() - began
    return seconds


def measure(run: Run) -> Iterator[Row]:
    for name, data in workloads.build(run.pick(2 * MB, quick=MB // 4)).items():
        progress(name)
        file = run.folder / name
        file.write_bytes(data)
        emulators = [ours(reads_each_chunk=False), ours(reads_each_chunk=True), stock_pyte()]
        times = time_in_turns(emulators, data)
        times.append(median(time_in_tmux(file, raw=True) for _ in range(3)))
        speed, watched, stock, tmux = (len(data) / MB / seconds for seconds in times)
        yield Row(
            f"Emulator, {name}",
            f"{speed:.1f} MB/s, {speed / stock:.1f}× pyte",
            f"≥ {TARGETS[name]}×",
            speed / stock >= TARGETS[name],
            f"pyte {stock:.2f} MB/s; tmux {tmux:.1f} MB/s;"
            f" ours with a frame each chunk {watched:.1f} MB/s",
        )
