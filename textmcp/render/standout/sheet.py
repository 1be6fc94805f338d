"""A frame's text, laid out so that a column is an index, and what can be found on it."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from textmcp.terminal.frame import Colour, Frame, Region, Row, Span, Style
from textmcp.terminal.palette import rgb
from textmcp.terminal.widths import is_narrow

WORD = re.compile(r"\w+|\.\.|[🌀-👈👊-🫿]+")  # ".." names a folder, and an emoji may be an item
FIELD = re.compile(r"[^ |─-▟]+(?: [^ |─-▟]+)*")  # words that no border or gap parts
RULE = re.compile("[─━═]")
POINTER = re.compile(r"(?<![(\[])[>❯›»▶▸►→➜➤●◉•*👉]")  # in brackets it is a tick
LEAD = 6  # cells from a pointer to its label, with room for a tick or an icon


class Evidence(IntEnum):
    """Why a span is taken for a selection, from the weakest reason up."""

    ALONE = 1  # filled, with nothing to compare it to
    ODD_INK = 2  # unlike its siblings, as a heading or a warning would be too
    IN_ROW = 3  # filled, among buttons, tabs or words, or inside a widget
    IN_LIST = 4  # filled or pointed at, among the items of a list or the lines of a text
    HAS_MOVED = 5  # its look has been seen to move from one item to another


class Finding(NamedTuple):
    span: Span
    evidence: Evidence
    is_filled: bool = True


class Sheet:
    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.grid, self.cols, self.rows = frame.grid, frame.cols, frame.rows
        self.cursor = frame.cursor if frame.cursor_visible else None
        self._lines = dict(enumerate(map(one_char_a_cell, frame.grid)))

    def line(self, y: int) -> str:
        """A row's cells, which are none if it is off the screen."""
        return self._lines.get(y, "")

    def text(self, span: Span) -> str:
        """What a span says, as it was written."""
        if span.y >= self.rows:
            return ""
        row, end = self.grid[span.y], span.x + span.width
        cells = row.text if row.text == self.line(span.y) else row.cells(end)
        return "".join(cells[span.x : end]).strip()

    def first_row_of(self, area: Region) -> Span | None:
        """The first row of an area that has words on it."""
        x, end = max(area.x, 0), min(area.x + area.width, self.cols)
        rows = range(max(area.y, 0), min(area.y + area.height, self.rows))
        return next((Span(x, y, end - x) for y in rows if self.has_words(y, x, end)), None)

    def is_title(self, span: Span) -> bool:
        """Whether it is set into the border of a box."""
        end = span.x + span.width
        return RULE.search(self.line(span.y), end - 2, end + 2) is not None

    def is_line_number(self, span: Span) -> bool:
        """Whether it is the number in front of a line, which an editor lights up at its cursor."""
        is_first = not self.has_words(span.y, 0, span.x)
        return is_first and self.text(span).isdigit()

    def has_words(self, y: int, start: int, end: int) -> bool:
        return WORD.search(self._lines.get(y, ""), start, end) is not None


@lru_cache(maxsize=512)
def one_char_a_cell(row: Row) -> str:
    """A row's text with its wide characters doubled, and without those that take no room."""
    if is_narrow(row.text):
        return row.text
    return "".join(char * int(digit) for char, digit in zip(row.text, row.digits, strict=True))


@lru_cache(maxsize=512)
def pointers_in(row: Row) -> tuple[tuple[int, str], ...]:
    """Each with its offset in the text."""
    return tuple((found.start(), found[0]) for found in POINTER.finditer(row.text))


def emphasis(style: Style) -> float:
    return style.bold + style.underline - style.dim + _vividness(style.fg)


def _vividness(colour: Colour) -> float:
    """1 for a hue, 0 for white or the default, and less for a grey."""
    if colour is None:
        return 0
    channels = rgb(colour)
    return 1 if max(channels) - min(channels) > 48 else min(max(channels) / 224 - 1, 0)


def overlap(one: Span, other: Span) -> bool:
    return one.y == other.y and one.x < other.x + other.width and other.x < one.x + one.width
