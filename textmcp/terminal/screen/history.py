"""Keeps the lines that scrolled off the top of the main screen.

Entries never change, so copies of a terminal share them. Work is put off until someone reads:
lines keep the width that they were drawn at, and a flood of output is kept as `UndrawnLines`.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice, repeat, takewhile
from typing import NamedTuple

from textmcp.core.frame import Row
from textmcp.core.widths import unusual_layout
from textmcp.terminal.screen.line import Line, Wrap, runs_of
from textmcp.terminal.screen.pen import Pen
from textmcp.terminal.screen.reflow import join, wrap

# A packed line is its text, its unusual layout, its pens, whether it wraps, and the screen's width.
# One is made for each line that scrolls, and a plain tuple is the quickest to make.
PackedLine = tuple[str, str, tuple[Pen, ...], Wrap, int]
UndrawnLines = Callable[[], Iterator[PackedLine]]  # A call draws them, and yields the newest first.


class History:
    """Holds the last `limit` lines above the screen, which a person could scroll back to."""

    def __init__(self, limit: int | None) -> None:
        # Undrawn lines fill one slot each, and so age like the others.
        self._slots: deque[PackedLine | UndrawnLines] = deque(maxlen=limit)
        self.scrolled = 0  # This counts the lines that output has ever pushed here.
        self.scroll_log: ScrollLog | None = None  # If there is one, it gets each of them too.

    def copy(self) -> "History":
        history = History(0)
        history._slots = self._slots.copy()
        history.scrolled = self.scrolled
        return history

    def clear(self) -> None:
        self._slots.clear()

    def push(self, line: Line, cols: int) -> None:
        """Add a line that output has pushed off the screen."""
        packed = _pack(line, cols)
        self._slots.append(packed)
        self.scrolled += 1
        if self.scroll_log:
            self.scroll_log.add(packed, 1)

    def put(self, line: Line, cols: int) -> None:
        """Add a line that a smaller screen has no room for. It does not count as scrolled."""
        self._slots.append(_pack(line, cols))

    def push_undrawn(self, lines: UndrawnLines, count: int) -> None:
        """Add `count` lines that scrolled past unseen, to be drawn if someone reads them."""
        self._slots.extend(repeat(lines, count))
        self.scrolled += count
        if self.scroll_log:
            self.scroll_log.add(lines, count)

    def unwrap_last(self, ending: str = "") -> None:
        """Note that the last line does not run on into the screen, if it ends with `ending`."""
        if self._slots and not callable(last := self._slots[-1]):
            text, layout, pens, _, cols = last
            if text.endswith(ending):
                self._slots[-1] = text, layout, pens, False, cols
        if self.scroll_log:
            self.scroll_log.unwrap_last(ending)

    def newest_first(self) -> Iterator[PackedLine]:
        lines = (
            line
            for slot, repeats in groupby(reversed(self._slots))
            for line in (slot() if callable(slot) else (slot for _ in repeats))
        )
        return islice(lines, self._slots.maxlen)

    def rows(self, count: int, cols: int) -> tuple[Row, ...]:
        """Return the last `count` rows, wrapped at `cols`, oldest first."""
        rows = (
            row
            for lines in _paragraphs(self.newest_first())
            for row in reversed(_render(lines, cols))
        )
        return tuple(islice(rows, max(count, 0)))[::-1]

    def take(self, count: int, cols: int) -> list[Line]:
        """Remove paragraphs from the end, to give at least `count` lines wrapped at `cols`.

        A paragraph that runs on into the screen is always taken.
        """
        if any(map(callable, self._slots)):
            # Undrawn lines can't be popped one by one, so they are drawn first.
            self._slots = deque(reversed(list(self.newest_first())), self._slots.maxlen)
        lines: list[Line] = []
        taken = 0
        for paragraph in _paragraphs(self.newest_first()):
            if len(lines) >= count and not _wraps(paragraph[-1]):
                break
            lines[:0] = _unpack(paragraph, cols)
            taken += len(paragraph)
        for _ in range(taken):
            self._slots.pop()
        return lines


class RowsAtWidth(NamedTuple):
    """Holds rows that scrolled off a screen, with the width that it had."""

    rows: tuple[Row, ...]
    cols: int


class ScrollLog(History):
    """Keeps each line that has scrolled off until a reader takes it.

    A history is what the user could scroll back to. This is what the app wrote, so neither a
    `clear` nor a resize touches it.
    """

    def __init__(self, limit: int) -> None:
        super().__init__(limit)
        self.count = 0  # This counts the waiting rows, even those that the limit has pushed out.

    def add(self, slot: PackedLine | UndrawnLines, lines: int) -> None:
        self._slots.extend(repeat(slot, lines))
        self.count += lines

    def clear(self) -> None:
        super().clear()
        self.count = 0

    def last(self, count: int) -> list[RowsAtWidth]:
        """Return the last `count` rows, each at the width at which its paragraph ended."""
        return _at_own_widths(islice(self.newest_first(), count))

    def take_finished(self) -> list[RowsAtWidth]:
        """Remove and return the rows, except for a paragraph that runs on into the screen."""
        lines = list(self.newest_first())
        unfinished = list(takewhile(_wraps, lines))
        self.clear()
        for line in reversed(unfinished):
            self.add(line, 1)
        return _at_own_widths(lines[len(unfinished) :])


def _paragraphs(newest_first: Iterable[PackedLine]) -> Iterator[list[PackedLine]]:
    """Yield each line together with those that wrap into it, from the newest paragraph back."""
    paragraph: list[PackedLine] = []
    for line in newest_first:
        if paragraph and not _wraps(line):
            yield paragraph[::-1]
            paragraph = []
        paragraph.append(line)
    if paragraph:
        yield paragraph[::-1]


def _at_own_widths(newest_first: Iterable[PackedLine]) -> list[RowsAtWidth]:
    paragraphs = reversed(list(_paragraphs(newest_first)))
    return [
        RowsAtWidth(tuple(row for paragraph in alike for row in _render(paragraph, cols)), cols)
        for cols, alike in groupby(paragraphs, lambda paragraph: _width(paragraph[-1]))
    ]


def _wraps(line: PackedLine) -> bool:
    *_, wrapped, _ = line
    return bool(wrapped)


def _width(line: PackedLine) -> int:
    *_, cols = line
    return cols


def _pack(line: Line, cols: int) -> PackedLine:
    text = "".join(line.cells)
    layout = "" if text.isascii() else unusual_layout(text, line.cells)
    return text, layout, tuple(line.pens), line.wrapped, cols


def _render(paragraph: list[PackedLine], cols: int) -> list[Row]:
    (text, layout, pens, wrapped, width), *more = paragraph
    if more or layout or width != cols:
        return [line.render() for line in _unpack(paragraph, cols)]
    return [Row(text.rstrip(" "), runs_of(pens), bool(wrapped))]


def _unpack(paragraph: list[PackedLine], cols: int) -> list[Line]:
    lines = []
    for text, layout, pens, wrapped, width in paragraph:
        lines.append(Line(Row(text, widths=layout).cells(len(pens)), list(pens), wrapped))
        if wrapped:
            lines[-1].pad(width)
    return lines if all(_width(line) == cols for line in paragraph) else wrap(join(lines), cols)
