"""A frame's text, laid out so that a column is an index."""

import re
from typing import NamedTuple

from textmcp.terminal.frame import Frame, Span, char_width

MAYBE_NOT_NARROW = re.compile("[^ -~─-▟]")
WORD = re.compile(r"\w")


class Findings(NamedTuple):
    """Spans, best first. The doubtful ones are worth naming only when there is no other."""

    sure: list[Span]
    doubtful: list[Span]


class Sheet:
    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.lines = [one_char_a_cell(row.text) for row in frame.grid]
        self.cursor = frame.cursor if frame.cursor_visible else None

    def text(self, y: int, start: int = 0, end: int | None = None) -> str:
        """Some cells of a row, which is empty if it is off the screen."""
        return self.lines[y][max(start, 0) : end] if 0 <= y < len(self.lines) else ""

    def has_words(self, y: int, start: int = 0, end: int | None = None) -> bool:
        return WORD.search(self.text(y, start, end)) is not None


def one_char_a_cell(text: str) -> str:
    """`text` with its wide characters doubled, and without those that take no room."""
    if text.isascii():
        return text
    return MAYBE_NOT_NARROW.sub(lambda found: found[0] * char_width(found[0]), text)
