"""`textmcp play`, watched through a session of its own."""

import sys

import pytest
from click.testing import CliRunner

from tests.export.journals import Script, shop
from textmcp import Journal, Session
from textmcp.cli import textmcp
from textmcp.journal.events import Kind

PLAY = [sys.executable, "-c", "from textmcp.cli import main; main()", "play"]


def play(path, *options, cols=100, rows=10):
    command = [*PLAY, str(path), *options]
    return Session.launch(command, cols=cols, rows=rows, journal=path.parent / "watched" / "w.db")


def until(player, text):
    return player.wait_for(text=text, timeout_ms=30_000).frame.text


def test_keys_step_change_the_speed_and_resume(tmp_path):
    with play(shop(tmp_path / "a.db"), "--step", "0") as player:
        assert "> apples" in until(player, "paused  step 0/5  launch")
        player.press("right right")
        assert "> pears" in until(player, 'step 2/5  mark "about to order"')
        player.press("left left")
        assert "> apples" in until(player, "step 0/5")
        player.press("+ + + + space")
        player.wait_for(exit=True, timeout_ms=30_000)


def test_quitting_restores_the_terminal_and_prints_the_screen(tmp_path):
    with play(shop(tmp_path / "a.db"), "--step", "4") as player:
        until(player, "paused")
        player.press("q")
        frame = player.wait_for(exit=True).frame
    assert frame.text.endswith("order acct_4711\nout of stock")
    assert frame.cursor_visible and not frame.alt_screen


def test_a_small_terminal_shows_the_part_with_the_cursor(tmp_path):
    with Script(tmp_path / "a.db", cols=200, rows=30) as script:
        script.step("launch", "top\x1b[30Hbottom" + "日" * 90)
    with play(script.path, "--step", "0", cols=71, rows=5) as player:
        text = until(player, "cropped from 200×30")
    assert text.splitlines()[3] == "bottom" + "日" * 32


def test_nothing_of_the_journal_is_sent_raw_and_long_pauses_are_cut(tmp_path):
    hostile = "\x1b]52;c;ZXZpbA==\x07\x1b[6n\x1b[c"
    with Script(tmp_path / "a.db") as script:
        script.step("launch", f"{hostile}first")
        script.step(hostile, " last\x1b[8mswordfish", {"a": hostile}, after=10**9, error=hostile)
    with play(script.path, "--speed", "50") as player:
        assert player.wait_for(exit=True, timeout_ms=30_000).text.endswith("first last")
    with Journal(tmp_path / "watched" / "w.db") as watched:
        events = list(watched.events())
    sent = b"".join(event.data for event in events if event.kind == Kind.OUTPUT)
    assert b"\x1b]" not in sent and b"swordfish" not in sent
    assert Kind.REPLY not in {event.kind for event in events}


def test_follow_shows_the_newest_session_of_a_folder_until_it_ends(tmp_path):
    folder = tmp_path / "sessions"
    with Session.launch(["cat"], cols=40, rows=5, journal=folder / "cat.db") as app:
        app.type("before\n")
        with play(folder, "--follow") as player:
            until(player, "before")
            app.type("after\n")
            assert "before\nbefore\nafter\nafter" in until(player, 'live  step 2  type "after')
            app.close()
            assert "after" in player.wait_for(exit=True, timeout_ms=30_000).frame.text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("a.db --speed 0", "--speed is from"),
        ("a.db --speed nan", "--speed is from"),
        ("a.db --step 9", "Its steps are 0 to 5"),
        ("a.db --follow --step 1", "takes no --step"),
        ("missing.db --follow", "cannot be read"),
    ],
)
def test_a_refusal_leaves_the_terminal_alone(tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    shop(tmp_path / "a.db")
    result = CliRunner().invoke(textmcp, ["play", *options.split()])
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
