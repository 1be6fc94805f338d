"""The few spans of a frame that stand out as a selection, which plain text would hide.

Programs show a selection in one of two ways: they fill the cells behind it, or they draw it in
another ink than its siblings. Each has a module that proposes spans, and this one chooses.
"""

from typing import NamedTuple

from textmcp.render.standout.fills import filled_spans
from textmcp.render.standout.inks import inked_spans
from textmcp.render.standout.sheet import Sheet
from textmcp.terminal.frame import Frame, Span

MAX_HIGHLIGHTS = 4


class Highlight(NamedTuple):
    span: Span
    text: str


def highlights(frame: Frame) -> list[Highlight]:
    """The spans that look selected, best first."""
    if not any(row.runs for row in frame.grid):
        return []
    sheet = Sheet(frame)
    filled, inked = filled_spans(sheet), inked_spans(sheet)
    rows_filled = {span.y for span in filled.sure}
    sure = filled.sure + [span for span in inked.sure if span.y not in rows_filled]
    return [
        Highlight(
            span, "".join(frame.grid[span.y].cells(frame.cols)[span.x :][: span.width]).strip()
        )
        for span in (sure or inked.doubtful or filled.doubtful)[:MAX_HIGHLIGHTS]
    ]
