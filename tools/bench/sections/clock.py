"""The apps in tools/bench/apps/board/ show the date, a relative time, a UUID and a shuffled list.
Each is recorded for two keys with a clock and a seed, and replayed live with no mask. Then each of
the four values is made wrong in turn. A key is the median of 100, taken in turns with the same app
unpinned. Go and Bun are left out unless they are on PATH. The zoo's programs that show the time are
taken from $ZOO, recorded for their steps, and replayed once; their baseline is a replay on another
clock. For the cost of a call, a Python loop reads the clock, draws random bytes, or opens a file.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from textmcp import Session
from textmcp.testing.launching import RunOptions
from textmcp.testing.loading import load_test
from textmcp.testing.runner import run_test
from tools.bench.harness import Row, Run, ms, timed
from tools.zoo.home import furnish, started
from tools.zoo.programs import ZooProgram, load_programs

BOARD = Path(__file__).parents[1] / "apps/board"
PINS: dict[str, Any] = {"clock": "2030-01-02T03:04:05Z", "seed": 1}
PLANTS = ("date", "age", "id", "order")
SHOW_THE_TIME = ("calcurse", "ikhal", "lazygit", "nushell", "tig", "tmux")
TIME_THEMSELVES = ("tmux",)  # by the wall clock, so it must run
CALLS = {
    "Reading the clock": "time.time()",
    "Drawing random bytes": "os.urandom(16)",
    "Opening a file": "os.close(os.open(os.devnull, 0))",
}


def boards(folder: Path) -> Iterator[tuple[str, list[str]]]:
    yield "Python", [sys.executable, str(BOARD / "board.py")]
    for runtime in filter(shutil.which, ("node", "bun")):
        yield runtime.title(), [runtime, str(BOARD / "board.js")]
    if shutil.which("go"):
        build = ["go", "build", "-ldflags=-s", "-o", str(folder / "board"), str(BOARD / "board.go")]
        subprocess.run(build, env=os.environ | {"CGO_ENABLED": "0"}, check=True)
        yield "Static Go", [str(folder / "board")]


def passes(journal: Path, root: Path, **settings: Any) -> bool:
    return run_test(load_test(journal, RunOptions(flags=settings, root=root))).same


def replays(run: Run, name: str, command: list[str]) -> Iterator[Row]:
    journal, count = run.folder / f"{name}.db", run.count(100, quick=5)
    with Session.launch(command, root=run.folder, journal=journal, **PINS) as app:
        app.press("enter")
        app.press("enter")
    alarms = sum(not passes(journal, run.folder) for _ in range(count))
    caught = sum(not passes(journal, run.folder, env={"PLANT": plant}) for plant in PLANTS)
    result = f"{alarms} of {count}; {caught} of {len(PLANTS)}"
    is_met = not alarms and caught == len(PLANTS)
    yield Row(f"{name}: false alarms; planted changes caught", result, "0; all", is_met)


def key_cost(run: Run, name: str, command: list[str]) -> Row:
    with (
        Session.launch(command, root=run.folder) as plain,
        Session.launch(command, root=run.folder, **PINS) as pinned,
    ):
        turns = [[timed(app.press, "enter")[0] for app in (plain, pinned)] for _ in range(100)]
    before, after = map(median, zip(*turns, strict=True))
    return Row(f"{name}: a key", ms(after), "2 ms more", after - before <= 0.002, ms(before))


def call_cost(run: Run, statement: str, **pins: Any) -> str:
    source = f"import os, time, timeit; print(timeit.timeit(lambda: {statement}, number=2000))"
    with Session.launch([sys.executable, "-c", source], root=run.folder, **pins) as app:
        return f"{float(app.wait_for(exit=True).frame.text) / 2000 * 1e6:.1f} µs"


def zoo_verdicts(run: Run, program: ZooProgram, zoo: Path) -> Iterator[bool]:
    """Whether it passes as it was recorded, and then whether it does on another day."""
    home, journal = run.folder / "home", run.folder / f"{program.name}.db"
    pins = PINS | {"clock_runs": program.name in TIME_THEMSELVES}
    with started(program, zoo, home, journal=journal, **pins) as app:
        for one in program.inputs:
            one.send(app)
    for settings in ({}, {"clock": "2041-06-07T08:09:10Z"}):
        yield passes(journal, furnish(program, zoo, home), **settings)


def measure(run: Run) -> Iterator[Row]:
    for name, command in boards(run.folder):
        yield from replays(run, name, command)
        yield key_cost(run, name, command)
    for name, statement in CALLS.items():
        yield Row(name, call_cost(run, statement, **PINS), baseline=call_cost(run, statement))
    if (zoo := Path(os.environ.get("ZOO", ".zoo")).resolve()).is_dir():
        programs = load_programs()
        for name in SHOW_THE_TIME:
            now, later = zoo_verdicts(run, programs[name], zoo)
            words = {True: "passes", False: "differs"}
            yield Row(f"Replay of {name}", words[now], "passes", now, f"{words[later]} in 2041")
