"""Writes the styles of a frame as text: a line for each style, with the cells that have it."""

from collections import defaultdict
from collections.abc import Sequence

from textmcp.core.frame import Frame, Row, Style

MAX_STYLE_BYTES = 6000


def style_runs(frame: Frame, left: int = 0, top: int = 0) -> str:
    """Return the styles of a frame for a reply. `left` and `top` are added to each position."""
    all_lines = style_lines(frame.grid, left, top)
    if not all_lines:
        return "styles: none"
    lines = ["styles (rows:columns, both ends included):"]
    size = 0
    for index, line in enumerate(all_lines):
        if size > MAX_STYLE_BYTES:
            lines.append(f"… {len(all_lines) - index} more styles; read a region for those")
            break
        lines.append(line)
        size += len(line)
    return "\n".join(lines)


def style_lines(grid: Sequence[Row], left: int = 0, top: int = 0) -> list[str]:
    """Return a line for each style, with its cells as `y:x0-x1`. Equal runs stack as `y0-y1`."""
    # For each style and each range of columns, these are the ranges of rows that have it.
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
