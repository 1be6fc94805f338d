"""The backgrounds of a screen, and the patches of them that could be one item."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from textmcp.render.standout.sheet import Sheet
from textmcp.terminal.frame import Colour, Row, Span, Style

DEFAULT_INK = "ink"  # the fill of inverse text that has no colour of its own
MAX_RUNS = 96  # a row with more runs or bands is a picture
MAX_BANDS = 32
MAX_HEIGHT = 3  # of an item; anything taller is a surface
MAX_ALIKE = 2  # in one row; more are the keys of a legend, or the segments of a status line

Band = tuple[int, int, Colour]  # the start, end and fill of cells that share a background


class Patch(NamedTuple):
    """Filled cells with words in them: on row `y`, and perhaps on `more` rows below."""

    y: int
    start: int
    end: int
    fill: Colour
    more: int = 0

    @property
    def width(self) -> int:
        return self.end - self.start

    @property
    def span(self) -> Span:
        return Span(self.start, self.y, self.width)


@lru_cache(maxsize=512)
def _bands(row: Row, cols: int) -> tuple[Band, ...]:
    """The whole width of a row, cut where its background changes."""
    bands: list[Band] = []
    current: Colour = None
    since = x = 0
    # An underline that goes on past the text marks the whole line, as a fill would.
    ruled = row.runs[-1].style.underline and row.runs[-1].end == cols > len(row.text)
    for start, end, style in (*row.runs, (cols, cols, Style())):
        if start > x and current is not None:
            bands.append((since, x, current))
            since, current = x, None
        fill = (DEFAULT_INK if style.fg is None else style.fg) if style.inverse else style.bg
        if ruled and style.underline:
            fill = DEFAULT_INK
        if fill != current or start == cols:
            if start > since:
                bands.append((since, start, current))
            if len(bands) > MAX_BANDS:
                return ()
            since, current = start, fill
        x = end
    return tuple(bands)


class Backgrounds:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._rows = {
            y: _bands(row, sheet.cols)
            for y, row in enumerate(sheet.grid)
            if 0 < len(row.runs) <= MAX_RUNS
        }
        # Title and status bars may have the very shape and colour of the selected row.
        body = (bands for y, bands in self._rows.items() if 0 < y < sheet.rows - 2)
        self._repeats = Counter(chain.from_iterable(body))

    def patches(self) -> Iterator[Patch]:
        """What is filled apart from its surroundings, other than as part of a bar."""
        surfaces = {band for band, rows in self._repeats.items() if rows > MAX_HEIGHT}
        for y, bands in self._rows.items():
            row: list[Patch] = []
            for band in bands:
                if band not in surfaces and (patch := self._patch(y, band)):
                    if row and self._are_one_item(row[-1], patch):
                        patch = patch._replace(start=row.pop().start)
                    row.append(patch)
            if len(row) > 1:
                row = [patch for patch in row if not self._is_piece_of_bar(patch, row)]
            yield from row

    def text_selection(self) -> list[Span]:
        """The rows of an editor's selection, at one end of which is the cursor."""
        if self._sheet.cursor is None:
            return []
        x, y = self._sheet.cursor
        for band in self._rows.get(y, ()):
            start, end, fill = band
            if fill is None or not start - 1 <= x <= end or self.is_edge_bar(y, fill):
                continue
            above, below = self._flow(y, band, -1), self._flow(y, band, +1)
            # On a wrapped line the cursor is not on the outermost row, but it leaves a hole.
            if above and below and self.fill_at(x, y) is not None:
                continue
            spans = [*reversed(above), self._extent(y, fill), *below]
            is_pane = 2 * len(spans) > self._sheet.rows and self._repeats[band] > MAX_HEIGHT
            is_ragged = len({span.x + span.width for span in spans}) > MAX_HEIGHT
            worded = [s for s in spans if self._sheet.has_words(s.y, s.x, s.x + s.width)]
            if len(worded) > 1 and (is_ragged or not is_pane):
                return worded
        return []

    def is_edge_bar(self, y: int, fill: Colour) -> bool:
        """Whether this is the first or last row, and mostly has this fill."""
        if y not in (0, self._sheet.rows - 1):
            return False
        cells = sum(end - start for start, end, other in self._rows.get(y, ()) if other == fill)
        return 2 * cells > self._sheet.cols

    def is_legend(self, y: int) -> bool:
        """Whether this is a row of keys and their meanings, at the foot of the screen."""
        return y >= self._sheet.rows - 2 and len(self._rows.get(y, ())) > 2 * MAX_ALIKE + 1

    def is_inlaid(self, patch: Patch) -> bool:
        """Whether it has one colour on both sides, as a button has in a dialog."""
        left, right = (self.fill_at(x, patch.y) for x in (patch.start - 1, patch.end))
        return left is not None and left == right

    def fill_at(self, x: int, y: int) -> Colour:
        for start, end, fill in self._rows.get(y, ()):
            if start <= x < end:
                return fill
        return None

    def ground(self, patch: Patch) -> Colour:
        """What it is seen against: the fill at its sides, or the commonest above and below."""
        if self.is_inlaid(patch):
            return self.fill_at(patch.end, patch.y)
        x = (patch.start + patch.end) // 2
        rows = range(max(patch.y - MAX_HEIGHT, 0), min(patch.y + MAX_HEIGHT + 1, self._sheet.rows))
        fills = [fill for y in rows if (fill := self.fill_at(x, y)) != patch.fill]
        return max(fills, key=fills.count, default=None)

    def _patch(self, y: int, band: Band) -> Patch | None:
        """The item whose first words are in this band, if it is one and not part of a surface."""
        start, end, fill = band
        if fill is None or not self._sheet.has_words(y, start, end):
            return None
        top = bottom = y
        while (above := self._continuation(top - 1, band)) == band and y - top < MAX_HEIGHT:
            top -= 1
        if above:
            return None
        while (below := self._continuation(bottom + 1, band)) == band and bottom - y < MAX_HEIGHT:
            bottom += 1
        if below or bottom - top >= MAX_HEIGHT:
            return None
        drawn = [row for row in range(top, bottom + 1) if self._sheet.line(row)[start:end].strip()]
        # Rows of mere lines or blocks frame a widget, which is coloured whether selected or not.
        if drawn[0] < y or not all(self._sheet.has_words(row, start, end) for row in drawn):
            return None
        return Patch(y, start, end, fill, drawn[-1] - y)

    def _continuation(self, y: int, band: Band) -> Band | None:
        """The band of row `y` that has this fill in most of these columns."""
        start, end, fill = band
        for other in self._rows.get(y, ()):
            if other[2] == fill and 2 * (min(end, other[1]) - max(start, other[0])) > end - start:
                return None if self.is_edge_bar(y, fill) else other
        return None

    def _are_one_item(self, left: Patch, right: Patch) -> bool:
        """Columns of one row may be filled apart, and an editor leaves out the cursor's cell."""
        between = self._sheet.line(left.y)[left.end : right.start]
        at_cursor = len(between) == 1 and self._sheet.cursor == (left.end, left.y)
        return left.fill == right.fill and (at_cursor or not between.strip())

    def _is_piece_of_bar(self, patch: Patch, row: list[Patch]) -> bool:
        alike = [other.width for other in row if other.fill == patch.fill]
        is_segmented = len({other.fill for other in row}) > MAX_ALIKE
        is_outermost = patch.y == 0 or patch.y >= self._sheet.rows - 2
        is_interrupted = len(alike) > 1 and 2 * sum(alike) > self._sheet.cols
        return len(alike) > MAX_ALIKE or is_interrupted or (is_segmented and is_outermost)

    def _flow(self, y: int, band: Band, step: int) -> list[Span]:
        """The rows that follow in one direction with the same fill."""
        fill, spans = band[2], []
        while fill in [other[2] for other in self._rows.get(y + step, ())]:
            y += step
            if self.is_edge_bar(y, fill) and self._extent(y, fill).width == self._sheet.cols:
                break
            spans.append(self._extent(y, fill))
        return spans

    def _extent(self, y: int, fill: Colour) -> Span:
        alike = [band for band in self._rows[y] if band[2] == fill]
        return Span(alike[0][0], y, alike[-1][1] - alike[0][0])
