"""This module draws text on a screen at the cursor, and wraps it at the right edge.

Text is drawn as cells. A cell is a string that holds the text of one column. A wide character takes
two cells: the character, and then an empty string.
"""

from collections.abc import Sequence

from textmcp.core.widths import Widths, joined_width, measure, split_at_joiners, to_cells
from textmcp.terminal.screen.line import MAX_CELL_LENGTH
from textmcp.terminal.screen.mode_switches import AUTOWRAP, INSERT
from textmcp.terminal.screen.pen import BACKGROUND, FILLER, Pen
from textmcp.terminal.screen.screen import Screen


def draw_cells(screen: Screen, cells: Sequence[str], pens: list[Pen]) -> None:
    """Draw text that is already split into cells at the cursor, each in its style from `pens`.

    No cell may be one that combines with its neighbour, such as a lone accent. The call may change
    `screen.pen`.
    """
    if not cells:
        return
    if screen.charsets.translates:
        cells = _translate(screen, cells)
    cursor = screen.cursor
    end, edge = cursor.x + len(cells), cursor.margins.right
    if end <= edge and INSERT not in screen.modes.enabled:
        screen.buffer.lines[cursor.y].write(cursor.x, cells, pens)
        cursor.x = end
        if end == edge:
            cursor.defer_wrap(edge - 1)
    else:
        _draw_wrapping(screen, cells, pens)
    screen.last_drawn = cells[-1] or cells[-2]


def draw_text(screen: Screen, text: str) -> None:
    """Draw `text` at the cursor in the current style, including wide and combining characters.

    The text must not be empty or hold control characters.
    """
    if screen.charsets.translates:
        text = "".join(_translate(screen, text))
    if screen.widths != "graphemes":
        _draw_code_points(screen, text)
        return
    # A grapheme grows on the screen a code point at a time, as it must if a chunk ends in it.
    for index, piece in enumerate(split_at_joiners(text)):
        may_join = index % 2 == 1
        if piece and not (may_join and _join_previous(screen, piece)):
            _draw_code_points(screen, piece)


def repeat_last_character(screen: Screen, count: int = 0) -> None:
    char = screen.last_drawn[-1:]
    if not char:
        return
    _, cells = _split_into_cells(char, screen.widths)
    # Once the screen is full, further whole rows would change nothing on it.
    margins = screen.cursor.margins
    per_row = (margins.right - margins.left) // len(cells)
    enough = screen.columns + per_row * (screen.lines + 1)
    count = min(count or 1, enough + (count - enough) % per_row)
    _draw_wrapping(screen, cells * count, [screen.pen] * len(cells) * count)
    screen.last_drawn = char


def _translate(screen: Screen, characters: Sequence[str]) -> list[str]:
    translated = screen.charsets.translate(characters)
    if screen.charsets.single is not None:
        screen.charsets = screen.charsets.shift_once(None)
    return translated


def _split_into_cells(text: str, widths: Widths) -> tuple[str, list[str]]:
    """Split `text` into screen cells. Return its leading zero-width characters, and the cells."""
    digits = measure(text, widths)
    marks, *cells = to_cells(text, digits)
    if "0" in digits:
        cells = [cell[:MAX_CELL_LENGTH] for cell in cells]
    return marks, cells


def _join_previous(screen: Screen, char: str) -> bool:
    """Add `char` to the character before the cursor, if the two form one grapheme.

    Return whether it was added. A skin tone after an emoji is an example.
    """
    cursor = screen.cursor
    if not cursor.x:
        return False
    line = screen.buffer.lines[cursor.y]
    x, cell = line.character_at(cursor.previous_column)
    width = joined_width(cell, char)
    if not width:
        return False
    next_x, _ = line.character_at(x + 1)
    widens = width == 2 and next_x != x
    has_room = not cursor.is_wrap_pending or AUTOWRAP in screen.modes.enabled
    if widens and has_room:
        cursor.x = x
        if INSERT in screen.modes.enabled:
            line.shift(x, cursor.right_edge, -1, screen.pen)
        _draw_wrapping(screen, [(cell + char)[:MAX_CELL_LENGTH], ""], [screen.pen] * 2)
    else:
        line.add_marks(x, char)
    return True


def _draw_code_points(screen: Screen, text: str) -> None:
    marks, cells = _split_into_cells(text, screen.widths)
    if marks:
        _add_marks(screen, marks)
    if cells:
        _draw_wrapping(screen, cells, [screen.pen] * len(cells))
        screen.last_drawn = (cells[-1] or cells[-2])[0]


def _add_marks(screen: Screen, marks: str) -> None:
    cursor = screen.cursor
    if cursor.x:
        screen.buffer.lines[cursor.y].add_marks(cursor.previous_column, marks)


def _draw_wrapping(screen: Screen, cells: Sequence[str], pens: list[Pen]) -> None:
    cursor = screen.cursor
    start, total = 0, len(cells)
    while start < total:
        if cursor.x < screen.columns:
            edge = cursor.right_edge
            end = start + edge - cursor.x
            if end < total and not cells[end]:  # A wide character moves to the next row whole.
                end -= 1
            if end > start:
                _draw_within_row(screen, cells[start:end], pens[start:end], edge)
                start = end
                continue
        if AUTOWRAP not in screen.modes.enabled:
            _draw_in_last_column(screen, cells[start:], pens[start:])
            return
        screen.pen = pens[start]
        _wrap(screen)


def _draw_within_row(screen: Screen, cells: Sequence[str], pens: list[Pen], edge: int) -> None:
    """Draw cells that fit between the cursor and column `edge`."""
    cursor = screen.cursor
    line = screen.buffer.lines[cursor.y]
    if INSERT in screen.modes.enabled:
        line.erase_wide_across(cursor.x, pens[0])  # The first cell would, if they came one by one.
        line.shift(cursor.x, edge, len(cells), pens[-1])
    line.write(cursor.x, cells, pens)
    cursor.x += len(cells)
    if cursor.x == edge:
        cursor.defer_wrap(edge - 1)


def _draw_in_last_column(screen: Screen, cells: Sequence[str], pens: list[Pen]) -> None:
    """Draw the text that overflows a row while autowrap is off.

    Each character overwrites the last column. Wide characters do not fit there, and are dropped.
    """
    for cell, following, pen in zip(cells, [*cells[1:], " "], pens, strict=True):
        if cell and following:
            screen.cursor.cancel_wrap()
            _draw_within_row(screen, [cell], [pen], screen.cursor.right_edge)
        elif len(cell) > 1:
            _add_marks(screen, cell[1:])


def _wrap(screen: Screen) -> None:
    cursor = screen.cursor
    line = screen.buffer.lines[cursor.y]
    if cursor.x < screen.columns:
        line.write(cursor.x, " ", [screen.pen & BACKGROUND | FILLER])
    has_next_row = cursor.y + 1 < screen.lines or cursor.margins.bottom == screen.lines
    if has_next_row and not cursor.has_side_margins:
        line.set_wrapped(True)
    screen.index()
    cursor.x = cursor.margins.left
