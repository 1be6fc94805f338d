"""The second layer: the grid, how its rows scroll, and which of them run on into the next."""

from pyte.modes import DECAWM

from textmcp.core.widths import Widths
from textmcp.terminal.screen.cursor import CursorScreen, private
from textmcp.terminal.screen.history import History
from textmcp.terminal.screen.line import BY_APP, Line
from textmcp.terminal.screen.pen import EPOCH, Pen

BRACKETED_PASTE = private(2004)

# Holds the place of a line that is in the history already, until it scrolls off.
PLACEHOLDER = Line([], [])


class ScrollingScreen(CursorScreen):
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

    @property
    def is_legacy(self) -> bool:
        """Whether to draw as the first release did, which its journals need."""
        return self.widths == "legacy"

    def blank_lines(self, count: int, pen: Pen) -> list[Line]:
        return [Line.blank(self.columns, pen) for _ in range(count)]

    def start_epoch(self) -> None:
        self.epoch += EPOCH
        self.pen += EPOCH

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
        if self.left:
            self.carriage_return()
        else:
            self.cursor.x = 0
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
