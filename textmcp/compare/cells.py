"""Which cells of two frames differ, and which are ignored, each for a reason.

A masked value must be there on both sides, but may differ in length. What follows it then moves, so
such a line is compared as a sequence of tokens, in which padding may stretch.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Set
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from textmcp.compare.masks import Cell, Masks
from textmcp.core.frame import PLAIN, Frame, Row, Style
from textmcp.core.widths import text_width
from textmcp.redaction.stars import is_redacted
from textmcp.terminal.search import Page, cells_of

# The reasons, beside those of masks, for which a cell is ignored.
IN_REGION, REDACTED, MOVING = "a mask region", "redacted cells", "cells that move by themselves"

NUMBER = re.compile(r"\d+(?:[:.,]\d+)*")
FILLERS = " ─━═"  # A run of one of these may stretch.
BORDER = re.compile(r"[|─-▟]")
MAX_ALIGNED = 40_000  # pairs of tokens; past that, aligning a line would take too long


class CellLook(NamedTuple):
    """What a cell shows."""

    text: str
    style: Style


@dataclass
class CellDifferences:
    expected: set[Cell] = field(default_factory=set)  # the cells of that side that differ
    actual: set[Cell] = field(default_factory=set)
    ignored: dict[Cell, str] = field(default_factory=dict)  # those that differ but may, and why
    shifted_rows: set[int] = field(default_factory=set)  # in which a value changed its length

    @property
    def rows(self) -> set[int]:
        return {y for _, y in self.expected} | {y for _, y in self.actual}


class Sightings:
    """All that each cell has shown lately, any of which may match a frame recorded as busy."""

    def __init__(self) -> None:
        self._rows: dict[int, Row] = {}
        self._styles: dict[tuple[int, int, str], set[Style]] = defaultdict(set)

    def see(self, frame: Frame) -> None:
        for y, row in enumerate(frame.grid):
            if self._rows.get(y) != row:
                self._rows[y] = row
                for x, (text, style) in enumerate(looks(row, frame.cols)):
                    self._styles[x, y, text] |= {style}

    def has(self, cell: Cell, look: CellLook, *, styled: bool) -> bool:
        styles = self._styles.get((*cell, look.text), ())
        return look.style in styles if styled else bool(styles)


def looks(row: Row, cols: int, *, styled: bool = True) -> list[CellLook]:
    if not (styled and row.runs):
        return [CellLook(text, PLAIN) for text in row.cells(cols)]
    pairs = zip(row.cells(cols), row.styles(cols), strict=True)
    return [CellLook(text, _of_a_space(style) if text == " " else style) for text, style in pairs]


def _of_a_space(style: Style) -> Style:
    """A space has no ink, so most of its style cannot be seen."""
    if style.inverse or style.underline or style.strike or style is PLAIN:
        return style
    return Style(bg=style.bg)


def changed_cells(before: Frame, after: Frame, *, styled: bool = True) -> Iterator[Cell]:
    for y, rows in enumerate(zip(before.grid, after.grid, strict=False)):
        if rows[0] != rows[1]:
            old, new = (looks(row, after.cols, styled=styled) for row in rows)
            yield from ((x, y) for x in range(after.cols) if old[x] != new[x])


def columns_by_row(cells: Collection[Cell]) -> dict[int, list[int]]:
    """Return the columns of `cells` for each of their rows, both in order."""
    rows = defaultdict(list)
    for x, y in cells:
        rows[y].append(x)
    return {y: sorted(rows[y]) for y in sorted(rows)}


def at_one_size(old: Frame, new: Frame) -> tuple[Frame, Frame]:
    """Return both frames, padded to a size that holds either."""
    if (old.cols, old.rows) == (new.cols, new.rows):
        return old, new
    cols, rows = max(old.cols, new.cols), max(old.rows, new.rows)
    blank = (Row(),) * rows
    old, new = (replace(frame, cols=cols, grid=(frame.grid + blank)[:rows]) for frame in (old, new))
    return old, new


def lines_of(expected: Frame, actual: Frame) -> Iterator[range]:
    """Yield the rows, with those that a soft wrap joins as one."""
    start, count = 0, min(expected.rows, actual.rows)
    for y in range(count):
        if y == count - 1 or not (expected.grid[y].wrapped or actual.grid[y].wrapped):
            yield range(start, y + 1)
            start = y + 1


def compare_cells(
    expected: Frame,
    actual: Frame,
    masks: Masks,
    moving: Set[Cell] = frozenset(),
    seen: Sightings | None = None,
) -> CellDifferences:
    """`moving` are the cells that the test says move by themselves."""
    expected, actual = at_one_size(expected, actual)
    result, styled = CellDifferences(), not masks.ignore_styles
    if not (differing := columns_by_row(list(changed_cells(expected, actual, styled=styled)))):
        return result
    old, new = _sides(expected, actual, masks, moving)
    # A box may fit around a path, which has another length here.
    may_stretch = old.count_of_paths != new.count_of_paths
    for line in lines_of(expected, actual):
        left = set()
        for y in filter(differing.__contains__, line):
            wanted = old.looks_of(y)
            for cell in ((x, y) for x in differing[y]):
                is_seen = seen and seen.has(cell, wanted[cell[0]], styled=styled)
                if reason := _why_ignored(cell, old, new) or (is_seen and MOVING):
                    result.ignored[cell] = reason
                else:
                    left.add(cell)
        if left and (may_stretch or old.values_in(line) != new.values_in(line)):
            result.shifted_rows.update(line)
            unlike = _unlike(old.tokens(line), new.tokens(line))
            result.expected |= unlike[0]
            result.actual |= unlike[1]
        else:
            result.expected |= left
            result.actual |= left
    return result


class _Token(NamedTuple):
    look: CellLook | str  # For a value, it is the reason why that may differ.
    cells: list[Cell]


class _Side:
    def __init__(self, frame: Frame, masks: Masks, moving: Set[Cell]) -> None:
        self.frame, self._masks, self.moving = frame, masks, moving
        self.values: dict[Cell, str] = {}  # Each cell of one has its reason.
        self.count_of_paths = 0  # in cells

    def looks_of(self, y: int) -> list[CellLook]:
        return looks(self.frame.grid[y], self.frame.cols, styled=not self._masks.ignore_styles)

    def why_left_out(self, cell: Cell) -> str | None:
        if cell in self.moving and cell not in self.values:
            return MOVING
        return IN_REGION if self._masks.regions and self._masks.in_region(cell) else None

    def values_in(self, line: range) -> list[tuple[Cell, str]]:
        cells = ((x, y) for y in line for x in range(self.frame.cols)) if self.values else ()
        return [(cell, self.values[cell]) for cell in cells if cell in self.values]

    def tokens(self, line: range) -> list[_Token]:
        """Return a token for each cell, but only one for a value or a run of padding."""
        singles = [
            _Token(self.values.get((x, y), look), [(x, y)])
            for y in line
            for x, look in enumerate(self.looks_of(y))
            if not self.why_left_out((x, y))
        ]
        tokens = []
        for look, run in groupby(singles, lambda token: token.look):
            if isinstance(look, str) or (look.text and look.text in FILLERS):
                tokens.append(_Token(look, [cell for token in run for cell in token.cells]))
            else:
                tokens += run
        return [token for index, token in enumerate(tokens) if not _may_vanish(tokens, index)]


def _sides(expected: Frame, actual: Frame, masks: Masks, moving: Set[Cell]) -> list[_Side]:
    sides = [_Side(frame, masks, moving) for frame in (expected, actual)]
    pages = [Page(side.frame.grid, side.frame.cols) for side in sides]
    found = masks.values_in(pages[0].text, pages[1].text)
    counters = _moving_numbers(expected, actual, moving)
    # Stars on the actual side excuse nothing. They only stand where the expected side has some.
    starred = [
        y
        for line in lines_of(expected, actual)
        if any(is_redacted(expected.grid[y].text) for y in line)
        for y in line
    ]
    for side, page, values in zip(sides, pages, found, strict=True):
        grid = side.frame.grid
        for index, y in counters:
            for columns in _numbers(grid[y])[index : index + 1]:
                side.values |= {(x, y): MOVING for x in columns}
        for start, end, reason in values:
            cells = dict.fromkeys(cells_of(page.spans(start, end)), reason)
            side.values |= cells
            side.count_of_paths += len(cells) * page.text.startswith(("/", "~"), start)
        for y in starred:
            side.values |= {(x, y): REDACTED for x in _starred_columns(grid[y], side.frame.cols)}
    return sides


def _why_ignored(cell: Cell, old: _Side, new: _Side) -> str | None:
    reason = old.values.get(cell)
    if reason == REDACTED or (reason and reason == new.values.get(cell)):
        return reason
    return old.why_left_out(cell)


def _numbers(row: Row) -> list[range]:
    """Return the columns of each number in a row."""
    spans = ((row.column(found.start()), len(found[0])) for found in NUMBER.finditer(row.text))
    return [range(x, x + width) for x, width in spans]


def _moving_numbers(expected: Frame, actual: Frame, moving: Set[Cell]) -> list[tuple[int, int]]:
    """Where a digit moves, its whole number does. Each is given as the nth number of row y."""
    return [
        (index, y)
        for y in {y for _, y in moving if y < expected.rows}
        if len(numbers := _numbers(expected.grid[y])) == len(_numbers(actual.grid[y]))
        for index, columns in enumerate(numbers)
        if any((x, y) in moving for x in columns)
    ]


def _starred_columns(row: Row, cols: int) -> Iterator[int]:
    for x, text in enumerate(row.cells(cols)):
        if is_redacted(text):
            yield from range(x, x + text_width(text))


def _may_vanish(tokens: list[_Token], index: int) -> bool:
    """Tell whether it is padding beside a value, a border or the edge, which may shrink away."""
    look = tokens[index].look
    if isinstance(look, str) or look.text != " ":
        return False
    neighbours = [tokens[at].look for at in (index - 1, index + 1) if 0 <= at < len(tokens)]
    is_at_end = index == len(tokens) - 1
    return is_at_end or any(isinstance(each, str) or BORDER.match(each.text) for each in neighbours)


def _unlike(old: list[_Token], new: list[_Token]) -> tuple[set[Cell], set[Cell]]:
    """Return the cells of each side whose tokens the other lacks."""
    while old and new and old[-1].look == new[-1].look != REDACTED:
        del old[-1], new[-1]
    pairs = enumerate(zip(old, new, strict=False))
    start = next((n for n, (a, b) in pairs if not a.look == b.look != REDACTED), len(new))
    old, new = old[min(start, len(old)) :], new[min(start, len(old)) :]
    changes = [("replace", 0, len(old), 0, len(new))]
    if len(old) * len(new) <= MAX_ALIGNED:
        a, b = ([token.look for token in tokens] for tokens in (old, new))
        changes = list(SequenceMatcher(None, a, b, autojunk=False).get_opcodes())
    lost, added = set[Cell](), set[Cell]()
    for kind, first, end, new_first, new_end in changes:
        # Stars stand for any text, so they also take in what is added beside them.
        around = old[first:end] or old[max(first - 1, 0) : end + 1]
        are_stars = [token.look == REDACTED for token in around]
        if kind != "equal" and not (all if end > first else any)(are_stars):
            lost.update(cell for token in old[first:end] for cell in token.cells)
            added.update(cell for token in new[new_first:new_end] for cell in token.cells)
    return lost, added
