"""This module finds dialogs, so that a selection that still shows behind one can be ignored.

A dialog is a box or a window of its own colour that is drawn over the screen, or whatever is drawn
as the screen is dimmed.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from textmcp.analysis.selection.backgrounds import background_at, background_runs
from textmcp.analysis.selection.feature_table import TABLE
from textmcp.analysis.selection.marker_changes import MarkerChanges
from textmcp.analysis.selection.screen_text import CACHED_ROWS, ScreenText, TextRow
from textmcp.analysis.selection.text_classifiers import has_same_text, holds_old_text
from textmcp.core.frame import Region, Span

TOP_EDGE = re.compile(
    rf"""[┌╭╔┏] [^┌╭╔┏┐╮╗┓]{{{TABLE.min_dialog_width - len("┌┐")},}} [┐╮╗┓]
       | \+- [^+]{{{TABLE.min_dialog_width - len("+--+")},}} -\+
       | █ ▀{{{TABLE.min_dialog_width - len("██")},}} █
    """,
    re.VERBOSE,
)
SIDES = tuple("│┃║|█")


class Dialog(NamedTuple):
    """A `Dialog` describes an open dialog, with the screen and the selection from before it
    opened.
    """

    screen_before: ScreenText
    selected_before: tuple[Span, ...]
    top_edge: Span | None  # It is None for a dialog that dims the screen.

    def is_open_on(self, screen: ScreenText) -> bool:
        if self.top_edge is None:
            return _is_dimming(MarkerChanges(self.screen_before, screen))
        return _has_top_edge(screen, self.top_edge)

    def hides(self, screen: ScreenText, span: Span) -> bool:
        """Tell whether a span is part of the screen behind the dialog, or is its title bar."""
        edge = self.top_edge
        if edge and edge.x in span.columns[1:] and self._covers_row(screen, span.y):
            return True
        if span == edge and screen.line(span.y).startswith(" " * TABLE.title_bar_padding, span.x):
            return True
        return has_same_text(self.screen_before, screen, span)

    def holds(self, screen: ScreenText, span: Span) -> bool:
        """Tell whether a span starts inside the dialog's box."""
        edge = self.top_edge
        return bool(edge and span.x in edge.columns and self._covers_row(screen, span.y))

    def is_around(self, inside: Region) -> bool:
        """Tell whether a region is the inside of the dialog's own box."""
        return self.top_edge == Span(inside.x - 1, inside.y - 1, inside.width + 2)

    def _covers_row(self, screen: ScreenText, y: int) -> bool:
        edge = self.top_edge
        return bool(edge and y > edge.y and screen.line(y).startswith(SIDES, edge.x))


def opened_dialog(changes: MarkerChanges, selected: tuple[Span, ...]) -> Dialog | None:
    """Return the dialog that opened between two frames, if one did."""
    if _is_dimming(changes):
        return Dialog(changes.before, selected, None)
    edge = next(_new_top_edges(changes.before, changes.after), None)
    return Dialog(changes.before, selected, edge) if edge else None


def _is_dimming(changes: MarkerChanges) -> bool:
    """Tell whether the screen was dimmed for a dialog between two frames.

    It was if every word that kept its place has changed its style, and some rows have new text.
    """
    if changes.has_unchanged_text or changes.changed_words < TABLE.min_dimmed_words:
        return False
    pairs = zip(changes.before.grid, changes.after.grid, strict=False)
    return sum(old.text != new.text for old, new in pairs) > 1


def _new_top_edges(before: ScreenText, after: ScreenText) -> Iterator[Span]:
    """Yield the top edge of each new box that is centred on the screen, or covers words."""
    for y, row in enumerate(after.grid):
        for start, end in _top_edges(row):
            edge = Span(start, y, end - start)
            left_margin, right_margin = start, after.cols - end
            is_pane = min(left_margin, right_margin) < TABLE.min_dialog_margin
            if is_pane or _has_top_edge(before, edge):
                continue
            rows = _rows_of_box(after, edge)
            has_sides = len(rows) > 1
            if has_sides and _is_column(before, after, edge, rows):
                continue
            covers_words = has_sides and any(before.has_words(n, start, end) for n in rows)
            is_centred = abs(left_margin - right_margin) <= TABLE.max_dialog_off_centre
            if covers_words or (is_centred and (has_sides or _is_new_window(before, after, edge))):
                yield edge


def _is_column(before: ScreenText, after: ScreenText, edge: Span, rows: range) -> bool:
    """Tell whether a new box is a pane: one of a row of like boxes, or a frame around old text."""
    edges = (Span(start, edge.y, end - start) for start, end in _top_edges(after.row(edge.y)))
    if any(other != edge and _rows_of_box(after, other) == rows for other in edges):
        return True
    inside = Region(edge.x + 1, edge.y + 1, edge.width - 2, len(rows) - 1)
    return holds_old_text(before, after, inside)


def _rows_of_box(screen: ScreenText, edge: Span) -> range:
    """Return the rows of the box whose top is `edge`, as far down as its left border is drawn.

    If the top is only a background colour, and not a line, return just that row.
    """
    bottom = edge.y + 1
    if TOP_EDGE.match(screen.line(edge.y), edge.x):
        while screen.line(bottom).startswith(SIDES, edge.x):
            bottom += 1
    return range(edge.y, bottom)


@lru_cache(maxsize=CACHED_ROWS)
def _top_edges(row: TextRow) -> list[tuple[int, int]]:
    """Return the start and end columns of each part of a row that could be the top of a dialog.

    Those are its drawn top borders or, if it has none, its wide stretches of one background.
    """
    if lines := [found.span() for found in TOP_EDGE.finditer(row.text)]:
        return lines
    runs = background_runs(row)
    return [(start, end) for start, end, _ in runs if end - start >= TABLE.min_dialog_width]


def _is_new_window(before: ScreenText, after: ScreenText, edge: Span) -> bool:
    """Tell whether `edge` is the top of a borderless window that appeared between two screens.

    A background colour must begin in that row and go on below it, with new text on it.
    """
    x, top, width = edge
    rows = range(top, top + TABLE.min_window_rows)
    background = background_at(after, x, top)
    return (
        background_at(after, x, top - 1) != background
        and all(background_at(after, x, y) == background for y in rows)
        and any(before.text(Span(x, y, width)) != after.text(Span(x, y, width)) for y in rows)
    )


def _has_top_edge(screen: ScreenText, edge: Span) -> bool:
    return (edge.x, edge.x + edge.width) in _top_edges(screen.row(edge.y))
