"""This module reads stdin and writes stdout for the MCP server, directly on the event loop.

The MCP SDK's streams would switch to a worker thread three times for each tool call, which takes a
fifth of the time of a quick call.
"""

import os
import select
from collections.abc import AsyncIterator

import anyio


class Pipes:
    """`Pipes` reads MCP messages from stdin and writes them to stdout.

    It redirects any other output to stderr, so that a stray `print` can't corrupt the protocol.
    """

    def __init__(self) -> None:
        self._input, self._output = os.dup(0), os.dup(1)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    async def __aiter__(self) -> AsyncIterator[str]:
        pending = bytearray()
        while True:
            if not select.select([self._input], [], [], 0)[0]:
                await anyio.wait_readable(self._input)
            data = os.read(self._input, 2**16)
            pending += data
            if b"\n" in data or not data:
                *lines, pending = (pending if data else pending + b"\n").split(b"\n")
                for line in filter(None, lines):
                    yield line.decode(errors="replace")
            if not data:
                return

    async def write(self, text: str) -> None:
        data = memoryview(text.encode())
        while data:
            if not select.select([], [self._output], [], 0)[1]:
                await anyio.wait_writable(self._output)
            # A write of PIPE_BUF bytes to a writable pipe never blocks.
            data = data[os.write(self._output, data[: select.PIPE_BUF]) :]

    async def flush(self) -> None:
        """Do nothing, since `write` buffers nothing. The SDK calls this after each message."""
