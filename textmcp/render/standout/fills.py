"""Selections that are shown by a background colour, or in inverse video."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from textmcp.render.standout.sheet import Findings, Sheet
from textmcp.terminal.frame import Colour, Row, Span, Style
from textmcp.terminal.palette import default_colours, rgb

DEFAULT_INK = "ink"  # the fill of inverse text that has no colour of its own
MAX_BANDS = 32  # a row with more is a picture
MAX_CANDIDATES = 24
MAX_REPEATS = 2  # a look that recurs more often is a pattern, not a selection
FOOT_ROWS = 3  # where status lines, prompts and key legends live
FAINT = 0.2  # of the greatest contrast

FIELD = re.compile(r"[^ |─-▟]+(?: [^ |─-▟]+)*")  # words that no border or gap parts
SPREAD_OUT = re.compile(r"\S {10,}\S")
DIGIT = re.compile(r"\d")
FIRST_WORD = re.compile(r"\w+")


class Band(NamedTuple):
    """The cells of a row from `start` up to `end`, which share a background."""

    start: int
    end: int
    fill: Colour

    @property
    def width(self) -> int:
        return self.end - self.start

    def overlap(self, other: "Band") -> int:
        return max(min(self.end, other.end) - max(self.start, other.start), 0)


class Candidate(NamedTuple):
    score: float
    y: int
    band: Band
    sure: bool


def filled_spans(sheet: Sheet) -> Findings:
    return Fills(sheet).findings()


@lru_cache(maxsize=1024)
def _bands(row: Row, cols: int) -> tuple[Band, ...]:
    """The whole width of a row, cut where its background changes."""
    cuts: list[tuple[int, Colour]] = [(0, None)]
    x = 0
    for start, end, style in row.runs:
        fill = (DEFAULT_INK if style.fg is None else style.fg) if style.inverse else style.bg
        if start > x and cuts[-1][1] is not None:
            cuts.append((x, None))
        if fill != cuts[-1][1]:
            cuts.append((start, fill))
            if len(cuts) > MAX_BANDS:
                return ()
        x = end
    if cuts[-1][1] is not None:
        cuts.append((x, None))
    ends = [start for start, _ in cuts[1:]] + [cols]
    return tuple(Band(a, b, fill) for (a, fill), b in zip(cuts, ends, strict=True) if a < b)


@lru_cache(maxsize=1024)
def _contrast(one: Colour, other: Colour) -> float:
    """From 0 for the same fill, to 1 for clearly different ones."""
    ink, paper = default_colours("dark")
    a, b = (paper if c is None else ink if c == DEFAULT_INK else rgb(c) for c in (one, other))
    return min(max(abs(p - q) for p, q in zip(a, b, strict=True)) / 128, 1)


class Fills:
    """The backgrounds of a screen: surfaces, bars, stripes, and the selections among them."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._cols, self._rows = sheet.frame.cols, sheet.frame.rows
        self._bands = [_bands(row, self._cols) for row in sheet.frame.grid]
        # Title and status bars may have the very shape and colour of the selected row.
        self._repeats = Counter(band for bands in self._bands[1:-2] for band in bands)

    def findings(self) -> Findings:
        raised = list(islice(self._raised(), MAX_CANDIDATES))
        judged = filter(None, (self._judge(y, band) for y, band in self._unpatterned(raised)))
        winners: list[Candidate] = []
        for candidate in sorted(judged, key=lambda candidate: -candidate.score):
            if not any(self._in_one_list(candidate, winner) for winner in winners):
                winners.append(candidate)
        spans = [(Span(band.start, y, band.width), sure) for _, y, band, sure in winners]
        return Findings(
            self._text_selection() or [span for span, sure in spans if sure],
            [span for span, sure in spans if not sure],
        )

    def _raised(self) -> Iterator[tuple[int, Band]]:
        """The bands that hold words and are not part of a larger surface."""
        for y, bands in enumerate(self._bands):
            found: list[Band] = []
            for band in bands:
                if self._repeats[band] > 3 or not self._is_painted(y, band):
                    continue
                if self._is_continued(y, band, -1) or self._is_continued(y, band, +1):
                    continue
                if found and self._is_one_item(y, found[-1], band):
                    found[-1] = found[-1]._replace(end=band.end)
                else:
                    found.append(band)
            found = [band for band in found if self._sheet.text(y, *band[:2]).strip(" |│▌▐▊▎█")]
            fills = [band.fill for band in found]
            # Several alike in one row are the keys of a legend.
            yield from ((y, band) for band in found if fills.count(band.fill) <= MAX_REPEATS)

    def _is_painted(self, y: int, band: Band) -> bool:
        """Bare cells only count as a hole in a surface, which has one colour all around it."""
        if band.fill is not None:
            return True
        sides = [(band.start - 1, y), (band.end, y), (band.start, y - 1), (band.start, y + 1)]
        around = {self._fill_at(*side) for side in sides}
        return len(around) == 1 and None not in around

    def _is_continued(self, y: int, band: Band, step: int) -> bool:
        """Whether the next row has this fill too, other than as padding or as a bar."""
        beside = self._alike(y + step, band)
        if 2 * sum(map(band.overlap, beside)) <= band.width:
            return False
        if beside != [band]:
            return True
        is_bar = y + step in (0, self._rows - 1) or y in (0, self._rows - 1)
        is_padding = not self._sheet.text(y + step, band.start, band.end).strip()
        return not (is_bar or is_padding) or bool(self._alike(y + 2 * step, band))

    def _is_one_item(self, y: int, left: Band, right: Band) -> bool:
        """Columns of one row may be filled apart, and an editor leaves out the cursor's cell."""
        at_cursor = right.start - left.end == 1 and self._sheet.cursor == (left.end, y)
        is_gap = not self._sheet.text(y, left.end, right.start).strip()
        return left.fill == right.fill and (is_gap or at_cursor)

    def _unpatterned(self, raised: list[tuple[int, Band]]) -> list[tuple[int, Band]]:
        """Without the stripes, badges and search matches, which repeat a look or a text."""
        body = [(y, band) for y, band in raised if not self._is_edge_bar(y, band)]
        looks = Counter((band.fill, self._style(y, band)) for y, band in body)
        texts = Counter((band.fill, self._text(y, band).lower()) for y, band in body)
        return [
            (y, band)
            for y, band in raised
            if looks[band.fill, self._style(y, band)] <= MAX_REPEATS + 1
            and texts[band.fill, self._text(y, band).lower()] <= 1
        ]

    def _judge(self, y: int, band: Band) -> Candidate | None:
        """How much a band looks like the chosen one among like items, if it does at all."""
        text = self._text(y, band)
        if not self._sheet.has_words(y, band.start, band.end) and len(text) < 2:
            return None
        above, below = self._has_sibling(y, band, -1), self._has_sibling(y, band, +1)
        in_list = above or below
        is_bar = self._is_edge_bar(y, band)
        in_row = not is_bar and self._has_words_beside(y, band)
        contrast = _contrast(band.fill, self._ground(y, band))
        at_edge = y == 0 or y >= self._rows - FOOT_ROWS
        is_status = 3 * band.width >= self._cols and SPREAD_OUT.search(text)
        if not in_list and (is_status or contrast < FAINT or (at_edge and not in_row)):
            return None
        if self._is_prompt(y, band) or (not above and self._is_column_header(y, band)):
            return None
        style = self._style(y, band)
        score = (
            contrast
            + 0.5 * in_list
            + 0.3 * above  # a heading has nothing above it
            + 0.3 * style.inverse
            + 0.2 * style.bold
            + 1.0 * self._completes_typing(y, text)
            - 0.5 * (self._repeats[band] > 1)
            - 1.5 * is_bar
        )
        return Candidate(score, y, band, sure=(in_list or in_row) and not is_bar)

    def _has_sibling(self, y: int, band: Band, step: int) -> bool:
        """Whether the next row with words, up or down, lines up with this one."""
        sheet, (start, end, _) = self._sheet, band
        other = y + step if sheet.has_words(y + step, start, end) else y + 2 * step
        mine = [field.span() for field in FIELD.finditer(sheet.text(y), start, end)]
        theirs = [field.span() for field in FIELD.finditer(sheet.text(other), start)]
        first = FIRST_WORD.search(sheet.text(y), start, end)
        starts, ends = {a for a, _ in theirs}, {b for _, b in theirs}
        if first and first.start() - start <= 6 and self._starts_word(other, first.start()):
            starts.add(mine[0][0])  # a pointer or a tick may come before the word
        centres = {a + b + slack for a, b in theirs for slack in (-1, 0, 1)}
        aligned = sum(a in starts or b in ends or a + b in centres for a, b in mine)
        return aligned > 0 and 2 * aligned >= len(mine)

    def _starts_word(self, y: int, x: int) -> bool:
        return self._sheet.has_words(y, x, x + 1) and not self._sheet.has_words(y, x - 1, x)

    def _has_words_beside(self, y: int, band: Band) -> bool:
        left = self._sheet.has_words(y, band.start - 16, band.start)
        return left or self._sheet.has_words(y, band.end, band.end + 16)

    def _is_edge_bar(self, y: int, band: Band) -> bool:
        """Whether it is part of a first or last row that is filled from side to side."""
        if y not in (0, self._rows - 1):
            return False
        return 2 * sum(b.width for b in self._bands[y] if b.fill == band.fill) > self._cols

    def _is_prompt(self, y: int, band: Band) -> bool:
        """Whether the cursor waits after it, at the foot of the screen."""
        if self._sheet.cursor is None or y < self._rows - FOOT_ROWS:
            return False
        x, cursor_y = self._sheet.cursor
        return cursor_y == y and len(self._sheet.text(y)) <= x <= band.end + 1

    def _is_column_header(self, y: int, band: Band) -> bool:
        """Whether it names columns, in which the rows below have numbers."""
        rows = [self._sheet.text(y + down, band.start, band.end) for down in range(3)]
        has_digits = [bool(DIGIT.search(row)) for row in rows]
        return len(FIELD.findall(rows[0])) > 2 and has_digits == [False, True, True]

    def _completes_typing(self, y: int, text: str) -> bool:
        """A completion menu puts its chosen item in front of the cursor."""
        if self._sheet.cursor is None or self._sheet.cursor[1] == y or not text:
            return False
        x, cursor_y = self._sheet.cursor
        return self._sheet.text(cursor_y, 0, x).endswith(text.split()[0])

    def _in_one_list(self, one: Candidate, other: Candidate) -> bool:
        """A list has one selection: another band in it is a heading, a stripe or an item."""
        start, end = min(one.band.start, other.band.start), max(one.band.end, other.band.end)
        between = range(min(one.y, other.y) + 1, max(one.y, other.y))
        unbroken = all(self._sheet.has_words(y, start, end) for y in between)
        return one.band.overlap(other.band) > 0 and unbroken

    def _text_selection(self) -> list[Span]:
        """The rows of an editor's selection, which has the cursor on its first or last row."""
        if self._sheet.cursor is None:
            return []
        x, y = self._sheet.cursor
        for band in self._bands[y]:
            if band.fill is None or not band.start - 1 <= x <= band.end:
                continue
            up, down = self._stack(y, band, -1), self._stack(y, band, +1)
            if bool(up) == bool(down) or self._is_backdrop(band.fill):
                continue
            spans = sorted([self._extent(y, band.fill), *up, *down], key=lambda span: span.y)
            worded = [s for s in spans if self._sheet.has_words(s.y, s.x, s.x + s.width)]
            if len(worded) > 1:
                return worded if len(worded) <= 4 else [worded[0], worded[-1]]
        return []

    def _stack(self, y: int, band: Band, step: int) -> list[Span]:
        """The rows that follow in one direction with the same fill."""
        spans = []
        while any(other.fill == band.fill for other in self._row(y + step)):
            y += step
            spans.append(self._extent(y, band.fill))
        return spans

    def _extent(self, y: int, fill: Colour) -> Span:
        alike = [band for band in self._bands[y] if band.fill == fill]
        return Span(alike[0].start, y, alike[-1].end - alike[0].start)

    def _is_backdrop(self, fill: Colour) -> bool:
        cells = sum(band.width for bands in self._bands for band in bands if band.fill == fill)
        return 2 * cells > self._cols * self._rows

    def _ground(self, y: int, band: Band) -> Colour:
        """The commonest other fill above and below."""
        x = (band.start + band.end) // 2
        rows = range(max(y - 3, 0), min(y + 4, self._rows))
        fills = [fill for near in rows if (fill := self._fill_at(x, near)) != band.fill]
        return max(fills, key=fills.count, default=None)

    def _row(self, y: int) -> tuple[Band, ...]:
        return self._bands[y] if 0 <= y < self._rows else ()

    def _alike(self, y: int, band: Band) -> list[Band]:
        """The bands of row `y` that have this fill in some of these columns."""
        return [other for other in self._row(y) if other.fill == band.fill and other.overlap(band)]

    def _fill_at(self, x: int, y: int) -> Colour:
        return next((fill for start, end, fill in self._row(y) if start <= x < end), None)

    def _text(self, y: int, band: Band) -> str:
        return self._sheet.text(y, band.start, band.end).strip()

    def _style(self, y: int, band: Band) -> Style:
        """The style in which its text ends, clear of any pointer or shortcut letter."""
        x = band.start + len(self._sheet.text(y, band.start, band.end).rstrip()) - 1
        runs = self._sheet.frame.grid[y].runs
        return next((style for start, end, style in runs if start <= x < end), Style())
