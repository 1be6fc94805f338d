"""The few spans of a step's frame that stand out as a selection, which plain text would hide."""

from typing import NamedTuple

from textmcp.journal.model import Step
from textmcp.render.standout.sheet import Sheet
from textmcp.render.standout.trail import Trail
from textmcp.terminal.frame import Span


class Highlight(NamedTuple):
    span: Span
    text: str


def highlights(step: Step) -> list[Highlight]:
    """Best first. Where the session stored none, as in an imported cast, the frame must tell."""
    if step.frame is None:
        return []
    frame = step.frame.visible()
    spans = Trail().follow(frame).spans if step.highlights is None else step.highlights
    return [Highlight(span, Sheet(frame).text(span)) for span in spans]
