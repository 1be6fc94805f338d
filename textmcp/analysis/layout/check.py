"""This module runs all the layout checks on one screen.

They use the app's tree of components if it reports one, and otherwise only what is drawn.
"""

from collections.abc import Sequence

from textmcp.analysis.box_drawing import Drawing
from textmcp.analysis.layout.borders import border_faults
from textmcp.analysis.layout.components import TreeCheck, components_of
from textmcp.analysis.layout.contrast import StyledText, contrast_faults, styled_texts
from textmcp.analysis.layout.faults import Fault, with_shadow
from textmcp.analysis.layout.lost_text import lost_text
from textmcp.core.frame import Frame, Region
from textmcp.core.json_objects import Json

BLACKS = (0, 16, "#000000")
MIN_DIMMED = 3  # A backdrop has at least so many texts.


def tree_faults(root: Json, frames: Sequence[Frame], theme: str) -> list[Fault]:
    """Return the layout faults, such as clipped text, in the app's tree of components at `root`.

    `frames` are the screens from just before and just after the tree was read.
    """
    components = list(components_of(root))
    # What shows through a modal is in none of its components.
    leaves = [each.bounds for each in components[1:] if each.is_leaf and not each.is_disabled]
    texts = [
        each
        for each in styled_texts(frames[-1], theme)
        if any(_holds(leaf, each) for leaf in leaves)
    ]
    return [*TreeCheck(components, frames).faults(), *contrast_faults(texts, theme)]


def screen_faults(frame: Frame, large: Frame | None, theme: str) -> list[Fault]:
    """Return the layout faults, such as broken borders, that can be seen in `frame`.

    `large` is the same screen drawn on a larger terminal, or None. It reveals text that was lost.
    """
    texts = list(styled_texts(frame, theme))
    for box in Drawing(frame).boxes():
        texts = _without_backdrop(texts, box)
    lost = lost_text(frame, large) if large else ()
    return [*lost, *border_faults(frame), *contrast_faults(texts, theme)]


def _without_backdrop(texts: list[StyledText], box: Region) -> list[StyledText]:
    """Return `texts` without those that a dialog in `box` has dimmed or cast a black shadow on."""
    outside = [each for each in texts if not _holds(box, each)]
    if len(outside) >= MIN_DIMMED and 2 * sum(each.is_faint for each in outside) > len(outside):
        return [each for each in texts if _holds(box, each)]
    shaded = {
        each for each in outside if each.style.bg in BLACKS and _holds(with_shadow(box), each)
    }
    return [each for each in texts if each not in shaded]


def _holds(region: Region, text: StyledText) -> bool:
    return region.contains(text.span.x, text.span.y)
