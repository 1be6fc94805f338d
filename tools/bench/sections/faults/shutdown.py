"""Stops a server in each of four ways, and times how long its app's processes live on."""

import signal
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from textmcp import Journal
from textmcp.core.step import END
from tools.bench.harness import Row, Run, ms, noted, progress
from tools.bench.processes import is_alive, kill, tree_of
from tools.bench.rpc_client import serving

WAYS = ("end of stdin", "SIGTERM", "SIGINT", "SIGHUP")
PLAIN = "echo ready; exec cat"
STUBBORN = """
nohup sleep 60 >/dev/null 2>&1 &
(trap '' HUP INT TERM QUIT; echo ready; exec sleep 60) &
exec cat
"""
TARGET_SECONDS, TIMEOUT_SECONDS = 2, 5


class Ending(NamedTuple):
    seconds: float
    survivors: int
    journal_closed: bool


def stop(folder: Path, way: str, script: str) -> Ending:
    path = Path(tempfile.mkdtemp(dir=folder), "journal.db")
    with serving(folder, "--journal", path, "--", "sh", "-c", script) as server:
        server.call("wait_for", text="ready")
        tree = tree_of(server.process.pid)
        try:
            began = time.monotonic()
            if way.startswith("SIG"):
                server.process.send_signal(signal.Signals[way])
            else:
                server.stdin.close()
            while any(map(is_alive, tree)) and time.monotonic() < began + TIMEOUT_SECONDS:
                time.sleep(0.002)
            seconds, survivors = time.monotonic() - began, sum(map(is_alive, tree))
        finally:
            kill(tree)
    is_alone = list(path.parent.iterdir()) == [path]
    with Journal(path) as journal:
        return Ending(seconds, survivors, is_alone and journal.step(-1).tool == END)


def measure(run: Run) -> Iterator[Row]:
    for way in WAYS:
        progress(way)
        endings = [stop(run.folder, way, STUBBORN) for _ in range(run.pick(2, quick=1))]
        seconds, survivors = max(e.seconds for e in endings), max(e.survivors for e in endings)
        unclosed = sum(not ending.journal_closed for ending in endings)
        yield Row(
            f"From {way} until the journal is closed and the tree is gone",
            noted(ms(seconds), {"processes left": survivors, "journals not closed": unclosed}),
            f"≤ {TARGET_SECONDS} s",
            seconds <= TARGET_SECONDS and not unclosed,
            f"without children {ms(stop(run.folder, way, PLAIN).seconds)}",
        )
