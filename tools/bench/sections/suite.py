"""`textmcp test -j 2` runs 50 saved tests of tests/apps/menu.py, a Python curses app. Each test
starts it, presses four keys and quits. The apps' own time is that of the same 50 runs, two at once,
on a bare pseudo-terminal that sends each key once the app has answered the last, and draws nothing.
The command's start is the time of a suite of one test. Medians of 5, taken in turn.
"""

import os
import pty
import resource
import shutil
import subprocess
import sys
import termios
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from textmcp import Session
from tools.bench.harness import Row, Run, ms, timed
from tools.bench.processes import in_parallel
from tools.bench.programs import REPOSITORY

TESTS, JOBS, TARGET = 50, 2, 1.3
COMMAND = [sys.executable, str(REPOSITORY / "tests/apps/menu.py")]
KEYS = {"down": b"\x1bOB", "enter": b"\r", "up": b"\x1bOA", "q": b"q"}
PRESSES = ("down", "down", "enter", "up", "q")


def run_bare(_: int) -> None:
    master, slave = pty.openpty()
    termios.tcsetwinsize(slave, (24, 80))
    env = os.environ | {"TERM": "xterm-256color"}
    with subprocess.Popen(COMMAND, stdin=slave, stdout=slave, env=env):
        while b"picked" not in os.read(master, 65536):
            pass
        for name in PRESSES:
            os.write(master, KEYS[name])
            os.read(master, 65536)
    os.close(master)
    os.close(slave)


def cost(work: Callable[[], object]) -> tuple[float, float]:
    """The seconds that it takes, and those of the processor in the processes that it starts."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds, _ = timed(work)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return seconds, sum(after[:2]) - sum(before[:2])


def measure(run: Run) -> Iterator[Row]:
    journal, first = run.folder / "session.db", run.folder / "recordings/0.steps"
    with Session.launch(COMMAND, root=run.folder, cols=80, rows=24, journal=journal) as session:
        for name in PRESSES:
            session.press(name)
        session.save(first.name)
    for number in range(1, TESTS):
        shutil.copy(first, first.with_stem(str(number)))

    def run_suite(path: Path) -> None:
        command = [sys.executable, "-m", "textmcp", "test", "-j", str(JOBS), str(path)]
        subprocess.run(command, cwd=run.folder, check=True, capture_output=True)

    rounds = [
        (
            *cost(lambda: run_suite(first.parent)),
            *cost(lambda: run_suite(first)),
            *cost(lambda: list(in_parallel(run_bare, range(TESTS), JOBS))),
        )
        for _ in range(run.count(5, quick=1))
    ]
    suite, suite_cpu, one, one_cpu, own, own_cpu = map(median, zip(*rounds, strict=True))
    yield Row(
        f"`textmcp test -j {JOBS}` on {TESTS} short tests of a curses app",
        f"{ms(suite)}, {suite / own:.1f}×",
        f"under {TARGET}× the apps' own time",
        suite < TARGET * own,
        f"the apps alone {ms(own)}",
    )
    yield Row("The command's start, with one test", f"{ms(one)}; {ms(one_cpu)} of processor time")
    yield Row(
        "Processor time of each further test, beyond its app's",
        ms((suite_cpu - one_cpu) / (TESTS - 1) - own_cpu / TESTS),
        baseline=f"the app {ms(own_cpu / TESTS)}",
    )
