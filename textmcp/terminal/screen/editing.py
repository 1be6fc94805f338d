"""The fourth layer: inserting, deleting and erasing. What is erased takes the pen's background."""

from typing import Any

from pyte import modes

from textmcp.terminal.screen.drawing import DrawingScreen
from textmcp.terminal.screen.line import Line
from textmcp.terminal.screen.pen import PROTECTED


class EditingScreen(DrawingScreen):
    def insert_lines(self, count: int | None = None) -> None:
        self._move_lines_at_cursor(count or 1)

    def delete_lines(self, count: int | None = None) -> None:
        self._move_lines_at_cursor(-(count or 1))

    def _move_lines_at_cursor(self, distance: int) -> None:
        if self.in_margins:
            self.move_lines(self.cursor.y, distance)
            self.cursor.x = self.left

    def insert_characters(self, count: int | None = None) -> None:
        self._shift_at_cursor(count or 1)

    def delete_characters(self, count: int | None = None) -> None:
        self._shift_at_cursor(-(count or 1))

    def _shift_at_cursor(self, distance: int) -> None:
        x = self.cursor.x = self.column
        if self.left <= x < self.right:
            self.grid[self.cursor.y].shift(x, self.right, distance, self.pen)

    def insert_columns(self, count: int = 0) -> None:
        self._shift_columns(self.column, count or 1)

    def delete_columns(self, count: int = 0) -> None:
        self._shift_columns(self.column, -(count or 1))

    def scroll_left(self, count: int = 0) -> None:
        self._shift_columns(self.left, -(count or 1))

    def scroll_right(self, count: int = 0) -> None:
        self._shift_columns(self.left, count or 1)

    def back_index(self) -> None:
        if self.column == self.left:
            self.scroll_right()
        else:
            self.cursor_back()

    def forward_index(self) -> None:
        if self.column == self.right - 1:
            self.scroll_left()
        else:
            self.cursor_forward()

    def _shift_columns(self, x: int, distance: int) -> None:
        if self.in_margins:
            for line in self.grid[self.top : self.bottom]:
                line.shift(x, self.right, distance, self.pen)

    def erase_characters(self, count: int | None = None) -> None:
        x = self.cursor.x = self.column
        self.grid[self.cursor.y].erase(x, min(x + (count or 1), self.columns), self.pen)

    def erase_in_line(self, how: int = 0, private: bool = False) -> None:
        # While a wrap is pending the cursor counts as past the last cell, so that the common
        # "text, erase to the end" keeps all of a text that fills its row.
        x, y = self.cursor.x, self.cursor.y
        if how == 0:
            # zsh and Node wrap a long line, and then erase the new row to go on in it. zsh and fish
            # also wrap a run of spaces, to start a prompt on a row of its own.
            self._erase(y, x, self.columns, private, breaks_after="" if self.is_legacy else "  ")
        elif how == 1:
            self._erase(y, 0, self.column + 1, private)
        elif how == 2:
            self._erase(y, 0, self.columns, private)

    def erase_in_display(self, how: int = 0, private: bool = False, *_: Any, **__: Any) -> None:
        if how == 3:
            self.history.clear()
        elif how < 3:
            y = self.cursor.y
            rows = (range(y + 1, self.lines), range(y), range(self.lines))[how]
            if private:
                for row in rows:
                    self._erase(row, 0, self.columns, selective=True)
            elif rows:
                self.grid[rows.start : rows.stop] = self.blank_lines(len(rows), self.pen)
                self.break_above(rows.start)
            self.erase_in_line(how, private)
            if how == 0 and self.cursor.x == y == 0 and not private:
                self.break_above(0)

    def selective_erase_in_line(self, how: int = 0) -> None:
        self.erase_in_line(how, private=True)

    def selective_erase_in_display(self, how: int = 0) -> None:
        self.erase_in_display(how, private=True)

    def protect(self, how: int = 0) -> None:
        self.pen = self.pen | PROTECTED if how == 1 else self.pen & ~PROTECTED

    def _erase(self, y: int, start: int, end: int, selective: bool, breaks_after: str = "") -> None:
        line = self.grid[y]
        if selective and any(pen & PROTECTED for pen in line.pens):
            line.pad(end)
            for x in range(start, end):
                if not line.pens[x] & PROTECTED:
                    line.erase(x, x + 1, self.pen)
                    line.pad(end)
            return
        line.erase(start, end, self.pen)
        if start < end == self.columns:
            line.set_wrapped(False)
            if not start:
                self.break_above(y, breaks_after)

    def alignment_display(self) -> None:
        self.reset_margins()
        self.cursor_position()
        self.grid = [Line(["E"] * self.columns, [self.epoch] * self.columns) for _ in self.grid]

    def fill_rectangle(
        self, code: int = 0, top: int = 0, left: int = 0, bottom: int = 0, right: int = 0
    ) -> None:
        rows, columns = self._rectangle(top, left, bottom, right)
        if code < 256 and chr(code).isprintable():
            for y in rows:
                self.grid[y].write(
                    columns.start, chr(code) * len(columns), [self.pen] * len(columns)
                )

    def erase_rectangle(self, top: int = 0, left: int = 0, bottom: int = 0, right: int = 0) -> None:
        rows, columns = self._rectangle(top, left, bottom, right)
        for y in rows:
            self.grid[y].erase(columns.start, columns.stop, self.pen)

    def copy_rectangle(self, *parameters: int) -> None:
        top, left, bottom, right, _page, to_top, to_left, *_ = (*parameters, *[0] * 7)
        rows, columns = self._rectangle(top, left, bottom, right)
        to_rows, to_columns = self._rectangle(to_top, to_left, 0, 0)
        columns = columns[: len(to_columns)]
        parts = [self.grid[y].part(columns.start, columns.stop) for y in rows if columns]
        for y, part in zip(to_rows, parts, strict=False):
            self.grid[y].paste(to_columns.start, part)

    def _rectangle(self, top: int, left: int, bottom: int, right: int) -> tuple[range, range]:
        """The rows and columns between these one-based edges. Without columns, no rows either."""
        rows, columns = range(self.lines), range(self.columns)
        if modes.DECOM in self.mode:
            rows, columns = range(self.top, self.bottom), range(self.left, self.right)
        columns = columns[(left or 1) - 1 : right or None]
        return rows[(top or 1) - 1 : bottom or None] if columns else range(0), columns
