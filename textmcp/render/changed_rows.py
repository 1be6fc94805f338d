"""This module describes briefly how a frame differs from the one before it.

A reader who has the old text can rebuild the new text from the description.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from textmcp.core.frame import Frame, Row

EMPTY = Row()
MAX_REPEATS = 8  # A line that is all over the screen says nothing about where it went.
DISTANCES_TRIED = 3
MAX_RANGES = 6  # More ranges of restyled rows than this are only counted.

Grid = Sequence[Row]


class Shift(NamedTuple):
    """A `Shift` is a scroll: `rows` move up by `distance`, or down if that is negative.

    The rows that they vacate become empty.
    """

    distance: int
    rows: range

    def apply(self, grid: Grid) -> Grid:
        moved = list(grid)
        for y in self.rows:
            moved[y] = grid[y + self.distance] if y + self.distance in self.rows else EMPTY
        return moved

    def describe(self, height: int) -> str:
        where = "" if len(self.rows) == height else f" (rows {_extent(self.rows)})"
        return f"scrolled {self.distance}{where}"


def changes(before: Frame, after: Frame) -> str | None:
    """Describe how `after` differs from `before`, for a reply with `view: "changes"`.

    Return None if the size changed, or if the description is no shorter than the screen's text.
    """
    if (before.cols, before.rows) != (after.cols, after.rows):
        return None
    old, new = before.visible().grid, after.visible().grid
    if not _rewritten(old, new):
        restyled = _restyled(old, new)
        return f"no change in text; {restyled}" if restyled else "no change"
    versions = [_edits(old, new)] + [
        [scroll.describe(after.rows), *_edits(scroll.apply(old), new)]
        for scroll in likely_scrolls(old, new)
    ]
    shortest = min(map("\n".join, versions), key=len)
    whole = "\n".join(row.text for row in new).rstrip("\n")
    return shortest if len(shortest) < len(whole) else None


def _edits(old: Grid, new: Grid) -> list[str]:
    lines = [f"{y}| {new[y].text}".rstrip(" ") for y in _rewritten(old, new)]
    restyled = _restyled(old, new)
    return [*lines, restyled] if restyled else lines


def _rewritten(old: Grid, new: Grid) -> list[int]:
    return [y for y, row in enumerate(new) if row.text != old[y].text]


def _restyled(old: Grid, new: Grid) -> str | None:
    """Name the rows whose only change is their style, as in `restyled rows 3-5, 9`."""
    rows = [y for y, row in enumerate(new) if row.text == old[y].text and row.runs != old[y].runs]
    if not rows:
        return None
    # Consecutive rows have the same difference between their number and their index.
    neighbours = groupby(enumerate(rows), key=lambda pair: pair[1] - pair[0])
    ranges = [_extent([y for _, y in group]) for _, group in neighbours]
    if len(ranges) > MAX_RANGES:
        return f"restyled {len(rows)} of rows {_extent(rows)}"
    return f"restyled {'row' if len(rows) == 1 else 'rows'} {', '.join(ranges)}"


def _extent(rows: Sequence[int]) -> str:
    return f"{rows[0]}-{rows[-1]}" if len(rows) > 1 else str(rows[0])


def likely_scrolls(old: Grid, new: Grid) -> Iterator[Shift]:
    """Yield the scrolls that may have turned `old` into `new`, of the whole screen or of some
    rows.
    """
    screen = range(len(new))
    for distance in _likely_distances(old, new):
        arrived = [
            y
            for y in _rewritten(old, new)
            if y + distance in screen and new[y].text == old[y + distance].text
        ]
        rows = range(arrived[0] + min(distance, 0), arrived[-1] + max(distance, 0) + 1)
        yield Shift(distance, screen)
        if rows != screen:
            yield Shift(distance, rows)


def _likely_distances(old: Grid, new: Grid) -> list[int]:
    """Return the distances by which two or more lines moved, the commonest first."""
    places = defaultdict(list)
    for y, row in enumerate(old):
        if row.text:
            places[row.text].append(y)
    votes = Counter(
        source - y
        for y in _rewritten(old, new)
        if len(places[new[y].text]) <= MAX_REPEATS
        for source in places[new[y].text]
    )
    likeliest = votes.most_common(DISTANCES_TRIED)
    return [distance for distance, lines in likeliest if lines >= max(2, likeliest[0][1] / 2)]
