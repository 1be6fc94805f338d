"""This module picks out an app's view: the rows that it draws and redraws.

That is the whole of the alternate screen. On the main screen, the view lies below earlier output.
"""

from collections.abc import Sequence
from dataclasses import replace

from textmcp.core.frame import Frame, Row
from textmcp.terminal.emulator import Terminal


def view_top(terminal: Terminal, resize_epochs: Sequence[int]) -> int:
    """Return the row at which the view begins, which is negative if that has scrolled off.

    An inline app's view is what it last drew for a resize. If it draws nothing then, it is what
    came since it hid the cursor. Mere printed output has no view, and gives the screen's height.
    """
    frame = terminal.frame()
    if frame.alt_screen:
        return 0
    epochs = [*reversed(resize_epochs), *([] if frame.cursor_visible else [terminal.hidden_epoch])]
    return next((rows[0] for rows in map(terminal.rows_drawn_since, epochs) if rows), frame.rows)


def used_rows(frame: Frame) -> int:
    """Return how many rows reach down to the last text, or to the cursor if that is lower."""
    return 1 + max(y for y, line in enumerate(frame.lines) if line or y == frame.cursor[1])


def view_from(frame: Frame, top: int) -> Frame | None:
    """Return the rows in use from `top` down, or None if the cursor is not among them."""
    top, (x, y) = max(top, 0), frame.cursor
    grid = frame.grid[top : used_rows(frame)]
    return replace(frame, grid=grid, cursor=(x, y - top)) if y >= top else None


def placed_at(view: Frame, top: int) -> Frame:
    """Return a view with blank rows above it, so that it begins at row `top`."""
    return replace(view, grid=(Row(),) * top + view.grid)


def without_rows_above(frame: Frame, top: int) -> Frame:
    """Blank the rows above a view, which hold what the resizes have left of it.

    A screen with a cursor stays whole, since a shell's view is just its prompt.
    """
    if frame.cursor_visible or not 0 < top < frame.rows:
        return frame
    return placed_at(replace(frame, grid=frame.grid[top:]), top)
