"""What the checks report, and the arithmetic of rectangles that they share."""

from typing import Literal, NamedTuple

from textmcp.core.formatting import one_line, quoted
from textmcp.core.frame import Region

NOWHERE = Region(0, 0, 0, 0)
MAX_QUOTED = 40  # characters

Kind = Literal["crash", "unreachable", "clipped", "overlap", "border", "contrast"]  # worst first


class Fault(NamedTuple):
    kind: Kind
    words: str


def excerpt(text: str) -> str:
    return quoted(one_line(" ".join(text.split()), MAX_QUOTED))


def is_empty(region: Region) -> bool:
    return region.width <= 0 or region.height <= 0


def intersection(one: Region, other: Region) -> Region:
    x, y = max(one.x, other.x), max(one.y, other.y)
    right = min(one.x + one.width, other.x + other.width)
    bottom = min(one.y + one.height, other.y + other.height)
    return Region(x, y, right - x, bottom - y) if x < right and y < bottom else NOWHERE


def with_shadow(box: Region) -> Region:
    """A dialog, with the margin and the shadow that toolkits draw around its border."""
    return Region(box.x - 2, box.y - 1, box.width + 6, box.height + 3)
