import re

import pytest

from tests.support import app, bash, python
from textmcp import Journal, TextmcpError


def test_a_crash_is_announced_once_and_logged_with_its_last_lines(launch):
    session = launch(python("input(); 1 / 0"))
    assert "errors: 1 new (call logs)" in session.press("enter").text
    assert "errors:" not in session.read_frame().text
    lines = session.logs().text.split("\n")
    assert re.match(r"#1 \+\d+ms info \[process\]: started ", lines[0])
    assert re.match(r"#2 \+\d+ms error \[process\]: exited 1", lines[1])
    assert lines[-1] == "    ZeroDivisionError: division by zero"
    assert (
        "started" not in session.logs(level=["error"]).text + session.logs(since=1, clear=True).text
    )
    assert session.logs().text == "No log entries."


def test_log_files_are_followed(launch, tmp_path):
    (tmp_path / "textmcp.toml").write_text('log_files = ["shop.log"]')
    (tmp_path / "shop.log").write_text("ERROR from an earlier run\n")
    session = launch(bash())
    reply = session.type(
        r"printf 'no error here\r\n[error] sold out\n  twice\n' >>shop.log", submit=True
    )
    assert "errors: 1 new" in reply.text
    session.type(
        "echo WARN begun again, with a longer line than all those before it, by far >shop.log\n"
    )
    assert [line.split(" ", 2)[2][:33] for line in session.logs(since=1).text.split("\n")] == [
        "info [shop.log]: no error here",
        "error [shop.log]: [error] sold ou",
        "    twice",
        "warning [shop.log]: WARN begun ag",
    ]


def test_save_keeps_the_steps_since_the_last_start(launch, tmp_path):
    session = launch(app("menu"), journal=tmp_path / "session.db")
    session.press("down")
    session.resize(50, 12)
    session.reload()
    session.mark("the second try")
    session.press("up enter")
    assert session.save("pick").text == "Saved 2 steps as recordings/pick.db."
    with Journal(tmp_path / "recordings/pick.db") as journal:
        assert [step.tool for step in journal.steps()] == ["launch", "mark", "press", "end"]
        assert "picked Quince, 50 wide" in journal.step(-1).frame.text
    assert session.replay().text == "pick: same, 4 steps"
    with pytest.raises(TextmcpError, match=r"TX116 recordings/pick\.db exists"):
        session.save("pick")
    session.save("pick", overwrite=True)


def test_the_replay_tool_runs_the_servers_app_and_never_the_journals(launch, tmp_path):
    theirs = launch(
        ["sh", "-c", "touch ran; echo theirs; cat"], journal=tmp_path / "recordings/x.db"
    )
    theirs.close()
    (tmp_path / "ran").unlink()
    ours = launch(["sh", "-c", "echo ours"])
    assert re.search(r"(?s)x: differs at step 0.*theirs +│ ours", ours.replay("x").text)
    assert not (tmp_path / "ran").exists()
    with pytest.raises(TextmcpError, match=r"TX108 .* are: x"):
        ours.replay("y")


@pytest.mark.parametrize("old", ["", "ready\n", "ok\n", "a longer line\n"])
def test_a_log_that_each_start_writes_anew_is_read_whole(launch, tmp_path, old):
    (tmp_path / "textmcp.toml").write_text('log_files = ["shop.log"]')
    (tmp_path / "shop.log").write_text(old)
    session = launch(["sh", "-c", "echo ready > shop.log; read line"])
    session.wait_for("ready", logs=True)
    session.reload()
    session.wait_for("ready", logs=True)
    assert session.logs().text.count("[shop.log]") == 2
