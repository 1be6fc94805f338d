"""Drive the deployments console over MCP, as an agent would, and then replay the journal."""

import asyncio
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from mcp import Client, StdioServerParameters

TEXTMCP = str(Path(sys.executable).with_name("textmcp"))
CONSOLE = str(Path(__file__).with_name("console"))
CALLS = [
    ("list_routes", {}),
    ("read_frame", {}),
    ("navigate", {"path": "/deployments"}),
    ("press", {"keys": "down down enter"}),
    ("inspect_tree", {"component": "log", "maxDepth": 1}),
    ("fetch", {"path": "/api/deployments/dpl_42"}),
]


async def drive(journal: str) -> None:
    server = StdioServerParameters(command=TEXTMCP, args=["serve", CONSOLE, "--journal", journal])
    async with Client(server) as client:
        for tool, arguments in CALLS:
            result = await client.call_tool(tool, arguments)
            print(f"\n>>> {tool} {json.dumps(arguments)}\n{result.content[0].text}", flush=True)
            if result.is_error:
                sys.exit(1)


with tempfile.TemporaryDirectory() as folder:
    journal = str(Path(folder, "demo.db"))
    asyncio.run(drive(journal))
    for flags in ([], ["--live", "--yes"]):
        print(f"\n$ textmcp replay demo.db {' '.join(flags)}", flush=True)
        subprocess.run([TEXTMCP, "replay", journal, *flags], check=True)
