"""This module keeps the lines of the main or the alternate screen, and scrolls and erases them."""

from textmcp.terminal.screen.cursor import Margins, SavedCursor
from textmcp.terminal.screen.history import History
from textmcp.terminal.screen.line import WRAPPED_BY_APP, Line
from textmcp.terminal.screen.mode_switches import KittyStack
from textmcp.terminal.screen.pen import PROTECTED, Pen

# This holds the place of a line that is in the history already, until it scrolls off.
PLACEHOLDER = Line([], [])


class Buffer:
    """A `Buffer` holds the lines of either the main screen or the alternate screen.

    Each of the two also has its own saved cursor and kitty keyboard flags. Only the main one has a
    scrollback history. Erased cells take the background colour of the `pen` (text style) that is
    passed in.
    """

    __slots__ = ("cols", "history", "kitty_stack", "lines", "saved_cursor")

    def __init__(self, cols: int, rows: int, history: History | None = None) -> None:
        self.cols = cols
        self.lines = self.blank_lines(rows, 0)
        self.history = history
        self.saved_cursor = SavedCursor()
        self.kitty_stack = KittyStack()

    def copy(self, history: History | None = None) -> "Buffer":
        """Return an independent copy of the buffer, whose scrolled-off lines will go
        to `history`.
        """
        buffer = Buffer(self.cols, 0, history)
        buffer.lines = [line.copy() for line in self.lines]
        buffer.saved_cursor = self.saved_cursor
        buffer.kitty_stack = KittyStack(self.kitty_stack.entries)
        return buffer

    def blank_lines(self, count: int, pen: Pen) -> list[Line]:
        return [Line.blank(self.cols, pen) for _ in range(count)]

    # Scrolling

    def scroll_up(self, margins: Margins, count: int, pen: Pen) -> None:
        """Scroll the area within the margins up by `count` rows.

        Lines go to the history only if that area starts at the top row and spans the full width.
        """
        if margins.top or margins.right - margins.left < self.cols:
            self.move_lines(margins, margins.top, -count, pen)
        elif count > 1:
            for _ in range(min(count, margins.bottom)):
                self.scroll_up(margins, 1, pen)
        else:
            line = self.lines.pop(0)
            self.lines.insert(margins.bottom - 1, Line.blank(self.cols, pen))
            if self.history and line is not PLACEHOLDER:
                self.history.push(line, self.cols)

    def move_lines(self, margins: Margins, top: int, distance: int, pen: Pen) -> None:
        """Move the rows from `top` to the bottom margin down by `distance`, or up if
        it is negative.

        Only cells within the margins move, and blanks fill the gap.
        """
        count = min(abs(distance), margins.bottom - top)
        region = self.lines[top : margins.bottom]
        blanks = self.blank_lines(count, pen)
        moved = blanks + region[:-count] if distance > 0 else region[count:] + blanks
        if margins.right - margins.left == self.cols:
            self.lines[top : margins.bottom] = moved
            self.unwrap_above(top)
            if distance > 0:
                self.unwrap_above(margins.bottom)
        else:
            parts = [line.part(margins.left, margins.right) for line in moved]
            for line, part in zip(region, parts, strict=True):
                line.paste(margins.left, part)

    def move_columns(self, margins: Margins, left: int, distance: int, pen: Pen) -> None:
        """Move the columns from `left` to the right margin right by `distance`, or
        left if negative.

        Only cells within the margins move, and blanks fill the gap.
        """
        for line in self.lines[margins.top : margins.bottom]:
            line.shift(left, margins.right, distance, pen)

    # Erasing

    def clear(self, pen: Pen) -> None:
        self.lines = self.blank_lines(len(self.lines), pen)

    def erase_rows(self, rows: range, pen: Pen, selective: bool) -> None:
        """Erase whole rows. If `selective`, keep the cells that the app marked as protected."""
        if selective:
            for y in rows:
                self.erase_cells(y, 0, self.cols, pen, selective)
        elif rows:
            self.lines[rows.start : rows.stop] = self.blank_lines(len(rows), pen)
            self.unwrap_above(rows.start)

    def erase_cells(
        self, y: int, start: int, end: int, pen: Pen, selective: bool, unwrap_after: str = ""
    ) -> None:
        """Erase columns `start:end` of row `y`. If `selective`, keep the cells marked as protected.

        If the whole row is erased, the row above no longer counts as wrapping into it, provided
        that the text of the row above ends with `unwrap_after`.
        """
        line = self.lines[y]
        if selective and any(cell_pen & PROTECTED for cell_pen in line.pens):
            line.erase_unprotected(start, end, pen)
            return
        line.erase(start, end, pen)
        if start < end == self.cols:
            line.set_wrapped(False)
            if not start:
                self.unwrap_above(y, unwrap_after)

    # Wrapped lines

    def unwrap_above(self, y: int, ending: str = "") -> None:
        """Mark the row above row `y` as no longer wrapping into row `y`.

        Do nothing unless the text of the row above ends with `ending`.
        """
        if y:
            line = self.lines[y - 1]
            if line.wrapped and "".join(line.cells).endswith(ending):
                line.set_wrapped(False)
        elif self.history:
            self.history.unwrap_last(ending)

    def mark_wrapped_if_full(self, y: int) -> None:
        """Mark row `y` as continuing on the next row, if its text reaches the right edge.

        This is for apps that break long lines themselves, instead of letting the terminal wrap
        them.
        """
        line = self.lines[y]
        # prompt_toolkit does not draw a space in the last column.
        last = "".join(line.cells[self.cols - 2 :]).rstrip(" ")[-1:]
        is_border = "─" <= last <= "▟"
        if last and not is_border and not line.wrapped:
            line.set_wrapped(WRAPPED_BY_APP)
