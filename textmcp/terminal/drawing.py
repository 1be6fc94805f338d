"""The second layer: drawing text on the grid, and the wrapping and scrolling that follow."""

from collections.abc import Sequence

from pyte.modes import DECAWM, IRM

from textmcp.terminal.charsets import Charsets
from textmcp.terminal.cursor import CursorScreen, private
from textmcp.terminal.history import History
from textmcp.terminal.line import Line, is_known_narrow, split_cells
from textmcp.terminal.pen import BACKGROUND, EPOCH, FILLER, Pen

REVERSE_WRAP = private(45)

# Holds the place of a line that is in the history already, until it scrolls off.
PLACEHOLDER = Line([], [])


class DrawingScreen(CursorScreen):
    history: History
    epoch: Pen = EPOCH  # what is drawn now carries this in its pen
    scrolled = 0  # the rows that output has ever pushed into the history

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
        if self.charsets.designated[slot] != name:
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
        cursor = self.cursor
        x, count = cursor.x, len(data)
        one_cell_each = data.isascii() or is_known_narrow(data)
        if not one_cell_each or x + count >= self.right or self.translates or IRM in self.mode:
            self._draw_any(data)
            return
        line = self.grid[cursor.y]
        if x == len(line.cells):  # the commonest case of `write`, without the cost of a call
            line.cells += data
            line.pens += [self.pen] * count
            line.row = None
        else:
            line.write(x, data, self.pen)
        cursor.x = x + count
        self.last_drawn = data

    def _draw_any(self, data: str) -> None:
        if self.translates:
            data = self.charsets.translate(data)
            if self.charsets.single is not None:
                self.use_charsets(self.charsets._replace(single=None))
        marks, cells = split_cells(data)
        if marks:
            self._add_marks(marks)
        if cells:
            self._draw_cells(cells)
            self.last_drawn = (cells[-1] or cells[-2])[0]

    def repeat(self, count: int = 0) -> None:
        if not (char := self.last_drawn[-1:]):
            return
        _, cells = split_cells(char)
        # Once the screen is full, further whole rows would change nothing on it.
        per_row = (self.right - self.left) // len(cells)
        enough = self.columns + per_row * (self.lines + 1)
        count = min(count or 1, enough + (count - enough) % per_row)
        self._draw_cells(list(cells) * count)
        self.last_drawn = char

    def _add_marks(self, marks: str) -> None:
        x = self.cursor.x
        if x:
            self.grid[self.cursor.y].add_marks(x - 1 if x < self.columns else self.column, marks)

    def _draw_cells(self, cells: Sequence[str]) -> None:
        start, total = 0, len(cells)
        while start < total:
            if self.cursor.x < self.columns:
                edge = self.right_edge
                end = start + edge - self.cursor.x
                if end < total and not cells[end]:
                    end -= 1
                if end > start:
                    self._put(cells[start:end], edge)
                    start = end
                    continue
            if DECAWM not in self.mode:
                self._draw_unwrapped(cells[start:])
                return
            self._wrap()

    def _put(self, cells: Sequence[str], edge: int) -> None:
        """Draw cells that fit before the right edge."""
        cursor = self.cursor
        line = self.grid[cursor.y]
        if IRM in self.mode:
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
                self._put([cell], self.right_edge)
            elif len(cell) > 1:
                self._add_marks(cell[1:])

    def _wrap(self) -> None:
        cursor = self.cursor
        line = self.grid[cursor.y]
        if cursor.x < self.columns:
            line.write(cursor.x, " ", self.pen & BACKGROUND | FILLER)
        if self.full_width and (cursor.y + 1 < self.lines or self.bottom == self.lines):
            line.set_wrapped(True)
        self.index()
        cursor.x = self.left

    def cursor_back(self, count: int | None = None) -> None:
        count = count or 1
        if REVERSE_WRAP in self.mode and DECAWM in self.mode:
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
        elif count > 1:
            for _ in range(min(count, self.bottom)):
                self.scroll_up()
        else:
            line = self.grid.pop(0)
            self.grid.insert(self.bottom - 1, Line.blank(self.columns, self.pen))
            if not self.alt_screen and line is not PLACEHOLDER:
                self.history.push(line, self.columns)
                self.scrolled += 1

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
        elif not self.alt_screen:
            self.history.end_paragraph()
