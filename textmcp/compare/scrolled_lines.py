"""Lines that scroll off, and look new only because a clock or a spinner in them has moved on."""

from collections.abc import Sequence, Set
from itertools import takewhile

from textmcp.compare.cells import compare_cells
from textmcp.compare.masks import PLACEHOLDER, Cell, Masks
from textmcp.core.frame import Frame, Row
from textmcp.core.widths import text_width


def without_moved_rows(
    lines: Sequence[str], last: Frame, masks: Masks, moving: Set[Cell]
) -> Sequence[str]:
    """Drop the rest of the `last` frame from the start of `lines`, if they begin with that.

    Its rows are left out as they scroll off, up to the first that has changed. Whether a clock has
    changed by then is chance.
    """
    shown = [row.text for row in last.visible().grid[: last.cursor[1]]]
    moving_rows = {y for _, y in moving}

    def is_alike(y: int, line: str) -> bool:
        old, new = (Frame(last.cols, (*[Row()] * y, Row(text))) for text in (shown[y], line))
        return text_width(line) <= last.cols and not compare_cells(old, new, masks, moving).rows

    for top, text in enumerate(shown):
        if top in moving_rows or PLACEHOLDER in masks.apply(text, text)[0]:
            alike = sum(takewhile(bool, map(is_alike, range(top, len(shown)), lines)))
            if alike == min(len(shown) - top, len(lines)):
                return lines[alike:]
    return lines
