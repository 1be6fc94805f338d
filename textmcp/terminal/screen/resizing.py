"""This module resizes the main screen and the alternate screen, and moves the cursor to match.

The main screen's text is wrapped again. The alternate screen is cropped, as its app will redraw it.
"""

from textmcp.terminal.screen.buffer import Buffer
from textmcp.terminal.screen.cursor import Cursor
from textmcp.terminal.screen.line import WRAPPED_BY_APP, Line
from textmcp.terminal.screen.reflow import reflow


def resize_on_main(main: Buffer, alternate: Buffer, cursor: Cursor, cols: int, rows: int) -> None:
    """Resize the main and the alternate screen, for when the main one is showing.

    The cursor keeps its place in the text, which is wrapped again.
    """
    x = cursor.column if cursor.has_side_margins else cursor.x
    y = cursor.y
    cursor.x, cursor.y = _rewrap(main, cols, rows, x, y)
    _crop(alternate, cols, rows)
    saved = main.saved_cursor
    main.saved_cursor = saved._replace(y=max(saved.y + cursor.y - y, 0))


def resize_on_alternate(
    main: Buffer, alternate: Buffer, cursor: Cursor, cols: int, rows: int
) -> None:
    """Resize the main and the alternate screen, for when the alternate one is showing.

    Rows are dropped from its top if the cursor's row would otherwise be cut off.
    """
    lost_rows = max(cursor.y + 1 - rows, 0)
    del alternate.lines[:lost_rows]
    _crop(alternate, cols, rows)
    cursor.x = min(cursor.column, cols - 1)
    cursor.y -= lost_rows
    # The main screen's cursor is the saved one, to which the app will return.
    saved = main.saved_cursor
    x = min(saved.x + saved.wrap_pending, main.cols)
    y = min(saved.y, len(main.lines) - 1)
    x, y = _rewrap(main, cols, rows, x, y)
    main.saved_cursor = saved._replace(x=min(x, cols - 1), y=y, wrap_pending=x == cols)


def _crop(buffer: Buffer, cols: int, rows: int) -> None:
    if cols != buffer.cols:
        for line in buffer.lines:
            line.truncate(cols)
            line.set_wrapped(False)
    _replace_lines(buffer, buffer.lines, cols, rows)


def _rewrap(main: Buffer, cols: int, rows: int, x: int, y: int) -> tuple[int, int]:
    """Wrap the main screen's text at a new size, and return where the cursor at `x`, `y` went.

    If the bottom row was in use, the text stays anchored to the bottom, and lines move to or from
    the scrollback. Otherwise it stays anchored to the top, as long as it fits. Either way the
    cursor stays on the screen.
    """
    history = main.history
    assert history
    used = 1 + max(row for row, line in enumerate(main.lines) if row == y or not line.is_blank)
    above = history.take(0, main.cols)
    lines = above + main.lines[:used]
    top = len(above)
    y += top
    if cols != main.cols:
        for line in lines:
            if line.wrapped == WRAPPED_BY_APP:
                line.set_wrapped(False)
            elif line.wrapped:
                line.pad(main.cols)
        _, _, top = reflow(lines, cols, 0, top)
        lines, x, y = reflow(lines, cols, x, y)
    if used == len(main.lines):
        above = history.take(rows - len(lines), cols)
        lines = above + lines
        y += len(above)
        top = 0
    top = min(max(len(lines) - rows, top), y)
    for line in lines[:top]:
        history.put(line, cols)
    _replace_lines(main, lines[top:], cols, rows)
    return x, y - top


def _replace_lines(buffer: Buffer, lines: list[Line], cols: int, rows: int) -> None:
    buffer.cols = cols
    buffer.lines = lines[:rows] + buffer.blank_lines(rows - len(lines), 0)
