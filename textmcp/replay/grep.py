"""Finding the steps at which a text came onto the screen."""

from collections.abc import Iterable, Iterator

from textmcp.journal.model import Step
from textmcp.terminal.search import Pattern


def appearances(steps: Iterable[Step], text: str) -> Iterator[tuple[Step, list[str]]]:
    """Each step that shows `text` when the frame before did not, with the rows that hold it."""
    pattern, was_shown = Pattern(text), False
    for step in steps:
        if step.frame:
            frame = step.frame.visible()
            spans = [span for m in pattern.search(frame.grid, frame.cols) for span in m.spans]
            if spans and not was_shown:
                yield step, [f"{span}  {frame.grid[span.y].text.strip()}" for span in spans[:5]]
            was_shown = bool(spans)
