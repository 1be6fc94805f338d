"""This module writes the styles of a frame as text: a line for each style, with the cells that
have it.
"""

from collections import defaultdict
from collections.abc import Sequence

from textmcp.core.frame import Frame, Row, Style

MAX_STYLE_BYTES = 6000


def style_runs(frame: Frame, left: int = 0, top: int = 0) -> str:
    """Return the text that lists a frame's styles in a reply: a line for each, with its cells.

    `left` and `top` are added to each position, for a frame that was cropped from a larger one.
    """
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
    """Return a line for each style that lists its cells, such as `bold: 0:2-9 3-5:0-4`.

    Each entry is `rows:columns`. Neighbouring rows with the style in the same columns share one.
    """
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
