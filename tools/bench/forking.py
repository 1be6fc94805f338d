"""Servers forked from a process that has done their imports, for when hundreds are needed."""

import multiprocessing
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path

from textmcp.cli import main
from tools.bench.pipe import Server

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload([__name__, "textmcp.server.transports"])


@contextmanager
def forked_server(folder: Path, *arguments: str | Path) -> Iterator[Server]:
    """An initialized `textmcp serve`, which is killed on leaving."""
    (stdin, requests), (responses, stdout) = FORKS.Pipe(False), FORKS.Pipe(False)
    process = FORKS.Process(target=_serve, args=(folder, list(map(str, arguments)), stdin, stdout))
    with requests, responses:
        with stdin, stdout:
            process.start()
        try:
            server = Server(process.pid, requests, responses)
            server.initialize()
            yield server
        finally:
            process.kill()
            process.join()


def _serve(folder: Path, arguments: list[str], stdin: Connection, stdout: Connection) -> None:
    os.chdir(folder)
    os.dup2(stdin.fileno(), 0)
    os.dup2(stdout.fileno(), 1)
    # The inherited objects remember what was there before.
    sys.stdin, sys.stdout = os.fdopen(0, closefd=False), os.fdopen(1, "w", closefd=False)
    sys.argv = ["textmcp", "serve", *arguments]
    main()
