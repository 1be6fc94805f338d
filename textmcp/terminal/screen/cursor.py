"""This module keeps the cursor's position, and moves it within the screen and the margins."""

from dataclasses import dataclass
from typing import NamedTuple

import pyte

from textmcp.terminal.screen.charsets import Charsets
from textmcp.terminal.screen.pen import Pen


@dataclass(frozen=True, slots=True)
class Margins:
    """`Margins` are the edges of the part of the screen that scrolls.

    They count from 0, and `bottom` and `right` are exclusive.
    """

    top: int
    bottom: int
    left: int
    right: int


class SavedCursor(NamedTuple):
    """A `SavedCursor` holds the position and style that an app saves (DECSC) to
    restore later (DECRC).
    """

    x: int = 0
    y: int = 0
    wrap_pending: bool = False
    pen: Pen = 0
    charsets: Charsets = Charsets()
    origin_mode: bool = False


class Cursor(pyte.screens.Cursor):
    """A `Cursor` marks the cell where the next character goes, on a screen of `cols` by `rows`.

    As in pyte, `x == cols` means that a wrap is pending: the row is full, and the next character
    will start a new row. The cursor then shows on the last cell written, which `column` gives.
    """

    __slots__ = ("cols", "margins", "origin_mode", "rows", "wrap_column")

    def __init__(self, cols: int, rows: int) -> None:
        super().__init__(0, 0)
        self.origin_mode = False  # In this mode the app counts positions from the margins.
        self.set_screen_size(cols, rows)

    def set_screen_size(self, cols: int, rows: int) -> None:
        """Record a new screen size, and reset the margins to the whole screen. The
        cursor does not move.
        """
        self.cols, self.rows = cols, rows
        self.wrap_column = cols - 1
        self.reset_margins()

    # Margins

    def reset_margins(self) -> None:
        self.margins = Margins(0, self.rows, 0, self.cols)

    def reset_side_margins(self) -> None:
        self.margins = Margins(self.margins.top, self.margins.bottom, 0, self.cols)

    def set_margins(self, first: int, last: int) -> None:
        """Make rows `first` to `last` (counted from 1) the area that scrolls, and
        move to the top left.
        """
        top, bottom = (first or 1) - 1, min(last or self.rows, self.rows)
        if bottom - top >= 2:
            self.margins = Margins(top, bottom, self.margins.left, self.margins.right)
            self.move_to(1, 1)

    def set_side_margins(self, first: int, last: int) -> None:
        """Make columns `first` to `last` (from 1) the area that scrolls, and move to
        the top left.
        """
        left, right = (first or 1) - 1, min(last or self.cols, self.cols)
        if right - left >= 2:
            self.margins = Margins(self.margins.top, self.margins.bottom, left, right)
            self.move_to(1, 1)

    @property
    def has_side_margins(self) -> bool:
        return self.margins.right - self.margins.left < self.cols

    @property
    def is_in_margins(self) -> bool:
        margins = self.margins
        return (
            margins.top <= self.y < margins.bottom and margins.left <= self.column < margins.right
        )

    @property
    def left_edge(self) -> int:
        """Return the leftmost column that the cursor can move back to.

        That is the left margin, or 0 if the cursor is already left of that margin.
        """
        return self.margins.left if self.column >= self.margins.left else 0

    @property
    def right_edge(self) -> int:
        """Return the first column to the right that the cursor can't move or draw into."""
        return self.margins.right if self.column < self.margins.right else self.cols

    # Position

    @property
    def column(self) -> int:
        """Return the column in which the cursor is displayed.

        It differs from `x` only just after a row has been filled, when `x` is past the right edge.
        """
        return self.x if self.x < self.cols else self.wrap_column

    @property
    def previous_column(self) -> int:
        """Return the column just before the cursor, where the last character was drawn.

        If that character filled the row, the cursor is still displayed on it, and its column is
        returned.
        """
        return self.x - 1 if self.x < self.cols else self.wrap_column

    @property
    def is_wrap_pending(self) -> bool:
        return self.x == self.cols

    @property
    def origin(self) -> tuple[int, int]:
        """Return the x and y of the cell that the app addresses as row 1, column 1.

        That is the top left of the screen, or of the margins in origin mode (DECOM).
        """
        return (self.margins.left, self.margins.top) if self.origin_mode else (0, 0)

    @property
    def position_for_app(self) -> tuple[int, int]:
        """Return the cursor's row and column as they are reported to the app, counted from 1.

        In origin mode (DECOM) they are relative to the margins.
        """
        left, top = self.origin
        return max(self.y - top, 0) + 1, max(self.column - left, 0) + 1

    def defer_wrap(self, column: int) -> None:
        """Stay on the cell just drawn in `column`, and wrap when the next character comes."""
        self.wrap_column = column
        self.x = self.cols

    def cancel_wrap(self) -> None:
        self.x = self.column

    # Moves

    def move_to(self, row: int, column: int) -> None:
        """Move the cursor to a row and a column that count from 1, stopping at the screen's edges.

        In origin mode (DECOM) they count from the margins, and the cursor stops at those.
        """
        right, bottom = self.cols, self.rows
        if self.origin_mode:
            margins = self.margins
            row, column = row + margins.top, column + margins.left
            right, bottom = margins.right, margins.bottom
        self.x = (column if column < right else right) - 1
        self.y = (row if row < bottom else bottom) - 1

    def move_to_column(self, column: int) -> None:
        y = self.y
        self.move_to(1, column)
        self.y = y

    def move_to_row(self, row: int) -> None:
        x = self.column
        self.move_to(row, 1)
        self.x = x

    def up(self, count: int) -> None:
        top = self.margins.top
        self.cancel_wrap()
        self.y = max(self.y - count, top if self.y >= top else 0)

    def down(self, count: int) -> None:
        edge = self.margins.bottom if self.y < self.margins.bottom else self.rows
        self.cancel_wrap()
        self.y = min(self.y + count, edge - 1)

    def forward(self, count: int) -> None:
        self.x = min(self.column + count, self.right_edge - 1)

    def back(self, count: int) -> None:
        self.x = max(self.column - count, self.left_edge)

    def carriage_return(self) -> None:
        self.x = self.margins.left if self.origin_mode else self.left_edge

    def restore(self, saved: SavedCursor) -> None:
        """Move the cursor back to a saved position, and restore the saved origin mode (DECOM).

        If the cursor was about to wrap when saved, and is at the right edge again, it is about to
        wrap again.
        """
        self.origin_mode = saved.origin_mode
        left, top = self.origin
        self.move_to(max(saved.y - top, 0) + 1, max(saved.x - left, 0) + 1)
        if saved.wrap_pending and self.x + 1 == self.right_edge:
            self.defer_wrap(self.x)
