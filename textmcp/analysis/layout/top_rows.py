"""This module finds the rows of an app's view that lie above the top of the screen.

A view that is too tall keeps its last rows on the screen. The first ones scroll off, or the app
leaves them out, as Bubble Tea does.
"""

from collections.abc import Iterator, Sequence

from textmcp.analysis.layout.faults import Fault, excerpt
from textmcp.analysis.selection.screen_text import FIELD, one_char_per_cell
from textmcp.core.formatting import count
from textmcp.core.frame import Frame, Row, Span


def rows_left_out(frame: Frame, tall: Frame) -> Sequence[Row]:
    """Return the first rows of the view `tall`, if `frame` shows just the rest of it.

    `tall` is what the app draws on a terminal of the same width, with rows to spare. An app that
    adapts to the height keeps its first row, or its cursor's. A few rows may differ, as a clock's.
    """
    extra = max(tall.rows - frame.rows, 0)
    pairs = zip(frame.lines, tall.lines[extra:], strict=False)
    alike = [line == tall_line for line, tall_line in pairs if line]
    has_cursor_moved = frame.cursor_visible and frame.cursor[1] + extra != tall.cursor[1]
    is_rest = 2 * sum(alike) > len(alike) and alike[0] and not has_cursor_moved
    return tall.grid[:extra] if is_rest else ()


def top_faults(above: Sequence[Row], frame: Frame) -> Iterator[Fault]:
    """Yield one fault for the rows `above` the screen, which quotes the first text in them."""
    if not any(row.text for row in above) or _is_scrolled_list(above, frame):
        return
    phrases = (
        (Span(found.start(), y, len(found[0])), row)
        for y, row in enumerate(above, -len(above))
        for found in FIELD.finditer(one_char_per_cell(row))
        if any(map(str.isalnum, found[0]))
    )
    size = f"the view is {count(len(above), 'row')} too tall"
    if first := next(phrases, None):
        span, row = first
        text = "".join(row.cells(span.columns.stop)[span.x :])
        yield Fault("clipped", f"{excerpt(text)} {span} is above the screen: {size}")
    else:
        yield Fault("border", f"a border is above the screen: {size}")


def _is_scrolled_list(above: Sequence[Row], frame: Frame) -> bool:
    """Tell whether the rows above are only more of a list that rises from a prompt, as in fzf."""
    lines = [row.text for row in (*above, frame.grid[0])]
    indents = {len(line) - len(line.lstrip()) for line in lines}
    return frame.cursor_visible and all(lines) and len(indents) == 1
