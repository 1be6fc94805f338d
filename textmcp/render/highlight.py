"""The few spans of a frame that stand out as a selection."""

from collections import Counter
from typing import NamedTuple

from textmcp.terminal.frame import Frame, Span

MAX_HIGHLIGHTS = 4


class Highlight(NamedTuple):
    span: Span
    text: str


def highlights(frame: Frame) -> list[Highlight]:
    """The spans that look selected, best first."""
    filled = [
        (y, run, (run.style.inverse, run.style.bg))
        for y, row in enumerate(frame.grid[:-1])
        for run in row.runs[:50]
        if run.style.inverse or run.style.bg is not None
    ]
    uses = Counter(fill for _, _, fill in filled)
    rare = [(y, run) for y, run, fill in filled if uses[fill] <= 2]
    found = []
    for y, run in rare[:MAX_HIGHLIGHTS]:
        if text := "".join(frame.grid[y].cells(frame.cols)[run.start : run.end]).strip():
            found.append(Highlight(Span(run.start, y, run.end - run.start), text))
    return found
