"""The third layer: drawing text on the grid, and wrapping it."""

from collections.abc import Sequence

from pyte.modes import DECAWM, IRM

from textmcp.core.widths import is_narrow, joined_width, split_at_joiners
from textmcp.terminal.screen.charsets import Charsets
from textmcp.terminal.screen.cursor import private
from textmcp.terminal.screen.line import MAX_CELL_LENGTH, split_cells
from textmcp.terminal.screen.pen import BACKGROUND, FILLER, Pen
from textmcp.terminal.screen.scrolling import ScrollingScreen

REVERSE_WRAP = private(45)


class DrawingScreen(ScrollingScreen):
    def reset(self) -> None:
        super().reset()
        self.use_charsets(Charsets())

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

    def draw_cells(self, cells: Sequence[str], pens: list[Pen]) -> None:
        """Draw cells that join no others, each with its pen. The screen's own pen may change."""
        if not cells:
            return
        if self.translates:
            cells = self._translate(cells)
        cursor = self.cursor
        end = cursor.x + len(cells)
        if end > self.right or IRM in self.mode:
            self._draw_wrapping(cells, pens)
        else:
            self.grid[cursor.y].write(cursor.x, cells, pens)
            if end == self.right:
                end, self.wrap_column = self.columns, end - 1
            cursor.x = end
        self.last_drawn = cells[-1] or cells[-2]

    def draw(self, data: str) -> None:
        """Draw any text that is not empty and holds no control characters."""
        if self.translates:
            data = "".join(self._translate(data))
        if self.widths != "graphemes" or is_narrow(data):
            self._draw_code_points(data)
            return
        # A grapheme grows on the screen a code point at a time, as it must if a chunk ends in it.
        for index, piece in enumerate(split_at_joiners(data)):
            if piece and not (index % 2 and self._join(piece)):
                self._draw_code_points(piece)

    def _translate(self, characters: Sequence[str]) -> list[str]:
        translated = self.charsets.translate(characters)
        if self.charsets.single is not None:
            self.use_charsets(self.charsets._replace(single=None))
        return translated

    def _join(self, char: str) -> bool:
        """Add `char` to the grapheme before the cursor, if it is part of that."""
        cursor = self.cursor
        if not cursor.x:
            return False
        line = self.grid[cursor.y]
        x, cell = line.character_at(self._column_before)
        if not (width := joined_width(cell, char)):
            return False
        was_narrow = line.character_at(x + 1)[0] != x
        if width == 2 and was_narrow and (cursor.x < self.columns or DECAWM in self.mode):
            cursor.x = x
            if IRM in self.mode:
                line.shift(x, self.right_edge, -1, self.pen)
            self._draw_wrapping([(cell + char)[:MAX_CELL_LENGTH], ""], [self.pen] * 2)
        else:
            line.add_marks(x, char)
        return True

    @property
    def _column_before(self) -> int:
        """The last column that was drawn, if the cursor has not moved since."""
        x = self.cursor.x
        return x - 1 if x < self.columns else self.wrap_column

    def _draw_code_points(self, data: str) -> None:
        marks, cells = split_cells(data, self.widths)
        if marks:
            self._add_marks(marks)
        if cells:
            self._draw_wrapping(cells, [self.pen] * len(cells))
            self.last_drawn = (cells[-1] or cells[-2])[0]

    def repeat(self, count: int = 0) -> None:
        if not (char := self.last_drawn[-1:]):
            return
        _, cells = split_cells(char, self.widths)
        # Once the screen is full, further whole rows would change nothing on it.
        per_row = (self.right - self.left) // len(cells)
        enough = self.columns + per_row * (self.lines + 1)
        count = min(count or 1, enough + (count - enough) % per_row)
        self._draw_wrapping(list(cells) * count, [self.pen] * len(cells) * count)
        self.last_drawn = char

    def _add_marks(self, marks: str) -> None:
        if self.cursor.x:
            self.grid[self.cursor.y].add_marks(self._column_before, marks)

    def _draw_wrapping(self, cells: Sequence[str], pens: list[Pen]) -> None:
        start, total = 0, len(cells)
        while start < total:
            if self.cursor.x < self.columns:
                edge = self.right_edge
                end = start + edge - self.cursor.x
                if end < total and not cells[end]:
                    end -= 1
                if end > start:
                    self._put(cells[start:end], pens[start:end], edge)
                    start = end
                    continue
            if DECAWM not in self.mode:
                self._draw_unwrapped(cells[start:], pens[start:])
                return
            self.pen = pens[start]
            self._wrap()

    def _put(self, cells: Sequence[str], pens: list[Pen], edge: int) -> None:
        """Draw cells that fit before the right edge."""
        cursor = self.cursor
        line = self.grid[cursor.y]
        if IRM in self.mode:
            line.cut(cursor.x, pens[0])  # as if the cells came one by one
            line.shift(cursor.x, edge, len(cells), pens[-1])
        line.write(cursor.x, cells, pens)
        cursor.x += len(cells)
        if cursor.x == edge:
            cursor.x, self.wrap_column = self.columns, edge - 1

    def _draw_unwrapped(self, cells: Sequence[str], pens: list[Pen]) -> None:
        """Draw cells over each other in the last column, where wide ones have no room."""
        for cell, following, pen in zip(cells, [*cells[1:], " "], pens, strict=True):
            if cell and following:
                self.cursor.x = self.column
                self._put([cell], [pen], self.right_edge)
            elif len(cell) > 1:
                self._add_marks(cell[1:])

    def _wrap(self) -> None:
        cursor = self.cursor
        line = self.grid[cursor.y]
        if cursor.x < self.columns:
            line.write(cursor.x, " ", [self.pen & BACKGROUND | FILLER])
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
