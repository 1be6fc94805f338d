import pytest

from tests.analysis.layout.cases import COMMANDS, cases_of, kinds_found
from tests.node.support import installed
from tests.support import require, textmcp
from textmcp import TextmcpError
from textmcp.actions.dispatch import run
from textmcp.actions.registry import OFFERED

CURSES = COMMANDS["curses"]
WIDE = '80x24 clipped "Deliveries leave the orchard at dawn an…" [20,2 60×1] loses "fore eight"'


@pytest.mark.parametrize("toolkit", COMMANDS)
def test_each_planted_fault_is_found_and_sound_screens_pass(launch, toolkit):
    if toolkit == "Ink":
        require("node")
        installed("node_modules/ink")
    app = launch(COMMANDS[toolkit], cols=80, rows=24)
    cases = {case: kind for case, kind in cases_of(toolkit).items() if kind != "crash"}
    found = {case: kinds_found(app, case) for case in cases}
    missed = {case: found[case] for case, kind in cases.items() if kind and kind not in found[case]}
    false_alarms = {case: found[case] for case, kind in cases.items() if not kind and found[case]}
    assert (missed, false_alarms) == ({}, {})


def test_findings_are_by_size_and_the_app_is_as_it_was(launch):
    app = launch(CURSES)
    before = app.paste("wide").frame
    assert app.check_layout().text == "No findings."
    assert app.check_layout(["120X40", " 80 × 24", "80x24"]).text == WIDE
    assert app.read_frame().frame == before


def test_after_a_crash_the_app_runs_at_its_size_and_the_session_replays(launch, tmp_path):
    app = launch(CURSES, journal=tmp_path / "a.db")
    app.paste("crash")
    finding, note = app.check_layout(["80x24", "90x30"]).text.splitlines()
    assert finding.startswith("80x24 crash exited 1: _curses.error: add")
    assert "started again" in note
    assert "size: 100×32" in app.paste("frame").text
    assert "passes" in app.save("crash", verify=True).text
    app.close()
    assert textmcp("replay", "a.db", cwd=tmp_path).returncode == 0


def test_a_saved_test_fails_when_a_finding_appears(launch, tmp_path):
    app = launch(CURSES, journal=tmp_path / "a.db")
    app.check_layout(["80x24"])
    app.save("sound", format="steps")
    test = tmp_path / "recordings/sound.steps"
    assert '\n= findings: ""\n' in test.read_text()
    test.write_text('paste "wide"\ncheck_layout ["80x24"]\n= findings: none\n')
    assert 'check_layout findings: "" → "80x24 clipped' in app.replay("sound").text


def test_a_cancelled_call_leaves_the_app_at_its_size(launch):
    app = launch(CURSES)
    live = app._live
    reply = run(
        live,
        "check_layout",
        {"sizes": ["40x12"]},
        OFFERED,
        cancelled=lambda: live.lifecycle.size[0] == 40,
    )
    assert "cancelled" in reply.text
    assert "size: 100×32" in app.read_frame().text


@pytest.mark.parametrize("sizes", [["80"], ["5x5"], ["80x24"] * 13, [None]])
def test_bad_sizes_are_refused(launch, sizes):
    with pytest.raises(TextmcpError, match="check_layout: sizes"):
        launch(["cat"]).check_layout(sizes)
