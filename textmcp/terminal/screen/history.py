"""This module keeps the lines that scrolled off the top of the main screen.

Stored lines never change, so copies of a terminal share them. Work is put off until the lines are
read: they are not wrapped again on a resize, and a flood of output is kept as `UndrawnLines`, a
function that draws it on demand.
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

# A packed line holds its text, its characters' widths ("" if they are the usual ones), its pens,
# whether it wraps, and the screen's width.
# One is made for each line that scrolls, and a plain tuple is the quickest to make.
PackedLine = tuple[str, str, tuple[Pen, ...], Wrap, int]
UndrawnLines = Callable[[], Iterator[PackedLine]]  # A call draws them, and yields the newest first.


class History:
    """A `History` is a terminal's scrollback: the last `limit` lines that left the
    top of the screen.
    """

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

    def rewind_to(self, earlier: "History") -> None:
        """Forget what has scrolled off since the copy `earlier` was made."""
        if self.scroll_log:
            self.scroll_log.drop_last(self.scrolled - earlier.scrolled)
        self._slots, self.scrolled = earlier._slots, earlier.scrolled

    def push(self, line: Line, cols: int) -> None:
        """Add a line that output has pushed off the screen."""
        packed = _pack(line, cols)
        self._slots.append(packed)
        self.scrolled += 1
        if self.scroll_log:
            self.scroll_log.add(packed, 1)

    def put(self, line: Line, cols: int) -> None:
        """Add a line that no longer fits after a resize, without counting it in `scrolled`."""
        self._slots.append(_pack(line, cols))

    def push_undrawn(self, lines: UndrawnLines, count: int) -> None:
        """Add `count` lines that scrolled off without being drawn.

        `lines` is a function that draws them, and is called only if they are read.
        """
        self._slots.extend(repeat(lines, count))
        self.scrolled += count
        if self.scroll_log:
            self.scroll_log.add(lines, count)

    def unwrap_last(self, ending: str = "") -> None:
        """Mark the newest line of the history as no longer wrapping into the screen's top row.

        Do nothing unless that line's text ends with `ending`.
        """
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
        """Remove the newest lines and return them wrapped at `cols`, to put them back
        on the screen.

        It takes whole paragraphs (rows joined by wrapping) until it has `count` rows or runs out. A
        paragraph that continues on the screen's top row is taken even if `count` is 0.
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
    """A `RowsAtWidth` holds rows that scrolled off a screen, and that screen's width in columns."""

    rows: tuple[Row, ...]
    cols: int


class ScrollLog(History):
    """A `ScrollLog` collects the lines that scroll off the screen, until a reader takes them.

    A plain `History` is what the user could scroll back to. This log is what the app wrote, so
    neither clearing the scrollback nor resizing the terminal changes it.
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

    def drop_last(self, count: int) -> None:
        self.count = max(self.count - count, 0)
        for _ in range(min(count, len(self._slots))):
            self._slots.pop()

    def last(self, count: int) -> list[RowsAtWidth]:
        """Return the newest `count` rows, oldest first, in groups that share a screen width.

        A wrapped line that spans a resize is wrapped again at the width of its last row.
        """
        return _at_own_widths(islice(self.newest_first(), count))

    def take_finished(self) -> list[RowsAtWidth]:
        """Remove and return the logged rows, except those of a wrapped line that is
        still partly on screen.
        """
        lines = list(self.newest_first())
        unfinished = list(takewhile(_wraps, lines))
        self.clear()
        for line in reversed(unfinished):
            self.add(line, 1)
        return _at_own_widths(lines[len(unfinished) :])


def _paragraphs(newest_first: Iterable[PackedLine]) -> Iterator[list[PackedLine]]:
    """Group rows into paragraphs, and yield those newest first, each with its rows in
    reading order.

    A paragraph is all the rows that one long line was wrapped into.
    """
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
