"""The few spans of a step's frame that stand out as a selection, which plain text would hide."""

from typing import NamedTuple

from textmcp.analysis.selection.sheet import Sheet
from textmcp.analysis.selection.trail import Trail
from textmcp.core.frame import Span
from textmcp.core.step import Step


class Highlight(NamedTuple):
    span: Span
    text: str


def highlights(step: Step) -> list[Highlight]:
    """Best first. Where the session stored none, as in an imported cast, the frame must tell."""
    if step.frame is None:
        return []
    spans = step.highlights
    if spans is None:
        spans = Trail().follow(step.frame.visible()).spans
    if not spans:
        return []
    sheet = Sheet(step.frame.visible())
    return [Highlight(span, sheet.text(span)) for span in spans]
