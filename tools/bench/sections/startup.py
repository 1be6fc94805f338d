"""A server is timed from the start of `textmcp serve`, with the journal on, until `read_frame` has
returned the app's first screen over a bare JSON-RPC pipe. A command is timed until it exits. All
run in turns with their baselines, and each figure is the median of 7. The small journal has 10
keys in less. What a command imports is read from Python's `-X importtime`, in a run of its own.
Node reports its own CPU time, from its start to a script's first use of the terminal.
"""

import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from textmcp import Session
from tools.bench.harness import Row, Run, ms, progress, timed
from tools.bench.programs import TEXTMCP, Program, less, textual_list
from tools.bench.rpc_client import serving

SECONDS_BEYOND_IMPORT = 0.25


def time_to_first_frame(folder: Path, program: Program) -> float:
    began = time.monotonic()
    with serving(folder, "--", *program.command) as server:
        if program.shows(0) not in server.call("read_frame"):
            raise RuntimeError(f"the first frame of {program.name} was not its first screen")
        return time.monotonic() - began


def time_to_exit(*command: str) -> float:
    return timed(subprocess.run, command, capture_output=True, check=True)[0]


def imports_mcp(*command: str) -> bool:
    traced = [sys.executable, "-X", "importtime", *command]
    imports = subprocess.run(traced, capture_output=True, text=True, check=True).stderr
    return bool(re.search(r"\|\s+mcp\b", imports))


def node_cpu_time(folder: Path, *, no_bridge: str) -> float:
    source = "process.stdout; const t = process.cpuUsage(); console.log(t.user + t.system, 'used')"
    env = {"TEXTMCP_NO_BRIDGE": no_bridge, "NO_COLOR": "1"}
    with Session.launch(["node", "-e", source], root=folder, env=env) as session:
        return int(session.wait_for("used").frame.lines[0].split()[0]) / 1e6


def measure(run: Run) -> Iterator[Row]:
    pager = less(run.folder)
    journal = run.folder / "small.db"
    with Session.launch(pager.command, root=run.folder, journal=journal) as session:
        for _ in range(10):
            session.press(pager.key)
    programs = [pager, textual_list()]
    commands = {
        "`--help`": ([TEXTMCP, "--help"], 0.15),
        "`show` of a small journal": ([TEXTMCP, "show", str(journal)], 0.4),
    }
    timers = {
        "python": partial(time_to_exit, sys.executable, "-c", "pass"),
        "click": partial(time_to_exit, sys.executable, "-c", "import click"),
        "mcp": partial(time_to_exit, sys.executable, "-c", "import mcp"),
        **{p.name: partial(time_to_first_frame, run.folder, p) for p in programs},
        **{name: partial(time_to_exit, *command) for name, (command, _) in commands.items()},
    }
    if shutil.which("node"):
        timers["bridged"] = partial(node_cpu_time, run.folder, no_bridge="")
        timers["node"] = partial(node_cpu_time, run.folder, no_bridge="1")
    rounds = []
    for number in range(run.pick(7, quick=1)):
        progress(f"round {number + 1}")
        rounds.append({name: timer() for name, timer in timers.items()})
    times = {name: median(samples[name] for samples in rounds) for name in timers}

    for program in programs:
        beyond = times[program.name] - times["mcp"]
        yield Row(
            f"Server start to the first frame of {program.name}",
            ms(times[program.name]),
            "≤ `import mcp` + 250 ms",
            beyond <= SECONDS_BEYOND_IMPORT,
            f"`import mcp` {ms(times['mcp'])}",
        )
    for name, (command, limit) in commands.items():
        imported = imports_mcp(*command)
        yield Row(
            name,
            f"{ms(times[name])}, {'imports' if imported else 'without'} mcp",
            f"≤ {ms(limit)}, without mcp",
            times[name] <= limit and not imported,
            f"Python alone {ms(times['python'])}; `import click` {ms(times['click'])}",
        )
    if "node" in times:
        baseline = f"without it {ms(times['node'])}"
        yield Row("CPU time to start Node with its bridge", ms(times["bridged"]), baseline=baseline)
