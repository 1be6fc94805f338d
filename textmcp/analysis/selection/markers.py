"""This module finds the markers of each word: the backgrounds, text styles and pointers that
set it apart.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from textmcp.analysis.selection.feature_table import TABLE
from textmcp.analysis.selection.screen_text import CACHED_ROWS, FIELD, WORD, ScreenText, TextRow
from textmcp.core.frame import PLAIN, Colour, Span, Style
from textmcp.terminal.palette import rgb

ARROWS = ">❯›»▶▸►▷→➜➤➔⇒❱👉"
BULLETS = "●◉•*▌┃"  # These may be pointers too, but are more often ticks or decoration.
POINTER = re.compile(rf"[{ARROWS}{BULLETS}](?<![(\[].)")  # In brackets it is a tick.
# A symbol is anything but punctuation, or a part of a border, a meter or a graph.
SYMBOL = re.compile(r"[^ .,:/\])}─│├└║▀-▋▏-▟⠀-⣿]")
LEADING_SYMBOL = re.compile(r"[ │]*([][{}()*])")
SIDE_BORDERS = "│┃║"
SIDE_BORDER = re.compile(f"[{SIDE_BORDERS}]")


class Background(NamedTuple):
    colour: Colour


class TextStyle(NamedTuple):
    style: Style | str  # This is a whole style but for its background, or the name of one flag.


class Pointer(NamedTuple):
    char: str  # Any symbol in front of a word may be one.


Marker = Background | TextStyle | Pointer

NO_BACKGROUND = Background(None)
INVERSE = Background("inverse")  # Inverse video is one marker, whatever the text's colour.
# No word has these two. They mark a control under the cursor, and an editor's selection.
CURSOR = Pointer("cursor")
SELECTED_TEXT = Background("selected text")


class Item(NamedTuple):
    """An `Item` is a part of a row that could be selected, such as a menu entry, with its marker.

    The marker is the background, text style or pointer that sets it apart.
    """

    span: Span
    marker: Marker


class Candidate(NamedTuple):
    """A `Candidate` is a part of the screen that may be selected, with a score for how likely
    that is.
    """

    item: Item
    points: float


class Word(NamedTuple):
    start: int
    end: int
    text: str
    markers: tuple[Marker, ...]  # Its background comes first, and its text style second.


def background_of(style: Style) -> Background:
    return INVERSE if style.inverse else Background(style.bg)


def text_style_of(style: Style) -> TextStyle:
    return TextStyle(style._replace(bg=None))


@lru_cache(maxsize=1024)
def markers_of(style: Style) -> tuple[Marker, ...]:
    # Items that have colours of their own keep them when they turn bold or are underlined.
    flags = (TextStyle(flag) for flag in ("bold", "underline") if getattr(style, flag))
    return background_of(style), text_style_of(style), *flags


def emphasis(style: Style) -> float:
    """Return a score for how much text in this style stands out.

    Default text scores 0. Bold, underlined or coloured text scores more, and dim or dark grey less.
    """
    channels = (TABLE.default_brightness,) if style.fg is None else rgb(style.fg)
    if max(channels) - min(channels) > TABLE.grey_spread:
        colour = TABLE.emphasis_hue
    else:
        colour = min(max(channels) / TABLE.default_brightness - 1, 0)
    return (
        colour
        + TABLE.emphasis_bold * style.bold
        + TABLE.emphasis_underline * style.underline
        + TABLE.emphasis_dim * style.dim
    )


def border_emphasis(screen: ScreenText, span: Span) -> float:
    """Return how bold or colourful the nearest vertical border left of a span is, or 0 without one.

    Many apps light up the border of the pane that has the focus.
    """
    row = screen.row(span.y)
    x = max(row.text.rfind(border, 0, span.x + 1) for border in SIDE_BORDERS)
    return emphasis(row.style_at(x)) if x >= 0 else 0


@lru_cache(maxsize=CACHED_ROWS)
def words(row: TextRow) -> Mapping[int, Word]:
    """Return a row's words, keyed by their first columns, each with its styles and pointers."""
    styles = [PLAIN] * len(row.text)
    for start, end, style in row.runs:
        styles[start:end] = [style] * (end - start)
    found: dict[int, Word] = {}
    if symbol := leading_symbol(row):
        found[symbol.start] = symbol
    last_end = 0
    for token in WORD.finditer(row.text):
        if len(found) == TABLE.max_row_words:
            return {}
        start, end = token.span()
        style = styles[end - 1]
        if style != styles[start]:  # It holds a shortcut letter, a search match or a drawn cursor.
            style = Counter(reversed(styles[start:end])).most_common(1)[0][0]
        lead_start = max(start - TABLE.pointer_reach, last_end) if last_end else 0
        lead = row.text[lead_start:start]
        markers = markers_of(style)
        if len(lead) > 1 or lead in ARROWS:  # Any other single character only parts two words.
            markers += tuple(map(Pointer, SYMBOL.findall(lead)))
        found[start] = Word(start, end, token[0], markers)
        last_end = end
    return found


def leading_symbol(row: TextRow) -> Word | None:
    """Return the bracket or `*` that starts a row, as a word that only a background can mark.

    It may be all that an item has, as with the `{` of a JSON tree.
    """
    if not (found := LEADING_SYMBOL.match(row.text)):
        return None
    start, end = found.span(1)
    return Word(start, end, found[1], (background_of(row.style_at(start)),))


def words_with(row: TextRow, marker: Marker, start: int, end: int) -> list[Word]:
    """Return a row's words that have `marker`, a style or pointer, and overlap columns
    `start:end`.
    """
    return [
        word
        for word in words(row).values()
        if word.start < end and word.end > start and marker in word.markers
    ]


def item_of(row: TextRow, y: int, marker: Marker, marked: Sequence[Word]) -> Item:
    """Return one `Item` that spans the `marked` words of a row, which all have `marker`.

    The span also takes in their pointer, and the padding and punctuation that share their style.
    """
    first, last = marked[0].start, marked[-1].end
    drawn_with = marker
    if isinstance(marker, Pointer):
        drawn_with = marked[0].markers[1]
        if label := FIELD.match(row.text, first):
            last = label.end()
        first = row.text.rindex(marker.char, 0, first)
        if row.text.endswith(("[", "(", "{", "=", "-"), 0, first):  # It is `[x]`, `=>` or the like.
            first -= 1
    start, end = _widened(row, first, last, drawn_with)
    if not isinstance(marker, Background) and (border := SIDE_BORDER.search(row.text, last, end)):
        # The whole box has this text style, which says nothing of where the item ends.
        start, end = first, len(row.text[: border.start()].rstrip())
    return Item(Span(start, y, end - start), marker)


def _widened(row: TextRow, start: int, end: int, marker: Marker) -> tuple[int, int]:
    """Return the columns `start` and `end`, moved out over adjoining cells styled with `marker`."""
    if marker in markers_of(PLAIN):
        return start, end
    runs = [run for run in row.runs if marker in markers_of(run.style)]
    for run in runs:
        if run.start <= end < run.end:
            end = run.end
    for run in reversed(runs):
        if run.start < start <= run.end:
            start = run.start
    return start, end


def item_like(screen: ScreenText, y: int, model: Item) -> Item | None:
    """Return the text of row `y` that has the style or pointer of `model` in its columns, or
    None.
    """
    x, _, width = model.span
    if isinstance(model.marker, Pointer):
        width = max(width, TABLE.pointer_reach + 1)
    row = screen.row(y)
    marked = words_with(row, model.marker, x, x + width)
    return item_of(row, y, model.marker, marked) if marked else None


def count_alike(screen: ScreenText, item: Item) -> int:
    """Count the nearby rows that have the same style or pointer as `item`, in line with its
    first word.
    """
    (x, y, width), marker = item
    word = words_with(screen.row(y), marker, x, x + width)[0]
    reach = TABLE.neighbour_rows
    rows = [*screen.grid[max(y - reach, 0) : y], *screen.grid[y + 1 : y + 1 + reach]]
    if isinstance(marker, Background):  # A background shows even with no words on it.
        return sum(background_of(row.style_at(word.end - 1)) == marker for row in rows)
    return sum(bool(words_with(row, marker, word.start, word.end)) for row in rows)
