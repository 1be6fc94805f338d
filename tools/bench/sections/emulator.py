"""2 MB of each workload in tools/bench/workloads.py is fed in 4 KB chunks to a new 100×32
terminal, whose screen is read once at the end. Ours keeps its default scrollback; stock pyte is a
`Screen` and a `ByteStream`, which keep none. tmux is detached and gets the same bytes from `cat`
through a raw pty, until it answers a query sent after them, so its time includes the pty's.
Ours and pyte are timed by the processor time that they use. Ours and tmux are the median of 3 runs;
pyte, which takes seconds, runs once between them. The baseline also gives ours with the screen read
after every chunk, when no scrolled line can be skipped.
"""

import time
from collections.abc import Callable, Iterator
from statistics import median

import pyte

from textmcp import Terminal
from tools.bench import workloads
from tools.bench.harness import COLS, MB, ROWS, Row, Run, progress
from tools.bench.tmux import time_in_tmux

CHUNK = 4096
TARGETS = {"plain": 15, "coloured": 12, "redraws": 12, "gradient": 4}  # times stock pyte


def feed(consume: Callable[[bytes], object], data: bytes) -> None:
    for start in range(0, len(data), CHUNK):
        consume(data[start : start + CHUNK])


def draw_with_ours(data: bytes) -> list[str]:
    terminal = Terminal(COLS, ROWS, widths="graphemes")
    feed(terminal.feed, data)
    return terminal.frame().lines


def draw_every_frame(data: bytes) -> None:
    terminal = Terminal(COLS, ROWS, widths="graphemes")
    feed(lambda chunk: (terminal.feed(chunk), terminal.frame()), data)


def draw_with_pyte(data: bytes) -> list[str]:
    screen = pyte.Screen(COLS, ROWS)
    feed(pyte.ByteStream(screen).feed, data)
    return screen.display


def processor_time(draw: Callable[[bytes], object], data: bytes) -> float:
    began = time.process_time()
    draw(data)
    return time.process_time() - began


def measure(run: Run) -> Iterator[Row]:
    for name, data in workloads.build(run.count(2 * MB, quick=MB // 4)).items():
        progress(name)
        file = run.folder / name
        file.write_bytes(data)
        our_times, tmux_times = [], []
        for number in range(3):
            our_times.append(processor_time(draw_with_ours, data))
            tmux_times.append(time_in_tmux(file, raw=True))
            if number == 1:
                pyte_time = processor_time(draw_with_pyte, data)
        times = (
            median(our_times),
            pyte_time,
            median(tmux_times),
            processor_time(draw_every_frame, data),
        )
        ours, stock, tmux, watched = (len(data) / MB / seconds for seconds in times)
        yield Row(
            f"Emulator, {name}",
            f"{ours / stock:.1f}× ({ours:.1f} MB/s)",
            f"≥ {TARGETS[name]}×",
            ours / stock >= TARGETS[name],
            f"pyte {stock:.2f} MB/s; tmux {tmux / stock:.1f}× ({tmux:.1f} MB/s);"
            f" with a frame each chunk {watched / stock:.1f}×",
        )
