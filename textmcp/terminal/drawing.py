"""The second layer: drawing text on the grid, and the wrapping and scrolling that follow."""

from collections.abc import Sequence

from pyte import modes

from textmcp.terminal.charsets import Charsets
from textmcp.terminal.cursor import CursorScreen, private
from textmcp.terminal.history import History
from textmcp.terminal.line import Line, split_cells
from textmcp.terminal.pen import BACKGROUND, EPOCH, FILLER, Pen

REVERSE_WRAP = private(45)

# Holds the place of a line that is in the history already, until it scrolls off.
PLACEHOLDER = Line([], [])


class DrawingScreen(CursorScreen):
    history: History
    epoch: Pen = EPOCH  # what is drawn now carries this in its pen

    def reset(self) -> None:
        super().reset()
        self.grid = self.blank_lines(self.lines, 0)
        self.alt_screen = False
        self.pen = self.epoch
        self.last_drawn = ""
        self.use_charsets(Charsets())

    def blank_lines(self, count: int, pen: Pen) -> list[Line]:
        return [Line.blank(self.columns, pen) for _ in range(count)]

    def start_epoch(self) -> None:
        self.epoch += EPOCH
        self.pen += EPOCH

    def use_charsets(self, charsets: Charsets) -> None:
        self.charsets = charsets
        self.translates = charsets.translates

    def designate_charset(self, slot: int, name: str) -> None:
        self.use_charsets(self.charsets.designate(slot, name))

    def lock_charset(self, slot: int) -> None:
        self.use_charsets(self.charsets._replace(locked=slot))

    def borrow_charset(self, slot: int) -> None:
        self.use_charsets(self.charsets._replace(single=slot))

    def shift_in(self) -> None:
        if self.charsets.locked:
            self.lock_charset(0)

    def shift_out(self) -> None:
        self.lock_charset(1)

    def draw(self, data: str) -> None:
        """Draw text that is not empty and holds no control characters."""
        if self.translates:
            data = self.charsets.translate(data)
            if self.charsets.single is not None:
                self.use_charsets(self.charsets._replace(single=None))
        cells: Sequence[str] = data
        if not data.isascii():
            marks, cells = split_cells(data)
            if marks:
                self._add_marks(marks)
            if not cells:
                return
        self.last_drawn = cells[-1] or cells[-2]
        cursor = self.cursor
        end = cursor.x + len(cells)
        if end < self.right and modes.IRM not in self.mode:
            self.grid[cursor.y].write(cursor.x, cells, self.pen)
            cursor.x = end
        else:
            self._draw_cells(cells)

    def repeat(self, count: int = 0) -> None:
        if not self.last_drawn:
            return
        _, cells = split_cells(self.last_drawn[0])
        # Once the screen is full, further whole rows would change nothing on it.
        per_row = (self.right - self.left) // len(cells)
        enough = self.columns + per_row * (self.lines + 1)
        count = min(count or 1, enough + (count - enough) % per_row)
        self._draw_cells(list(cells) * count)

    def _add_marks(self, marks: str) -> None:
        x = self.cursor.x
        if x:
            self.grid[self.cursor.y].add_marks(x - 1 if x < self.columns else self.column, marks)

    def _draw_cells(self, cells: Sequence[str]) -> None:
        start, total = 0, len(cells)
        while start < total:
            if self.cursor.x < self.columns:
                end = start + self.right_edge - self.cursor.x
                if end < total and not cells[end]:
                    end -= 1
                if end > start:
                    self._put(cells[start:end])
                    start = end
                    continue
            if modes.DECAWM not in self.mode:
                self._draw_unwrapped(cells[start:])
                return
            self._wrap()

    def _put(self, cells: Sequence[str]) -> None:
        """Draw cells that fit before the right edge."""
        cursor, edge = self.cursor, self.right_edge
        line = self.grid[cursor.y]
        if modes.IRM in self.mode:
            line.shift(cursor.x, edge, len(cells), self.pen)
        line.write(cursor.x, cells, self.pen)
        cursor.x += len(cells)
        if cursor.x == edge:
            cursor.x, self.wrap_column = self.columns, edge - 1

    def _draw_unwrapped(self, cells: Sequence[str]) -> None:
        """Draw cells over each other in the last column, where wide ones have no room."""
        for cell, following in zip(cells, [*cells[1:], " "], strict=True):
            if cell and following:
                self.cursor.x = self.column
                self._put([cell])
            elif len(cell) > 1:
                self._add_marks(cell[1:])

    def _wrap(self) -> None:
        cursor = self.cursor
        line = self.grid[cursor.y]
        if cursor.x < self.columns:
            line.write(cursor.x, " ", self.pen & BACKGROUND | FILLER)
        if self.full_width and (cursor.y + 1 < self.lines or self.bottom == self.lines):
            line.set_wrapped(True)
        last_drawn = self.last_drawn
        self.index()
        cursor.x, self.last_drawn = self.left, last_drawn

    def cursor_back(self, count: int | None = None) -> None:
        count = count or 1
        if REVERSE_WRAP in self.mode and modes.DECAWM in self.mode:
            cursor = self.cursor
            while count > cursor.x and cursor.y and self.grid[cursor.y - 1].wrapped:
                count -= cursor.x
                cursor.x, cursor.y = self.columns, cursor.y - 1
            cursor.x = max(cursor.x - count, 0)
        else:
            super().cursor_back(count)

    def index(self) -> None:
        cursor = self.cursor
        self.last_drawn = ""
        if cursor.x == self.columns:
            cursor.x = self.wrap_column
        if cursor.y + 1 == self.bottom:
            if self.left <= cursor.x < self.right:
                self.scroll_up()
        elif cursor.y + 1 < self.lines:
            cursor.y += 1

    def next_line(self) -> None:
        self.carriage_return()
        self.index()

    def reverse_index(self) -> None:
        self.cursor.x = self.column
        if self.cursor.y != self.top:
            self.cursor_up()
        elif self.in_margins:
            self.scroll_down()

    def scroll_up(self, count: int = 0) -> None:
        if self.top or self.right - self.left < self.columns:
            self.move_lines(self.top, -(count or 1))
            return
        grid, columns = self.grid, self.columns
        for _ in range(min(count, self.bottom) or 1):
            line = grid.pop(0)
            grid.insert(self.bottom - 1, Line.blank(columns, self.pen))
            if not self.alt_screen and line is not PLACEHOLDER:
                self.history.push(line, columns)

    def scroll_down(self, count: int = 0) -> None:
        self.move_lines(self.top, count or 1)

    def move_lines(self, top: int, distance: int) -> None:
        """Move what lies from row `top` to the margins down (or up, if negative)."""
        count = min(abs(distance), self.bottom - top)
        region = self.grid[top : self.bottom]
        blanks = self.blank_lines(count, self.pen)
        moved = blanks + region[:-count] if distance > 0 else region[count:] + blanks
        if self.full_width:
            self.grid[top : self.bottom] = moved
            self.break_above(top)
            if distance > 0:
                self.break_above(self.bottom)
        else:
            parts = [line.part(self.left, self.right) for line in moved]
            for line, part in zip(region, parts, strict=True):
                line.paste(self.left, part)

    def break_above(self, y: int) -> None:
        """Note that row `y` no longer continues the row above."""
        if y:
            self.grid[y - 1].set_wrapped(False)
