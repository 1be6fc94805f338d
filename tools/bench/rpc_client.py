"""Calls `textmcp serve` over bare JSON-RPC, so that no client library's cost is in a figure."""

import itertools
import json
import os
import select
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

import psutil

from textmcp.core.json_objects import Json
from tools.bench.processes import started
from tools.bench.programs import TEXTMCP

REPLY_TIMEOUT_SECONDS = 120
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "bench", "version": "1"},
}


class Response(NamedTuple):
    id: int
    result: Json
    wire_bytes: int

    @property
    def text(self) -> str:
        """Return the text of a tool's reply, or raise it if the reply is an error."""
        text = self.result["content"][0]["text"]
        if self.result.get("isError"):
            raise RuntimeError(text)
        return text


class Server:
    """Sends requests to a running server over its stdin, and reads the responses."""

    def __init__(self, pid: int, stdin: IO, stdout: IO) -> None:
        self.process = psutil.Process(pid)
        self.stdin, self._stdout = stdin, stdout
        self._ids = itertools.count(1)
        self._unread = b""

    @property
    def rss(self) -> int:
        return self.process.memory_info().rss

    def initialize(self) -> None:
        self.request("initialize", HELLO)
        self._write({"method": "notifications/initialized"})

    def request(self, method: str, params: Json) -> Response:
        self._write({"id": next(self._ids), "method": method, "params": params})
        return self.receive()

    def call(self, tool: str, **arguments: object) -> str:
        self.begin(tool, **arguments)
        return self.receive().text

    def begin(self, tool: str, **arguments: object) -> int:
        """Send a call without waiting, and return the id that its response will have."""
        number, params = next(self._ids), {"name": tool, "arguments": arguments}
        self._write({"id": number, "method": "tools/call", "params": params})
        return number

    def launch(self, command: list[str]) -> str:
        """Start another app, and return its session's name."""
        return self.call("launch", command=command).split()[1]

    def receive(self) -> Response:
        while b"\n" not in self._unread:
            if not select.select([self._stdout], [], [], REPLY_TIMEOUT_SECONDS)[0]:
                raise TimeoutError("the server did not answer")
            if not (data := os.read(self._stdout.fileno(), 2**16)):
                raise EOFError("the server has ended")
            self._unread += data
        line, _, self._unread = self._unread.partition(b"\n")
        message = json.loads(line)
        if "error" in message:
            raise RuntimeError(message["error"])
        return Response(message["id"], message["result"], len(line) + 1)

    def _write(self, message: Json) -> None:
        os.write(self.stdin.fileno(), json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")


@contextmanager
def serving(folder: Path, *arguments: str | Path) -> Iterator[Server]:
    """Start `textmcp serve` in a folder, and yield a client that has done the MCP handshake.

    Unless the arguments say otherwise, the server journals to the folder's recordings/.
    """
    command = [TEXTMCP, "serve", *map(str, arguments)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with started(command, cwd=folder, **pipes) as process:
        try:
            server = Server(process.pid, process.stdin, process.stdout)
            server.initialize()
            yield server
        finally:
            process.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
