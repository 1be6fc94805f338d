"""This module drops scrolled-off lines that look new only because a clock or a spinner in them
moved on.
"""

from collections.abc import Sequence, Set
from itertools import takewhile

from textmcp.compare.cells import compare_cells
from textmcp.compare.masks import PLACEHOLDER, Cell, Masks
from textmcp.core.frame import Frame, Row
from textmcp.core.widths import text_width


def without_moved_rows(
    lines: Sequence[str], last: Frame, masks: Masks, moving: Set[Cell]
) -> Sequence[str]:
    """Return the scrolled-off `lines`, without leading ones that the `last` frame already showed.

    A step normally omits such lines, but only up to the first that changed before it scrolled off.
    Whether a row with a clock changed in time is chance, so that row and the repeated rows after it
    are dropped here.
    """
    shown = [row.text for row in last.visible().grid[: last.cursor[1]]]
    moving_rows = {y for _, y in moving}

    def is_alike(y: int, line: str) -> bool:
        above = (Row(),) * y  # The row keeps its place, to which regions and moving cells refer.
        old, new = (Frame(last.cols, (*above, Row(text))) for text in (shown[y], line))
        return text_width(line) <= last.cols and not compare_cells(old, new, masks, moving).rows

    for top, text in enumerate(shown):
        if top in moving_rows or PLACEHOLDER in masks.apply(text, text)[0]:
            alike = sum(takewhile(bool, map(is_alike, range(top, len(shown)), lines)))
            if alike == min(len(shown) - top, len(lines)):
                return lines[alike:]
    return lines
