"""A frame's text, laid out so that a column is an index."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from textmcp.render.standout.prompts import find_prompt
from textmcp.terminal.frame import PLAIN, Frame, Region, Row, Run, Span, Style
from textmcp.terminal.widths import is_narrow

# ".." and "/" name folders, and an emoji may be an item.
WORD = re.compile(r"\w+|\.\.|(?<![^ │])/(?= )|[🌀-👈👊-🫿]+")
FIELD = re.compile(r"[^ |─-▟]+(?: [^ |─-▟]+)*")  # words that no border or gap parts
RULE = re.compile("[─━═]")
LINE_NUMBER = re.compile(r"[0-9]{1,9}")
FOOT_ROWS = 3  # where status lines, prompts and key legends are
CACHED_ROWS = 512


@dataclass(eq=False, slots=True)
class TextRow:
    """A row with one character for each cell. It hashes by identity, so it is a cheap cache key."""

    text: str
    runs: tuple[Run, ...]

    def style_at(self, x: int) -> Style:
        return next((style for start, end, style in self.runs if start <= x < end), PLAIN)


BLANK_ROW = TextRow("", ())


class Sheet:
    def __init__(self, frame: Frame) -> None:
        self.frame, self.cols, self.rows = frame, frame.cols, frame.rows
        self.grid = list(map(_text_row, frame.grid))
        self.cursor = frame.cursor if frame.cursor_visible else None
        self.prompt_y, self.finished_rows = find_prompt(frame, self.line(frame.cursor[1]))

    def row(self, y: int) -> TextRow:
        """A blank one, if it is off the screen."""
        return self.grid[y] if 0 <= y < self.rows else BLANK_ROW

    def line(self, y: int) -> str:
        return self.row(y).text

    def text(self, span: Span) -> str:
        """What a span says, as it was written."""
        if not 0 <= span.y < self.rows:
            return ""
        row, end = self.frame.grid[span.y], span.x + span.width
        cells = row.text if row.text == self.line(span.y) else row.cells(end)
        return "".join(cells[span.x : end]).strip()

    def has_words(self, y: int, start: int, end: int) -> bool:
        return WORD.search(self.line(y), start, end) is not None

    def first_row_of(self, area: Region) -> Span | None:
        """The first row of an area that has words on it."""
        x, end = max(area.x, 0), min(area.x + area.width, self.cols)
        rows = range(max(area.y, 0), min(area.y + area.height, self.rows))
        return next((Span(x, y, end - x) for y in rows if self.has_words(y, x, end)), None)

    def is_title(self, span: Span) -> bool:
        """Whether it is set into the border of a box."""
        end = len(self.line(span.y)[: span.x + span.width].rstrip())
        return RULE.search(self.line(span.y), end - 2, end + 3) is not None

    def is_header(self, span: Span) -> bool:
        """Whether it names columns: it has no digits, and is written unlike the rows around it."""
        x, y, width = span
        above, head, *rest = (_shape(self.line(y + dy)[x : x + width]) for dy in range(-1, 4))
        below = list(filter(None, rest))[:2]  # past any rule
        if head is None or head.has_digits or len(below) < 2 or below[0] != below[1]:
            return False
        columns = sum(map(bool, map(WORD.search, FIELD.findall(self.text(span)))))
        has_names = columns > 1 if head.is_capitalised else columns > 2 and below[0].has_digits
        return has_names and below[0] not in (head, above)

    def is_line_number(self, span: Span) -> bool:
        """Whether it is the number in front of a line, which an editor lights up at its cursor."""
        above, number, below = (self.text(span._replace(y=span.y + dy)) for dy in (-1, 0, 1))
        if not LINE_NUMBER.fullmatch(number):
            return False
        neighbours = {str(int(number) - 1), str(int(number) + 1), "1"}  # 1, if they are relative
        has_text = any(
            self.has_words(span.y + dy, span.columns.stop, self.cols) for dy in (-1, 0, 1)
        )
        return has_text and (above in neighbours or below in neighbours)

    def has_cursor_at_start(self, span: Span) -> bool:
        """Many programs leave the cursor, even hidden, on the first word of the focused item."""
        x, y = self.frame.cursor
        word = y == span.y and WORD.search(self.line(y), span.x)
        return bool(word and span.x <= x < word.end())


class Shape(NamedTuple):
    has_digits: bool
    is_upper_case: bool
    is_capitalised: bool


def _shape(text: str) -> Shape | None:
    fields = [field for field in FIELD.findall(text) if WORD.search(field)]
    if not fields:
        return None
    return Shape(any(map(str.isdigit, text)), text.isupper(), not any(map(str.islower, fields)))


@lru_cache(maxsize=CACHED_ROWS)
def _text_row(row: Row) -> TextRow:
    return TextRow(one_char_a_cell(row), row.runs)


def one_char_a_cell(row: Row) -> str:
    """A row's text with its wide characters doubled, and without those that take no room."""
    if is_narrow(row.text):
        return row.text
    return "".join(char * int(digit) for char, digit in zip(row.text, row.digits, strict=True))


def overlap(one: Span, other: Span) -> bool:
    return one.y == other.y and one.x < other.x + other.width and other.x < one.x + one.width
