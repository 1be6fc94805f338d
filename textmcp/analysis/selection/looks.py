"""Looks: the fills, text styles and pointers by which a program sets one item apart."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from textmcp.analysis.selection.sheet import CACHED_ROWS, FIELD, WORD, Sheet, TextRow
from textmcp.core.frame import PLAIN, Colour, Span, Style
from textmcp.terminal.palette import rgb

ARROWS = ">❯›»▶▸►▷→➜➤➔⇒❱👉"
BULLETS = "●◉•*▌┃"  # pointers too, but more often ticks or decoration
POINTER = re.compile(rf"[{ARROWS}{BULLETS}](?<![(\[].)")  # in brackets it is a tick
SYMBOL = re.compile(r"[^ .,:/\])}─│├└║▀-▋▏-▟⠀-⣿]")  # no punctuation, border, meter or graph
LEADING_SYMBOL = re.compile(r"[ │]*([][{}()*])")
BORDER = re.compile("[│┃║]")
LEAD = 6  # cells from a pointer to its label, with room for a tick or an icon
MAX_WORDS = 128  # a row with more is a picture
NEIGHBOURS = 3  # rows above and below an item, with which it is compared


class Fill(NamedTuple):
    colour: Colour


class TextStyle(NamedTuple):
    style: Style | str  # all of a style but its fill, or the name of one flag


class Pointer(NamedTuple):
    char: str  # any symbol in front of a word


Look = Fill | TextStyle | Pointer
NO_FILL, INVERSE = Fill(None), Fill("inverse")  # which is one look, whatever the text's colour
CURSOR, SELECTED_TEXT = Pointer("cursor"), Fill("selected text")


class Item(NamedTuple):
    """Something on the screen that could be selected, and the look that sets it apart."""

    span: Span
    look: Look


class Guess(NamedTuple):
    item: Item
    points: float  # see `guesses` for the scale


class Word(NamedTuple):
    start: int
    end: int
    text: str
    looks: tuple[Look, ...]


def fill_of(style: Style) -> Fill:
    return INVERSE if style.inverse else Fill(style.bg)


def text_style_of(style: Style) -> TextStyle:
    return TextStyle(style._replace(bg=None))


@lru_cache(maxsize=1024)
def looks_of(style: Style) -> tuple[Look, ...]:
    # Items that have colours of their own keep them when they turn bold or are underlined.
    flags = (TextStyle(flag) for flag in ("bold", "underline") if getattr(style, flag))
    return fill_of(style), text_style_of(style), *flags


def emphasis(style: Style) -> float:
    """Above 0 for text that is more striking than the default, and below for fainter text."""
    channels = (224,) if style.fg is None else rgb(style.fg)
    has_hue = max(channels) - min(channels) > 48
    colour = 1 if has_hue else min(max(channels) / 224 - 1, 0)
    return colour + style.bold + style.underline - style.dim


def border_emphasis(sheet: Sheet, span: Span) -> float:
    """That of the nearest border to the left, which is lit up on the pane that has the focus."""
    row = sheet.row(span.y)
    x = max(row.text.rfind(border, 0, span.x + 1) for border in "│┃║")
    return emphasis(row.style_at(x)) if x >= 0 else 0


@lru_cache(maxsize=CACHED_ROWS)
def words(row: TextRow) -> Mapping[int, Word]:
    """By their first columns."""
    styles = [PLAIN] * len(row.text)
    for start, end, style in row.runs:
        styles[start:end] = [style] * (end - start)
    found: dict[int, Word] = {}
    if symbol := leading_symbol(row):
        found[symbol.start] = symbol
    last_end = 0
    for token in WORD.finditer(row.text):
        if len(found) == MAX_WORDS:
            return {}
        start, end = token.span()
        style = styles[end - 1]
        if style != styles[start]:  # a shortcut letter, a search match or a drawn cursor
            style = Counter(reversed(styles[start:end])).most_common(1)[0][0]
        lead = row.text[last_end and max(start - LEAD, last_end) : start]
        looks = looks_of(style)
        if len(lead) > 1 or lead in ARROWS:  # and not just the space or comma between two words
            looks += tuple(map(Pointer, SYMBOL.findall(lead)))
        found[start], last_end = Word(start, end, token[0], looks), end
    return found


@lru_cache(maxsize=CACHED_ROWS)
def leading_symbol(row: TextRow) -> Word | None:
    """An item may have no words, as the `{` of a JSON tree has none. Only a fill can select it."""
    if not (found := LEADING_SYMBOL.match(row.text)):
        return None
    return Word(*found.span(1), found[1], (fill_of(row.style_at(found.start(1))),))


def words_with(row: TextRow, look: Look, start: int, end: int) -> list[Word]:
    """Those that have the look, and reach into these columns."""
    return [w for w in words(row).values() if w.start < end and w.end > start and look in w.looks]


def item_of(row: TextRow, y: int, look: Look, marked: Sequence[Word]) -> Item:
    """The item that these words belong to, with its pointer, padding and punctuation."""
    first, last, drawn = marked[0].start, marked[-1].end, look
    if isinstance(look, Pointer):
        label, drawn = FIELD.match(row.text, first), marked[0].looks[1]
        first, last = row.text.rindex(look.char, 0, first), label.end() if label else last
        first -= row.text.endswith(("[", "(", "{", "=", "-"), 0, first)
    start, end = first, last
    if drawn not in looks_of(PLAIN):
        runs = [run for run in row.runs if drawn in looks_of(run.style)]
        for run in runs:
            end = run.end if run.start <= end < run.end else end
        for run in reversed(runs):
            start = run.start if run.start < start <= run.end else start
    if not isinstance(look, Fill) and (border := BORDER.search(row.text, last, end)):
        # The whole box has this text style, which says nothing of where the item ends.
        start, end = first, len(row.text[: border.start()].rstrip())
    return Item(Span(start, y, end - start), look)


def item_like(sheet: Sheet, y: int, model: Item) -> Item | None:
    """The item of row `y` that has the model's look, in its columns."""
    (x, _, width), look, row = *model, sheet.row(y)
    if isinstance(look, Pointer):
        width = max(width, LEAD + 1)
    marked = words_with(row, look, x, x + width)
    return item_of(row, y, look, marked) if marked else None


def count_alike(sheet: Sheet, item: Item) -> int:
    """How many of the rows around an item have its look, in the columns of its first word."""
    (x, y, width), look = item
    word = words_with(sheet.row(y), look, x, x + width)[0]
    rows = [*sheet.grid[max(y - NEIGHBOURS, 0) : y], *sheet.grid[y + 1 : y + 1 + NEIGHBOURS]]
    if isinstance(look, Fill):  # which shows with no words on it
        return sum(fill_of(row.style_at(word.end - 1)) == look for row in rows)
    return sum(bool(words_with(row, look, word.start, word.end)) for row in rows)
