"""Dialogs, which put a selection out of reach though it still shows.

A dialog is a box or a window of its own colour that is drawn over the screen, or whatever is drawn
as the screen is dimmed.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from textmcp.analysis.selection.bands import bands, fill_at
from textmcp.analysis.selection.moves import Restyling
from textmcp.analysis.selection.roles import has_same_text
from textmcp.analysis.selection.sheet import CACHED_ROWS, Sheet, TextRow
from textmcp.core.frame import Span

MIN_MARGIN = 2  # cells on each side of a box; with fewer it is a pane
OFF_CENTRE = 3  # cells by which its margins may differ, as a shadow makes them
MIN_WIDTH = 16  # of a box
MIN_DIMMED = 3  # words

TOP_EDGE = re.compile(r"[┌╭╔┏][^┌╭╔┏┐╮╗┓]{14,}[┐╮╗┓]|\+-[^+]{12,}-\+|█▀{14,}█")
SIDES = tuple("│┃║|█")


class Dialog(NamedTuple):
    under: Sheet  # the screen before it opened
    selected: tuple[Span, ...]  # on that screen
    edge: Span | None  # the top of its box, unless it dims the screen

    def is_open_on(self, sheet: Sheet) -> bool:
        if self.edge is None:
            return _dims(Restyling(self.under, sheet))
        return _has_edge(sheet, self.edge)

    def hides(self, sheet: Sheet, span: Span) -> bool:
        is_cut = self.edge and self.edge.x in span.columns[1:] and self._covers_row(sheet, span.y)
        is_title_bar = span == self.edge and sheet.line(span.y).startswith("   ", span.x)
        return bool(is_cut) or is_title_bar or has_same_text(self.under, sheet, span)

    def holds(self, sheet: Sheet, span: Span) -> bool:
        return bool(self.edge and span.x in self.edge.columns and self._covers_row(sheet, span.y))

    def _covers_row(self, sheet: Sheet, y: int) -> bool:
        return bool(self.edge and y > self.edge.y and sheet.line(y).startswith(SIDES, self.edge.x))


def new_dialogs(change: Restyling, selected: tuple[Span, ...]) -> tuple[Dialog, ...]:
    """The dialog that has just opened, if one has."""
    if _dims(change):
        return (Dialog(change.before, selected, None),)
    edge = next(_new_boxes(change.before, change.after), None)
    return (Dialog(change.before, selected, edge),) if edge else ()


def _dims(change: Restyling) -> bool:
    """Whether every word that stayed has changed its look, and some rows have new text."""
    if change.unchanged or change.changed < MIN_DIMMED:
        return False
    pairs = zip(change.before.grid, change.after.grid, strict=False)
    return sum(old.text != new.text for old, new in pairs) > 1


def _new_boxes(before: Sheet, after: Sheet) -> Iterator[Span]:
    """The top edges of those that are in the middle of the screen, or were drawn over words."""
    for y, row in enumerate(after.grid):
        for left, end in _top_edges(row):
            edge, right = Span(left, y, end - left), after.cols - end
            if min(left, right) < MIN_MARGIN or _has_edge(before, edge):
                continue
            bottom = y + 1
            while TOP_EDGE.match(row.text, left) and after.line(bottom).startswith(SIDES, left):
                bottom += 1
            is_centred, has_sides = abs(left - right) <= OFF_CENTRE, bottom > y + 1
            covers = has_sides and any(before.has_words(n, left, end) for n in range(y, bottom))
            if covers or (is_centred and (has_sides or _is_new_window(before, after, edge))):
                yield edge


@lru_cache(maxsize=CACHED_ROWS)
def _top_edges(row: TextRow) -> list[tuple[int, int]]:
    """The lines, and the stretches of one background, that could be the top of a box."""
    may_have_lines = not row.text.isascii() or "+-" in row.text
    lines = [found.span() for found in TOP_EDGE.finditer(row.text)] if may_have_lines else []
    return lines or [(start, end) for start, end, _ in bands(row) if end - start >= MIN_WIDTH]


def _is_new_window(before: Sheet, after: Sheet, edge: Span) -> bool:
    """Whether a background begins at this edge and goes on below it, with new text on it."""
    x, y, _ = edge
    above, fill, *below = (fill_at(after, x, y + dy) for dy in range(-1, 3))
    rows = [edge._replace(y=y + dy) for dy in range(3)]
    has_new_text = any(before.text(row) != after.text(row) for row in rows)
    return above != fill and below == [fill, fill] and has_new_text


def _has_edge(sheet: Sheet, edge: Span) -> bool:
    return (edge.x, edge.x + edge.width) in _top_edges(sheet.row(edge.y))
