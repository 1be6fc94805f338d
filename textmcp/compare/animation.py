"""This module recognises an animated row, such as a progress bar, even at a phase not seen before.

In a quick session, most steps are over before an animation is seen to move. So an animation that
was observed after one step is looked for in the frames of all the others.
"""

from itertools import pairwise

from textmcp.compare.cells import Appearance, cell_appearances
from textmcp.core.frame import Frame, Row


class Animation:
    """An `Animation` describes a row that keeps changing without input, such as a progress bar.

    It holds the cells that stay the same, and the characters that the changing cells have shown.
    """

    def __init__(self, y: int, versions: list[Row], cols: int, period: float) -> None:
        self.y = y
        self.period = period  # This is the longest time between two changes.
        self.repeats = len(set(versions)) < len(versions)
        # Each column holds what one cell showed, from the first version to the last.
        columns = list(zip(*(cell_appearances(row, cols) for row in versions), strict=True))
        changes = [sum(old != new for old, new in pairwise(column)) for column in columns]
        glyphs = [set(map(_glyph, column)) for column in columns]
        self._glyphs = frozenset().union(*(glyphs[x] for x in range(cols) if changes[x] >= 2))
        # A cell that changed once moves only if it has the same glyphs, as at a sweep's end.
        moving = {x for x in range(cols) if changes[x] and glyphs[x] <= self._glyphs}
        self.cells = {(x, y) for x in moving}
        self._still_cells = tuple(None if x in moving else columns[x][-1] for x in range(cols))
        self.identity = y, self._glyphs, self._still_cells

    def is_in(self, frame: Frame) -> bool:
        """Tell whether `frame` shows this animation, at any phase.

        The row's unchanging cells must match, and the others must hold characters seen there
        before.
        """
        if self.y >= frame.rows or frame.cols != len(self._still_cells):
            return False
        pairs = zip(
            cell_appearances(frame.grid[self.y], frame.cols), self._still_cells, strict=True
        )
        return all(
            appearance == still if still else _glyph(appearance) in self._glyphs
            for appearance, still in pairs
        )


def _glyph(appearance: Appearance) -> str:
    """Return a cell's text, with any digit as 0, since a counter shows only some digits."""
    return "0" if appearance.text.isdigit() else appearance.text
