"""The few spans of a frame that stand out as a selection, which plain text would hide.

Programs show a selection in one of two ways: they fill the cells behind it, or they draw it in
another ink than its siblings. Each way has a module that proposes spans, and this one chooses.
"""

from typing import NamedTuple

from textmcp.render.standout.fills import filled_spans
from textmcp.render.standout.inks import inked_spans
from textmcp.render.standout.sheet import Evidence, Sheet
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
    findings = filled_spans(sheet)
    if all(finding.evidence < Evidence.IN_LIST for finding in findings):
        filled_rows = {finding.span.y for finding in findings}
        findings[:0] = [inked for inked in inked_spans(sheet) if inked.span.y not in filled_rows]
    # A mere guess is worth its bytes only when there is nothing better.
    enough = min(max((finding.evidence for finding in findings), default=0), Evidence.IN_ROW)
    spans = [span for span, evidence in findings if evidence >= enough]
    return [Highlight(span, sheet.text(span)) for span in spans[:MAX_HIGHLIGHTS]]
