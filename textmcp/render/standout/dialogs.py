"""Dialogs, which put a selection out of reach though it still shows.

A dialog is a box that is drawn over the screen, or whatever is drawn as the screen is dimmed.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from textmcp.render.standout.moves import words_in_place
from textmcp.render.standout.sheet import Sheet, one_char_a_cell
from textmcp.terminal.frame import Row, Span

MIN_MARGIN = 2  # cells on each side of a box; with fewer it is a pane
OFF_CENTRE = 3  # cells by which its margins may differ, as a shadow makes them
MIN_DIMMED = 3  # words

TOP_EDGE = re.compile(r"[┌╭╔┏][^┌╭╔┏┐╮╗┓]{14,}[┐╮╗┓]|\+-[^+]{12,}-\+")
SIDES = tuple("│┃║|")


class Dialog(NamedTuple):
    under: Sheet  # the screen before it opened
    edge: Span | None  # the top of its box, unless it dims the screen

    def is_open_on(self, sheet: Sheet) -> bool:
        if self.edge is None:
            return _is_dimmed(self.under, sheet)
        return _has_edge(sheet, self.edge)

    def hides(self, sheet: Sheet, span: Span) -> bool:
        return self.under.text(span) == sheet.text(span)


def open_dialogs(earlier: tuple[Dialog, ...], before: Sheet, after: Sheet) -> tuple[Dialog, ...]:
    """The dialogs of `after`, the topmost last, given those of `before`."""
    dialogs = earlier
    while dialogs and not dialogs[-1].is_open_on(after):
        dialogs = dialogs[:-1]
    if dialogs != earlier:  # what a closing dialog uncovers is not new
        return dialogs
    if _is_dimmed(before, after):
        return (*dialogs, Dialog(before, None))
    edge = next(_new_boxes(before, after), None)
    return (*dialogs, Dialog(before, edge)) if edge else dialogs


def _new_boxes(before: Sheet, after: Sheet) -> Iterator[Span]:
    """The top edges of those that are in the middle of the screen, or were drawn over words."""
    for y, row in enumerate(after.grid):
        for left, end in _top_edges(row):
            edge, right = Span(left, y, end - left), after.cols - end
            if min(left, right) < MIN_MARGIN or _has_edge(before, edge):
                continue
            rows = _rows_of_box(after, edge)
            covers = any(before.has_words(row, left, end) for row in rows)
            if len(rows) > 1 and (covers or abs(left - right) <= OFF_CENTRE):
                yield edge


@lru_cache(maxsize=512)
def _top_edges(row: Row) -> tuple[tuple[int, int], ...]:
    return tuple(found.span() for found in TOP_EDGE.finditer(one_char_a_cell(row)))


def _rows_of_box(sheet: Sheet, edge: Span) -> range:
    end = edge.y + 1
    while sheet.line(end).startswith(SIDES, edge.x):
        end += 1
    return range(edge.y, end)


def _has_edge(sheet: Sheet, edge: Span) -> bool:
    return TOP_EDGE.fullmatch(sheet.line(edge.y), edge.x, edge.x + edge.width) is not None


def _is_dimmed(before: Sheet, after: Sheet) -> bool:
    """Whether something new is drawn, and every word that stayed has changed its look."""
    dimmed = 0
    for old, new in zip(before.grid, after.grid, strict=False):
        if old.text and old == new:
            return False
        for was, now in words_in_place(old, new) if old.runs != new.runs else ():
            if was.looks == now.looks:
                return False
            dimmed += 1
    return dimmed >= MIN_DIMMED and before.frame.lines != after.frame.lines
