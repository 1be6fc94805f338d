"""How each word of a row is drawn, in terms that can be compared from frame to frame."""

import re
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from textmcp.render.standout.sheet import FIELD, LEAD, POINTER, WORD, Finding, one_char_a_cell
from textmcp.terminal.frame import PLAIN, Colour, Row, Span, Style

MAX_WORDS = 128  # a row with more is a picture
INVERSE, UNDERLINE = "inverse", "underline"  # each is one fill, whatever the colour of the text

BORDER = re.compile("[│┃║]")


class Means(Enum):
    FILL = auto()
    POINTER = auto()
    INK = auto()


class Look(NamedTuple):
    """One thing that could set an item apart from its siblings."""

    means: Means
    value: Colour | Style  # the background, the pointer's character, or the style of the text


class Word(NamedTuple):
    start: int
    end: int
    text: str
    looks: tuple[Look, ...]


class Mark(NamedTuple):
    """An item, and what sets it apart."""

    span: Span
    look: Look


@lru_cache(maxsize=1024)
def looks_of(style: Style) -> tuple[Look, Look]:
    is_ruled = style.underline and style.bg is None
    fill = INVERSE if style.inverse else UNDERLINE if is_ruled else style.bg
    return Look(Means.FILL, fill), Look(Means.INK, style._replace(bg=None))


@lru_cache(maxsize=512)
def words(row: Row) -> Mapping[int, Word]:
    """By their first columns."""
    line = one_char_a_cell(row)
    styles, last_end = row.styles(len(line)), 0
    found: dict[int, Word] = {}
    for token in WORD.finditer(line):
        if len(found) == MAX_WORDS:
            return {}
        start, end = token.span()
        style = styles[end - 1]
        if style != styles[start]:  # a shortcut letter, a search match or a drawn cursor
            style = max(reversed(styles[start:end]), key=styles[start:end].count)
        looks: tuple[Look, ...] = looks_of(style)
        if pointer := POINTER.search(line, max(start - LEAD, last_end), start):
            looks += (Look(Means.POINTER, pointer[0]),)
        found[start], last_end = Word(start, end, token[0], looks), end
    return found


def looks_at(row: Row, x: int) -> tuple[Look, Look]:
    return looks_of(next((style for start, end, style in row.runs if start <= x < end), PLAIN))


def words_with(row: Row, look: Look, start: int, end: int) -> list[Word]:
    """Those that have the look, and reach into these columns."""
    near = (word for word in words(row).values() if word.start < end and word.end > start)
    return [word for word in near if look in word.looks]


def mark_of(row: Row, y: int, look: Look, marked: Sequence[Word]) -> Mark:
    """The item that these words belong to, with its padding and punctuation."""
    line, first, last = one_char_a_cell(row), marked[0].start, marked[-1].end
    drawn = look
    if look.means == Means.POINTER:
        label, drawn = FIELD.match(line, first), marked[0].looks[1]
        first, last = line.rindex(str(look.value), 0, first), label.end() if label else last
    start, end = first, last
    if drawn not in looks_of(PLAIN):
        runs = [run for run in row.runs if drawn in looks_of(run.style)]
        for run in runs:
            end = run.end if run.start <= end < run.end else end
        for run in reversed(runs):
            start = run.start if run.start < start <= run.end else start
    if look.means != Means.FILL and (border := BORDER.search(line, last, end)):
        # The ink is that of the whole box, and says nothing of where the item ends.
        start, end = first, len(line[: border.start()].rstrip())
    return Mark(Span(start, y, end - start), look)


def mark_at(grid: Sequence[Row], y: int, like: Mark) -> Mark | None:
    """The item of row `y` that has this mark's look, in its columns."""
    (x, _, width), look = like
    if look.means == Means.POINTER:
        width = max(width, LEAD + 1)
    marked = words_with(grid[y], look, x, x + width) if y < len(grid) else []
    return mark_of(grid[y], y, look, marked) if marked else None


def mark_for(grid: Sequence[Row], finding: Finding) -> Mark:
    """A finding, with the look of its first word."""
    span, row = finding.span, grid[finding.span.y]
    inside = (word.looks for word in words(row).values() if word.end - 1 in span.columns)
    looks = next(inside, None) or looks_at(row, span.x)
    return Mark(span, looks[0] if finding.is_filled else looks[-1])
