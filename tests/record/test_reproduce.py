"""A bug report's journal leads a person or an agent back to the live app."""

import pytest

from tests.support import serve, textmcp, vim


@pytest.fixture
def report(till, launch):
    with launch(journal=till / "bug.db", cols=80) as app:
        for line in ("add fig", "login", "hunter2", "add kiwi", "quit 3"):
            app.type(line, submit=True)
    return "bug.db"


def test_a_person_is_asked_and_then_goes_on_in_the_live_app(pane, launch):
    with launch(vim(), journal="bug.db", cols=60, rows=12) as app:
        app.type("ifrom the report")
        app.type(" and too far")
    pane.run("reproduce", "bug.db", "--step", "1")
    pane.see("Run it?")
    pane.keys("y", "Enter")
    pane.see("from the report")
    pane.keys(", and mine", "Escape", ":w out", "Enter")
    pane.see("from the report, and mine")
    pane.see("written")
    pane.keys(":q", "Enter")
    pane.ends_with(0)
    assert not (pane.folder / "out").exists()
    assert "bug.db: ran to step 1, the same as the recording" in pane.screen
    assert len(list(pane.folder.glob("recordings/sessions/*.db"))) == 1


def test_a_password_or_a_step_that_is_missing_is_told_before_the_start(report):
    for command in (["reproduce"], ["serve", "--from"]):
        run = textmcp(*command, report)
        assert (run.returncode, "set TEXTMCP_SECRET_PASSWORD." in run.stderr) == (2, True)
    assert "has steps 0 to 6, not 9" in textmcp("reproduce", report, "--step", 9).stderr


@pytest.mark.anyio
async def test_an_agent_gets_the_app_and_hears_where_it_left_the_recording(report, till):
    flags = ["--from", report, "--yes", "--step", 4, "--fixture", "empty"]
    async with serve(*flags, cwd=till, env={"TEXTMCP_SECRET_PASSWORD": "any"}) as agent:
        first = await agent.call("read_frame")
        assert "from: bug.db: left the recording at step 0" in first
        assert "welcome\n> add kiwi\nbasket: fig kiwi" in first
        assert "from:" not in await agent.call("type", text="add plum\n")
        await agent.call("wait_for", text="fig\nkiwi\nplum", file="basket.txt")
