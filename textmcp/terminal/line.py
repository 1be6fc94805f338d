"""One row of the grid, while it can still change.

A line holds only as many cells as were written; the rest are plain blanks. A wide character is
followed by an empty cell, and no edit leaves one of the two without the other, so the joined text
always gives the cells back.
"""

from collections.abc import Sequence
from itertools import groupby

from textmcp.terminal.frame import Row, Run, char_width
from textmcp.terminal.pen import BACKGROUND, STYLE, Pen, style_of

MAX_CELL_LENGTH = 32  # code points; marks piled higher are dropped

_MAX_KNOWN_NARROW = 16_384
_known_narrow: set[str] = set()

# Whether each character of a text has been seen to fill one cell
is_known_narrow = _known_narrow.issuperset


def split_cells(text: str) -> tuple[str, Sequence[str]]:
    """The zero-width characters that `text` starts with, and the cells that the rest fills."""
    if text.isascii() or is_known_narrow(text):
        return "", text
    cells = [""]
    for char in text:
        width = char_width(char)
        if width == 1:
            cells.append(char)
            if len(_known_narrow) < _MAX_KNOWN_NARROW:
                _known_narrow.add(char)
        elif width:
            cells += (char, "")
        else:
            base = -1 if cells[-1] or len(cells) == 1 else -2
            cells[base] = (cells[base] + char)[:MAX_CELL_LENGTH]
    return cells[0], cells[1:]


class Line:
    __slots__ = ("cells", "pens", "row", "wrapped")

    def __init__(self, cells: list[str], pens: list[Pen], wrapped: bool = False) -> None:
        self.cells = cells
        self.pens = pens
        self.wrapped = wrapped
        self.row: Row | None = None  # the last `render()`, until the next change

    @staticmethod
    def blank(cols: int, pen: Pen = 0) -> "Line":
        """A line erased with `pen`, which leaves its background behind."""
        background = pen & BACKGROUND
        return Line([" "] * cols, [background] * cols) if background else Line([], [])

    def copy(self) -> "Line":
        line = Line(self.cells.copy(), self.pens.copy(), self.wrapped)
        line.row = self.row
        return line

    @property
    def is_blank(self) -> bool:
        row = self.row or self.render()
        return not row.text and not row.runs

    def render(self) -> Row:
        runs: list[Run] = []
        end = previous = 0
        for pen, group in groupby(self.pens):
            start = end
            end += len(list(group))
            if style := pen & STYLE:
                if style == previous:
                    start = runs.pop().start
                runs.append(Run(start, end, style_of(style)))
            previous = style
        self.row = Row("".join(self.cells).rstrip(" "), tuple(runs), self.wrapped)
        return self.row

    def since(self, epoch: Pen) -> "Line":
        """The line without the cells that were drawn before `epoch`."""
        if max(self.pens, default=0) < epoch:
            return Line([], [], self.wrapped)
        pairs = zip(self.cells, self.pens, strict=True)
        cells = [cell if pen >= epoch else " " for cell, pen in pairs]
        return Line(cells, [pen if pen >= epoch else 0 for pen in self.pens], self.wrapped)

    def set_wrapped(self, wrapped: bool) -> None:
        if wrapped != self.wrapped:
            self.wrapped = wrapped
            self.row = None

    def write(self, x: int, new: Sequence[str], pen: Pen) -> None:
        cells = self.cells
        self.row = None
        length = len(cells)
        if x >= length:
            if x > length:
                self.pad(x)
            cells += new
            self.pens += [pen] * len(new)
            return
        end = x + len(new)
        if not cells[x]:
            self.cut(x, pen)
        if end < length and not cells[end]:
            self.cut(end, pen)
        cells[x:end] = new
        self.pens[x:end] = [pen] * (end - x)

    def add_marks(self, x: int, marks: str) -> None:
        """Join zero-width characters to the character at `x`."""
        self.pad(x + 1)
        if not self.cells[x]:
            x -= 1
        self.cells[x] = (self.cells[x] + marks)[:MAX_CELL_LENGTH]
        self.row = None

    def erase(self, start: int, end: int, pen: Pen) -> None:
        background = pen & BACKGROUND
        if not background and end >= len(self.cells):
            self.truncate(start)
        elif start < end:
            self.write(start, " " * (end - start), background)

    def truncate(self, length: int) -> None:
        if length < len(self.cells):
            self.cut(length, 0)
            del self.cells[length:], self.pens[length:]
            self.row = None

    def shift(self, start: int, end: int, distance: int, pen: Pen) -> None:
        """Move the cells of `start:end` right (or left, if negative) within those bounds."""
        count = min(abs(distance), end - start)
        lost, gained = (end - count, start) if distance > 0 else (start, end - count)
        self.pad(end)
        for x in (start, end, lost, lost + count):
            self.cut(x, pen)
        del self.cells[lost : lost + count], self.pens[lost : lost + count]
        self.cells[gained:gained] = " " * count
        self.pens[gained:gained] = [pen & BACKGROUND] * count
        self.row = None

    def part(self, start: int, end: int) -> "Line":
        """A copy of the cells of `start:end`. A wide character on either edge is blank in it."""
        line = self.copy()
        line.pad(end)
        line.cut(start, 0)
        line.cut(end, 0)
        return Line(line.cells[start:end], line.pens[start:end])

    def paste(self, x: int, part: "Line") -> None:
        self.write(x, part.cells, 0)
        self.pens[x : x + len(part.pens)] = part.pens

    def pad(self, length: int) -> None:
        missing = length - len(self.cells)
        self.cells += " " * missing
        self.pens += [0] * missing

    def cut(self, x: int, pen: Pen) -> None:
        """Erase the wide character, if any, that lies across the left edge of cell `x`."""
        if x < len(self.cells) and not self.cells[x]:
            self.cells[x - 1 : x + 1] = "  "
            self.pens[x - 1 : x + 1] = [pen & BACKGROUND] * 2
