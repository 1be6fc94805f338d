"""The few spans of a step's frame that stand out as a selection, which plain text would hide."""

from typing import NamedTuple

from textmcp.analysis.selection.screen_text import ScreenText
from textmcp.analysis.selection.selection_tracker import SelectionTracker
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
        spans = SelectionTracker().follow(step.frame.visible()).spans
    if not spans:
        return []
    screen = ScreenText(step.frame.visible())
    return [Highlight(span, screen.text(span)) for span in spans]
