"""This module finds the steps at which a text came onto the screen, or scrolled past it."""

from collections.abc import Iterable, Iterator

from textmcp.core.step import Step
from textmcp.terminal.sought_text import SoughtText

MAX_ROWS = 5


def appearances(steps: Iterable[Step], text: str) -> Iterator[tuple[Step, list[str]]]:
    """Yield each step in which `text` came into view or scrolled off, with a few matching rows."""
    pattern, was_shown = SoughtText(text), False
    for step in steps:
        if step.frame:
            frame = step.frame.visible()
            matches = pattern.search(frame.grid, frame.cols)
            spans = [span for match in matches for span in match.spans]
            above = filter(pattern.is_in, step.lines_above or ())
            rows = [f"scrolled off  {line.strip()}" for line in above]
            if not was_shown:
                rows += (f"{span}  {frame.grid[span.y].text.strip()}" for span in spans)
            if rows:
                yield step, rows[:MAX_ROWS]
            was_shown = bool(spans)
