"""This module finds the boxes that a screen's line-drawing characters make, with their titles
and panes.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from enum import IntFlag
from itertools import islice, pairwise

from textmcp.analysis.selection.screen_text import one_char_per_cell
from textmcp.core.frame import Frame, Region

MAX_CORNERS = 1000
MAX_PANES = 8  # A box that is cut into more is a table.

Point = tuple[int, int]


class Arm(IntFlag):
    """An `Arm` is a direction in which a drawn line leaves a cell."""

    UP = 1
    DOWN = 2
    LEFT = 4
    RIGHT = 8
    VERTICAL = UP | DOWN
    HORIZONTAL = LEFT | RIGHT


def _named_arms(char: str) -> Arm:
    """Return the directions in which lines leave a box-drawing character, by its Unicode name."""
    words = unicodedata.name(char).split()
    return Arm(sum({Arm[word] for word in words if word in Arm.__members__}))


ARMS = {char: _named_arms(char) for char in map(chr, range(0x2500, 0x2571))} | {
    "-": Arm.HORIZONTAL,
    "=": Arm.HORIZONTAL,
    "|": Arm.VERTICAL,
}
CORNERS = [across | along for across in (Arm.LEFT, Arm.RIGHT) for along in (Arm.UP, Arm.DOWN)]
CORNER_CHARS = "".join(char for char, arms in ARMS.items() if arms in CORNERS)
MAYBE_CORNER = re.compile(f"[{CORNER_CHARS}]|(?<=[-=>])\\+|\\+(?=[-=<])")
HORIZONTALS = {"+"} | {char for char, arms in ARMS.items() if arms & Arm.HORIZONTAL}
VERTICALS = {"+"} | {char for char, arms in ARMS.items() if arms & Arm.VERTICAL}
STRAIGHT = {
    axis: "".join(char for char, arms in ARMS.items() if arms == axis)
    for axis in (Arm.HORIZONTAL, Arm.VERTICAL)
}
# An ASCII stroke is part of a title when it is inside a word, as in "read-only".
STROKES = re.compile(r"[─-▟]+|[-=+|]{2,}|^[-=+|]|[-=+|]$")


def area(region: Region) -> int:
    return region.width * region.height


def corners_of(box: Region) -> set[Point]:
    return {(x, y) for x in (box.x, box.x + box.width - 1) for y in (box.y, box.y + box.height - 1)}


def _between(one: Point, other: Point) -> Region:
    (left, right), (top, bottom) = sorted((one[0], other[0])), sorted((one[1], other[1]))
    return Region(left, top, right - left + 1, bottom - top + 1)


class Drawing:
    """A `Drawing` reads the lines that are drawn on a screen, and finds the boxes that they
    make.
    """

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._cols = frame.cols
        # With one character for each cell, a row or a column is a slice.
        lines = (one_char_per_cell(row).ljust(frame.cols)[: frame.cols] for row in frame.grid)
        self._cells = "".join(lines)

    def titled_boxes(self) -> Iterator[tuple[Region, str]]:
        """Yield the region and title of each box, and of each pane that inner lines divide it
        into. The title is "" if there is none.
        """
        for box in self.boxes():
            panes = list(islice(self._panes(box), MAX_PANES + 1))
            if not 1 < len(panes) <= MAX_PANES:
                panes = []
            # A title belongs to the largest box that has that stretch of line to itself.
            shared_top = any(pane.y == box.y and pane.width < box.width for pane in panes)
            yield box, "" if shared_top else self._title(box)
            for pane in panes:
                yield pane, self._title(pane) if shared_top or pane.y > box.y else ""

    def depth(self, box: Region) -> tuple[int, int]:
        """Return a sort key that puts the topmost of overlapping boxes first.

        That is the one with the fewest hidden corners, and then the smallest.
        """
        return sum(not self.arms(*corner) for corner in corners_of(box)), area(box)

    def boxes(self) -> list[Region]:
        """Return the boxes on the screen, largest first.

        Three corners are enough to make a box, since a dialog may hide the fourth.
        """
        places = islice(MAYBE_CORNER.finditer(self._cells), MAX_CORNERS)
        points = [(found.start() % self._cols, found.start() // self._cols) for found in places]
        corners = {point: arms for point in points if (arms := self.arms(*point)) in CORNERS}
        beside = self._partners(corners, Arm.HORIZONTAL)
        over = self._partners(corners, Arm.VERTICAL)
        candidates = {_between(beside[point], over[point]) for point in beside.keys() & over.keys()}
        boxes: list[Region] = []
        taken: set[Point] = set()
        for box in sorted(candidates, key=lambda box: (area(box), box)):
            if self._is_drawn(box) and len(taken & corners_of(box)) < 2:
                boxes.append(box)
                taken |= corners_of(box) & corners.keys()
        return boxes[::-1]

    def _partners(self, corners: dict[Point, Arm], axis: Arm) -> dict[Point, Point]:
        """Map each corner to the far end of its horizontal or vertical edge, as `axis` says.

        That end is the matching corner, or the cell at which the edge meets another box.
        """
        partners = _pair_up(corners, axis)
        for corner in corners.keys() - partners.keys():
            end = self.line_end(corner, corners[corner] & axis)
            if self.arms(*end) & corners[corner] & ~axis:
                partners[corner] = end
        return partners

    def line_end(self, start: Point, direction: Arm) -> Point:
        """Follow a line from `start`, and return the first cell that is not a straight stroke."""
        x, y = start
        sign = 1 if direction in (Arm.RIGHT, Arm.DOWN) else -1
        if direction in Arm.HORIZONTAL:
            ahead = self.line(y)[x::sign]
            return x + sign * _distance_to_end(ahead, Arm.HORIZONTAL), y
        ahead = self._cells[x :: self._cols][y::sign]
        return x, y + sign * _distance_to_end(ahead, Arm.VERTICAL)

    def _is_drawn(self, box: Region) -> bool:
        """Tell whether half of a box's border is drawn. Titles and dialogs may cover the rest."""
        x, y, width, height = box
        across = self._row(box, y) + self._row(box, y + height - 1)
        along = self._column(box, x) + self._column(box, x + width - 1)
        drawn = _count(across, HORIZONTALS) + _count(along, VERTICALS)
        return min(width, height) > 2 and 2 * drawn >= len(across) + len(along)

    def _panes(self, box: Region) -> Iterator[Region]:
        """Yield the parts into which lines from edge to edge cut a box."""
        left, top, width, height = box
        right, bottom = left + width - 1, top + height - 1
        xs = [
            x
            for x in range(left + 2, right - 1)
            if self.arms(x, top) & Arm.DOWN
            and self.arms(x, bottom) & Arm.UP
            and 2 * _count(self._column(box, x), VERTICALS) > height - 2
        ]
        ys = [
            y
            for y in range(top + 2, bottom - 1)
            if self.arms(left, y) & Arm.RIGHT and self.arms(right, y) & Arm.LEFT
        ]
        if xs:
            parts = [_between((a, top), (b, bottom)) for a, b in pairwise([left, *xs, right])]
        else:
            parts = [_between((left, a), (right, b)) for a, b in pairwise([top, *ys, bottom])]
        for part in parts:
            yield from [part] if part == box else self._panes(part)

    def _title(self, box: Region) -> str:
        """Return the first words on a box's top edge."""
        edge = self._frame.grid[box.y].cells(self._cols)[box.x + 1 : box.x + box.width - 1]
        labels = STROKES.split("".join(edge))
        return next((label.strip() for label in labels if any(map(str.isalnum, label))), "")

    def arms(self, x: int, y: int) -> Arm:
        """Return the directions in which lines leave a cell."""
        if (char := self.at(x, y)) != "+":
            return ARMS.get(char, Arm(0))
        # A plus sign has the arms that its neighbours meet.
        meets = {
            Arm.UP: self.at(x, y - 1) == "|",
            Arm.DOWN: self.at(x, y + 1) == "|",
            Arm.LEFT: self.at(x - 1, y) in "-=>",
            Arm.RIGHT: self.at(x + 1, y) in "-=<",
        }
        return Arm(sum(arm for arm, met in meets.items() if met))

    def at(self, x: int, y: int) -> str:
        """Return a cell's character, or a space if the cell is off the screen."""
        inside = 0 <= x < self._cols and 0 <= y < self._frame.rows
        return self._cells[y * self._cols + x] if inside else " "

    def line(self, y: int) -> str:
        return self._cells[y * self._cols : (y + 1) * self._cols]

    def _row(self, box: Region, y: int) -> str:
        """Return the cells of row `y` between the box's sides."""
        start = y * self._cols + box.x
        return self._cells[start + 1 : start + box.width - 1]

    def _column(self, box: Region, x: int) -> str:
        """Return the cells of column `x` between the box's top and bottom."""
        return self._cells[x :: self._cols][box.y + 1 : box.y + box.height - 1]


def _distance_to_end(cells: str, axis: Arm) -> int:
    """Return the index of the first cell after `cells[0]` that is not a straight line along
    `axis`.
    """
    return 1 + len(cells[1:]) - len(cells[1:].lstrip(STRAIGHT[axis]))


def _count(cells: str, strokes: set[str]) -> int:
    return sum(map(strokes.__contains__, cells))


def _pair_up(corners: dict[Point, Arm], axis: Arm) -> dict[Point, Point]:
    """Map each corner to its partner along its row or column, matching them like brackets."""
    unclosed: dict[tuple[int, Arm], list[Point]] = defaultdict(list)
    partners: dict[Point, Point] = {}
    for (x, y), arms in corners.items():
        line = y if axis is Arm.HORIZONTAL else x
        stack = unclosed[line, arms & ~axis]
        if arms & axis & (Arm.RIGHT | Arm.DOWN):
            stack.append((x, y))
        elif stack:
            partner = stack.pop()
            partners |= {(x, y): partner, partner: (x, y)}
    return partners
