"""This module finds the view of an inline app, and puts back the rows that resizes disturbed.

An inline app draws its view on the main screen, below earlier output. To redraw, it moves up by as
many rows as it last drew. A resize wraps those rows again, or pushes some out of the cursor's
reach, so parts of the old view stay behind as stray rows.
"""

from collections.abc import Iterable
from itertools import takewhile

from textmcp.terminal.screen.pen import Pen
from textmcp.terminal.screen.screen import Screen


def rows_drawn_since(screen: Screen, epoch: Pen) -> list[int]:
    """Return the numbers of the rows that were drawn on in `epoch` or later, from the top down.

    Rows that have gone on into the scrollback have negative numbers.
    """

    def is_new(pens: Iterable[Pen]) -> bool:
        return max(pens, default=0) >= epoch

    rows = [y for y, line in enumerate(screen.buffer.lines) if is_new(line.pens)]
    if screen.alt_screen:
        return rows
    above = (pens for _, _, pens, _, _ in screen.history.newest_first())
    recent = takewhile(lambda pens: not pens or is_new(pens), above)  # An empty row has no epoch.
    return [-n for n, pens in enumerate(recent, 1) if pens][::-1] + rows


def put_back(screen: Screen, kept: Screen, redrawn: Iterable[int], shift: int) -> None:
    """Give `screen` the main rows and the scrollback of `kept`, an earlier copy of the same size.

    The `redrawn` rows stay. They and the cursor move down by `shift`, to where the view was.
    """
    lines = kept.main.lines
    for y in redrawn:
        if 0 <= y < screen.lines and 0 <= y + shift < screen.lines:
            lines[y + shift] = screen.main.lines[y]
    screen.main.lines, screen.main.saved_cursor = lines, kept.main.saved_cursor
    screen.cursor.y = min(max(screen.cursor.y + shift, 0), screen.lines - 1)
    screen.history.rewind_to(kept.history)
