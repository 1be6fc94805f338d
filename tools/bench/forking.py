"""Forks textmcp commands from a process that has already done their imports.

The imports take up to three seconds. Each command is still a real process that runs the real
`main`. The tests start their commands this way too.
"""

import multiprocessing
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import NamedTuple, TextIO

from textmcp.cli import main
from tools.bench.rpc_client import Server

PRELOADED = [
    __name__,
    "textmcp.api",
    "textmcp.reports.comparison_page",
    "textmcp.testing.suite",
    "textmcp.server.transports",
    *{"pytest"} & sys.modules.keys(),  # A fork imports the main script again.
]
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(PRELOADED)


class Piped(NamedTuple):
    """Holds a running command, and our ends of the pipes to its stdin and from its stdout."""

    process: BaseProcess
    stdin: TextIO
    stdout: TextIO


@contextmanager
def forked(
    arguments: Sequence[object],
    streams: Sequence[int],
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> Iterator[BaseProcess]:
    """Run `textmcp` with these arguments, and kill it when the block ends.

    `streams` are the descriptors for its stdin, stdout and stderr. `env` is added to our variables.
    """
    with ExitStack() as copies:
        ends = [copies.enter_context(Connection(os.dup(stream))) for stream in streams]
        start = (list(map(str, arguments)), ends, cwd or Path.cwd(), os.environ | dict(env or {}))
        process = FORKS.Process(target=_run, args=start)
        process.start()
    try:
        yield process
    finally:
        process.kill()
        process.join()


@contextmanager
def piped(*arguments: object, cwd: Path, env: Mapping[str, str] | None = None) -> Iterator[Piped]:
    """Run `textmcp` with pipes on its stdin and stdout, and kill it when the block ends."""
    stdin, requests = os.pipe()
    responses, stdout = os.pipe()
    with os.fdopen(requests, "w") as writer, os.fdopen(responses) as reader, ExitStack() as running:
        with os.fdopen(stdin), os.fdopen(stdout, "w"):
            process = running.enter_context(forked(arguments, (stdin, stdout, 2), cwd, env))
        yield Piped(process, writer, reader)


@contextmanager
def forked_server(folder: Path, *arguments: str | Path) -> Iterator[Server]:
    """Fork `textmcp serve` in a folder, and yield a client that has done the MCP handshake."""
    with piped("serve", *arguments, cwd=folder) as (process, stdin, stdout):
        server = Server(process.pid, stdin, stdout)
        server.initialize()
        yield server


def _run(arguments: list[str], ends: list[Connection], cwd: Path, env: dict[str, str]) -> None:
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for number, end in enumerate(ends):
        with end:
            os.dup2(end.fileno(), number)
    # The inherited objects remember what was there before.
    sys.stdin, sys.stdout = os.fdopen(0, closefd=False), os.fdopen(1, "w", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, closefd=False)
    sys.argv = ["textmcp", *arguments]
    main()
