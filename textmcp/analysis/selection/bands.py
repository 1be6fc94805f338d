"""A screen's backgrounds, and the patches of them that could be one item."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from textmcp.analysis.selection.looks import INVERSE, NO_FILL, Fill, fill_of, leading_symbol
from textmcp.analysis.selection.roles import completes_typing, is_paired_bracket
from textmcp.analysis.selection.sheet import CACHED_ROWS, FIELD, FOOT_ROWS, Sheet, TextRow
from textmcp.core.frame import Span

MAX_BANDS = 32  # a row with more is a picture
MAX_HEIGHT = 3  # of an item; anything taller is a surface
MAX_ALIKE = 2  # in one row; more are the keys of a legend, or the segments of a status line


class Band(NamedTuple):
    """Neighbouring cells that share a background other than the default."""

    start: int
    end: int
    fill: Fill


class Patch(NamedTuple):
    span: Span  # its first row of words
    fill: Fill
    last_y: int


@lru_cache(maxsize=CACHED_ROWS)
def bands(row: TextRow) -> list[Band]:
    found: list[Band] = []
    # An underline that goes on past the text marks the whole line, as a fill would.
    last = row.runs[-1] if row.runs else None
    is_fully_underlined = last and last.style.underline and last.end > len(row.text) + 1
    for start, end, style in row.runs:
        if style.inverse or style.bg is not None or (is_fully_underlined and style.underline):
            fill = INVERSE if style.bg is None else fill_of(style)
            goes_on = found and found[-1][1:] == (start, fill)
            found.append(Band(found.pop().start if goes_on else start, end, fill))
            if len(found) > MAX_BANDS:
                return []
    return found


def fill_at(sheet: Sheet, x: int, y: int) -> Fill:
    return next((fill for start, end, fill in bands(sheet.row(y)) if start <= x < end), NO_FILL)


def is_bar(sheet: Sheet, y: int, fill: Fill) -> bool:
    """Whether this is the first or last row, and mostly has this fill."""
    if 0 < y < sheet.rows - 1:
        return False
    return 2 * sum(b.end - b.start for b in bands(sheet.row(y)) if b.fill == fill) > sheet.cols


def patches(sheet: Sheet) -> Iterator[Patch]:
    """What is filled apart from its surroundings, other than as part of a legend or status line."""
    rows = {y: found for y, found in enumerate(map(bands, sheet.grid)) if found}
    # Title and status bars may have the very shape and colour of the selected row.
    repeats = Counter(chain.from_iterable(rows[y] for y in rows if 0 < y < sheet.rows - 2))
    for y, row_bands in rows.items():
        row: list[Patch] = []
        for band in row_bands:
            if repeats[band] <= MAX_HEIGHT and (patch := _patch(sheet, y, band)):
                if row and _are_one_item(sheet, row[-1], patch):
                    x = row.pop().span.x
                    patch = patch._replace(span=Span(x, y, band.end - x))
                row.append(patch)
        if 0 < y < sheet.rows - FOOT_ROWS:
            yield from row
        elif not _ends_in_badges(sheet, row):
            yield from (patch for patch in row if not _is_piece_of_bar(patch, row))


def text_selection(sheet: Sheet) -> list[Span]:
    """The rows of an editor's selection, at one end of which is the cursor."""
    if sheet.cursor is None or (sheet.prompt_y or 0) >= sheet.rows - FOOT_ROWS:
        return []
    x, y = sheet.cursor
    for start, end, fill in bands(sheet.row(y)):
        if not start - 1 <= x <= end or is_bar(sheet, y, fill):
            continue
        above, below = ([*_extents(sheet, y + step, step, fill)] for step in (-1, +1))
        # On a wrapped line the cursor is not on the outermost row, but it leaves a hole.
        if above and below and fill_at(sheet, x, y) != NO_FILL:
            continue
        spans = [*reversed(above), *_extents(sheet, y, +1, fill)]
        with_words = [s for s in spans if sheet.has_words(s.y, s.x, s.x + s.width)]
        is_ragged = len({span.columns.stop for span in spans}) > MAX_HEIGHT
        if len(with_words) > 1 and (is_ragged or 2 * len(spans) <= sheet.rows):  # or else a pane
            return with_words
    return []


def _extents(sheet: Sheet, y: int, step: int, fill: Fill) -> Iterator[Span]:
    """What has this fill in each row, from `y` on until a row has none."""
    while alike := [band for band in bands(sheet.row(y)) if band.fill == fill]:
        span = Span(alike[0].start, y, alike[-1].end - alike[0].start)
        if span.width == sheet.cols and is_bar(sheet, y, fill):
            return
        yield span
        y += step


def _patch(sheet: Sheet, y: int, band: Band) -> Patch | None:
    """The item whose first words are in this band, unless the band is part of a surface."""
    start, end, fill = band
    if not sheet.has_words(y, start, end):
        return _symbol_patch(sheet, y, band)
    span = Span(start, y, end - start)
    top = bottom = y
    while (above := _continuation(sheet, top - 1, band)) == band and y - top < MAX_HEIGHT:
        top -= 1
    # Two filled rows of columns, with more rows below, are a header and the first item.
    has_columns = top == y - 1 and len(FIELD.findall(sheet.line(top), start, end)) > 1
    if has_columns and sheet.has_words(y + 1, start, end):
        top, above = y, None
    while (below := _continuation(sheet, bottom + 1, band)) == band and bottom - y < MAX_HEIGHT:
        bottom += 1
    # A chosen completion may touch a status line of its own colour.
    is_surface = (above or below) and not completes_typing(sheet, span)
    if is_surface or bottom - top >= MAX_HEIGHT:
        return None
    drawn = [row for row in range(top, bottom + 1) if sheet.line(row)[start:end].strip()]
    # A line above the words frames a widget, which is coloured whether selected or not.
    return None if drawn[0] < y else Patch(span, fill, drawn[-1])


def _symbol_patch(sheet: Sheet, y: int, band: Band) -> Patch | None:
    symbol = leading_symbol(sheet.row(y))
    if symbol is None or not band.start <= symbol.start < band.end:
        return None
    span = Span(band.start, y, band.end - band.start)
    return None if is_paired_bracket(sheet, span) else Patch(span, band.fill, y)


def _continuation(sheet: Sheet, y: int, band: Band) -> Band | None:
    """The band of row `y` that has this one's fill in most of its columns."""
    start, end, fill = band
    for other in bands(sheet.row(y)):
        if other.fill == fill and 2 * (min(end, other.end) - max(start, other.start)) > end - start:
            return None if is_bar(sheet, y, fill) else other
    return None


def _are_one_item(sheet: Sheet, left: Patch, right: Patch) -> bool:
    """Columns may be filled apart, and a word may hold a search match."""
    x, y, width = left.span
    line, end = sheet.line(y), x + width
    between = line[end : right.span.x]
    if not between:
        return line[end - 1 : end + 1].isalpha()
    return left.fill == right.fill and between.isspace() and line[end - 1] != " "


def _ends_in_badges(sheet: Sheet, row: list[Patch]) -> bool:
    """Whether these are a status line's: on the last row, up to its right edge."""
    if len(row) < 2:
        return False
    x, y, width = row[-1].span
    return y == sheet.rows - 1 and x + width >= sheet.cols - 1


def _is_piece_of_bar(patch: Patch, row: list[Patch]) -> bool:
    fills = [other.fill for other in row]
    return fills.count(patch.fill) > MAX_ALIKE or len(set(fills)) > MAX_ALIKE
