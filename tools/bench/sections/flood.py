"""A shell runs `cat` on a 50 MB log when it gets a key, with the journal on. The time runs from
sending that key until `wait_for` returns the frame with the line after the log. A detached tmux of
the same size is timed from the start of `cat` until it answers a query sent after it. Both are the
median of 3 runs, in turns. The server's resident memory is sampled every 20 ms, and shown for the
run in which it grew most. Flat means that it grows by under 10 MB after the first quarter of the
time, by when the scrollback is full.

The first call is a `launch` of an app that writes without end from its start, so the time includes
all of that start. It can't settle, so it uses all of `settleMs`, 1.5 s. The baseline is the same
call for an app that prints one line.
"""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from tools.bench import workloads
from tools.bench.harness import MB, Row, Run, mb, progress, timed
from tools.bench.programs import log_file
from tools.bench.rpc_client import Server, serving
from tools.bench.tmux import time_in_tmux

CAT_AT_A_KEY = 'echo ready; read key; cat "$0"; echo; echo THE END; read key'
FLAT_GROWTH = 10 * MB
FOR_EVER = 'while cat "$0"; do :; done'


@contextmanager
def sampling_memory(server: Server) -> Iterator[list[int]]:
    samples, done = [server.rss], threading.Event()

    def sample() -> None:
        while not done.wait(0.02):
            samples.append(server.rss)

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()
    samples.append(server.rss)


def run_cat(server: Server) -> None:
    server.call("press", keys="enter", settleMs=0)
    server.call("wait_for", text="THE END", timeoutMs=100_000)


def through_server(log: Path) -> tuple[float, list[int]]:
    """Return the seconds that `cat` of the log takes under a server, and samples of its memory."""
    with serving(log.parent, "--", "sh", "-c", CAT_AT_A_KEY, log) as server:
        server.call("wait_for", text="ready")
        with sampling_memory(server) as samples:
            return timed(run_cat, server)[0], samples


def late_growth(samples: list[int]) -> int:
    """Return how far the memory rose after the first quarter of the samples."""
    late = samples[len(samples) // 4 :]
    return max(late) - late[0]


def measure_cat(run: Run) -> Iterator[Row]:
    size, rounds = run.pick((50 * MB, 3), quick=(10 * MB, 1))
    block = log_file(run.folder, 30_000).read_bytes()
    log = run.folder / "flood.log"
    log.write_bytes((block * (size // len(block) + 1))[:size])
    results, tmux_times = [], []
    for number in range(rounds):
        progress(f"round {number + 1} of {rounds}")
        results.append(through_server(log))
        tmux_times.append(time_in_tmux(log, raw=False))
    ours, tmux = median(seconds for seconds, _ in results), median(tmux_times)
    yield Row(
        "`cat` of a large log",
        f"{ours:.2f} s for {size // MB} MB",
        "≤ 2× the time of tmux",
        ours <= 2 * tmux,
        f"tmux {tmux:.2f} s",
    )
    samples = max((samples for _, samples in results), key=late_growth)
    quarters = (samples[min(len(samples) * n // 4, len(samples) - 1)] for n in range(1, 5))
    yield Row(
        "The server's memory after each quarter",
        f"{', '.join(map(mb, quarters))}; peak {mb(max(samples))}",
        "flat",
        late_growth(samples) < FLAT_GROWTH,
        f"{mb(samples[0])} before",
    )


def endless_apps(folder: Path) -> dict[str, list[str]]:
    apps = {"`yes`": ["yes"]}
    data = workloads.build(MB)
    for name, workload in (("a coloured log", "coloured"), ("full-screen redraws", "redraws")):
        (folder / workload).write_bytes(data[workload])
        apps[name] = ["sh", "-c", FOR_EVER, str(folder / workload)]
    return apps | {"/dev/urandom": ["cat", "/dev/urandom"]}


def first_call(folder: Path, command: list[str]) -> tuple[float, bool]:
    """Launch an app in a new server. Return the seconds taken, and whether it was `busy`."""
    with serving(folder, "--allow-launch") as server:
        seconds, reply = timed(server.call, "launch", command=command)
    return seconds, bool(re.search(r"^size: .* busy", reply, re.MULTILINE))


def measure_first_calls(run: Run) -> Iterator[Row]:
    apps = list(endless_apps(run.folder).items())
    quiet, _ = first_call(run.folder, ["sh", "-c", "echo ready; exec cat"])
    for name, command in run.pick(apps, quick=apps[:1]):
        progress(name)
        seconds, is_busy = first_call(run.folder, command)
        yield Row(
            f"First call to an app that floods: {name}",
            f"{seconds:.2f} s, {'' if is_busy else 'not '}`busy`",
            "≤ 2 s, and `busy`",
            seconds <= 2 and is_busy,
            f"a quiet app {quiet:.2f} s",
        )


def measure(run: Run) -> Iterator[Row]:
    yield from measure_cat(run)
    yield from measure_first_calls(run)
