"""This module gives box-drawing, block and braille characters as polygons.

A font's own glyphs for these leave gaps, since they do not fill a cell of our choosing. Here each
is derived from its Unicode name, in terms that suit a cell of any size, so that neighbours meet
on whole pixels. PNG, SVG and the HTML viewer all draw these same shapes.
"""

import math
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

# A place along one axis is a fraction of the cell, plus so many widths of a stroke.
Offset = tuple[float, float]
Polygon = list[tuple[Offset, Offset]]
# A line's two edges are given in widths of a stroke from the middle of the cell.
LineEdges = tuple[int, int]

START, MIDDLE, END = (0, 0), (0.5, 0), (1, 0)
LIGHT, HEAVY, DOUBLE = ((-1, 0),), ((-1, 1),), ((-2, -1), (0, 1))
WEIGHTS = {"LIGHT": LIGHT, "SINGLE": LIGHT, "HEAVY": HEAVY, "DOUBLE": DOUBLE}
AXES = {"HORIZONTAL": ("LEFT", "RIGHT"), "VERTICAL": ("UP", "DOWN")}
DASHES = {"DOUBLE": 2, "TRIPLE": 3, "QUADRUPLE": 4}
SHADES = {"LIGHT": 0.25, "MEDIUM": 0.5, "DARK": 0.75}
NUMERATORS = {"THREE": 3, "FIVE": 5, "SEVEN": 7}
DENOMINATORS = {"FULL": 1, "HALF": 2, "QUARTER": 4, "EIGHTH": 8}
BRAILLE_DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))
CORNER_RADIUS = 3  # This is in widths of a stroke.
POWERLINE_ARROWS: dict[str, Polygon] = {
    "\ue0b0": [(START, START), (END, MIDDLE), (START, END)],
    "\ue0b2": [(END, START), (END, END), (START, MIDDLE)],
}


class Shape(NamedTuple):
    polygons: list[Polygon]
    opacity: float = 1

    def outlines(self, width: int, height: int) -> list[list[tuple[float, float]]]:
        """Return the shape's polygons as points in pixels, for a cell of `width` by `height`
        pixels.
        """
        stroke = max(1, round(width / 9))

        def pixel(offset: Offset, size: int) -> float:
            return math.floor(offset[0] * size + 0.5) + offset[1] * stroke

        return [[(pixel(x, width), pixel(y, height)) for x, y in p] for p in self.polygons]


@lru_cache(maxsize=4096)
def shape_of(cell: str) -> Shape | None:
    """Return the polygons that draw a box-drawing, block, braille or Powerline arrow character.

    Return None for any other text, which a font should draw.
    """
    if len(cell) != 1:
        return None
    name = unicodedata.name(cell, "")
    if "\u2500" <= cell <= "\u257f":
        return Shape(list(_box(name.removeprefix("BOX DRAWINGS "))))
    if "\u2591" <= cell <= "\u2593":
        return Shape([_rectangle(START, END, START, END)], SHADES[name.split()[0]])
    if "\u2580" <= cell <= "\u2595":
        return Shape([_block(name)])
    if "\u2596" <= cell <= "\u259f":
        return Shape([_quadrant(part) for part in name.split(" AND ")])
    if "\u2800" <= cell <= "\u28ff":
        return Shape([_dot(*dot) for bit, dot in enumerate(BRAILLE_DOTS) if ord(cell) >> bit & 1])
    return Shape([POWERLINE_ARROWS[cell]]) if cell in POWERLINE_ARROWS else None


def _box(name: str) -> Iterator[Polygon]:
    words = name.split()
    if "ARC" in words:
        yield _arc(1 if "RIGHT" in words else -1, 1 if "DOWN" in words else -1)
    elif "DIAGONAL" in words:
        if "UPPER RIGHT" not in name:
            yield _diagonal(top=0, bottom=1)
        if "UPPER LEFT" not in name:
            yield _diagonal(top=1, bottom=0)
    elif "DASH" in words:
        weight, number, _, axis = words
        count = DASHES[number]
        for dash in range(count):
            yield _line(axis, (dash / count, 0), ((dash + 1) / count, -1), WEIGHTS[weight][0])
    else:
        yield from _junction(_arms(name))


def _arms(name: str) -> dict[str, tuple[LineEdges, ...]]:
    """Return the lines that leave a box-drawing character in each direction, given its name.

    A weight holds until the next is named, so both arms of `LIGHT DOWN AND RIGHT` are light.
    """
    arms: dict[str, tuple[LineEdges, ...]] = {}
    lines: tuple[LineEdges, ...] = LIGHT
    for words in map(str.split, name.split(" AND ")):
        lines = next((WEIGHTS[word] for word in words if word in WEIGHTS), lines)
        for word in words:
            if word not in WEIGHTS:
                arms |= dict.fromkeys(AXES.get(word, (word,)), lines)
    return arms


def _junction(arms: dict[str, tuple[LineEdges, ...]]) -> Iterator[Polygon]:
    """Yield the rectangles that draw a box-drawing character such as `┼` or `╔`.

    Each of the `arms` is a line from an edge of the cell to its middle. It goes on over the
    crossing line, unless a double line stops it.
    """
    for axis, crossing in zip(AXES, reversed(AXES.values()), strict=True):
        back, forth = AXES[axis]
        edges = [edge for side in crossing for line in arms.get(side, LIGHT) for edge in line]
        walls = [arms.get(side) == DOUBLE for side in crossing]
        runs_through = back in arms and forth in arms
        for arm in AXES[axis]:
            for index, line in enumerate(arms.get(arm, ())):
                stops = walls[index] if arms[arm] == DOUBLE else all(walls) and not runs_through
                if arm == forth:
                    yield _line(axis, (0.5, 0 if stops else min(edges)), END, line)
                else:
                    yield _line(axis, START, (0.5, -1 if stops else max(edges)), line)


def _line(axis: str, start: Offset, end: Offset, line: LineEdges) -> Polygon:
    near, far = (0.5, line[0]), (0.5, line[1])
    if axis == "HORIZONTAL":
        return _rectangle(start, end, near, far)
    return _rectangle(near, far, start, end)


def _arc(dx: int, dy: int) -> Polygon:
    """Return a rounded corner whose arms leave the cell in the directions `dx` and `dy`."""

    def side(radius: float) -> Polygon:
        turns = (step * math.pi / 12 for step in range(7))
        curve: Polygon = [
            (
                (0.5, round(dx * (CORNER_RADIUS - radius * math.cos(turn)) - 0.5, 2)),
                (0.5, round(dy * (CORNER_RADIUS - radius * math.sin(turn)) - 0.5, 2)),
            )
            for turn in turns
        ]
        first = (curve[0][0], END if dy > 0 else START)
        last = (END if dx > 0 else START, curve[-1][1])
        return [first, *curve, last]

    return side(CORNER_RADIUS + 0.5) + side(CORNER_RADIUS - 0.5)[::-1]


def _diagonal(top: int, bottom: int) -> Polygon:
    upper: Polygon = [((top, -0.6), START), ((top, 0.6), START)]
    return [*upper, ((bottom, 0.6), END), ((bottom, -0.6), END)]


def _block(name: str) -> Polygon:
    """Return a block character's rectangle, from a name like `LOWER THREE EIGHTHS BLOCK`."""
    words = name.split()
    part = NUMERATORS.get(words[1], 1) / DENOMINATORS[words[-2].removesuffix("S")]
    start, end = ((1 - part, 0), END) if words[0] in ("LOWER", "RIGHT") else (START, (part, 0))
    if words[0] in ("LEFT", "RIGHT"):
        return _rectangle(start, end, START, END)
    return _rectangle(START, END, start, end)


def _quadrant(name: str) -> Polygon:
    left, right = (START, MIDDLE) if "LEFT" in name else (MIDDLE, END)
    top, bottom = (START, MIDDLE) if "UPPER" in name else (MIDDLE, END)
    return _rectangle(left, right, top, bottom)


def _dot(column: int, row: int) -> Polygon:
    x, y = (column + 0.5) / 2, (row + 0.5) / 4
    return _rectangle((x, -1), (x, 1), (y, -1), (y, 1))


def _rectangle(left: Offset, right: Offset, top: Offset, bottom: Offset) -> Polygon:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]
