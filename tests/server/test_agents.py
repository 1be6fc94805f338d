"""The server gives real agents what they need. `make clients` runs the agents themselves."""

import base64
import io
import re
import threading

import anyio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp import Client
from PIL import Image

from tests.support import Agent, python
from textmcp import Journal, create_server
from textmcp.server import workers
from textmcp.server.long_replies import MAX_REPLY_BYTES, Overflow
from textmcp.session.live_session import LiveSession

pytestmark = pytest.mark.anyio

NOTICE = re.compile(r"… [\d,]+ characters are cut here.*\n")


async def test_what_gemini_and_codex_add_is_accepted(tmp_path):
    server = create_server(tmp_path, command=["cat"], journal=tmp_path / "a.db", allow_launch=True)
    async with Client(server) as client:
        assert (await Agent(client).call("type", text="a", wait_for_previous=True)).endswith("\na")
        assert "main" in await Agent(client).call("sessions", wait_for_previous=False)
        assert (await client.list_resource_templates()).resource_templates == []
    with Journal(tmp_path / "a.db") as journal:
        assert journal.step(1).arguments == {"text": "a"}


async def test_a_long_reply_keeps_its_header_and_screen_and_offers_the_rest(tmp_path):
    command = python("for n in range(2000): print(f'line {n} ' + 'é' * 40)\ninput('end')")
    async with Client(create_server(tmp_path, command=command, journal=False)) as client:
        agent = Agent(client)
        await agent.call("wait_for", text="end", timeoutMs=60_000)
        reply = await agent.call("read_frame", scrollback=10_000)
        last = int(re.search(r"text://cut/1 to text://cut/(\d+)", reply)[1])
        pages = [await client.read_resource(f"text://cut/{n + 1}") for n in range(last)]
    assert len(reply.encode()) <= MAX_REPLY_BYTES
    assert reply.startswith("size: 100×32")
    whole = NOTICE.sub("".join(page.contents[0].text for page in pages), reply)
    assert whole.endswith("\n".join([*(f"line {n} {'é' * 40}" for n in range(2000)), "end"]))


@settings(max_examples=30, deadline=None)
@given(st.lists(st.tuples(st.text("a\né世🍐", min_size=1), st.integers(1, 20_000)), max_size=4))
def test_any_reply_fits_and_none_of_it_is_lost(parts):
    text, overflow = "".join(part * count for part, count in parts), Overflow()
    reply = overflow.fit(text)
    assert all(len(part.encode()) <= MAX_REPLY_BYTES for part in [reply, *overflow.pages.values()])
    whole = NOTICE.sub("".join(overflow.pages.values()), reply)
    assert whole.replace("\n", "") == text.replace("\n", "")  # The notice has its own line.


@pytest.mark.parametrize(("cols", "rows"), [(223, 10), (20, 112), (1000, 500)])
async def test_a_screenshot_is_at_most_2000_pixels_a_side(tmp_path, cols, rows):
    command = ["sh", "-c", "echo Damson; cat"]
    server = create_server(tmp_path, command=command, cols=cols, rows=rows, journal=False)
    async with Client(server) as client:
        (picture,) = (await client.call_tool("screenshot", {})).content
    assert 1700 < max(Image.open(io.BytesIO(base64.b64decode(picture.data))).size) <= 2000


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_long_call_sends_progress(tmp_path, monkeypatch, mode):
    monkeypatch.setattr(workers, "PROGRESS_INTERVAL", 0.01)
    command = python("import os, time\nwhile not os.path.exists('go'): time.sleep(0.01)")
    seen = []

    async def on_progress(progress, total, message):
        seen.append(progress)
        if len(seen) == 3:
            (tmp_path / "go").touch()

    async with Client(create_server(tmp_path, command=command, journal=False), mode=mode) as client:
        arguments = {"exit": True, "timeoutMs": 60_000}
        result = await client.call_tool("wait_for", arguments, progress_callback=on_progress)
    assert not result.is_error
    assert seen == sorted(set(seen))


async def test_a_client_that_connects_while_the_last_one_leaves_gets_a_new_app(
    tmp_path, monkeypatch
):
    server = create_server(tmp_path, command=["cat"], journal=False)
    closing, may_close, close = threading.Event(), threading.Event(), LiveSession.close

    def slow_close(session):
        closing.set()
        may_close.wait()
        return close(session)

    async def visit(text):
        async with Client(server) as client:
            assert (await Agent(client).call("type", text=text)).endswith(f"\n\n{text}")

    monkeypatch.setattr(LiveSession, "close", slow_close)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(visit, "first")
        await anyio.to_thread.run_sync(closing.wait)
        tasks.start_soon(visit, "second")
        await anyio.wait_all_tasks_blocked()
        may_close.set()
