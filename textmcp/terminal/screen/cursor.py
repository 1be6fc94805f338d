"""The first layer over pyte's screen: where the cursor is, and the margins and tabs that stop it.

As in pyte, `cursor.x == columns` means that a wrap is pending. The cursor then shows on the last
cell written, which `column` gives.
"""

import pyte
from pyte import modes

from textmcp.core.frame import MAX_COLS


def private(number: int) -> int:
    """A DEC private mode, as pyte keeps it in `mode`."""
    return number << 5


TAB_WIDTH = 8
# Copies of a screen share its tab stops, so a change replaces the set.
DEFAULT_TAB_STOPS = set(range(TAB_WIDTH, MAX_COLS, TAB_WIDTH))


class CursorScreen(pyte.Screen):
    def reset(self) -> None:
        self.cursor = pyte.screens.Cursor(0, 0)
        self.wrap_column = self.columns - 1
        self.tabstops = DEFAULT_TAB_STOPS
        self.reset_margins()

    def reset_margins(self) -> None:
        # `bottom` and `right` are the first row and column outside.
        self.top, self.bottom = 0, self.lines
        self.left, self.right = 0, self.columns

    def switch(self, mode: int, on: bool) -> None:
        (self.mode.add if on else self.mode.discard)(mode)

    @property
    def column(self) -> int:
        x = self.cursor.x
        return x if x < self.columns else self.wrap_column

    @property
    def origin(self) -> tuple[int, int]:
        """The cell from which the app counts positions."""
        return (self.left, self.top) if modes.DECOM in self.mode else (0, 0)

    @property
    def left_edge(self) -> int:
        """The column where moving left stops. A margin holds only a cursor on its inner side."""
        return self.left if self.column >= self.left else 0

    @property
    def right_edge(self) -> int:
        return self.right if self.column < self.right else self.columns

    @property
    def in_margins(self) -> bool:
        return self.top <= self.cursor.y < self.bottom and self.left <= self.column < self.right

    @property
    def full_width(self) -> bool:
        return self.right - self.left == self.columns

    def set_margins(self, top: int | None = None, bottom: int | None = None) -> None:
        top, bottom = (top or 1) - 1, min(bottom or self.lines, self.lines)
        if bottom - top >= 2:
            self.top, self.bottom = top, bottom
            self.cursor_position()

    def set_side_margins(self, left: int = 0, right: int = 0) -> None:
        left, right = (left or 1) - 1, min(right or self.columns, self.columns)
        if right - left >= 2:
            self.left, self.right = left, right
            self.cursor_position()

    def cursor_position(self, line: int | None = None, column: int | None = None) -> None:
        x, y = column or 1, line or 1
        right, bottom = self.columns, self.lines
        if modes.DECOM in self.mode:
            x, y, right, bottom = x + self.left, y + self.top, self.right, self.bottom
        cursor = self.cursor
        cursor.x = (x if x < right else right) - 1
        cursor.y = (y if y < bottom else bottom) - 1

    def cursor_to_column(self, column: int | None = None) -> None:
        y = self.cursor.y
        self.cursor_position(1, column)
        self.cursor.y = y

    def cursor_to_line(self, line: int | None = None) -> None:
        x = self.column
        self.cursor_position(line, 1)
        self.cursor.x = x

    def cursor_column_relative(self, count: int = 0) -> None:
        self.cursor_to_column(max(self.column - self.origin[0], 0) + 1 + (count or 1))

    def cursor_line_relative(self, count: int = 0) -> None:
        self.cursor_to_line(max(self.cursor.y - self.origin[1], 0) + 1 + (count or 1))

    def cursor_up(self, count: int | None = None) -> None:
        cursor = self.cursor
        cursor.x = self.column
        cursor.y = max(cursor.y - (count or 1), self.top if cursor.y >= self.top else 0)

    def cursor_down(self, count: int | None = None) -> None:
        cursor = self.cursor
        edge = self.bottom if cursor.y < self.bottom else self.lines
        cursor.x = self.column
        cursor.y = min(cursor.y + (count or 1), edge - 1)

    def cursor_forward(self, count: int | None = None) -> None:
        self.cursor.x = min(self.column + (count or 1), self.right_edge - 1)

    def cursor_back(self, count: int | None = None) -> None:
        self.cursor.x = max(self.column - (count or 1), self.left_edge)

    def carriage_return(self) -> None:
        if self.left:
            self.cursor.x = self.left if modes.DECOM in self.mode else self.left_edge
        else:
            self.cursor.x = 0

    def tab(self, count: int = 0) -> None:
        if self.cursor.x < self.columns:
            last = self.right_edge - 1
            self._tab_along(range(self.cursor.x + 1, last), count, last)

    def tab_back(self, count: int = 0) -> None:
        first = min(self.origin[0], self.column)
        self._tab_along(range(self.column - 1, first, -1), count, first)

    def _tab_along(self, columns: range, count: int, end: int) -> None:
        for x in columns:
            if x in self.tabstops and (count := count - 1) <= 0:
                self.cursor.x = x
                return
        self.cursor.x = end

    def set_tab_stop(self) -> None:
        self.tabstops = self.tabstops | {self.column}

    def clear_tab_stop(self, how: int = 0) -> None:
        if how == 0:
            self.tabstops = self.tabstops - {self.column}
        else:
            super().clear_tab_stop(how)
