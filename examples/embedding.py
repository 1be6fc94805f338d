"""textmcp inside another program: `python embedding.py [COMMAND...]`

`create_server` returns the SDK's `Server`. Here a client talks to it in memory. It also runs with
`server.run(...)` on stdio, and with `server.streamable_http_app()` under any ASGI server.
"""

import asyncio
import sys

from mcp import Client

from textmcp import create_server


async def main(command: list[str]) -> None:
    async with Client(create_server(command=command, journal=False)) as client:
        result = await client.call_tool("press", {"keys": "down"})
        print(result.content[0].text)


asyncio.run(main(sys.argv[1:] or ["vim"]))
