"""This module defines the faults that the layout checks report, and the geometry that the
checks share.
"""

from typing import Literal, NamedTuple

from textmcp.core.formatting import one_line, quoted
from textmcp.core.frame import Region

EMPTY_REGION = Region(0, 0, 0, 0)
MAX_QUOTED_CHARS = 40

# The worst kind comes first.
Kind = Literal["crash", "unreachable", "clipped", "overlap", "border", "contrast"]


class Fault(NamedTuple):
    kind: Kind
    words: str


def excerpt(text: str) -> str:
    return quoted(one_line(" ".join(text.split()), MAX_QUOTED_CHARS))


def is_empty(region: Region) -> bool:
    return region.width <= 0 or region.height <= 0


def intersection(one: Region, other: Region) -> Region:
    x, y = max(one.x, other.x), max(one.y, other.y)
    right = min(one.x + one.width, other.x + other.width)
    bottom = min(one.y + one.height, other.y + other.height)
    return Region(x, y, right - x, bottom - y) if x < right and y < bottom else EMPTY_REGION


def with_shadow(box: Region) -> Region:
    """Return a dialog's box, grown by the margin and the shadow that toolkits draw around it."""
    return Region(box.x - 2, box.y - 1, box.width + 6, box.height + 3)
