"""The second layer: drawing text on the grid, and the wrapping and scrolling that follow."""

from collections.abc import Sequence

from pyte.modes import DECAWM, IRM

from textmcp.terminal.charsets import Charsets
from textmcp.terminal.cursor import CursorScreen, private
from textmcp.terminal.history import History
from textmcp.terminal.line import BY_APP, MAX_CELL_LENGTH, Line, split_cells
from textmcp.terminal.pen import BACKGROUND, EPOCH, FILLER, Pen
from textmcp.terminal.widths import Widths, is_narrow, joined_width, narrow_cells, split_at_joiners

REVERSE_WRAP = private(45)
BRACKETED_PASTE = private(2004)

# Holds the place of a line that is in the history already, until it scrolls off.
PLACEHOLDER = Line([], [])


class DrawingScreen(CursorScreen):
    history: History
    widths: Widths
    epoch: Pen = EPOCH  # what is drawn now carries this in its pen
    scrolled = 0  # the rows that output has ever pushed into the history

    def reset(self) -> None:
        super().reset()
        self.grid = self.blank_lines(self.lines, 0)
        self.alt_screen = False
        self.pen = self.epoch
        self.last_drawn = ""
        self.use_charsets(Charsets())

    @property
    def is_legacy(self) -> bool:
        """Whether to draw as the first release did, which its journals need."""
        return self.widths == "legacy"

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
        end = x + count
        if (
            end > self.right
            or self.translates
            or IRM in self.mode
            or not (new := data if data.isascii() else narrow_cells(data))
        ):
            self._draw_any(data)
            return
        # The commonest cases of `write` are done here, without the cost of a call.
        line = self.grid[cursor.y]
        cells = line.cells
        if x == len(cells):
            cells += new
            line.pens += [self.pen] * count
        elif end >= len(cells) or not (cells[x] and cells[end]):
            line.write(x, new, self.pen)
        elif count == 1:
            cells[x] = data
            line.pens[x] = self.pen
        else:
            cells[x:end] = new
            line.pens[x:end] = [self.pen] * count
        line.row = None
        if end == self.right:
            end, self.wrap_column = self.columns, end - 1
        cursor.x = end
        self.last_drawn = data

    def _draw_any(self, data: str) -> None:
        if self.translates:
            data = self.charsets.translate(data)
            if self.charsets.single is not None:
                self.use_charsets(self.charsets._replace(single=None))
        if self.widths != "graphemes" or is_narrow(data):
            self._draw_code_points(data)
            return
        # A grapheme grows on the screen a code point at a time, as it must if a chunk ends in it.
        for index, piece in enumerate(split_at_joiners(data)):
            if piece and not (index % 2 and self._join(piece)):
                self._draw_code_points(piece)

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
            self._draw_cells([(cell + char)[:MAX_CELL_LENGTH], ""])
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
            self._draw_cells(cells)
            self.last_drawn = (cells[-1] or cells[-2])[0]

    def repeat(self, count: int = 0) -> None:
        if not (char := self.last_drawn[-1:]):
            return
        _, cells = split_cells(char, self.widths)
        # Once the screen is full, further whole rows would change nothing on it.
        per_row = (self.right - self.left) // len(cells)
        enough = self.columns + per_row * (self.lines + 1)
        count = min(count or 1, enough + (count - enough) % per_row)
        self._draw_cells(list(cells) * count)
        self.last_drawn = char

    def _add_marks(self, marks: str) -> None:
        if self.cursor.x:
            self.grid[self.cursor.y].add_marks(self._column_before, marks)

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
        if DECAWM not in self.mode:
            self._notice_wrap_by_app()
        if cursor.x == self.columns:
            cursor.x = self.wrap_column
        if cursor.y + 1 == self.bottom:
            if self.left <= cursor.x < self.right:
                self.scroll_up()
        elif cursor.y + 1 < self.lines:
            cursor.y += 1

    def _notice_wrap_by_app(self) -> None:
        """prompt_toolkit turns autowrap off, fills a row with its input, and goes to the next."""
        is_line_editor = BRACKETED_PASTE in self.mode and not self.alt_screen
        if is_line_editor and not self.is_legacy:
            line = self.grid[self.cursor.y]
            # It does not draw a space in the last column. A border is not text that runs on.
            last = "".join(line.cells[self.columns - 2 :]).rstrip(" ")[-1:]
            if last and not "─" <= last <= "▟" and not line.wrapped:
                line.set_wrapped(BY_APP)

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

    def break_above(self, y: int, after: str = "") -> None:
        """Note that row `y` no longer continues the row above, if that ends with `after`."""
        if not y:
            if not self.alt_screen:
                self.history.end_paragraph(after)
        elif (line := self.grid[y - 1]).wrapped and "".join(line.cells).endswith(after):
            line.set_wrapped(False)
