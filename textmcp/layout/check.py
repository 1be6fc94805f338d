"""Every check of one screen: by its tree where the app has one, and else by what is drawn."""

from collections.abc import Sequence

from textmcp.journal.model import Json
from textmcp.layout.borders import border_faults
from textmcp.layout.components import TreeCheck, components_of
from textmcp.layout.contrast import Label, contrast_faults, labels_of
from textmcp.layout.faults import Fault, with_shadow
from textmcp.layout.phrases import lost_text
from textmcp.render.outline import Drawing
from textmcp.render.standout.dialogs import MIN_DIMMED
from textmcp.terminal.frame import Frame, Region

BLACKS = (0, 16, "#000000")


def tree_faults(root: Json, frames: Sequence[Frame], theme: str) -> list[Fault]:
    components = list(components_of(root))
    # What shows through a modal is in none of its components.
    leaves = [each.bounds for each in components[1:] if each.is_leaf and not each.is_disabled]
    labels = [
        label for label in labels_of(frames[-1], theme) if any(_holds(b, label) for b in leaves)
    ]
    return [*TreeCheck(components, frames).faults(), *contrast_faults(labels, theme)]


def screen_faults(frame: Frame, roomy: Frame | None, theme: str) -> list[Fault]:
    labels = list(labels_of(frame, theme))
    for box in Drawing(frame).boxes():
        labels = _without_backdrop(labels, box)
    lost = lost_text(frame, roomy) if roomy else ()
    return [*lost, *border_faults(frame), *contrast_faults(labels, theme)]


def _without_backdrop(labels: list[Label], box: Region) -> list[Label]:
    """A dialog may dim the rest of the screen, or cast a black shadow on it."""
    outside = [label for label in labels if not _holds(box, label)]
    if len(outside) >= MIN_DIMMED and 2 * sum(label.is_faint for label in outside) > len(outside):
        return [label for label in labels if _holds(box, label)]
    shaded = {
        each for each in outside if each.style.bg in BLACKS and _holds(with_shadow(box), each)
    }
    return [label for label in labels if label not in shaded]


def _holds(region: Region, label: Label) -> bool:
    return region.contains(label.span.x, label.span.y)
