"""A row as stretches of ink: what every picture of a frame is drawn from."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from textmcp.core.frame import Frame, Row, Style
from textmcp.core.widths import joined_width
from textmcp.render.shapes import shape_of
from textmcp.terminal.palette import RGB, Palette, palette_of

DIM = 0.6  # how much of its colour dim text keeps
CURSOR_OPACITY = 0.5  # so that the character under it stays readable


class Ink(NamedTuple):
    """A style with its colours worked out: inverse and dim are already applied."""

    fg: str
    bg: str
    bold: bool
    italic: bool
    underline: bool
    strike: bool


class Stretch(NamedTuple):
    """Neighbouring characters that are drawn the same way."""

    x: int
    glyphs: tuple[str, ...]  # each a character with all that joins it
    pitch: int  # the cells that each glyph takes
    ink: Ink

    @property
    def width(self) -> int:
        return len(self.glyphs) * self.pitch

    @property
    def text(self) -> str:
        return "".join(self.glyphs)

    def placed(self) -> Iterator[tuple[int, str]]:
        """Each glyph that is not a space, with its column."""
        columns = range(self.x, self.x + self.width, self.pitch)
        return ((x, glyph) for x, glyph in zip(columns, self.glyphs, strict=True) if glyph != " ")


@lru_cache(maxsize=4096)
def ink_of(style: Style, theme: str | Palette) -> Ink:
    palette = palette_of(theme)
    fg = palette.resolve(palette.fg if style.fg is None else style.fg)
    bg = palette.resolve(palette.bg if style.bg is None else style.bg)
    if style.inverse:
        fg, bg = bg, fg
    if style.dim:
        red, green, blue = (round(f * DIM + b * (1 - DIM)) for f, b in zip(fg, bg, strict=True))
        fg = red, green, blue
    lines = (False, False) if style.hidden else (style.underline, style.strike)
    return Ink(to_hex(fg), to_hex(bg), style.bold, style.italic, *lines)


def to_hex(colour: RGB) -> str:
    return f"#{bytes(colour).hex()}"


def stretches(row: Row, cols: int, theme: str | Palette) -> list[Stretch]:
    """The row up to its last drawn cell. A stretch is all ASCII, all shapes, or all other text."""
    cells, styles = row.visible(cols).cells(cols), row.styles(cols)
    if row.widths:
        _join_halves(cells)
    end = row.runs[-1].end if row.runs else 0
    drawn = cols
    while drawn > end and cells[drawn - 1] == " ":
        drawn -= 1

    def manner(x: int) -> tuple[Style, int, bool, bool]:
        pitch = 2 if x + 1 < cols and not cells[x + 1] else 1
        return styles[x], pitch, cells[x].isascii(), shape_of(cells[x]) is None

    found = []
    for (style, pitch, *_), group in groupby((x for x in range(drawn) if cells[x]), manner):
        columns = list(group)
        glyphs = tuple(_composed(cells[x]) for x in columns)
        found.append(Stretch(columns[0], glyphs, pitch, ink_of(style, theme)))
    return found


def _join_halves(cells: list[str]) -> None:
    """A font can draw a flag or a syllable only whole, also where its parts have a cell each."""
    for x in range(len(cells) - 1):
        left, right, *after = cells[x : x + 3]
        if left and right and all(after) and joined_width(left, right) == 2:
            cells[x : x + 2] = left + right, ""


def cursor_width(frame: Frame) -> int:
    """Two cells on a wide character, else one."""
    x, y = frame.cursor
    return 1 if frame.grid[y].visible(frame.cols).cells(frame.cols + 1)[x + 1] else 2


@lru_cache(maxsize=4096)
def _composed(cell: str) -> str:
    """Fonts draw a composed letter better than a letter and its accent."""
    return unicodedata.normalize("NFC", cell)
