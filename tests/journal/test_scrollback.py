"""The lines that scroll off between two frames are recovered, each once."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textmcp import Session, TextmcpError
from textmcp.journal import scrollback
from textmcp.journal.reader import Journal
from textmcp.journal.scrollback import ScrolledLines, with_lines_above
from textmcp.terminal.emulator import Terminal

CLEAR = "\x1b[H\x1b[2J\x1b[3J"


def followed(cols=10, rows=3):
    terminal, scrolled = Terminal(cols, rows), ScrolledLines()
    scrolled.follow(terminal)
    return terminal, scrolled


@pytest.mark.parametrize("then", ["", r"printf '\033[H\033[2J\033[3J'", r"printf '\033c'"])
def test_no_line_is_lost_to_the_scrollbacks_limit_or_to_a_clear(tmp_path, then):
    command = ["sh", "-c", f"seq 12000; {then}\necho done; read x"]
    with Session.launch(command, root=tmp_path, rows=5, journal=tmp_path / "a.db") as app:
        app.wait_for("done")
    with Journal(tmp_path / "a.db") as journal:
        lines = [line for step in with_lines_above(journal) for line in step.lines_above or ()]
    assert lines[:11_996] == [str(number) for number in range(1, 11_997)]


def test_what_the_last_frame_showed_is_left_out():
    terminal, scrolled = followed()
    terminal.feed(b"a\r\nb\r\nc\r\n")
    assert scrolled.lines() == ("a",)
    scrolled.end_step()
    terminal.feed(b"a line that wraps\r\ne\r\nf\r\n")
    assert scrolled.lines() == ("a line that wraps",)
    assert scrolled.lines() is scrolled.lines()


def test_a_resize_scrolls_nothing_off():
    terminal, scrolled = followed(rows=6)
    terminal.feed(b"a\r\nb\r\nc\r\nd\r\ne")
    terminal.resize(5, 2)
    terminal.feed(b"\r\nf")
    assert scrolled.lines() == ("d",)


@given(st.lists(st.sampled_from(["\r\n", "a", "b" * 13, "果" * 6, "c\r\n" * 30, "\x1b[K", CLEAR])))
def test_the_lines_do_not_depend_on_when_they_are_asked_for(pieces):
    results = []
    for is_asked_often in (False, True):
        terminal, scrolled = followed()
        terminal.feed(b"c\r\nc\r\n")
        scrolled.end_step()
        for piece in pieces:
            terminal.feed(piece.encode())
            if is_asked_often:
                scrolled.lines()
        results.append(scrolled.lines())
    assert results[0] == results[1]


def test_too_many_rows_are_an_error_until_the_next_frame(monkeypatch):
    monkeypatch.setattr(scrollback, "MAX_ROWS", 50)
    terminal, scrolled = followed()
    terminal.feed(b"a\r\n" * 52)
    assert len(scrolled.lines()) == 50
    terminal.feed(b"a\r\n")
    with pytest.raises(TextmcpError, match="TX117"):
        scrolled.lines()
    scrolled.end_step()
    assert scrolled.lines() == ()
