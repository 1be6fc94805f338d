"""`textmcp test -j 2` runs 50 saved tests of tests/apps/menu.py, a Python curses app. Each test
starts it, presses four keys and quits. In the second suite the app first imports click, pydantic
and Rich, so that it takes about as long to start as a usual one. The apps' own time is that of the
same 50 runs, two at once, on a bare pseudo-terminal that sends each key once the app has answered
the last, and draws nothing. The command's start is the time of a suite of one test. Medians of 3,
taken in turn.

The command's start is mostly imports. A passing test sits out no quiet window, starts no keeper and
writes no file, so the rest is computing, which `-j` spreads over the cores. The largest parts are
settling, and redacting and journaling the run in case it fails. A slow app adds only a look at it
every 8 ms.
"""

import os
import pty
import shutil
import subprocess
import sys
import termios
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from textmcp import Session
from tools.bench.harness import Row, Run, ms, timed
from tools.bench.processes import children_cpu_seconds, in_parallel
from tools.bench.programs import REPOSITORY

TESTS, JOBS, TARGET = 50, 2, 1.3
MENU = str(REPOSITORY / "tests/apps/menu.py")
IMPORTS = "import click, pydantic.main, rich.console, rich.markdown, rich.table"
QUICK_APP = [sys.executable, MENU]
USUAL_APP = [sys.executable, "-c", f"{IMPORTS}; exec(open({MENU!r}).read())"]
KEYS = {"down": b"\x1bOB", "enter": b"\r", "up": b"\x1bOA", "q": b"q"}
PRESSES = ("down", "down", "enter", "up", "q")


class Costs(NamedTuple):
    """Holds the elapsed and processor seconds of the suite, of one test, and of the apps alone."""

    suite: float
    suite_cpu: float
    one_test: float
    one_test_cpu: float
    apps: float
    apps_cpu: float


def run_bare(command: list[str]) -> None:
    """Send one test's keys to the app on a plain pty, without textmcp."""
    master, slave = pty.openpty()
    termios.tcsetwinsize(slave, (24, 80))
    env = os.environ | {"TERM": "xterm-256color"}
    with subprocess.Popen(command, stdin=slave, stdout=slave, env=env):
        while b"picked" not in os.read(master, 65536):
            pass
        for name in PRESSES:
            os.write(master, KEYS[name])
            os.read(master, 65536)
    os.close(master)
    os.close(slave)


def cost(work: Callable[[], object]) -> tuple[float, float]:
    """Do the work, and return its elapsed seconds and the processor seconds of its children."""
    before = children_cpu_seconds()
    seconds, _ = timed(work)
    return seconds, children_cpu_seconds() - before


def costs_of(app: list[str], root: Path, rounds: int) -> Costs:
    root.mkdir()
    first = root / "recordings/0.steps"
    with Session.launch(app, root=root, cols=80, rows=24, journal=root / "session.db") as session:
        for name in PRESSES:
            session.press(name)
        session.save(first.name)
    for number in range(1, TESTS):
        shutil.copy(first, first.with_stem(str(number)))

    def run_suite(path: Path) -> None:
        command = [sys.executable, "-m", "textmcp", "test", "-j", str(JOBS), str(path)]
        subprocess.run(command, cwd=root, check=True, capture_output=True)

    samples = [
        (
            *cost(lambda: run_suite(first.parent)),
            *cost(lambda: run_suite(first)),
            *cost(lambda: list(in_parallel(run_bare, [app] * TESTS, JOBS))),
        )
        for _ in range(rounds)
    ]
    return Costs(*map(median, zip(*samples, strict=True)))


def rows_of(title: str, costs: Costs) -> Iterator[Row]:
    yield Row(
        title,
        f"{ms(costs.suite)}, {costs.suite / costs.apps:.2f}×",
        f"under {TARGET}× the apps' own time",
        costs.suite < TARGET * costs.apps,
        f"the apps alone {ms(costs.apps)}",
    )
    app_cpu = costs.apps_cpu / TESTS
    yield Row(
        "Processor time of each further test, beyond its app's",
        ms((costs.suite_cpu - costs.one_test_cpu) / (TESTS - 1) - app_cpu),
        baseline=f"the app {ms(app_cpu)}",
    )


def measure(run: Run) -> Iterator[Row]:
    rounds = run.pick(3, quick=1)
    quick = costs_of(QUICK_APP, run.folder / "quick", rounds)
    yield from rows_of(f"{TESTS} tests of a bare curses app", quick)
    start = f"{ms(quick.one_test)}; {ms(quick.one_test_cpu)} of processor time"
    yield Row("The command's start, with one test", start)
    usual = costs_of(USUAL_APP, run.folder / "usual", rounds)
    yield from rows_of(f"{TESTS} tests of an app with usual imports", usual)
