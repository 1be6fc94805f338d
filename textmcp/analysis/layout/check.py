"""Every check of one screen: by its tree where the app has one, and else by what is drawn."""

from collections.abc import Sequence

from textmcp.analysis.layout.borders import border_faults
from textmcp.analysis.layout.components import TreeCheck, components_of
from textmcp.analysis.layout.contrast import Wording, contrast_faults, wordings_of
from textmcp.analysis.layout.faults import Fault, with_shadow
from textmcp.analysis.layout.phrases import lost_text
from textmcp.analysis.outline import Drawing
from textmcp.core.frame import Frame, Region
from textmcp.core.json_objects import Json

BLACKS = (0, 16, "#000000")
MIN_DIMMED = 3  # A backdrop has at least so many texts.


def tree_faults(root: Json, frames: Sequence[Frame], theme: str) -> list[Fault]:
    components = list(components_of(root))
    # What shows through a modal is in none of its components.
    leaves = [each.bounds for each in components[1:] if each.is_leaf and not each.is_disabled]
    wordings = [
        each for each in wordings_of(frames[-1], theme) if any(_holds(b, each) for b in leaves)
    ]
    return [*TreeCheck(components, frames).faults(), *contrast_faults(wordings, theme)]


def screen_faults(frame: Frame, roomy: Frame | None, theme: str) -> list[Fault]:
    wordings = list(wordings_of(frame, theme))
    for box in Drawing(frame).boxes():
        wordings = _without_backdrop(wordings, box)
    lost = lost_text(frame, roomy) if roomy else ()
    return [*lost, *border_faults(frame), *contrast_faults(wordings, theme)]


def _without_backdrop(wordings: list[Wording], box: Region) -> list[Wording]:
    """A dialog may dim the rest of the screen, or cast a black shadow on it."""
    outside = [each for each in wordings if not _holds(box, each)]
    if len(outside) >= MIN_DIMMED and 2 * sum(each.is_faint for each in outside) > len(outside):
        return [each for each in wordings if _holds(box, each)]
    shaded = {
        each for each in outside if each.style.bg in BLACKS and _holds(with_shadow(box), each)
    }
    return [each for each in wordings if each not in shaded]


def _holds(region: Region, wording: Wording) -> bool:
    return region.contains(wording.span.x, wording.span.y)
