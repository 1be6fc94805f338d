"""Real programs, through the command, with the SDK's client."""

import json
import sys

import pytest

from tests.support import app, bash, require, serve, textmcp, vim

pytestmark = pytest.mark.anyio


async def test_an_edit_in_vim_is_saved_and_replays(tmp_path):
    async with serve("--", *vim("notes.txt"), cwd=tmp_path) as agent:
        assert "-- INSERT --" in await agent.call("press", keys="i")
        assert "\n\nhéllo 世界\n~" in await agent.call("type", text="héllo 世界")
        assert "INSERT" not in await agent.call("press", keys="escape")
        assert (await agent.call("find", text="世界")).startswith("[6,0 4×1]")
        assert "  exited 0" in await agent.call("type", text=":wq", submit=True)
    assert (tmp_path / "notes.txt").read_text() == "héllo 世界\n"
    (tmp_path / "notes.txt").unlink()

    (journal,) = tmp_path.glob("recordings/sessions/*-vim.db")
    offline = textmcp("replay", journal)
    assert (offline.returncode, "The app was not run." in offline.stdout) == (0, True)
    assert not (tmp_path / "notes.txt").exists()
    assert textmcp("replay", journal, "--live", cwd=tmp_path).returncode == 0
    assert not (tmp_path / "notes.txt").exists()

    steps = json.loads(textmcp("show", journal, "--json").stdout)["steps"]
    assert " ".join(step["tool"] for step in steps) == "launch press type press find type end"
    assert (steps[2]["frame"]["lines"][0], steps[-1]["status"]) == ("héllo 世界", "exited 0")
    assert "\n\nhéllo 世界\n" in textmcp("show", journal, "--step", 3).stdout
    assert textmcp("show", journal, "--grep", "世界").stdout.split()[0] == "2"


async def test_less(tmp_path):
    (tmp_path / "text").write_text("".join(f"line {n}\n" for n in range(1, 200)))
    async with serve("--view", "changes", "--", require("less"), "text", cwd=tmp_path) as agent:
        assert "\n\nline 1\n" in await agent.call("read_frame")
        await agent.call("press", keys="down")
        assert (await agent.call("press", keys="down")).endswith(
            "\n\nscrolled 1\n30| line 33\n31| :"
        )
        assert "\n\nline 6\n" in await agent.call("scroll", rows=3, view="full")
        resource = await agent.client.read_resource("text://frame")
        assert "\n\nline 6\n" in resource.contents[0].text


async def test_bash_and_the_python_repl(tmp_path):
    async with serve("--no-journal", "--rows", 5, "--", *bash(), cwd=tmp_path) as agent:
        assert (await agent.call("type", text="seq 9", submit=True)).endswith("\n\n6\n7\n8\n9\n$")
        assert "\n\n4\n5\n6\n" in await agent.call("read_frame", scrollback=2)
        await agent.call(
            "type", text=f"PYTHON_HISTORY=/dev/null {sys.executable} -q\n", settleMs=20_000
        )
        await agent.call("paste", text="import time; time.sleep(0.3); 6 * 7")
        assert (await agent.call("press", keys="enter", settleMs=20_000)).endswith("42\n>>>")
    assert list(tmp_path.iterdir()) == []


async def test_a_curses_menu(tmp_path):
    async with serve("--", *app("menu"), cwd=tmp_path, mode="legacy") as agent:
        assert 'highlight: [4,4 6×1] "Medlar"' in await agent.call("press", keys="down down")
        assert "picked Medlar" in await agent.call("press", keys=["enter"])
        assert "  exited 0" in await agent.call("press", keys="q")
        assert (await agent.fail("press", keys="up")).startswith("TX104")
        assert 'highlight: [4,2 5×1] "Apple"' in await agent.call("reload")
        assert (await agent.client.call_tool("screenshot", {})).content[0].mime_type == "image/png"
