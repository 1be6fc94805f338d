"""The styles of a frame as text: a line for each style, with the cells that have it."""

from collections import defaultdict
from collections.abc import Sequence

from textmcp.core.frame import Frame, Row, Style

MAX_STYLE_BYTES = 6000


def style_runs(frame: Frame, left: int = 0, top: int = 0) -> str:
    every = style_lines(frame.grid, left, top)
    lines, size = ["styles (rows:columns, both ends included):"], 0
    for index, line in enumerate(every):
        if size > MAX_STYLE_BYTES:
            lines.append(f"… {len(every) - index} more styles; read a region for those")
            break
        lines.append(line)
        size += len(line)
    return "\n".join(lines) if every else "styles: none"


def style_lines(grid: Sequence[Row], left: int = 0, top: int = 0) -> list[str]:
    """A line for each style, with its cells as `y:x0-x1`. Equal runs down a column are joined."""
    areas: dict[Style, dict[tuple[int, int], list[range]]] = defaultdict(dict)
    for y, row in enumerate(grid, top):
        for start, end, style in row.runs:
            stacks = areas[style].setdefault((start + left, end + left), [])
            first = stacks.pop().start if stacks and stacks[-1].stop == y else y
            stacks.append(range(first, y + 1))
    lines = []
    for style, columns in areas.items():
        boxes = sorted((ys.start, *xs, ys.stop) for xs, rows in columns.items() for ys in rows)
        cells = " ".join(f"{_ends(y0, y1)}:{_ends(x0, x1)}" for y0, x0, x1, y1 in boxes)
        lines.append(f"{style}: {cells}")
    return lines


def _ends(start: int, stop: int) -> str:
    return str(start) if stop == start + 1 else f"{start}-{stop - 1}"
