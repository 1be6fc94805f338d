"""Which cells of two frames differ, once masks are taken into account.

A masked value must be there on both sides, but may differ in length. What follows it then moves, so
such a line is compared as a sequence, and the padding in it may stretch.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from textmcp.redaction.stars import is_redacted
from textmcp.replay.masks import PLACEHOLDER, Cell, Masks
from textmcp.terminal.frame import PLAIN, Frame, Row, Style
from textmcp.terminal.widths import text_width

NUMBER = re.compile(r"\d+(?:[:.,]\d+)*")


class CellLook(NamedTuple):
    """What a cell shows."""

    text: str
    style: Style


@dataclass
class Moving:
    """What was changing without input."""

    cells: set[Cell] = field(default_factory=set)
    numbers: set[tuple[int, int]] = field(default_factory=set)  # the nth number of row y: (n, y)

    def __or__(self, other: "Moving") -> "Moving":
        return Moving(self.cells | other.cells, self.numbers | other.numbers)


class Difference(NamedTuple):
    cells: set[Cell]
    shifted_rows: set[int]  # in which a masked value changed its length
    excused: set[str]  # "redacted" and "moving", if cells of that kind differ


def looks(row: Row, cols: int, *, styled: bool = True) -> list[CellLook]:
    if not styled:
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


def numbers(row: Row) -> list[range]:
    """The columns of each number in a row."""
    spans = ((row.column(m.start()), len(m[0])) for m in NUMBER.finditer(row.text))
    return [range(x, x + width) for x, width in spans]


def compare_cells(expected: Frame, actual: Frame, masks: Masks, moving: Moving) -> Difference:
    difference = Difference(set(), set(), set())
    styled = not masks.ignore_styles
    differing = {
        c for c in changed_cells(expected, actual, styled=styled) if not masks.in_region(c)
    }
    if not differing:
        return difference
    if differing & moving.cells or {y for _, y in differing} & {y for _, y in moving.numbers}:
        difference.excused.add("moving")
    sides = [_Side(frame, masks, moving) for frame in (expected, actual)]
    if redacted := differing & (sides[0].redacted | sides[1].redacted):
        difference.excused.add("redacted")
    differing -= redacted | moving.cells
    # A box may fit around a path that has another length here.
    may_stretch = len(sides[0].folders) != len(sides[1].folders)
    for line in lines_of(expected, actual):
        if cells := {cell for cell in differing if cell[1] in line}:
            old, new = (side.tokens(line) for side in sides)
            if _are_other_folders(sides[0], sides[1], line):
                difference.cells.update(cells)
            elif _widths(old) == _widths(new) and not may_stretch:
                difference.cells.update(cells - (sides[0].masked & sides[1].masked))
            elif len(_widths(old)) != len(_widths(new)):
                difference.cells.update(cells)
            else:
                difference.shifted_rows.update(line)
                difference.cells.update(_unlike(_unpadded(old), _unpadded(new)))
    return difference


class _Token(NamedTuple):
    look: CellLook
    cells: list[Cell]


class _Side:
    def __init__(self, frame: Frame, masks: Masks, moving: Moving) -> None:
        self._frame, self._masks, self._moving = frame, masks, moving
        self.redacted = {
            (x + offset, y)
            for y, row in enumerate(frame.grid)
            if is_redacted(row.text)
            for x, text in enumerate(row.cells(frame.cols))
            if is_redacted(text)
            for offset in range(text_width(text))
        }
        self.folders = masks.folders_on(frame)
        values = [self.redacted, set(self.folders), *masks.matches(frame)]
        for index, y in moving.numbers:
            columns = numbers(frame.grid[y])[index : index + 1] if y < frame.rows else []
            values += [{(x, y) for x in xs} for xs in columns]
        self.masked = set[Cell]().union(*values)

    def folders_in(self, line: range) -> list[str]:
        """Return which folders' paths the line shows, in order."""
        cells = sorted((y, x) for x, y in self.folders if y in line)
        return [folder for folder, _ in groupby(self.folders[x, y] for y, x in cells)]

    def tokens(self, line: range) -> list[_Token]:
        """A token for each cell, but only one for a masked value."""
        frame, styled = self._frame, not self._masks.ignore_styles
        cells = [
            _Token(look, [(x, y)])
            for y in line
            for x, look in enumerate(looks(frame.grid[y], frame.cols, styled=styled))
            if not self._masks.in_region((x, y)) and (x, y) not in self._moving.cells
        ]
        tokens = []
        for masked, group in groupby(cells, lambda token: token.cells[0] in self.masked):
            if masked:
                tokens.append(_Token(CellLook(PLACEHOLDER, PLAIN), [t.cells[0] for t in group]))
            else:
                tokens += group
        return tokens


def _are_other_folders(old: _Side, new: _Side, line: range) -> bool:
    """The home can't pass for the project. A path that was redacted may have been either."""
    is_known = not any(y in line for _, y in old.redacted)
    return is_known and old.folders_in(line) != new.folders_in(line)


def lines_of(expected: Frame, actual: Frame) -> Iterator[range]:
    """The rows, with those that a soft wrap joins as one."""
    start, count = 0, min(expected.rows, actual.rows)
    for y in range(count):
        if y == count - 1 or not (expected.grid[y].wrapped or actual.grid[y].wrapped):
            yield range(start, y + 1)
            start = y + 1


def _widths(tokens: list[_Token]) -> list[int]:
    return [len(token.cells) for token in tokens if token.look.text == PLACEHOLDER]


def _unpadded(tokens: list[_Token]) -> list[_Token]:
    """Without spaces, and with one piece of each ruled line."""
    inked = (token for token in tokens if token.look.text != " ")
    kept: list[_Token] = []
    for token in inked:
        if not (kept and kept[-1].look == token.look and token.look.text in "─━═"):
            kept.append(token)
    return kept


def _unlike(old: list[_Token], new: list[_Token]) -> set[Cell]:
    """The cells between the start and the end that the two have in common."""
    while old and new and old[-1].look == new[-1].look:
        old.pop()
        new.pop()
    pairs = enumerate(zip(old, new, strict=False))
    start = next((i for i, (a, b) in pairs if a.look != b.look), min(len(old), len(new)))
    return {cell for token in (*old[start:], *new[start:]) for cell in token.cells}
