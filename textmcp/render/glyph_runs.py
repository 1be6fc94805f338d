"""This module splits a row into runs of characters that look alike, to draw as SVG or PNG."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from textmcp.core.frame import Frame, Row, Style
from textmcp.core.widths import joined_width
from textmcp.render.shapes import shape_of
from textmcp.terminal.palette import RGB, Palette, palette_of

DIM = 0.6  # Dim text keeps this share of its colour.
CURSOR_OPACITY = 0.5  # The character under the cursor stays readable.


class ResolvedStyle(NamedTuple):
    """A `ResolvedStyle` holds a style with its colours worked out for a theme, and with inverse
    and dim applied.
    """

    fg: str
    bg: str
    bold: bool
    italic: bool
    underline: bool
    strike: bool


class GlyphRun(NamedTuple):
    """A `GlyphRun` is neighbouring characters that are drawn the same way."""

    x: int
    glyphs: tuple[str, ...]  # Each is a character with all the marks that join it.
    cells_per_glyph: int
    ink: ResolvedStyle

    @property
    def width(self) -> int:
        return len(self.glyphs) * self.cells_per_glyph

    @property
    def text(self) -> str:
        return "".join(self.glyphs)

    def placed(self) -> Iterator[tuple[int, str]]:
        """Yield the column and the text of each glyph that is not a space."""
        columns = range(self.x, self.x + self.width, self.cells_per_glyph)
        return ((x, glyph) for x, glyph in zip(columns, self.glyphs, strict=True) if glyph != " ")


@lru_cache(maxsize=4096)
def resolve_style(style: Style, theme: str | Palette) -> ResolvedStyle:
    """Return a style with its colours resolved to `#rrggbb` for a theme."""
    palette = palette_of(theme)
    fg = palette.resolve(palette.fg if style.fg is None else style.fg)
    bg = palette.resolve(palette.bg if style.bg is None else style.bg)
    if style.inverse:
        fg, bg = bg, fg
    if style.dim:
        red, green, blue = (round(f * DIM + b * (1 - DIM)) for f, b in zip(fg, bg, strict=True))
        fg = red, green, blue
    underline = style.underline and not style.hidden
    strike = style.strike and not style.hidden
    return ResolvedStyle(_to_hex(fg), _to_hex(bg), style.bold, style.italic, underline, strike)


def _to_hex(colour: RGB) -> str:
    return f"#{bytes(colour).hex()}"


def glyph_runs(row: Row, cols: int, theme: str | Palette) -> list[GlyphRun]:
    """Split a row into runs of neighbouring characters with the same style and width.

    A run is all ASCII, all drawn shapes such as box lines, or all other characters. Unstyled blanks
    at the end of the row are left out.
    """
    cells, styles = row.visible(cols).cells(cols), row.styles(cols)
    if row.widths:
        _join_halves(cells)
    styled_end = row.runs[-1].end if row.runs else 0
    drawn = cols
    while drawn > styled_end and cells[drawn - 1] == " ":
        drawn -= 1

    def run_key(x: int) -> tuple[Style, int, bool, bool]:
        cells_per_glyph = 2 if x + 1 < cols and not cells[x + 1] else 1
        return styles[x], cells_per_glyph, cells[x].isascii(), shape_of(cells[x]) is None

    found = []
    for (style, cells_per_glyph, *_), group in groupby(
        (x for x in range(drawn) if cells[x]), run_key
    ):
        columns = list(group)
        # Fonts draw a composed letter better than a letter and its accent.
        glyphs = tuple(unicodedata.normalize("NFC", cells[x]) for x in columns)
        found.append(GlyphRun(columns[0], glyphs, cells_per_glyph, resolve_style(style, theme)))
    return found


def _join_halves(cells: list[str]) -> None:
    """Merge, in place, two cells that hold the halves of one flag emoji or Indic syllable.

    A font can draw such a character only whole.
    """
    for x in range(len(cells) - 1):
        left, right, *after = cells[x : x + 3]
        if left and right and all(after) and joined_width(left, right) == 2:
            cells[x : x + 2] = left + right, ""


def cursor_width(frame: Frame) -> int:
    """Return how many cells the cursor covers: two on a wide character, and else one."""
    x, y = frame.cursor
    return 1 if frame.grid[y].visible(frame.cols).cells(frame.cols + 1)[x + 1] else 2
