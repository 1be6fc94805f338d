"""This module finds the panes whose borders stand out, as that of a board's focused column does."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from textmcp.analysis.selection.markers import emphasis
from textmcp.analysis.selection.screen_text import CACHED_ROWS, ScreenText, TextRow
from textmcp.core.frame import Region, Row, Run, Style

TOP_EDGE = re.compile(r"[┌╭╔┏▛▗][^┌╭╔┏▛▗┐╮╗┓▜▖]+[┐╮╗┓▜▖]|\+[-=][^+]*\+|█[█▀]+█")
BOTTOM_EDGE = re.compile(r"[└╰╚┗][^└╰╚┗┘╯╝┛]+[┘╯╝┛]")
SIDES = tuple("│┃║|▌▐█├┣╠╟")
HEAVY_CORNERS = "╔┏╚┗"


class Border(NamedTuple):
    """A `Border` says how a box is drawn."""

    corner: str
    style: Style

    @property
    def emphasis(self) -> float:
        return emphasis(self.style._replace(bold=self.style.bold or self.corner in HEAVY_CORNERS))


class Pane(NamedTuple):
    inside: Region
    border: Border

    def starts_with(self, other: "Pane") -> bool:
        """Tell whether two panes have the same top left corner, as one that has grown does."""
        return self.inside[:2] == other.inside[:2]

    def is_in_line_with(self, other: "Pane") -> bool:
        """Tell whether two panes stand side by side, or are different ones of a stack."""
        one, two = self.inside, other.inside
        shares_rows = one.y < two.y + two.height and two.y < one.y + one.height
        shares_columns = one.x < two.x + two.width and two.x < one.x + one.width
        return not shares_columns if shares_rows else (one.x, one.width) == (two.x, two.width)


def lit_panes(screen: ScreenText) -> list[Pane]:
    """Return each pane whose border stands out from those in line with it, which may be hidden."""
    panes = list(_panes(screen))
    return [
        pane
        for pane in panes
        if _stands_out(
            pane.border, [other.border for other in panes if pane.is_in_line_with(other)]
        )
    ]


def _stands_out(border: Border, others: list[Border]) -> bool:
    is_odd_one = len(others) > 1 and len(set(others)) == 1 and border not in others
    return is_odd_one or all(border.emphasis > other.emphasis for other in others)


def _panes(screen: ScreenText) -> Iterator[Pane]:
    """Yield each box, by its top edge, or by its bottom edge if the top is off the screen."""
    for y, row in enumerate(screen.grid):
        for start, end, step in _edges(row):
            beyond = y + step
            while screen.line(beyond).startswith(SIDES, start):
                beyond += step
            height = abs(beyond - y) - 1
            if height > 1 and (step > 0 or beyond < 0):
                inside = Region(start + 1, min(y, beyond) + 1, end - start - 2, height)
                yield Pane(inside, Border(row.text[start], row.style_at(start)))


@lru_cache(maxsize=CACHED_ROWS)
def _edges(row: TextRow) -> list[tuple[int, int, int]]:
    """Return the start and end of each edge in a row, with 1 for a top and -1 for a bottom."""
    kinds = ((TOP_EDGE, 1), (BOTTOM_EDGE, -1))
    return [(*found.span(), step) for edge, step in kinds for found in edge.finditer(row.text)]


def pane_alone(screen: ScreenText, pane: Pane) -> ScreenText:
    """Return the screen with everything blanked but the inside of one pane."""
    x, top, width, height = pane.inside
    grid = [Row()] * screen.rows
    grid[top : top + height] = (_part(row, x, x + width) for row in screen.grid[top : top + height])
    return ScreenText(replace(screen.frame, grid=tuple(grid)))


@lru_cache(maxsize=CACHED_ROWS)
def _part(row: TextRow, start: int, end: int) -> Row:
    text = " " * start + row.text[start:end]
    text = text[: len(text.rstrip()) + 1] if text.strip() else ""  # A blank makes "/" a word.
    runs = (Run(max(run.start, start), min(run.end, end), run.style) for run in row.runs)
    # The text already has a character for each cell.
    return Row(text, tuple(run for run in runs if run.start < run.end), widths="1" * len(text))
