"""The fifth layer: the main and the alternate screen, their saved cursors, and resizing both."""

from typing import NamedTuple

from pyte import modes

from textmcp.terminal.screen.charsets import Charsets
from textmcp.terminal.screen.editing import EditingScreen
from textmcp.terminal.screen.line import BY_APP, Line
from textmcp.terminal.screen.pen import EPOCH, Pen
from textmcp.terminal.screen.reflow import reflow

# The private modes that switch screens. They differ in what else they do.
ALT_SCREEN, ALT_SCREEN_CLEARED_AFTER, ALT_SCREEN_WITH_CURSOR = 47, 1047, 1049
ALT_SCREENS = (ALT_SCREEN, ALT_SCREEN_CLEARED_AFTER, ALT_SCREEN_WITH_CURSOR)


class SavedCursor(NamedTuple):
    x: int = 0
    y: int = 0
    wrap_pending: bool = False
    pen: Pen = 0
    charsets: Charsets = Charsets()
    origin_mode: bool = False


class BufferedScreen(EditingScreen):
    def reset(self) -> None:
        super().reset()
        self.other_grid = self.blank_lines(self.lines, 0)
        self.saved = self.other_saved = SavedCursor()

    def save_cursor(self) -> None:
        self.saved = SavedCursor(
            self.column,
            self.cursor.y,
            self.cursor.x == self.columns,
            self.pen % EPOCH,
            self.charsets,
            modes.DECOM in self.mode,
        )

    def restore_cursor(self) -> None:
        saved = self.saved
        self.pen = saved.pen + self.epoch
        self.use_charsets(saved.charsets)
        self.switch(modes.DECOM, saved.origin_mode)
        left, top = self.origin
        self.cursor_position(max(saved.y - top, 0) + 1, max(saved.x - left, 0) + 1)
        if saved.wrap_pending and self.cursor.x + 1 == self.right_edge:
            self.cursor.x, self.wrap_column = self.columns, self.cursor.x

    def enter_alt_screen(self, mode: int) -> None:
        if mode == ALT_SCREEN_WITH_CURSOR:
            self.save_cursor()
        if not self.alt_screen:
            self._swap_buffers()
        if mode == ALT_SCREEN_WITH_CURSOR:
            self.grid = self.blank_lines(self.lines, self.pen)

    def leave_alt_screen(self, mode: int) -> None:
        if self.alt_screen:
            if mode == ALT_SCREEN_CLEARED_AFTER:
                self.grid = self.blank_lines(self.lines, self.pen)
            self._swap_buffers()
        if mode == ALT_SCREEN_WITH_CURSOR:
            self.restore_cursor()

    def _swap_buffers(self) -> None:
        self.alt_screen = not self.alt_screen
        self.grid, self.other_grid = self.other_grid, self.grid
        self.saved, self.other_saved = self.other_saved, self.saved

    def resize(self, lines: int | None = None, columns: int | None = None) -> None:
        rows, cols = lines or self.lines, columns or self.columns
        if (rows, cols) != (self.lines, self.columns):
            (self._resize_on_alt if self.alt_screen else self._resize_on_main)(cols, rows)
            self.lines, self.columns, self.wrap_column = rows, cols, cols - 1
            self.reset_margins()

    def _resize_on_main(self, cols: int, rows: int) -> None:
        cursor = self.cursor
        x, y = cursor.x if self.full_width else self.column, cursor.y
        self.grid, cursor.x, cursor.y = self._refit(self.grid, cols, rows, x, y)
        self.other_grid = self._crop(self.other_grid, cols, rows)
        self.saved = self.saved._replace(y=max(self.saved.y + cursor.y - y, 0))

    def _resize_on_alt(self, cols: int, rows: int) -> None:
        cursor, saved = self.cursor, self.other_saved
        lost = max(cursor.y + 1 - rows, 0)
        self.grid = self._crop(self.grid[lost:], cols, rows)
        cursor.x, cursor.y = min(self.column, cols - 1), cursor.y - lost
        # The main screen's cursor is the saved one, to which the app will return.
        x, y = min(saved.x + saved.wrap_pending, self.columns), min(saved.y, self.lines - 1)
        self.other_grid, x, y = self._refit(self.other_grid, cols, rows, x, y)
        self.other_saved = saved._replace(x=min(x, cols - 1), y=y, wrap_pending=x == cols)

    def _crop(self, grid: list[Line], cols: int, rows: int) -> list[Line]:
        """The alternate screen's grid at a new size. Its app will redraw it."""
        if cols != self.columns:
            for line in grid:
                line.truncate(cols)
                line.set_wrapped(False)
        return _fill(grid, rows)

    def _refit(
        self, grid: list[Line], cols: int, rows: int, x: int, y: int
    ) -> tuple[list[Line], int, int]:
        """The main screen's grid at a new size, and the new place of its cursor.

        A full screen keeps its bottom row, trading lines with the history. Any other keeps its top
        row for as long as the rest fits. Either way the cursor stays on the screen.
        """
        used = 1 + max(row for row, line in enumerate(grid) if row == y or not line.is_blank)
        above = self.history.take(0, self.columns)
        lines, y, top = above + grid[:used], y + len(above), len(above)
        if cols != self.columns:
            for line in lines:
                if line.wrapped == BY_APP:
                    line.set_wrapped(False)
                elif line.wrapped:
                    line.pad(self.columns)
            _, _, top = reflow(lines, cols, 0, top)
            lines, x, y = reflow(lines, cols, x, y)
        if used == len(grid):
            above = self.history.take(rows - len(lines), cols)
            lines, y, top = above + lines, y + len(above), 0
        top = min(max(len(lines) - rows, top), y)
        for line in lines[:top]:
            self.history.put(line, cols)
        return _fill(lines[top:], rows), x, y - top


def _fill(lines: list[Line], rows: int) -> list[Line]:
    return lines[:rows] + [Line([], []) for _ in range(rows - len(lines))]
