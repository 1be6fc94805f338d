"""A row that keeps changing by itself, and how to know it in another frame.

A quick session gives most steps no time to show that they move. So what was seen after one step
holds for any that shows the same row, though seldom at a moment that was seen before.
"""

from itertools import pairwise

from textmcp.compare.cells import CellLook, looks
from textmcp.core.frame import Frame, Row


class Animation:
    def __init__(self, y: int, versions: list[Row], cols: int, period: float) -> None:
        self.y = y
        self.period = period  # the longest time between two changes
        self.repeats = len(set(versions)) < len(versions)
        columns = list(zip(*(looks(row, cols) for row in versions), strict=True))
        changes = [sum(old != new for old, new in pairwise(column)) for column in columns]
        glyphs = [set(map(_glyph, column)) for column in columns]
        self._glyphs = frozenset().union(*(glyphs[x] for x in range(cols) if changes[x] >= 2))
        # One change may be news, unless it is made of the same stuff, as at the end of a sweep.
        moving = {x for x in range(cols) if changes[x] and glyphs[x] <= self._glyphs}
        self.cells = {(x, y) for x in moving}
        self._background = tuple(None if x in moving else columns[x][-1] for x in range(cols))
        self.identity = y, self._glyphs, self._background

    def is_in(self, frame: Frame) -> bool:
        """Tell whether its row has the same still cells, and only its glyphs in the others."""
        if self.y >= frame.rows or frame.cols != len(self._background):
            return False
        pairs = zip(looks(frame.grid[self.y], frame.cols), self._background, strict=True)
        return all(
            look == still if still else _glyph(look) in self._glyphs for look, still in pairs
        )


def _glyph(look: CellLook) -> str:
    """A count shows only some of the digits while it is watched."""
    return "0" if look.text.isdigit() else look.text
