import json
import subprocess
import sys

import anyio
import pytest
from mcp import Client

from tests.support import REPOSITORY, Agent, app, python, serve, textmcp
from textmcp import Journal, Session, TextmcpError, create_server
from textmcp.session.hub import MAX_SESSIONS

pytestmark = pytest.mark.anyio


async def test_the_tool_list_is_small_plain_and_honest(tmp_path):
    async with Client(create_server(tmp_path, command=["cat"], journal=False)) as client:
        listed = await client.list_tools()
        assert "read_frame" in client.instructions
        assert (await Agent(client).fail("launch", command=["sh"])).startswith("TX102")
    wire = listed.model_dump_json(by_alias=True, exclude_none=True)
    assert len(wire.encode()) <= 10_000
    assert not any(word in wire for word in ("anyOf", "$ref", "outputSchema"))
    for tool in listed.tools:
        arguments = tool.input_schema["properties"].values()
        assert all(a["type"] != "array" or "items" in a for a in arguments)
        assert all(a["type"] != "object" or a["properties"] for a in arguments)
        assert hasattr(Session, tool.name)
    assert {tool.name for tool in listed.tools if tool.annotations.read_only_hint} == {
        *("read_frame", "find", "wait_for", "list_routes", "inspect_tree", "screenshot")
    }


async def test_the_tool_list_is_small_with_every_tool(tmp_path):
    server = create_server(tmp_path, command=["cat"], journal=False, allow_launch=True)
    async with Client(server) as client:
        listed = await client.list_tools()
    assert {"launch", "advance_clock"} <= {tool.name for tool in listed.tools}
    assert len(listed.model_dump_json(by_alias=True, exclude_none=True).encode()) <= 10_000


async def test_every_failure_is_a_tool_error_with_a_code(tmp_path):
    async with Client(create_server(tmp_path, command=["cat"])) as client:
        agent = Agent(client)
        assert "Did you mean 'keys'" in await agent.fail("press", key="a")
        assert await agent.fail("press") == "TX101 press: keys: Field required."
        assert (await agent.fail("press", keys={"a": 1})).startswith("TX101")
        assert (await agent.fail("press", keys="entr")).startswith("TX007")
        assert (await agent.fail("wait_for", text="x", timeoutMs=1)).startswith("TX105")
        assert (await agent.call("type", text="null", submit=None)).endswith("\n\nnull")
        routes = await client.read_resource("text://routes")
        assert json.loads(routes.contents[0].text)["pages"] == [{"pattern": "/"}]


async def test_an_app_that_cannot_start_until_reload(tmp_path):
    async with Client(create_server(tmp_path, command=["./shop"])) as client:
        agent = Agent(client)
        for tool in ("read_frame", "wait_for", "list_routes", "inspect_tree", "reload"):
            assert (await agent.fail(tool)).startswith(
                "TX103 Cannot start './shop': no such program"
            )
        assert "Cannot start './shop'" in await agent.call("logs")
        (tmp_path / "shop").write_text("#!/bin/sh\necho open; cat")
        (tmp_path / "shop").chmod(0o755)
        assert (await agent.call("reload")).endswith("\n\nopen")


async def test_a_mistyped_command_in_the_config_is_mended_by_reload(tmp_path):
    config = tmp_path / "textmcp.toml"
    config.write_text('command = "ecoh open"')
    async with Client(create_server(tmp_path)) as client:
        assert "Cannot start 'ecoh'" in await Agent(client).fail("read_frame")
        for word in ("open", "closed"):  # A journal holds one command.
            config.write_text(f'command = "echo {word}"')
            assert (await Agent(client).call("reload")).endswith("\n\nopen")


async def test_the_handshake_does_not_wait_for_the_app(tmp_path):
    source = "import os\nwhile not os.path.exists('go'): pass\ninput('ready')"
    async with Client(create_server(tmp_path, command=python(source))) as client:
        await client.list_tools()
        (tmp_path / "go").touch()
        assert (await Agent(client).call("read_frame")).endswith("\n\nready")
    with Journal(next(tmp_path.glob("recordings/sessions/*.db"))) as journal:
        assert journal.step(0).frame.text == "ready"


async def test_calls_run_in_order_and_a_cancelled_one_stops(tmp_path):
    source = """
import os, time, tty; tty.setcbreak(0)
while True: os.write(1, os.read(0, 1)); open("read", "w"); time.sleep(0.02)
"""
    async with serve("--journal", "a.db", "--", *python(source), cwd=tmp_path) as agent:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(lambda: agent.call("type", text="x" * 2000))
            while not (tmp_path / "read").exists():
                await anyio.wait_all_tasks_blocked()
            tasks.cancel_scope.cancel()
        async with anyio.create_task_group() as tasks:
            for text in ("aa", "bb", "cc"):
                tasks.start_soon(lambda text=text: agent.call("type", text=text))
        screen = (await agent.call("read_frame")).partition("\n\n")[2].replace("\n", "")
    assert screen.lstrip("x") == "aabbcc"
    assert len(screen) < 2000
    with Journal(tmp_path / "a.db") as journal:
        assert journal.step(1).error.startswith("TX106")
    assert textmcp("replay", "a.db", "--live", "--yes", cwd=tmp_path).returncode == 0


async def test_a_folder_that_cannot_be_written(tmp_path):
    (tmp_path / "recordings").write_text("a file is in the way")
    async with Client(create_server(tmp_path, command=["cat"])) as client:
        reply = await Agent(client).call("type", text="hello")
    assert "journal: no longer journaled. Cannot write" in reply
    assert reply.endswith("\n\nhello")


async def test_several_sessions(tmp_path):
    async with Client(create_server(tmp_path, allow_launch=True)) as client:
        agent = Agent(client)
        assert "Call launch" in await agent.fail("read_frame")
        assert (await agent.fail("launch", command=["no-such-app"])).startswith("TX103")
        slow = (await agent.call("launch", command=["cat"])).split()[1]
        reply = await agent.call(
            "launch", command=["sh", "-c", "echo $A; cat"], env={"A": "b"}, cols=20
        )
        quick = reply.split()[1]
        assert "size: 20×32" in reply
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(
                lambda: agent.fail("wait_for", text="x", timeoutMs=600_000, session=slow)
            )
            assert (await agent.call("type", text="hi", session=quick)).endswith("\n\nb\nhi")
            assert f"{slow}  running  cat  " in await agent.call("sessions")
            await agent.call("close", session=slow)
        assert (await agent.fail("read_frame", session=slow)).startswith("TX118")
        for _ in range(MAX_SESSIONS - 1):
            await agent.call("launch", command=["cat"])
        assert (await agent.fail("launch", command=["cat"])).startswith("TX117")
    assert len(list(tmp_path.glob("recordings/sessions/*.db"))) == MAX_SESSIONS + 2


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--journal", "taken.db", "--", "cat"], 2, "never overwritten"),
        (["--cols", "5", "--", "cat"], 2, "cols: should be"),
        (["vim"], 2, "vim is not a directory. To run a command, put it after --"),
        (["--fixture", "nowhere", "--", "cat"], 2, "nowhere is not a directory"),
        (["--http", "0", "--", "cat"], 2, "Set TEXTMCP_TOKEN"),
        (["--no-journal", "--", "no-such-app"], 125, "no such program"),
        (["--no-journal"], 125, "has no app/ directory, and no command"),
    ],
)
def test_a_mistake_on_the_command_line(tmp_path, arguments, status, message):
    (tmp_path / "taken.db").write_text("mine")
    run = textmcp("serve", *arguments, cwd=tmp_path)
    assert (run.returncode, run.stdout, message in run.stderr) == (status, "", True)
    assert (tmp_path / "taken.db").read_text() == "mine"


def test_the_embedding_example(tmp_path):
    example = [sys.executable, REPOSITORY / "examples/embedding.py", *app("menu")]
    assert '"Damson"' in subprocess.check_output(example, cwd=tmp_path, text=True)


def test_a_huge_refused_call_does_not_bloat_the_journal(launch, tmp_path):
    with (
        launch(["cat"], journal=tmp_path / "a.db") as session,
        pytest.raises(TextmcpError, match="TX101"),
    ):
        session.type("xy" * 20_000_000, secret="BIG")
    assert (tmp_path / "a.db").stat().st_size < 100_000
    assert textmcp("replay", "a.db", "--live", "--yes", cwd=tmp_path).returncode == 0


def test_the_end_has_a_frame_even_while_the_app_is_busy(launch, tmp_path):
    with launch(python("input('ready')\nwhile True: pass"), journal=tmp_path / "a.db") as session:
        session.press("enter", settle_ms=0)
    with Journal(tmp_path / "a.db") as journal:
        assert (journal.step(-1).frame.text, journal.step(-1).status.state) == ("ready", "busy")
