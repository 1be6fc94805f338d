import hashlib
from pathlib import Path

import pytest
from rich.console import Console
from rich.table import Table

from textmcp.core import widths as widths_module
from textmcp.core.frame import Row, Span
from textmcp.redaction.secrets import Secrets
from textmcp.terminal.emulator import Terminal
from textmcp.terminal.search import Pattern

RULES = ("graphemes", "codepoints", "legacy")
FAMILY = "👨\u200d👩\u200d👧"
CELLS = {  # Each text has its width under each of the rules.
    "🇩🇪": (2, 2, 4),
    "🇩🇪🇫": (3, 3, 6),
    "कि": (2, 2, 1),
    "हिन्दी": (4, 5, 3),
    "❤️": (2, 1, 1),
    "⚠️": (2, 1, 1),
    "1️⃣": (2, 1, 1),
    "a\ufe0f": (1, 1, 1),
    "⌚\ufe0e": (2, 2, 2),
    "👍🏽": (2, 4, 4),
    "世🏽": (4, 4, 4),
    FAMILY: (2, 6, 6),
    "🏳️\u200d🌈": (2, 3, 3),
    "a\u200d👩": (3, 3, 3),
    "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f": (2, 2, 2),
    "\u1112\u1161\u11ab": (2, 2, 2),
    "e\u0301": (1, 1, 1),
}
each_text = pytest.mark.parametrize(
    ("text", "rule", "width"),
    [(text, *pair) for text, cells in CELLS.items() for pair in zip(RULES, cells, strict=True)],
)


def after(text, widths="graphemes", cols=20, rows=3):
    terminal = Terminal(cols, rows, widths=widths)
    terminal.feed(text.replace("^", "\x1b").encode())
    return terminal


def spans(text, rows, cols=20):
    return [match.spans for match in Pattern(text).search(rows, cols)]


@each_text
def test_drawing_and_searching_agree(text, rule, width):
    terminal = after(f"{text}|", rule)
    assert terminal.cursor == (width + 1, 0)
    terminal.feed(b"\n\n\n")
    rows = terminal.scrollback(1)
    assert rows == (Row(f"{text}|").measured_by(rule),)
    assert rows[0].cells(20).index("|") == width
    assert spans("|", rows) == [(Span(width, 0, 1),)]
    assert spans(text, rows) == [(Span(0, 0, width),)]


@each_text
def test_redaction_moves_nothing(text, rule, width):
    secrets = Secrets(widths=rule)
    secrets.learn(f"pw{text}9", "PASSWORD")
    output = f"{FAMILY} pw{text}9 |"
    real, redacted = after(output, rule), after(secrets.redact(output), rule)
    assert redacted.cursor == real.cursor
    assert redacted.frame() == secrets.redact_frame(real.frame()) != real.frame()


@pytest.mark.parametrize(
    ("output", "lines", "cursor"),
    [
        ("abc❤️|", ["abc", "❤️|"], (3, 1)),
        ("ab❤️|", ["ab❤️", "|"], (1, 1)),
        ("^[?7lab❤️", ["ab❤️", ""], (3, 0)),
        ("^[?7labc❤️", ["abc❤️", ""], (3, 0)),
        ("ab\r^[4h❤️", ["❤️ab", ""], (2, 0)),
        ("👍^[1m🏽^[m|", ["👍🏽|", ""], (3, 0)),
        (f"{FAMILY}|^[2Gx", [" x|", ""], (2, 0)),
    ],
)
def test_a_grapheme_grows_in_place(output, lines, cursor):
    frame = after(output, cols=4, rows=2).frame()
    assert (frame.lines, frame.cursor) == (lines, cursor)


def test_mode_2027_switches_the_rule_until_a_reset():
    terminal = after("❤️^[?2027h❤️^[?2027l❤️|", "codepoints")
    assert terminal.frame().grid[0].cells(5) == ["❤️", "❤️", "", "❤️", "|"]
    query = b"\x1b[?2027$p"
    assert terminal.feed(query + b"\x1b[?2027h" + query) == b"\x1b[?2027;2$y\x1b[?2027;1$y"
    terminal.feed(b"\x1bc")
    assert terminal.widths == "codepoints"
    assert after("^[?2027h", "legacy").feed(query) == b"\x1b[?2027;0$y"


def test_a_rich_table_has_straight_borders():
    table = Table("Mark", "Name")
    for mark in ("⚠️", "👍🏽", "🇩🇪", FAMILY, "1️⃣", "ok"):
        table.add_row(mark, "pear")
    console = Console(width=20, force_terminal=True)
    with console.capture() as capture:
        console.print(table)
    grid = after(capture.get().replace("\n", "\r\n"), rows=12).frame().grid
    assert len({row.column() for row in grid if row.text}) == 1


def test_the_table_that_journals_are_drawn_by_has_not_changed():
    table = Path(widths_module.__file__).with_name("character_kinds.txt").read_text("utf-8")
    assert hashlib.sha256(table.encode()).hexdigest().startswith("dcc5512c72f462d6")
