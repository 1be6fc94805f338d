"""The apps in tools/bench/apps/board/ show the date, a relative time, a UUID and a shuffled list.
The Go app is a static binary. Node, Bun and Go (1.24 or later) are left out unless on PATH.

For the cost of a call, a Python loop reads the clock, draws random bytes, or opens a file. A key is
the median of 100, taken in turns with the same app without a clock and a seed.

Each app is recorded for two keys with a clock and a seed, and replayed live with no mask. Then each
of the four values is made wrong in turn. The zoo's programs that show the time are taken from $ZOO,
recorded for their steps, and replayed once. Their baseline is a replay on another clock.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from textmcp import Session
from tools.bench.harness import Row, Run, ms, timed
from tools.bench.replaying import replay_live
from tools.zoo.home import IN_ITS_OWN_HOME, make_home, started
from tools.zoo.install import zoo_folder
from tools.zoo.programs import ZooProgram, load_programs

BOARD = Path(__file__).parents[1] / "apps/board"
PINS: dict[str, Any] = {"clock": "2030-01-02T03:04:05Z", "seed": 1}
PLANTS = ("date", "age", "id", "order")
SHOW_THE_TIME = ("calcurse", "ikhal", "lazygit", "nushell", "tig", "tmux")
NEED_A_RUNNING_CLOCK = ("tmux",)  # It times its own work by the wall clock.
OLDEST_GO = (1, 24)  # A seed fixes the order of maps only from this version on.
CALLS = {
    "Reading the clock": "time.time()",
    "Drawing random bytes": "os.urandom(16)",
    "Opening a file": "os.close(os.open(os.devnull, 0))",
}


def go_version() -> tuple[int, ...]:
    """Return the major and minor version of Go, or an empty tuple if it is not installed."""
    if not shutil.which("go"):
        return ()
    number = re.search(r"go(\d+)\.(\d+)", subprocess.check_output(["go", "version"], text=True))
    return tuple(map(int, number.groups())) if number else ()


def boards(folder: Path) -> Iterator[tuple[str, list[str]]]:
    """Yield the name of each runtime that is installed, and its command for the board app."""
    yield "Python", [sys.executable, str(BOARD / "board.py")]
    for runtime in filter(shutil.which, ("node", "bun")):
        yield runtime.title(), [runtime, str(BOARD / "board.js")]
    if go_version() >= OLDEST_GO:
        build = ["go", "build", "-ldflags=-s", "-o", str(folder / "board"), str(BOARD / "board.go")]
        subprocess.run(build, env=os.environ | {"CGO_ENABLED": "0"}, check=True)
        yield "Go", [str(folder / "board")]


def passes(journal: Path, root: Path, **settings: Any) -> bool:
    return replay_live(journal, root, **settings).same


def replay_row(run: Run, name: str, command: list[str]) -> Row:
    journal, count = run.folder / f"{name}.db", run.pick(100, quick=5)
    with Session.launch(command, root=run.folder, journal=journal, **PINS) as app:
        app.press("enter")
        app.press("enter")
    alarms = sum(not passes(journal, run.folder) for _ in range(count))
    caught = sum(not passes(journal, run.folder, env={"PLANT": plant}) for plant in PLANTS)
    result = f"{alarms} of {count}; {caught} of {len(PLANTS)}"
    is_met = not alarms and caught == len(PLANTS)
    return Row(f"{name}: false alarms; planted changes caught", result, "0; all", is_met)


def key_cost(run: Run, name: str, command: list[str]) -> Row:
    with (
        Session.launch(command, root=run.folder) as plain,
        Session.launch(command, root=run.folder, **PINS) as pinned,
    ):
        turns = [[timed(app.press, "enter")[0] for app in (plain, pinned)] for _ in range(100)]
    without, with_pins = map(median, zip(*turns, strict=True))
    return Row(
        f"A key in {name}, with a clock and a seed",
        ms(with_pins),
        "2 ms more",
        with_pins - without <= 0.002,
        f"without them {ms(without)}",
    )


def call_cost(run: Run, statement: str, **pins: Any) -> str:
    source = f"import os, time, timeit; print(timeit.timeit(lambda: {statement}, number=2000))"
    with Session.launch([sys.executable, "-c", source], root=run.folder, **pins) as app:
        return f"{float(app.wait_for(exit=True).frame.text) / 2000 * 1e6:.1f} µs"


def zoo_verdicts(run: Run, program: ZooProgram, zoo: Path) -> Iterator[bool]:
    """Record a zoo program, and yield whether it replays on that clock and then on another."""
    home, journal = run.folder / "home", run.folder / f"{program.name}.db"
    pins = PINS | {"clock_runs": program.name in NEED_A_RUNNING_CLOCK}
    with started(program, zoo, home, journal=journal, **pins) as app:
        for one in program.inputs:
            one.send(app)
    for settings in ({}, {"clock": "2041-06-07T08:09:10Z"}):
        yield passes(journal, make_home(program, zoo, home), **IN_ITS_OWN_HOME, **settings)


def measure(run: Run) -> Iterator[Row]:
    commands = dict(boards(run.folder))
    for name, statement in CALLS.items():
        yield Row(
            f"{name}, with a clock and a seed",
            call_cost(run, statement, **PINS),
            baseline=f"without them {call_cost(run, statement)}",
        )
    for name, command in commands.items():
        yield key_cost(run, name, command)
    for name, command in commands.items():
        yield replay_row(run, name, command)
    zoo = zoo_folder()
    if zoo.is_dir():
        programs = load_programs()
        for name in SHOW_THE_TIME:
            now, later = zoo_verdicts(run, programs[name], zoo)
            words = {True: "passes", False: "differs"}
            yield Row(f"Replay of {name}", words[now], "passes", now, f"{words[later]} in 2041")
