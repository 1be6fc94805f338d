"""This module defines the frame, which is what a screen shows at one moment, and its rows
and styles.

A frame is an immutable value. A row keeps text, not cells: measuring the text gives the cells back,
and the rare row that was laid out in another way says how. Equal rows compare and hash equal, which
lets the journal store each once and lets a diff skip them.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple, Self

from textmcp.core.widths import Widths, measure, to_cells, unusual_layout

MIN_COLS, MAX_COLS = 10, 1000
MIN_ROWS, MAX_ROWS = 3, 500

Colour = int | str | None  # A colour is a palette index, "#rrggbb", or None for the default.


class Style(NamedTuple):
    """A `Style` holds the colours and attributes of a cell."""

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
        """Describe the style in words, such as `bold fg=2 bg=#102030` or `plain`."""
        colours = (("fg", self.fg), ("bg", self.bg))
        words = self.flags + [f"{name}={colour}" for name, colour in colours if colour is not None]
        return " ".join(words) or "plain"


FLAGS = Style._fields[2:]
PLAIN = Style()


class Run(NamedTuple):
    """A `Run` gives one style to a row's cells from `start` up to `end`."""

    start: int
    end: int
    style: Style


class Span(NamedTuple):
    """A `Span` locates a stretch of neighbouring cells in one row."""

    x: int
    y: int
    width: int

    @property
    def columns(self) -> range:
        return range(self.x, self.x + self.width)

    def __str__(self) -> str:
        return f"[{self.x},{self.y} {self.width}×1]"


class Row(NamedTuple):
    """A `Row` holds the text and the styles of one line of a screen."""

    text: str = ""  # It has no trailing spaces.
    runs: tuple[Run, ...] = ()  # They are in order and merged, and plain cells have none.
    wrapped: bool = False  # The text ran over the right edge, into the next row.
    widths: str = ""  # It has a digit for each code point, unless `measure(text)` gives the same.

    @classmethod
    def from_cells(cls, cells: Sequence[str], styles: Iterable[Style], wrapped: bool) -> Self:
        runs, x = [], 0
        for style, group in groupby(styles):
            start = x
            x += len(list(group))
            if style != PLAIN:
                runs.append(Run(start, x, style))
        return cls("", tuple(runs), wrapped).with_cells(cells)

    def with_cells(self, cells: Sequence[str]) -> Self:
        """Return a copy of the row with the same styles, whose text is `cells`, a string for
        each cell.
        """
        text = "".join(cells).rstrip(" ")
        return self._replace(text=text, widths=unusual_layout(text, cells))

    def measured_by(self, widths: Widths) -> Self:
        """Return a copy of the row whose characters' widths follow a rule such as "codepoints"."""
        digits = measure(self.text, widths)
        return self._replace(widths="" if digits == measure(self.text) else digits)

    @property
    def digits(self) -> str:
        """Return the width in cells of each code point of the text, as digits: "12" for "a漢".

        A code point that joins the cell before it, such as a combining accent, has 0.
        """
        return self.widths or measure(self.text)

    def column(self, offset: int | None = None) -> int:
        """Return the screen column of `text[offset]`, or the whole text's width if `offset` is
        None.
        """
        if self.text.isascii():
            return len(self.text[:offset])
        digits = self.digits[:offset]
        return digits.count("1") + 2 * digits.count("2")

    def cells(self, cols: int) -> list[str]:
        """Return the text of each of `cols` cells. The right half of a wide character is empty."""
        if self.text.isascii():
            return list(self.text[:cols].ljust(cols))
        cells = to_cells(self.text, self.digits)[1 : cols + 1]
        return cells + [" "] * (cols - len(cells))

    def styles(self, cols: int) -> list[Style]:
        """Return the style of each of `cols` cells."""
        styles = [PLAIN] * cols
        for start, end, style in self.runs:
            styles[start:end] = [style] * (end - start)
        return styles[:cols]

    def visible(self, cols: int) -> "Row":
        """Return the row as a person sees it, with hidden text turned into blanks."""
        if not any(run.style.hidden for run in self.runs):
            return self
        pairs = zip(self.cells(cols), self.styles(cols), strict=True)
        return self.with_cells([" " if style.hidden else cell for cell, style in pairs])


@dataclass(frozen=True, slots=True)
class Frame:
    """A `Frame` holds what the screen shows at one moment: its rows, its cursor and its title."""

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
        """Return the text that a person sees, without the empty rows at the end."""
        return "\n".join(self.visible().lines).rstrip("\n")

    def visible(self) -> "Frame":
        """Return the frame as a person sees it, with hidden text turned into blanks."""
        if not any(run.style.hidden for row in self.grid for run in row.runs):
            return self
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
    """A `Region` locates a rectangle of cells on a screen."""

    x: int
    y: int
    width: int
    height: int

    def contains(self, x: int, y: int) -> bool:
        return self.x <= x < self.x + self.width and self.y <= y < self.y + self.height

    def crop(self, frame: Frame) -> Frame:
        """Return the part of `frame` in this region. A wide character cut in half is blank."""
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
