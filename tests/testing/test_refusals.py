"""Saving, updating and stabilizing never make a test accept a fault of the app."""

import pytest

from tests.support import snapshot, textmcp
from tests.testing.support import assert_fails, assert_passes
from textmcp import Journal, TextmcpError
from textmcp.testing import verdict_rules
from textmcp.testing.loading import load_test
from textmcp.testing.update import update

FAULTS = {
    "shows a stack trace": "(t := threading.Thread(target=lambda: 1 / 0)).start(); t.join()",
    "logged a new error": "show('Dialog'); log('ERROR no stock')",
    "crashed or quit": "os._exit(0)",
    "now changes nothing": "None",
}


@pytest.mark.parametrize("form", ["db", "steps"])
def test_a_failed_wait_is_saved_as_a_check_that_must_hold(
    app_with, launch, tmp_path, monkeypatch, form
):
    app_with("show('Shop')", "s: BROKEN or show('Saved')")
    monkeypatch.setenv("BROKEN", "1")
    session = launch(journal=tmp_path / "session.db")
    session.press("s")
    with pytest.raises(TextmcpError):
        session.wait_for("Saved", timeout_ms=100)
    reply = session.save("a", format=form, verify=True).text
    assert "is kept as a check that must hold" in reply and "It fails when run" in reply
    assert b"! TX105" not in (tmp_path / f"recordings/a.{form}").read_bytes()
    assert textmcp("export", "session.db", "-o", "b.steps").returncode == 0
    assert "!" not in (tmp_path / "b.steps").read_text()


@pytest.mark.parametrize("fault", FAULTS)
def test_an_update_refuses_a_fault_unless_it_is_forced(app_with, saved, launch, break_app, fault):
    app_with(
        "show('Shop')",
        f"d: exec({FAULTS[fault]!r}) if BROKEN else show('Dialog')",
        rows=30,
        bridge=False,
    )
    test = saved("d")
    before = test.read_bytes()
    break_app()
    refused = textmcp("test", "--update")
    assert refused.returncode == 1 and fault in refused.stdout and "--force" in refused.stdout
    assert "pass force" in launch().replay(update=True).text
    assert test.read_bytes() == before
    assert textmcp("test", "--update", "--force").returncode == 0
    assert_passes(test)


@pytest.mark.parametrize(
    "fault",
    ["log('ERROR no stock')", "os._exit(3)", "after(1.1, lambda: os._exit(3))", "time.sleep(99)"],
)
def test_force_adds_what_a_hand_written_test_must_say(app_with, written, monkeypatch, fault):
    monkeypatch.setattr(verdict_rules, "HANG", 0.3)  # An app that hangs is refused sooner.
    app_with("show('Shop')", f"d: {fault}")
    test = written('# Why.\npress "d" settleMs=100')
    assert update(load_test(test)).may_be_forced
    assert update(load_test(test), forced=True).updated
    assert test.read_text().startswith('# Why.\npress "d" settleMs=100\n')
    assert_passes(test)


def test_a_mended_crash_needs_no_force(app_with, saved, monkeypatch):
    app_with("show('Shop')", "d: 1 / (not BROKEN); show('Dialog')")
    monkeypatch.setenv("BROKEN", "1")
    test = saved("d")
    monkeypatch.delenv("BROKEN")
    assert textmcp("test", "--update").returncode == 0
    assert_passes(test)


def test_the_replay_tool_uses_a_tests_arguments_and_judges_no_other_settings(
    app_with, written, launch, impatient
):
    app_with("show('Admin' if 'a: 1' in sys.argv or BROKEN else 'Shop')")
    tests = [
        written('launch args=["a: 1"]\n| Admin'),
        written('launch env={"BROKEN": "1"}\n| Admin', "b"),
    ]
    before = [test.read_text() for test in tests]
    reply = launch().replay(update=True).text
    assert reply.startswith("a: same") and "b: TX101 Not judged" in reply and "own env" in reply
    assert [test.read_text() for test in tests] == before


def test_an_update_stores_no_flag_in_a_journal(app_with, launch, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other/file").touch()
    app_with("show(os.environ.get('MODE', 'Shop'))")
    launch(journal=tmp_path / "recordings/a.db").close()
    assert textmcp("test", "--update", "--env", "MODE=x", "--fixture", "other").returncode == 0
    with Journal(tmp_path / "recordings/a.db") as journal:
        assert journal.step(0).frame.text == "x"
        assert not ({"env", "fixture"} & journal.launch.keys() or list(journal.files()))


def test_an_updated_journal_keeps_its_pauses_and_what_moves(
    app_with, launch, tmp_path, monkeypatch
):
    dots = (
        "every(0.1, lambda n: os.write(1, b'\\x1b7\\x1b[5H' + b'.' * (n % 4) + b'\\x1b[K\\x1b8'))"
    )
    app_with(
        f"show(os.getenv('NAME', 'Shop')); {dots}", "s: after(1.2, lambda: BROKEN and os._exit(3))"
    )
    with launch(journal=(test := tmp_path / "recordings/a.db")) as session:
        session.press("s")
    monkeypatch.setenv("NAME", "Store")
    assert textmcp("test", "--update").returncode == 0
    with Journal(test) as journal:
        assert journal.meta["pauses"] and journal.meta["moving"]
    assert_passes(test)


def test_stabilize_masks_no_words(app_with, written):
    result = "['PASSED', 'FAILED'][os.path.getsize('app.log') % 2]"
    app_with(f"log(''); show({result}, str(os.getpid()))", in_place=True)
    test = written("| PASSED\n| 1")
    result = textmcp("stabilize", test)
    assert result.returncode == 1 and "'FAILED'" in result.stdout
    assert test.read_text() == "| PASSED\n| 1"


def test_stabilize_masks_no_row_of_words_that_flips(app_with, written):
    app_with("every(0.2, lambda n: show(['Connected', 'ERROR 500'][n % 2]))")
    assert textmcp("stabilize", test := written("| Connected")).returncode == 1
    assert test.read_text() == "| Connected"


def test_stabilize_stores_nothing_if_the_test_would_still_fail(
    app_with, saved, break_app, tmp_path
):
    app_with("show(f'pid {os.getpid()}', 'shut' if BROKEN else 'open')")
    test = saved()
    break_app()
    before = snapshot(tmp_path / "recordings")
    result = textmcp("stabilize", test)
    assert result.returncode == 1 and "Masked" not in result.stdout
    assert snapshot(tmp_path / "recordings") == before


@pytest.mark.parametrize("motion", ["str(int(time.monotonic() * 5))", "'.' * (n % 4)"])
def test_stabilize_learns_what_moves(app_with, written, break_app, motion):
    app_with(f"every(0.1, lambda n: show('shut' if BROKEN else 'open', 'Up ' + {motion}))")
    test = written(f"| open\n| Up {'..' if '.' in motion[:3] else 7}")
    result = textmcp("stabilize", test)
    assert result.returncode == 0, result.stdout
    assert_passes(test)
    break_app()
    assert_fails(test, "text: row 0")


def test_an_update_refuses_a_secret_that_now_shows(app_with, written, monkeypatch):
    monkeypatch.setenv("TEXTMCP_SECRET_PW", "correct-horse")
    app_with("show('Token: ' + input())")
    test = written('wait_for\ntype secret="PW" submit=true\n| Token: (hidden)')
    before = test.read_bytes()
    refused = textmcp("test", "--update")
    assert "shows a secret" in refused.stdout and test.read_bytes() == before


def test_stabilize_names_the_way_to_leave_out_words_that_move(app_with, written):
    app_with("every(0.3, lambda n: show('Shop', ('Tip: press q', 'Try the pears')[n % 2]))")
    test = written("| Shop\n| Tip: press q")
    refused = textmcp("stabilize", test)
    assert refused.returncode == 1 and "run textmcp stabilize" not in refused.stdout
    assert "write a mask for them" in " ".join(refused.stdout.split())
