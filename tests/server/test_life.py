"""These tests check from outside the SDK how the server ends, and whom it lets in."""

import json
import os
import random
import signal

import httpx2
import psutil
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from tests.support import Agent, app, eventually, textmcp
from textmcp import Journal
from textmcp.testing.verify import verify
from tools.bench.forking import piped

HELLO = {
    "protocolVersion": "2025-03-26",
    "capabilities": {},
    "clientInfo": {"name": "t", "version": "1"},
}


class Wire:
    def __init__(self, server):
        self.server, self.count = server, 0

    def send(self, method, params):
        self.count += 1
        self.write({"id": self.count, "method": method, "params": params})

    def write(self, message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.server.stdin, flush=True)

    def call(self, tool, **arguments):
        self.send("tools/call", {"name": tool, "arguments": arguments})

    def receive(self):
        return json.loads(self.server.stdout.readline())


def started(folder, *arguments, env=None):
    return piped("serve", "--journal", "a.db", *arguments, cwd=folder, env=env)


def connect(server):
    wire = Wire(server)
    wire.send("initialize", HELLO)
    assert wire.receive()["result"]["serverInfo"]["name"] == "textmcp"
    wire.write({"method": "notifications/initialized"})
    return wire


@pytest.mark.parametrize("ending", [None, signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_each_ending_closes_the_journal_and_the_tree(tmp_path, ending):
    script = "trap '' HUP TERM INT; nohup sleep 600 >/dev/null 2>&1 & echo ready; cat"
    with started(tmp_path, "--verbose", "--", "sh", "-c", script) as server:
        wire, process = connect(server), server.process
        wire.call("wait_for", text="ready")
        wire.receive()
        tree = psutil.Process(process.pid).children(recursive=True)
        wire.call("wait_for", text="never", timeoutMs=600_000)
        os.kill(process.pid, ending) if ending else server.stdin.close()
        process.join()
        assert process.exitcode == (128 + ending if ending else 0)
        assert all(json.loads(line)["jsonrpc"] for line in server.stdout)
    assert len(tree) >= 3
    assert [p for p in tree if p.is_running() and p.status() != psutil.STATUS_ZOMBIE] == []
    assert [file.name for file in tmp_path.iterdir()] == ["a.db"]
    with Journal(tmp_path / "a.db") as journal:
        assert journal.step(-1).tool == "end"


@pytest.mark.parametrize(("last", "status"), [('fixture = "gone"', 2), ("cols = 20", 0)])
def test_a_bad_config_is_told_to_the_agent_who_may_mend_it(tmp_path, capfd, last, status):
    def answer(tool):
        wire.call(tool)
        return wire.receive()["result"]["content"][0]["text"]

    (tmp_path / "textmcp.toml").write_text("colls = 20")
    with started(tmp_path, "--rows", "5", "--", "cat") as server:
        wire = connect(server)
        assert "Did you mean 'cols'?\n\nFix that, then call reload." in answer("read_frame")
        assert not (tmp_path / "a.db").exists()
        (tmp_path / "textmcp.toml").write_text(last)
        assert ("gone is not a directory" if status else "size: 20×5") in answer("reload")
        server.stdin.close()
        server.process.join()
    is_told = "gone is not a directory" in capfd.readouterr().err
    assert (server.process.exitcode, is_told) == (status, bool(status))


@pytest.mark.parametrize("seed", range(2))
def test_after_kill_9_the_journal_has_every_answered_call(tmp_path, seed):
    answered = random.Random(seed).randrange(1, 60)
    with started(tmp_path, "--", *app("settle", "instant")) as server:
        wire = connect(server)
        for _ in range(100):
            wire.call("press", keys="x")
        for _ in range(answered):
            wire.receive()
        server.process.kill()
        answered += server.stdout.read().count("\n")
    with Journal(tmp_path / "a.db") as journal:
        assert journal.step(answered).frame.lines[1] == f"answer {answered}"
        assert verify(journal).same
    (tmp_path / "a.db-shm").unlink()
    assert "has no end" in textmcp("replay", tmp_path / "a.db").stdout
    assert not (tmp_path / "a.db-shm").exists()


@pytest.mark.anyio
async def test_http_needs_the_token_and_its_own_host_and_origin(tmp_path, capfd):
    env = {"TEXTMCP_TOKEN": "open-sesame"}
    with started(tmp_path, "--http", "0", "--", "cat", env=env) as server:
        opened = psutil.Process(server.process.pid).net_connections
        [(ip, port)] = eventually(lambda: [s.laddr for s in opened() if s.status == "LISTEN"])
        assert ip == "127.0.0.1"
        url = f"http://{ip}:{port}/mcp"
        token = {"authorization": "Bearer open-sesame"}
        request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO}
        async with httpx2.AsyncClient(trust_env=False, timeout=60) as http:
            for headers, status in (
                ({}, 401),
                ({"authorization": "Bearer wrong"}, 401),
                (token | {"host": "attacker.example"}, 421),
                (token | {"origin": "http://attacker.example"}, 403),
            ):
                assert (await http.post(url, json=request, headers=headers)).status_code == status
            http.headers.update(token)
            for mode, screen in (("auto", "x"), ("legacy", "xx")):
                async with Client(
                    streamable_http_client(url, http_client=http), mode=mode
                ) as client:
                    assert (await Agent(client).call("type", text="x")).endswith(f"\n\n{screen}")
    assert f"Serving {url}\n" in capfd.readouterr().err


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_http_takes_the_longest_paste_and_says_why_it_refuses_more(tmp_path, mode):
    command = ("sh", "-c", "stty raw -echo; echo ready; head -c 6000000 | wc -c")
    with started(tmp_path, "--http", "0", "--", *command, env={"TEXTMCP_TOKEN": "fig"}) as server:
        opened = psutil.Process(server.process.pid).net_connections
        [(ip, port)] = eventually(lambda: [s.laddr for s in opened() if s.status == "LISTEN"])
        token = {"authorization": "Bearer fig"}
        async with (
            httpx2.AsyncClient(trust_env=False, timeout=60, headers=token) as http,
            Client(
                streamable_http_client(f"http://{ip}:{port}/mcp", http_client=http), mode=mode
            ) as client,
        ):
            agent = Agent(client)
            await agent.call("wait_for", text="ready")
            with pytest.raises(MCPError, match="TX101 A request may have up to 32 MiB"):
                await agent.call("paste", text="x" * 2**25)
            assert "at most 2000000" in await agent.fail("paste", text="x" * 5_000_000)
            await agent.call("paste", text="漢" * 2_000_000)
            await agent.call("wait_for", text="6000000", timeoutMs=60_000)
