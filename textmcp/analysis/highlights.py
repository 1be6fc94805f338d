"""This module gives a step's highlights: the parts of its screen that look selected.

An example is the current row of a menu, whose colour is lost in the screen's plain text.
"""

from typing import NamedTuple

from textmcp.analysis.selection.screen_text import ScreenText
from textmcp.analysis.selection.selection_tracker import SelectionTracker
from textmcp.core.frame import Span
from textmcp.core.step import Step


class Highlight(NamedTuple):
    span: Span
    text: str


def highlights(step: Step) -> list[Highlight]:
    """Return the place and text of each part of a step's screen that looks selected,
    likeliest first.

    If the step has none stored, as in an imported asciinema cast, they come from its frame alone.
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
