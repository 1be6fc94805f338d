import re

import pytest

from tests.export.journals import CAPTURES, captured, frame_of
from textmcp.render.ansi import frame_to_ansi, repaint, row_to_ansi
from textmcp.terminal.emulator import Terminal


def visible_rows(frame):
    return [(row.text, row.runs) for row in frame.visible().grid]


@pytest.mark.parametrize(
    "sgr", ["1", "2", "3", "4", "5", "7", "9", "31", "97", "42", "100", "38;5;200", "48;2;1;2;3"]
)
def test_a_style_is_written_as_it_was_set(sgr):
    row = frame_of(f"a\x1b[{sgr}mb\x1b[mc").grid[0]
    assert row_to_ansi(row, 20) == f"a\x1b[{sgr}mb\x1b[0mc"


def test_a_coloured_gap_is_kept_and_plain_space_is_trimmed():
    assert frame_to_ansi(frame_of("\x1b[44m  \x1b[m   ")) == "\x1b[44m  \x1b[0m"


def test_hidden_text_is_blank():
    assert frame_to_ansi(frame_of("a\x1b[8m秘x\x1b[mb")) == "a\x1b[m   \x1b[0mb"


def test_every_real_screen_is_drawn_back_with_sgr_alone():
    for name in CAPTURES:
        frame = captured(name)
        text = frame_to_ansi(frame)
        assert "\x1b" not in re.sub(r"\x1b\[[0-9;]*m", "", text)
        assert visible_rows(
            frame_of(text.replace("\n", "\r\n"), frame.cols, frame.rows)
        ) == visible_rows(frame)


def test_repainting_turns_any_screen_into_the_next():
    terminal, shown = Terminal(widths="graphemes"), None
    for frame in map(captured, CAPTURES):
        terminal.resize(frame.cols, frame.rows)
        assert terminal.feed(repaint(shown, frame).encode()) == b""
        drawn, shown = terminal.frame(), frame
        assert visible_rows(drawn) == visible_rows(frame)
        assert (drawn.cursor, drawn.cursor_visible) == (frame.cursor, frame.cursor_visible)


def test_repainting_leaves_equal_rows_alone():
    assert "same" not in repaint(frame_of("same\r\nold"), frame_of("same\r\nnew"))
