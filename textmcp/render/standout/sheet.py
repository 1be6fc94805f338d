"""A frame's text, laid out so that a column is an index, and what can be found on it."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from textmcp.terminal.frame import Frame, Span, char_width

MAYBE_NOT_NARROW = re.compile("[^ -~─-▟]")
WORD = re.compile(r"\w|\.\.")  # ".." names a folder


class Evidence(IntEnum):
    """Why a span is taken for a selection, from the weakest reason up."""

    ALONE = 1  # filled, with nothing to compare it to
    ODD_INK = 2  # unlike its siblings, as a heading or a warning would be too
    IN_ROW = 3  # filled, among buttons, tabs or words, or inside a widget
    IN_LIST = 4  # filled or pointed at, among the items of a list or the lines of a text


class Finding(NamedTuple):
    span: Span
    evidence: Evidence


class Sheet:
    def __init__(self, frame: Frame) -> None:
        self.grid, self.cols, self.rows = frame.grid, frame.cols, frame.rows
        self.cursor = frame.cursor if frame.cursor_visible else None
        self._lines = dict(enumerate(map(one_char_a_cell, frame.lines)))

    def line(self, y: int) -> str:
        """A row's cells, which are none if it is off the screen."""
        return self._lines.get(y, "")

    def text(self, span: Span) -> str:
        """What a span says, as it was written."""
        row, end = self.grid[span.y], span.x + span.width
        cells = row.text if row.text == self.line(span.y) else row.cells(end)
        return "".join(cells[span.x : end]).strip()

    def has_words(self, y: int, start: int, end: int) -> bool:
        return WORD.search(self._lines.get(y, ""), start, end) is not None


@lru_cache(maxsize=512)
def one_char_a_cell(text: str) -> str:
    """`text` with its wide characters doubled, and without those that take no room."""
    if text.isascii():
        return text
    return MAYBE_NOT_NARROW.sub(lambda found: found[0] * char_width(found[0]), text)
