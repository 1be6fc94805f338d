"""This module draws one frame after another onto an image, redrawing only the rows that changed."""

from typing import NamedTuple

from PIL import Image

from textmcp.core.frame import PLAIN, Frame, Row
from textmcp.render.glyph_runs import (
    CURSOR_OPACITY,
    GlyphRun,
    cursor_width,
    glyph_runs,
    resolve_style,
)
from textmcp.render.glyphs import BASELINE, emoji_picture, glyph_mask
from textmcp.terminal.palette import Palette

CELL_WIDTH = 9  # This is in pixels. A cell is twice as high.


class _RowContent(NamedTuple):
    """A `_RowContent` holds a row, its width and its cursor. If none changes, the row is not
    redrawn.
    """

    row: Row
    cols: int
    cursor_columns: range = range(0)


class Canvas:
    """A `Canvas` is an image on which a terminal's frames are drawn, one after another.

    Its cells are made smaller if a side of the image would exceed `max_side` pixels.
    """

    def __init__(self, cols: int, rows: int, theme: str | Palette, max_side: int) -> None:
        self._theme = theme
        self._plain = resolve_style(PLAIN, theme)
        self._width = min(CELL_WIDTH, max_side // max(cols, 2 * rows))
        self._height = 2 * self._width
        self._drawn: list[_RowContent | None] = [None] * rows
        self.image = Image.new("RGB", (cols * self._width, rows * self._height), self._plain.bg)

    def draw(self, frame: Frame) -> tuple[int, int, int, int] | None:
        """Draw the rows that differ from the previous frame.

        Return the changed area in pixels as (left, top, right, bottom), or None if nothing changed.
        """
        rows: list[_RowContent | None] = [_RowContent(row, frame.cols) for row in frame.grid]
        rows += [None] * (len(self._drawn) - frame.rows)
        if frame.cursor_visible:
            x, y = frame.cursor
            rows[y] = _RowContent(frame.grid[y], frame.cols, range(x, x + cursor_width(frame)))
        changed = [y for y, content in enumerate(rows) if content != self._drawn[y]]
        for y in changed:
            self._draw_row(rows[y], y * self._height)
        self._drawn = rows
        if not changed:
            return None
        return 0, changed[0] * self._height, self.image.width, (changed[-1] + 1) * self._height

    def _draw_row(self, content: _RowContent | None, top: int) -> None:
        self.image.paste(self._plain.bg, (0, top, self.image.width, top + self._height))
        if content is None:
            return
        row, cols, cursor = content
        for run in glyph_runs(row, cols, self._theme):
            self._draw_run(run, top)
        if cursor:
            size = (len(cursor) * self._width, self._height)
            mask = Image.new("L", size, round(255 * CURSOR_OPACITY))
            self.image.paste(self._plain.fg, (cursor.start * self._width, top), mask)

    def _draw_run(self, run: GlyphRun, top: int) -> None:
        ink = run.ink
        left, right = run.x * self._width, (run.x + run.width) * self._width
        self.image.paste(ink.bg, (left, top, right, top + self._height))
        for x, glyph in run.placed():
            if run.cells_per_glyph == 2 and (picture := emoji_picture(glyph, self._width)):
                self.image.paste(picture, (x * self._width, top), picture)
            else:
                mask = glyph_mask(glyph, run.cells_per_glyph, self._width, ink.bold, ink.italic)
                self.image.paste(ink.fg, (x * self._width, top), mask)
        under = min(round(self._height * BASELINE) + 2, self._height - 1)
        for is_set, y in ((ink.underline, under), (ink.strike, self._height // 2)):
            if is_set:
                self.image.paste(ink.fg, (left, top + y, right, top + y + 1))
