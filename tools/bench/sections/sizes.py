"""Bytes from the server's stdout, with 1 KB as 1,000 bytes. `tools/list` is its whole JSON-RPC
line. A scroll is the text of the reply to `j` in less, which is what an agent reads: the largest of
20, beside the full frame of the same screen. The size of its JSON-RPC line is given too.
"""

from collections.abc import Iterator

from tools.bench.harness import KB, Row, Run
from tools.bench.programs import less
from tools.bench.rpc_client import Response, Server, serving


def tool_list(server: Server, name: str) -> Row:
    response = server.request("tools/list", {})
    result = f"{response.wire_bytes:,} B for {len(response.result['tools'])} tools"
    return Row(name, result, "≤ 10 KB", response.wire_bytes <= 10 * KB)


def text_size(response: Response) -> int:
    return len(response.text.encode())


def sizes(response: Response) -> str:
    return f"{text_size(response):,} B ({response.wire_bytes:,} B on the wire)"


def measure(run: Run) -> Iterator[Row]:
    pager = less(run.folder)
    with serving(run.folder, "--allow-launch") as server:
        with_launch = tool_list(server, "`tools/list` with `--allow-launch`")
    with serving(run.folder, "--", *pager.command) as server:
        yield tool_list(server, "`tools/list`")
        yield with_launch
        server.call("press", keys=pager.key)  # The first key also replaces the prompt.
        pairs = []
        for _ in range(20):
            server.begin("press", keys=pager.key, view="changes")
            changes = server.receive()
            server.begin("read_frame", view="full")
            pairs.append((changes, server.receive()))
    changes, full = max(pairs, key=lambda pair: text_size(pair[0]))
    yield Row(
        'A one-line scroll with `view: "changes"`',
        sizes(changes),
        "≤ 300 B",
        text_size(changes) <= 300,
        f"the full reply {sizes(full)}",
    )
