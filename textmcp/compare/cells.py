"""This module compares two frames cell by cell, and says why it ignored any cell that differs.

A masked value, such as a time, must be in both frames, but may differ in length. The text after it
then shifts, so such a line is compared as a sequence of tokens, in which padding may stretch.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Set
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import groupby, takewhile
from typing import NamedTuple

from textmcp.compare.masks import Cell, Masks
from textmcp.core.frame import PLAIN, Frame, Row, Style
from textmcp.core.widths import text_width
from textmcp.redaction.star_out import is_redacted
from textmcp.terminal.search import JoinedRows, cells_of

# These are the reasons, beside those of masks, for which a cell is ignored.
IN_REGION = "a mask region"
REDACTED = "redacted cells"
MOVING = "cells that move by themselves"

NUMBER = re.compile(r"\d+(?:[:.,]\d+)*")
FILLERS = " ─━═"  # A run of one of these may stretch.
BORDER = re.compile(r"[|─-▟]")
MAX_TOKEN_PAIRS = 40_000  # With more, aligning a line would take too long.


class Appearance(NamedTuple):
    """An `Appearance` is what a cell shows: its text, and the visible part of its style."""

    text: str
    style: Style


@dataclass
class CellDifferences:
    """A `CellDifferences` holds the result of comparing an expected frame with an actual one.

    It has the differing cells of each frame, and the cells whose difference was ignored.
    """

    expected: set[Cell] = field(default_factory=set)
    actual: set[Cell] = field(default_factory=set)
    ignored: dict[Cell, str] = field(default_factory=dict)  # Each has the reason why it may differ.
    shifted_rows: set[int] = field(default_factory=set)  # A value in these changed its length.

    @property
    def rows(self) -> set[int]:
        return {y for _, y in self.expected} | {y for _, y in self.actual}


class RecentCells:
    """A `RecentCells` remembers every text and style that each cell has shown in recent frames.

    While the app keeps redrawing, a cell matches if it has shown what was expected in any of them.
    """

    def __init__(self) -> None:
        self._rows: dict[int, Row] = {}
        self._styles: dict[tuple[int, int, str], set[Style]] = defaultdict(set)

    def see(self, frame: Frame) -> None:
        for y, row in enumerate(frame.grid):
            if self._rows.get(y) != row:
                self._rows[y] = row
                for x, (text, style) in enumerate(cell_appearances(row, frame.cols)):
                    self._styles[x, y, text].add(style)

    def has(self, cell: Cell, appearance: Appearance, *, styled: bool) -> bool:
        styles = self._styles.get((*cell, appearance.text), ())
        return appearance.style in styles if styled else bool(styles)


def cell_appearances(row: Row, cols: int, *, styled: bool = True) -> list[Appearance]:
    """Return what each cell of a row shows. Unless `styled` is set, every style is plain."""
    if not styled:
        return [Appearance(text, PLAIN) for text in row.cells(cols)]
    pairs = zip(row.cells(cols), row.styles(cols), strict=True)
    return [
        Appearance(text, _visible_on_space(style) if text == " " else style)
        for text, style in pairs
    ]


def _visible_on_space(style: Style) -> Style:
    """Return the part of a style that shows on a space, which is mostly just its background."""
    if style.inverse or style.underline or style.strike or style is PLAIN:
        return style
    return Style(bg=style.bg)


def changed_cells(before: Frame, after: Frame, *, styled: bool = True) -> Iterator[Cell]:
    for y, (old_row, new_row) in enumerate(zip(before.grid, after.grid, strict=False)):
        if old_row != new_row:
            old = cell_appearances(old_row, after.cols, styled=styled)
            new = cell_appearances(new_row, after.cols, styled=styled)
            yield from ((x, y) for x in range(after.cols) if old[x] != new[x])


def columns_by_row(cells: Collection[Cell]) -> dict[int, list[int]]:
    """Group (x, y) cells by row: return a dict from each y to its x values, both sorted."""
    rows = defaultdict(list)
    for x, y in cells:
        rows[y].append(x)
    return {y: sorted(rows[y]) for y in sorted(rows)}


def padded_to_same_size(old: Frame, new: Frame) -> tuple[Frame, Frame]:
    """Return both frames, padded to a size that holds either."""
    if (old.cols, old.rows) == (new.cols, new.rows):
        return old, new
    cols, rows = max(old.cols, new.cols), max(old.rows, new.rows)
    blank = (Row(),) * rows
    old, new = (replace(frame, cols=cols, grid=(frame.grid + blank)[:rows]) for frame in (old, new))
    return old, new


def logical_lines(expected: Frame, actual: Frame) -> Iterator[range]:
    """Yield the range of rows that each line of text takes.

    A line takes several rows if it runs over the right edge in either frame.
    """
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
    seen: RecentCells | None = None,
) -> CellDifferences:
    """Return the cells in which `actual` differs from `expected`, ignoring what `masks` cover.

    `moving` are the cells that the test says move by themselves. A cell also passes if `seen` shows
    that it lately had the expected appearance.
    """
    expected, actual = padded_to_same_size(expected, actual)
    styled = not masks.ignore_styles
    result = CellDifferences()
    differing = columns_by_row(list(changed_cells(expected, actual, styled=styled)))
    if not differing:
        return result
    old, new = _sides(expected, actual, masks, moving)
    # A box may fit around a path, which has another length here.
    may_stretch = old.path_cells != new.path_cells
    for line in logical_lines(expected, actual):
        unexplained = set()
        for y in filter(differing.__contains__, line):
            wanted = old.appearances_in(y)
            for x in differing[y]:
                if reason := _why_ignored((x, y), old, new):
                    result.ignored[x, y] = reason
                elif seen and seen.has((x, y), wanted[x], styled=styled):
                    result.ignored[x, y] = MOVING
                else:
                    unexplained.add((x, y))
        lost = added = unexplained
        if unexplained and (may_stretch or old.values_in(line) != new.values_in(line)):
            result.shifted_rows.update(line)
            lost, added = _differing_cells(old.tokens(line), new.tokens(line))
        result.expected |= lost
        result.actual |= added
    return result


class _Token(NamedTuple):
    """A `_Token` is the unit by which lines are aligned: a cell, a masked value or some padding."""

    appearance: Appearance | str  # For a value, it is the reason why that may differ.
    cells: list[Cell]


class _Side:
    """A `_Side` is the expected or the actual frame, with the cells of its values that may
    differ.
    """

    def __init__(self, frame: Frame, masks: Masks, moving: Set[Cell]) -> None:
        self.frame = frame
        self._masks = masks
        self._moving = moving
        self.values: dict[Cell, str] = {}  # Each cell has the reason why it may differ.
        self.path_cells = 0  # So many cells of those values belong to paths.

    def appearances_in(self, y: int) -> list[Appearance]:
        return cell_appearances(
            self.frame.grid[y], self.frame.cols, styled=not self._masks.ignore_styles
        )

    def why_left_out(self, cell: Cell) -> str | None:
        if cell in self._moving and cell not in self.values:
            return MOVING
        return IN_REGION if self._masks.in_region(cell) else None

    def values_in(self, line: range) -> list[tuple[Cell, str]]:
        cells = ((x, y) for y in line for x in range(self.frame.cols))
        return [(cell, self.values[cell]) for cell in cells if cell in self.values]

    def tokens(self, line: range) -> list[_Token]:
        """Split the rows in `line` into tokens: one for each cell, masked value or stretch of
        padding.
        """
        singles = [
            _Token(self.values.get((x, y), appearance), [(x, y)])
            for y in line
            for x, appearance in enumerate(self.appearances_in(y))
            if not self.why_left_out((x, y))
        ]
        tokens = []
        for appearance, run in groupby(singles, lambda token: token.appearance):
            if isinstance(appearance, str) or (appearance.text and appearance.text in FILLERS):
                tokens.append(_Token(appearance, [cell for token in run for cell in token.cells]))
            else:
                tokens += run
        return [token for index, token in enumerate(tokens) if not _may_vanish(tokens, index)]


def _sides(expected: Frame, actual: Frame, masks: Masks, moving: Set[Cell]) -> list[_Side]:
    """Return the expected and the actual frame as `_Side`s, with the cells that may differ marked.

    Those are the cells of self-changing numbers, masked values and redacted secrets.
    """
    sides = [_Side(frame, masks, moving) for frame in (expected, actual)]
    pages = [JoinedRows(side.frame.grid, side.frame.cols) for side in sides]
    found = masks.values_in(pages[0].text, pages[1].text)
    counters = _moving_numbers(expected, actual, moving)
    # Stars on the actual side excuse nothing. They only stand where the expected side has some.
    starred = [
        y
        for line in logical_lines(expected, actual)
        if any(is_redacted(expected.grid[y].text) for y in line)
        for y in line
    ]
    for side, page, values in zip(sides, pages, found, strict=True):
        grid = side.frame.grid
        for index, y in counters:
            side.values |= {(x, y): MOVING for x in _numbers(grid[y])[index]}
        for start, end, reason in values:
            cells = dict.fromkeys(cells_of(page.spans(start, end)), reason)
            side.values |= cells
            if page.text.startswith(("/", "~"), start):
                side.path_cells += len(cells)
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
    """Return (index within its row, y) for each number that has a digit in the `moving` cells.

    If one digit changes by itself, as in a counter, the whole number may differ.
    """
    found = []
    for y in {y for _, y in moving if y < expected.rows}:
        numbers = _numbers(expected.grid[y])
        if len(numbers) != len(_numbers(actual.grid[y])):
            continue
        for index, columns in enumerate(numbers):
            if any((x, y) in moving for x in columns):
                found.append((index, y))
    return found


def _starred_columns(row: Row, cols: int) -> Iterator[int]:
    for x, text in enumerate(row.cells(cols)):
        if is_redacted(text):
            yield from range(x, x + text_width(text))


def _may_vanish(tokens: list[_Token], index: int) -> bool:
    """Tell whether a token is spaces that the comparison can ignore.

    Those are spaces next to a masked value or a border, or at the end of the line.
    """
    appearance = tokens[index].appearance
    if isinstance(appearance, str) or appearance.text != " ":
        return False
    neighbours = [tokens[at].appearance for at in (index - 1, index + 1) if 0 <= at < len(tokens)]
    is_at_end = index == len(tokens) - 1
    return is_at_end or any(isinstance(each, str) or BORDER.match(each.text) for each in neighbours)


def _differing_cells(old: list[_Token], new: list[_Token]) -> tuple[set[Cell], set[Cell]]:
    """Align the tokens of two lines, and return the cells that only `old` has and only `new`
    has.
    """
    old, new = _without_common_ends(old, new)
    edits = [("replace", 0, len(old), 0, len(new))]
    if len(old) * len(new) <= MAX_TOKEN_PAIRS:
        a, b = ([token.appearance for token in tokens] for tokens in (old, new))
        edits = list(SequenceMatcher(None, a, b, autojunk=False).get_opcodes())
    lost, added = set[Cell](), set[Cell]()
    for kind, start, end, new_start, new_end in edits:
        if kind != "equal" and not _is_hidden_by_stars(old, start, end):
            lost.update(cell for token in old[start:end] for cell in token.cells)
            added.update(cell for token in new[new_start:new_end] for cell in token.cells)
    return lost, added


def _without_common_ends(old: list[_Token], new: list[_Token]) -> tuple[list[_Token], list[_Token]]:
    """Return both lines' tokens without their common start and end. Redacted secrets are kept."""

    def count_common(pairs: Iterable[tuple[_Token, _Token]]) -> int:
        are_same = (a.appearance == b.appearance != REDACTED for a, b in pairs)
        return sum(takewhile(bool, are_same))

    at_end = count_common(zip(reversed(old), reversed(new), strict=False))
    old, new = old[: len(old) - at_end], new[: len(new) - at_end]
    at_start = count_common(zip(old, new, strict=False))
    return old[at_start:], new[at_start:]


def _is_hidden_by_stars(expected: list[_Token], start: int, end: int) -> bool:
    """Tell whether a difference at `expected[start:end]` is explained by a redacted secret.

    It is if it only replaces the stars that hide the secret, or inserts text right beside them.
    """
    if end > start:
        return all(token.appearance == REDACTED for token in expected[start:end])
    return any(token.appearance == REDACTED for token in expected[max(start - 1, 0) : start + 1])
