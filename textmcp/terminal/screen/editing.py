"""This module inserts, deletes and erases the characters, rows and columns of a screen.

Each public function carries out one control sequence, and takes that sequence's parameters. Erased
cells take the current background colour.
"""

from textmcp.terminal.screen.line import Line
from textmcp.terminal.screen.pen import PROTECTED
from textmcp.terminal.screen.screen import Screen

# The parameter of an erase says what it covers.
_TO_END, _TO_START, _ALL, _HISTORY = range(4)


def insert_lines(screen: Screen, count: int = 0) -> None:
    _move_lines(screen, count or 1)


def delete_lines(screen: Screen, count: int = 0) -> None:
    _move_lines(screen, -(count or 1))


def _move_lines(screen: Screen, distance: int) -> None:
    cursor = screen.cursor
    if cursor.is_in_margins:
        screen.buffer.move_lines(cursor.margins, cursor.y, distance, screen.pen)
        cursor.x = cursor.margins.left


def insert_characters(screen: Screen, count: int = 0) -> None:
    _move_characters(screen, count or 1)


def delete_characters(screen: Screen, count: int = 0) -> None:
    _move_characters(screen, -(count or 1))


def _move_characters(screen: Screen, distance: int) -> None:
    cursor = screen.cursor
    cursor.cancel_wrap()
    if cursor.margins.left <= cursor.x < cursor.margins.right:
        screen.buffer.lines[cursor.y].shift(cursor.x, cursor.margins.right, distance, screen.pen)


def insert_columns(screen: Screen, count: int = 0) -> None:
    _move_columns(screen, screen.cursor.column, count or 1)


def delete_columns(screen: Screen, count: int = 0) -> None:
    _move_columns(screen, screen.cursor.column, -(count or 1))


def scroll_left(screen: Screen, count: int = 0) -> None:
    _move_columns(screen, screen.cursor.margins.left, -(count or 1))


def scroll_right(screen: Screen, count: int = 0) -> None:
    _move_columns(screen, screen.cursor.margins.left, count or 1)


def back_index(screen: Screen) -> None:
    """Move the cursor left a column. At the left margin, scroll the text right instead (DECBI)."""
    if screen.cursor.column == screen.cursor.margins.left:
        scroll_right(screen)
    else:
        screen.cursor_back()


def forward_index(screen: Screen) -> None:
    """Move the cursor right a column. At the right margin, scroll the text left instead (DECFI)."""
    if screen.cursor.column == screen.cursor.margins.right - 1:
        scroll_left(screen)
    else:
        screen.cursor_forward()


def _move_columns(screen: Screen, left: int, distance: int) -> None:
    if screen.cursor.is_in_margins:
        screen.buffer.move_columns(screen.cursor.margins, left, distance, screen.pen)


def erase_characters(screen: Screen, count: int = 0) -> None:
    cursor = screen.cursor
    cursor.cancel_wrap()
    end = min(cursor.x + (count or 1), screen.columns)
    screen.buffer.lines[cursor.y].erase(cursor.x, end, screen.pen)


def erase_in_line(screen: Screen, how: int = _TO_END, *, selective: bool = False) -> None:
    cursor, buffer = screen.cursor, screen.buffer
    if how == _TO_END:
        # zsh and Node wrap a long line, and then erase the new row to go on in it. zsh and fish
        # also wrap a run of spaces, to start a prompt on a row of its own.
        unwrap_after = "  " if screen.rules.keeps_wraps_on_erase else ""
        # While a wrap is pending, x is past the last cell. So the common "text, erase to the end"
        # keeps all of a text that fills its row.
        buffer.erase_cells(cursor.y, cursor.x, screen.columns, screen.pen, selective, unwrap_after)
    elif how == _TO_START:
        buffer.erase_cells(cursor.y, 0, cursor.column + 1, screen.pen, selective)
    elif how == _ALL:
        buffer.erase_cells(cursor.y, 0, screen.columns, screen.pen, selective)


def erase_in_display(screen: Screen, how: int = _TO_END, *, selective: bool = False) -> None:
    x, y = screen.cursor.x, screen.cursor.y
    rows = {_TO_END: range(y + 1, screen.lines), _TO_START: range(y), _ALL: range(screen.lines)}
    if how == _HISTORY:
        screen.history.clear()
    elif how in rows:
        screen.buffer.erase_rows(rows[how], screen.pen, selective)
        erase_in_line(screen, how, selective=selective)
        if how == _TO_END and x == y == 0 and not selective:
            screen.buffer.unwrap_above(0)


def set_protection(screen: Screen, how: int = 0) -> None:
    """Mark the text that is drawn from now on as protected if `how` is 1, or else as unprotected.

    The selective erase sequences, `CSI ? J` and `CSI ? K`, leave protected text in place.
    """
    screen.pen = screen.pen | PROTECTED if how == 1 else screen.pen & ~PROTECTED


def draw_alignment_pattern(screen: Screen) -> None:
    """Fill the screen with the letter E, reset the margins, and send the cursor home."""
    screen.cursor.reset_margins()
    screen.cursor.move_to(1, 1)
    cols = screen.columns
    screen.buffer.lines = [Line(["E"] * cols, [screen.epoch] * cols) for _ in range(screen.lines)]


def fill_rectangle(
    screen: Screen, code: int = 0, top: int = 0, left: int = 0, bottom: int = 0, right: int = 0
) -> None:
    rows, columns = _rectangle(screen, top, left, bottom, right)
    if code < 256 and chr(code).isprintable():
        width = len(columns)
        for y in rows:
            screen.buffer.lines[y].write(columns.start, chr(code) * width, [screen.pen] * width)


def erase_rectangle(
    screen: Screen, top: int = 0, left: int = 0, bottom: int = 0, right: int = 0
) -> None:
    rows, columns = _rectangle(screen, top, left, bottom, right)
    for y in rows:
        screen.buffer.lines[y].erase(columns.start, columns.stop, screen.pen)


def copy_rectangle(screen: Screen, *parameters: int) -> None:
    top, left, bottom, right, _page, to_top, to_left, *_ = (*parameters, *[0] * 7)
    rows, columns = _rectangle(screen, top, left, bottom, right)
    to_rows, to_columns = _rectangle(screen, to_top, to_left, 0, 0)
    columns = columns[: len(to_columns)]
    lines = screen.buffer.lines
    parts = [lines[y].part(columns.start, columns.stop) for y in rows if columns]
    for y, part in zip(to_rows, parts, strict=False):
        lines[y].paste(to_columns.start, part)


def _rectangle(screen: Screen, top: int, left: int, bottom: int, right: int) -> tuple[range, range]:
    """Return the ranges of rows and columns, counted from 0, of a rectangle that the app gave.

    The app's edges count from 1, and 0 means as far as possible. If the range of columns is empty,
    so is the range of rows.
    """
    rows, columns = range(screen.lines), range(screen.columns)
    if screen.cursor.origin_mode:
        margins = screen.cursor.margins
        rows, columns = range(margins.top, margins.bottom), range(margins.left, margins.right)
    columns = columns[(left or 1) - 1 : right or None]
    rows = rows[(top or 1) - 1 : bottom or None] if columns else range(0)
    return rows, columns
