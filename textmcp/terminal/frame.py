"""What a screen shows at one moment.

A frame is an immutable value. A row keeps text, not cells: the width of each code point decides
its cell, so the text alone gives the grid back. Equal rows compare and hash equal, which lets the
journal store each once and lets a diff skip them.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple, Self

MIN_COLS, MAX_COLS = 10, 1000
MIN_ROWS, MAX_ROWS = 3, 500

Colour = int | str | None  # a palette index, "#rrggbb", or the terminal's default


@lru_cache(maxsize=8192)
def char_width(char: str) -> int:
    """The cells that one code point takes: 0, 1 or 2."""
    from wcwidth import wcwidth  # slow to import, and ASCII never gets here

    return max(wcwidth(char), 0)


class Style(NamedTuple):
    fg: Colour = None
    bg: Colour = None
    bold: bool = False
    dim: bool = False
    italic: bool = False
    underline: bool = False
    blink: bool = False
    inverse: bool = False
    hidden: bool = False
    strike: bool = False

    @property
    def flags(self) -> list[str]:
        return [name for name, is_set in zip(FLAGS, self[2:], strict=True) if is_set]

    def to_dict(self) -> dict[str, Any]:
        return {"fg": self.fg, "bg": self.bg} | dict.fromkeys(self.flags, True)

    def __str__(self) -> str:
        """In words: `bold fg=2 bg=#102030`, or `plain`."""
        colours = (("fg", self.fg), ("bg", self.bg))
        words = self.flags + [f"{name}={colour}" for name, colour in colours if colour is not None]
        return " ".join(words) or "plain"


FLAGS = Style._fields[2:]
PLAIN = Style()


class Run(NamedTuple):
    """The cells from `start` up to `end` that share a style."""

    start: int
    end: int
    style: Style


class Span(NamedTuple):
    """Neighbouring cells of one row."""

    x: int
    y: int
    width: int

    @property
    def columns(self) -> range:
        return range(self.x, self.x + self.width)

    def __str__(self) -> str:
        return f"[{self.x},{self.y} {self.width}×1]"


class Row(NamedTuple):
    text: str = ""  # without trailing spaces
    runs: tuple[Run, ...] = ()  # in order, merged, and without the plain ones
    wrapped: bool = False  # the text ran over the right edge, into the next row

    @classmethod
    def from_cells(cls, cells: Iterable[str], styles: Iterable[Style], wrapped: bool) -> Self:
        runs, x = [], 0
        for style, group in groupby(styles):
            start, x = x, x + len(list(group))
            if style != PLAIN:
                runs.append(Run(start, x, style))
        return cls("".join(cells).rstrip(" "), tuple(runs), wrapped)

    def cells(self, cols: int) -> list[str]:
        """The text of each of `cols` cells. The right half of a wide character is empty."""
        if self.text.isascii():
            return list(self.text[:cols].ljust(cols))
        cells: list[str] = []
        for char in self.text:
            if width := char_width(char):
                cells += [char, ""][:width]
            elif cells:
                cells[-1 if cells[-1] else -2] += char
        return cells[:cols] + [" "] * (cols - len(cells))

    def styles(self, cols: int) -> list[Style]:
        """The style of each of `cols` cells."""
        styles = [PLAIN] * cols
        for start, end, style in self.runs:
            styles[start:end] = [style] * (end - start)
        return styles[:cols]

    def visible(self, cols: int) -> "Row":
        """The row as a person sees it: text with the hidden attribute is blank."""
        if not any(run.style.hidden for run in self.runs):
            return self
        pairs = zip(self.cells(cols), self.styles(cols), strict=True)
        text = "".join(" " if style.hidden else cell for cell, style in pairs)
        return self._replace(text=text.rstrip(" "))


@dataclass(frozen=True, slots=True)
class Frame:
    cols: int
    grid: tuple[Row, ...]
    cursor: tuple[int, int] = (0, 0)
    cursor_visible: bool = True
    alt_screen: bool = False
    title: str | None = None

    @property
    def rows(self) -> int:
        return len(self.grid)

    @property
    def lines(self) -> list[str]:
        return [row.text for row in self.grid]

    @property
    def text(self) -> str:
        """The rows that a person sees, without trailing empty ones."""
        return "\n".join(self.visible().lines).rstrip("\n")

    def visible(self) -> "Frame":
        return replace(self, grid=tuple(row.visible(self.cols) for row in self.grid))

    def to_dict(self) -> dict[str, Any]:
        return {
            "cols": self.cols,
            "rows": self.rows,
            "lines": self.lines,
            "cursor": list(self.cursor),
            "cursor_visible": self.cursor_visible,
            "alt_screen": self.alt_screen,
            "title": self.title,
            "styles": [
                [y, start, end, style.to_dict()]
                for y, row in enumerate(self.grid)
                for start, end, style in row.runs
            ],
        }


class Region(NamedTuple):
    """A rectangle of cells."""

    x: int
    y: int
    width: int
    height: int

    def contains(self, x: int, y: int) -> bool:
        return self.x <= x < self.x + self.width and self.y <= y < self.y + self.height

    def crop(self, frame: Frame) -> Frame:
        """The part of `frame` in this region. A wide character cut in half is blank."""
        right = min(self.x + self.width, frame.cols)
        grid = []
        for row in frame.grid[self.y : self.y + self.height]:
            cells = row.cells(frame.cols + 1)
            if not cells[right]:
                cells[right - 1] = " "
            cells[self.x] = cells[self.x] or " "
            styles = row.styles(frame.cols)
            grid.append(Row.from_cells(cells[self.x : right], styles[self.x : right], False))
        x, y = frame.cursor
        inside = self.contains(x, y)
        return replace(
            frame,
            cols=right - self.x,
            grid=tuple(grid),
            cursor=(x - self.x, y - self.y) if inside else (0, 0),
            cursor_visible=frame.cursor_visible and inside,
        )

    def __str__(self) -> str:
        return f"[{self.x},{self.y} {self.width}×{self.height}]"
