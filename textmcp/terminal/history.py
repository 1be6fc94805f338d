"""The lines that scrolled off the top of the main screen.

Entries never change, so copies of a terminal share them. Work is put off until someone reads:
lines keep the width that they were drawn at, and a flood of output is kept undrawn, as a `Backlog`.
"""

from collections import deque
from collections.abc import Callable, Iterable
from itertools import groupby, repeat

from textmcp.terminal.frame import Row
from textmcp.terminal.line import Line
from textmcp.terminal.pen import Pen
from textmcp.terminal.reflow import join, wrap

Packed = tuple[str, tuple[Pen, ...], bool, int]  # text, pens, wrapped, the screen's width
Backlog = Callable[[], Iterable[Packed]]


class History:
    def __init__(self, limit: int | None) -> None:
        # A backlog fills one slot for each line that it is sure to draw, and so ages like them.
        self._slots: deque[Packed | Backlog] = deque(maxlen=limit)

    def copy(self) -> "History":
        history = History(0)
        history._slots = self._slots.copy()
        return history

    def clear(self) -> None:
        self._slots.clear()

    def push(self, line: Line, cols: int) -> None:
        self._slots.append(("".join(line.cells), tuple(line.pens), line.wrapped, cols))

    def push_backlog(self, backlog: Backlog, lines: int) -> None:
        self._slots.extend(repeat(backlog, lines))

    def drawn(self) -> list[Packed]:
        """Every line, with the backlogs drawn."""
        lines: list[Packed] = []
        for slot, repeats in groupby(self._slots):
            lines += slot() if callable(slot) else [slot for _ in repeats]
        self._slots = deque(lines, self._slots.maxlen)
        return lines[len(lines) - len(self._slots) :]

    def rows(self, count: int, cols: int) -> tuple[Row, ...]:
        """The last `count` rows, wrapped at `cols`."""
        older = self.drawn()
        lines: list[Line] = []
        while older and len(lines) < count:
            lines += reversed(_pop_paragraph(older, cols))
        return tuple(line.render() for line in reversed(lines[:count]))

    def take(self, count: int, cols: int) -> list[Line]:
        """Remove whole paragraphs from the end, wrapped at `cols`, to give `count` lines or more.

        One that runs on into the screen is always taken.
        """
        older = self.drawn()
        lines: list[Line] = []
        while older and (len(lines) < count or _runs_on(older)):
            lines += reversed(_pop_paragraph(older, cols))
        self._slots = deque(older, self._slots.maxlen)
        return lines[::-1]


def _runs_on(lines: list[Packed]) -> bool:
    return bool(lines) and lines[-1][2]


def _pop_paragraph(older: list[Packed], cols: int) -> list[Line]:
    packed = [older.pop()]
    while _runs_on(older):
        packed.append(older.pop())
    lines = [_unpack(line) for line in reversed(packed)]
    return lines if all(width == cols for *_, width in packed) else wrap(join(lines), cols)


def _unpack(packed: Packed) -> Line:
    text, pens, wrapped, cols = packed
    line = Line(Row(text).cells(len(pens)), list(pens), wrapped)
    if wrapped:
        line.pad(cols)
    return line
