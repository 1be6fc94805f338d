"""Gives the spans of a step's frame that stand out as a selection, which plain text hides."""

from typing import NamedTuple

from textmcp.analysis.selection.screen_text import ScreenText
from textmcp.analysis.selection.selection_tracker import SelectionTracker
from textmcp.core.frame import Span
from textmcp.core.step import Step


class Highlight(NamedTuple):
    span: Span
    text: str


def highlights(step: Step) -> list[Highlight]:
    """Return a step's highlights, the likeliest first.

    Where the session stored none, as in an imported cast, they are worked out from the frame alone.
    """
    if step.frame is None:
        return []
    frame = step.frame.visible()
    spans = step.highlights
    if spans is None:
        spans = SelectionTracker().follow(frame).spans
    if not spans:
        return []
    screen = ScreenText(frame)
    return [Highlight(span, screen.text(span)) for span in spans]
