"""An image of a terminal, on which one frame after another can be drawn."""

from PIL import Image

from textmcp.core.frame import PLAIN, Frame, Row
from textmcp.render.glyphs import BASELINE, emoji_picture, stencil
from textmcp.render.paint import CURSOR_OPACITY, Stretch, cursor_width, ink_of, stretches
from textmcp.terminal.palette import Palette

CELL_WIDTH = 9  # pixels; a cell is twice as high

Look = tuple[Row, int, range]  # all that decides a row's pixels: itself, its width, the cursor


class Canvas:
    def __init__(self, cols: int, rows: int, theme: str | Palette, max_side: int) -> None:
        self._theme, self._plain = theme, ink_of(PLAIN, theme)
        self._width = min(CELL_WIDTH, max_side // max(cols, 2 * rows))
        self._height = 2 * self._width
        self._looks: list[Look | None] = [None] * rows
        self.image = Image.new("RGB", (cols * self._width, rows * self._height), self._plain.bg)

    def draw(self, frame: Frame) -> tuple[int, int, int, int] | None:
        """Draw the rows that differ from the frame before, and return the box around them."""
        looks: list[Look | None] = [(row, frame.cols, range(0)) for row in frame.grid]
        looks += [None] * (len(self._looks) - frame.rows)
        if frame.cursor_visible:
            x, y = frame.cursor
            looks[y] = (frame.grid[y], frame.cols, range(x, x + cursor_width(frame)))
        changed = [y for y, look in enumerate(looks) if look != self._looks[y]]
        for y in changed:
            self._draw_row(looks[y], y * self._height)
        self._looks = looks
        if not changed:
            return None
        return 0, changed[0] * self._height, self.image.width, (changed[-1] + 1) * self._height

    def _draw_row(self, look: Look | None, top: int) -> None:
        self.image.paste(self._plain.bg, (0, top, self.image.width, top + self._height))
        if look is None:
            return
        row, cols, cursor = look
        for stretch in stretches(row, cols, self._theme):
            self._draw_stretch(stretch, top)
        if cursor:
            veil = Image.new(
                "L", (len(cursor) * self._width, self._height), round(255 * CURSOR_OPACITY)
            )
            self.image.paste(self._plain.fg, (cursor.start * self._width, top), veil)

    def _draw_stretch(self, stretch: Stretch, top: int) -> None:
        ink = stretch.ink
        left, right = stretch.x * self._width, (stretch.x + stretch.width) * self._width
        self.image.paste(ink.bg, (left, top, right, top + self._height))
        for x, glyph in stretch.placed():
            if stretch.pitch == 2 and (picture := emoji_picture(glyph, self._width)):
                self.image.paste(picture, (x * self._width, top), picture)
            else:
                mask = stencil(glyph, stretch.pitch, self._width, ink.bold, ink.italic)
                self.image.paste(ink.fg, (x * self._width, top), mask)
        under = min(round(self._height * BASELINE) + 2, self._height - 1)
        for is_set, y in ((ink.underline, under), (ink.strike, self._height // 2)):
            if is_set:
                self.image.paste(ink.fg, (left, top + y, right, top + y + 1))
