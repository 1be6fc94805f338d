"""The lines that scrolled off the top of the main screen.

Entries never change, so copies of a terminal share them. Work is put off until someone reads:
lines keep the width that they were drawn at, and a flood of output is kept undrawn, as a `Backlog`.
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

# A line's text, its unusual layout, its pens, whether it wraps, and the screen's width
Packed = tuple[str, str, tuple[Pen, ...], Wrap, int]
Backlog = Callable[[], Iterator[Packed]]  # draws its lines, and gives them newest first


class History:
    def __init__(self, limit: int | None) -> None:
        # A backlog fills one slot for each of its lines, and so ages like them.
        self._slots: deque[Packed | Backlog] = deque(maxlen=limit)
        self.outflow: Outflow | None = None  # gets each line too, if someone follows them

    def copy(self) -> "History":
        history = History(0)
        history._slots = self._slots.copy()
        return history

    def clear(self) -> None:
        self._slots.clear()

    def push(self, line: Line, cols: int) -> None:
        """Take a line that output has pushed off the screen."""
        self._slots.append(packed := _pack(line, cols))
        if self.outflow:
            self.outflow.add(packed, 1)

    def put(self, line: Line, cols: int) -> None:
        """Take a line that a smaller screen has no room for."""
        self._slots.append(_pack(line, cols))

    def push_backlog(self, backlog: Backlog, lines: int) -> None:
        self._slots.extend(repeat(backlog, lines))
        if self.outflow:
            self.outflow.add(backlog, lines)

    def end_paragraph(self, after: str = "") -> None:
        """Note that the screen no longer continues the last line, if that ends with `after`."""
        if self._slots and not callable(last := self._slots[-1]):
            text, layout, pens, _, cols = last
            if text.endswith(after):
                self._slots[-1] = text, layout, pens, False, cols
        if self.outflow:
            self.outflow.end_paragraph(after)

    def newest_first(self) -> Iterator[Packed]:
        lines = (
            line
            for slot, repeats in groupby(reversed(self._slots))
            for line in (slot() if callable(slot) else (slot for _ in repeats))
        )
        return islice(lines, self._slots.maxlen)

    def rows(self, count: int, cols: int) -> tuple[Row, ...]:
        """The last `count` rows, wrapped at `cols`."""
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
        if any(map(callable, self._slots)):  # so that the limit falls where it would have
            self._slots = deque(reversed(list(self.newest_first())), self._slots.maxlen)
        lines: list[Line] = []
        taken = 0
        for paragraph in _paragraphs(self.newest_first()):
            *_, runs_on, _ = paragraph[-1]
            if len(lines) >= count and not runs_on:
                break
            lines[:0] = _unpack(paragraph, cols)
            taken += len(paragraph)
        for _ in range(taken):
            self._slots.pop()
        return lines


class Rows(NamedTuple):
    """Rows that scrolled off a screen of one width."""

    rows: tuple[Row, ...]
    cols: int


class Outflow(History):
    """The lines that have scrolled off, each kept until a reader takes it.

    A history is what the user could scroll back to. This is what the app wrote, so neither a
    `clear` nor a resize touches it.
    """

    def __init__(self, limit: int) -> None:
        super().__init__(limit)
        self.count = 0  # of the rows that wait, with those that the limit has pushed out

    def add(self, slot: Packed | Backlog, lines: int) -> None:
        self._slots.extend(repeat(slot, lines))
        self.count += lines

    def clear(self) -> None:
        super().clear()
        self.count = 0

    def last(self, count: int) -> list[Rows]:
        """Return the last `count` rows, each at the width at which its paragraph ended."""
        return _at_own_widths(islice(self.newest_first(), count))

    def take_finished(self) -> list[Rows]:
        """Remove and return all but a paragraph that runs on into the screen."""
        lines = list(self.newest_first())
        unfinished = list(takewhile(_wraps, lines))
        self.clear()
        for line in reversed(unfinished):
            self.add(line, 1)
        return _at_own_widths(lines[len(unfinished) :])


def _paragraphs(newest_first: Iterable[Packed]) -> Iterator[list[Packed]]:
    """Each line with those that wrap into it, from the newest paragraph back."""
    paragraph: list[Packed] = []
    for line in newest_first:
        if paragraph and not _wraps(line):
            yield paragraph[::-1]
            paragraph = []
        paragraph.append(line)
    if paragraph:
        yield paragraph[::-1]


def _at_own_widths(newest_first: Iterable[Packed]) -> list[Rows]:
    paragraphs = reversed(list(_paragraphs(newest_first)))
    return [
        Rows(tuple(row for paragraph in alike for row in _render(paragraph, cols)), cols)
        for cols, alike in groupby(paragraphs, lambda paragraph: paragraph[-1][-1])
    ]


def _wraps(line: Packed) -> bool:
    *_, wrapped, _ = line
    return bool(wrapped)


def _pack(line: Line, cols: int) -> Packed:
    text = "".join(line.cells)
    layout = "" if text.isascii() else unusual_layout(text, line.cells)
    return text, layout, tuple(line.pens), line.wrapped, cols


def _render(paragraph: list[Packed], cols: int) -> list[Row]:
    (text, layout, pens, wrapped, width), *more = paragraph
    if more or layout or width != cols:
        return [line.render() for line in _unpack(paragraph, cols)]
    return [Row(text.rstrip(" "), runs_of(pens), bool(wrapped))]


def _unpack(paragraph: list[Packed], cols: int) -> list[Line]:
    lines = []
    for text, layout, pens, wrapped, width in paragraph:
        lines.append(Line(Row(text, widths=layout).cells(len(pens)), list(pens), wrapped))
        if wrapped:
            lines[-1].pad(width)
    return lines if all(width == cols for *_, width in paragraph) else wrap(join(lines), cols)
