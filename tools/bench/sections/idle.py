"""After a frame and a key, each server is left alone for a second, and then watched for 10 s. CPU
is the server's user and system time as a share of one core, and memory is its resident size; the
app is a process of its own, and is not counted. The baseline is a Python that has imported mcp.
"""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack

import psutil

from tools.bench.harness import MB, Row, Run, mb
from tools.bench.processes import started
from tools.bench.programs import REPOSITORY, less, textual_list
from tools.bench.rpc_client import serving

BARE = [sys.executable, "-c", "import mcp, sys; print(flush=True); sys.stdin.read()"]


def cpu_seconds(process: psutil.Process) -> float:
    times = process.cpu_times()
    return times.user + times.system


def measure(run: Run) -> Iterator[Row]:
    apps = {p.name: ["--", *p.command] for p in (less(run.folder), textual_list())}
    apps["examples/console"] = [REPOSITORY / "examples/console", "--journal", run.folder / "c.db"]
    with ExitStack() as stack:
        processes = []
        for arguments in apps.values():
            server = stack.enter_context(serving(run.folder, *arguments))
            server.call("read_frame")
            server.call("press", keys="j")
            processes.append(server.process)
        bare = stack.enter_context(started(BARE, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        bare.stdout.readline()
        processes.append(psutil.Process(bare.pid))

        time.sleep(1)
        seconds = run.pick(10, quick=3)
        before = list(map(cpu_seconds, processes))
        time.sleep(seconds)
        *servers, (bare_cpu, bare_rss) = [
            ((cpu_seconds(process) - used) / seconds, process.memory_info().rss)
            for process, used in zip(processes, before, strict=True)
        ]
    for name, (cpu, rss) in zip(apps, servers, strict=True):
        yield Row(
            f"Idle server with {name}",
            f"{cpu:.1%} CPU, {mb(rss)}",
            "under 1% and 120 MB",
            cpu < 0.01 and rss < 120 * MB,
            f"`import mcp` {bare_cpu:.1%} CPU, {mb(bare_rss)}",
        )
