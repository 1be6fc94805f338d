"""Kills servers at random moments, and checks that their journals hold every answered call."""

import random
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from textmcp import Journal
from textmcp.core.errors import TextmcpError
from textmcp.core.json_objects import Json
from textmcp.testing.verify import verify
from tools.bench.forking import forked_server
from tools.bench.harness import Row, Run, progress
from tools.bench.processes import kill, tree_of
from tools.bench.programs import less

KEYS = ("j", "j", "k", "space", "b", "d")


class Answered(NamedTuple):
    tool: str
    arguments: Json
    reply: str


def call_until_killed(command: list[str], path: Path, rng: random.Random) -> list[Answered]:
    with forked_server(path.parent, "--journal", path, "--", *command) as server:
        calls = [Answered("read_frame", {}, server.call("read_frame"))]
        tree = tree_of(server.process.pid)
        killer = threading.Timer(rng.uniform(0, 0.1), server.process.kill)
        killer.start()
        try:
            with suppress(EOFError, BrokenPipeError):
                while True:
                    arguments = {"keys": rng.choice(KEYS)}
                    calls.append(Answered("press", arguments, server.call("press", **arguments)))
        finally:
            killer.join()
            kill(tree)  # A killed server cannot end its app.
    return calls


def fault_in(path: Path, calls: list[Answered]) -> str | None:
    """Say what is wrong with a killed server's journal, or return None if it is whole."""
    try:
        with Journal(path) as journal:
            steps = list(journal.steps(1))
            if len(steps) < len(calls):
                return f"{len(calls)} calls were answered, and it has {len(steps)}"
            for step, call in zip(steps, calls, strict=False):
                shown = step.frame and call.reply.rstrip().endswith(step.frame.text.rstrip())
                if (step.tool, step.arguments) != (call.tool, call.arguments) or not shown:
                    return f"step {step.number} is not what was answered"
            return None if verify(journal).same else "its output does not draw its frames"
    except TextmcpError as error:
        return str(error)


def measure(run: Run) -> Iterator[Row]:
    count = run.pick(200, quick=10)
    answered = whole = 0
    for seed in range(count):
        path = run.folder / f"killed-{seed}.db"
        calls = call_until_killed(less(run.folder).command, path, random.Random(seed))
        fault = fault_in(path, calls)
        answered += len(calls)
        whole += not fault
        if fault:
            progress(f"the journal of seed {seed}: {fault}")
        if seed % 20 == 0:
            progress(f"kill {seed + 1} of {count}")
    yield Row(
        "Journals with every answered call after `kill -9`",
        f"{whole} of {count}",
        "all",
        whole == count,
        f"the clients received {answered:,} replies",
    )
