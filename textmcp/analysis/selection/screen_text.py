"""This module lays out a frame's text so that a column of the screen is an index into a string."""

import re
from dataclasses import dataclass
from functools import lru_cache

from textmcp.analysis.selection.prompts import find_prompt
from textmcp.core.frame import PLAIN, Frame, Region, Row, Run, Span, Style
from textmcp.core.widths import is_narrow

# The x in a checkbox is not a word. But ".." and "/" name folders, and an emoji may be an item.
WORD = re.compile(r"(?!(?<=[\[({])[xX][\])}])\w+|\.\.|(?<![^ │])/(?= )|[🌀-👈👊-🫿]+")
# A field is a run of words with single spaces, and no border, between them.
FIELD = re.compile(r"[^ |─-▟]+(?: [^ |─-▟]+)*")
CACHED_ROWS = 512


@dataclass(eq=False, slots=True)
class TextRow:
    """A `TextRow` holds a row with one character for each cell.

    It hashes by identity, as a cheap cache key.
    """

    text: str
    runs: tuple[Run, ...]

    def style_at(self, x: int) -> Style:
        return next((style for start, end, style in self.runs if start <= x < end), PLAIN)


BLANK_ROW = TextRow("", ())


class ScreenText:
    """A `ScreenText` holds a frame's rows as strings in which an index is a column of the screen.

    It also knows the cursor, if that is visible, and the row of any prompt that waits for typing.
    """

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.cols, self.rows = frame.cols, frame.rows
        self.grid = list(map(_text_row, frame.grid))
        self.cursor = frame.cursor if frame.cursor_visible else None
        self.prompt_y, self.finished_rows = find_prompt(frame, self.line(frame.cursor[1]))

    def row(self, y: int) -> TextRow:
        """Return row `y`, or a blank row if that is off the screen."""
        return self.grid[y] if 0 <= y < self.rows else BLANK_ROW

    def line(self, y: int) -> str:
        return self.row(y).text

    def text(self, span: Span) -> str:
        """Return a span's text as the app wrote it, without blanks at its ends."""
        if not 0 <= span.y < self.rows:
            return ""
        row, end = self.frame.grid[span.y], span.x + span.width
        cells = row.text if row.text == self.line(span.y) else row.cells(end)
        return "".join(cells[span.x : end]).strip()

    def has_words(self, y: int, start: int, end: int) -> bool:
        return WORD.search(self.line(y), start, end) is not None

    def first_row_of(self, area: Region) -> Span | None:
        """Return the first row of an area that has words on it."""
        x, end = max(area.x, 0), min(area.x + area.width, self.cols)
        rows = range(max(area.y, 0), min(area.y + area.height, self.rows))
        return next((Span(x, y, end - x) for y in rows if self.has_words(y, x, end)), None)

    def has_cursor_at_start(self, span: Span) -> bool:
        """Tell whether the cursor, shown or hidden, is in a span and not past the span's
        first word.

        Many programs leave the cursor at the start of whatever has the focus.
        """
        x, y = self.frame.cursor
        word = y == span.y and WORD.search(self.line(y), span.x)
        return bool(word and span.x <= x < word.end())


@lru_cache(maxsize=CACHED_ROWS)
def _text_row(row: Row) -> TextRow:
    return TextRow(one_char_per_cell(row), row.runs)


def one_char_per_cell(row: Row) -> str:
    """Return a row's text such that an index into it is a column of the screen.

    Each wide character is doubled, and characters of no width are dropped.
    """
    if is_narrow(row.text):
        return row.text
    return "".join(char * int(digit) for char, digit in zip(row.text, row.digits, strict=True))


def overlap(one: Span, other: Span) -> bool:
    return one.y == other.y and one.x < other.x + other.width and other.x < one.x + one.width
