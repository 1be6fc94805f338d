"""Telling what moves by itself (a spinner, a clock) from what has changed.

A cell is excused only on evidence, and only by a value like the expected one. So a spinner that
turns for ever does not pass for the result that it should have given way to.
"""

import re
import time
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

from textmcp.replay.cells import NUMBER, CellLook, Moving, looks, numbers
from textmcp.replay.masks import Cell
from textmcp.terminal.frame import Frame, Row

if TYPE_CHECKING:
    from textmcp.replay.script import Cue

MAX_SIGHTINGS = 200  # of one row
STILL_MOVING = 1.5  # seconds; a clock has ticked within this long
TIME = re.compile(r"\d+(?::\d\d)+(?:\.\d+)?")


def moving_in(frame: Frame, cells: Iterable[Cell]) -> Moving:
    """These `cells` of the frame, but a whole number where one of its digits moves."""
    moving = Moving({(x, y) for x, y in cells if y < frame.rows})
    for y in {y for _, y in moving.cells}:
        for index, columns in enumerate(numbers(frame.grid[y])):
            if (digits := {(x, y) for x in columns}) & moving.cells:
                moving.numbers.add((index, y))
                moving.cells -= digits
    return moving


def moving_by_step(cues: Sequence["Cue"]) -> dict[int, Moving]:
    """What moves in each step of a journal, which cannot be watched any longer than it was.

    So a number that counted by itself after one step is a clock in all, but where it stood still.
    """
    shown = [(cue, cue.step.frame) for cue in cues if cue.step.frame]
    moving = {cue.step.number: moving_in(frame, cue.moving) for cue, frame in shown}
    counters = {
        (key, _label(frame, *key))
        for cue, frame in shown
        if not cue.step.is_busy
        for key in moving[cue.step.number].numbers
    }
    for (earlier, frame), (cue, next_frame) in pairwise(shown):
        if not earlier.step.is_busy and (later := cue.before if cue.inputs else next_frame):
            counters.update(_ticking_times(frame, later))
    for (index, y), label in counters:
        sightings = (
            (NUMBER.findall(frame.grid[y].text)[index], cue.step)
            for cue, frame in shown
            if _label(frame, index, y) == label
        )
        for _, group in groupby(sightings, lambda sighting: sighting[0]):
            steps = [step for _, step in group]
            first, last = (step.at + step.duration for step in (steps[0], steps[-1]))
            for step in steps if last - first < STILL_MOVING * 1000 else ():
                moving[step.number].numbers.add((index, y))
    return moving


def _ticking_times(frame: Frame, later: Frame) -> Iterator[tuple[tuple[int, int], str | None]]:
    """A number must change twice to be a clock. For one such as 10:17:39, once is enough."""
    for y, (old, new) in enumerate(zip(frame.lines, later.lines, strict=False)):
        if old != new and NUMBER.split(old)[0] == NUMBER.split(new)[0]:
            pairs = zip(NUMBER.findall(old), NUMBER.findall(new), strict=False)
            for index, (was, now) in enumerate(pairs):
                if was != now and TIME.fullmatch(was) and TIME.fullmatch(now):
                    yield (index, y), _label(frame, index, y)


class Motion:
    """What the live app has shown, and what is known to move."""

    def __init__(self) -> None:
        self._rows: dict[int, deque[Row]] = defaultdict(lambda: deque(maxlen=MAX_SIGHTINGS))
        self._changed_at: dict[int, float] = {}
        self._cols = 0
        self._spinners: dict[Cell, set[CellLook]] = defaultdict(set)
        self._turns: dict[Cell, set[str]] = defaultdict(set)  # symbols that followed one another
        self._counters: dict[tuple[int, int], str] = {}  # the nth number of row y, and its label

    @property
    def changed_at(self) -> float:
        return max(self._changed_at.values(), default=0)

    def forget_sightings(self) -> None:
        for y, sightings in self._rows.items():
            history = [row.cells(self._cols) for row in sightings] if len(sightings) > 1 else []
            for x, seen in enumerate(map(set, zip(*history, strict=True))):
                if len(seen) > 1 and all(text.strip() and not text.isalnum() for text in seen):
                    self._turns[x, y] |= seen
        self._rows.clear()

    def see(self, frame: Frame) -> None:
        if frame.cols != self._cols:
            self._cols = frame.cols
            self.forget_sightings()
        for y, row in enumerate(frame.grid):
            if not self._rows[y] or self._rows[y][-1] != row:
                self._rows[y].append(row)
                self._changed_at[y] = time.monotonic()

    def excuses(self, expected: Frame, actual: Frame, cells: Iterable[Cell], busy: bool) -> Moving:
        """Those of the differing `cells` that motion explains, and the numbers known to count."""
        self._counters = {
            key: label for key, label in self._counters.items() if _label(actual, *key) == label
        }
        moving = Moving(numbers=set(self._counters))
        for y, columns in _by_row(cells).items():
            wanted, shown = looks(expected.grid[y], self._cols), looks(actual.grid[y], self._cols)
            history = [looks(row, self._cols) for row in self._rows[y]]
            for x in columns:
                seen = [row[x] for row in history]
                moves = _changes(seen) >= 2
                if moves:
                    self._spinners[x, y].update(look for look in seen if not look.text.isalnum())
                spins = {wanted[x], shown[x]} <= self._spinners.get((x, y), set())
                if spins or (wanted[x] in seen and (moves or busy)):
                    moving.cells.add((x, y))
        return moving

    def stopped_spinners(self, expected: Frame, actual: Frame, cells: Iterable[Cell]) -> set[Cell]:
        """An app that has ended can't be watched, so it is enough that a cell was seen to turn."""
        stopped = set()
        for x, y in self._turns.keys() & cells:
            old, new = (looks(frame.grid[y], frame.cols)[x] for frame in (expected, actual))
            seen = set(map(_family, self._turns[x, y]))
            if old.style == new.style and {_family(old.text), _family(new.text)} <= seen:
                stopped.add((x, y))
        return stopped

    def moving_cells(self, y: int) -> set[Cell]:
        history = [looks(row, self._cols) for row in self._rows.get(y, ())]
        return {(x, y) for x in range(self._cols) if _changes([row[x] for row in history]) >= 2}

    def learn_counters(self, actual: Frame, cells: Iterable[Cell]) -> None:
        """When time is up: a number that is still changing is a clock."""
        for y in _by_row(cells):
            if time.monotonic() - self._changed_at.get(y, 0) < STILL_MOVING:
                for key in moving_in(actual, self.moving_cells(y)).numbers:
                    self._counters[key] = _label(actual, *key) or ""


def _label(frame: Frame, index: int, y: int) -> str | None:
    """The text between the nth number of a row and the one before it."""
    parts = NUMBER.split(frame.grid[y].text) if y < frame.rows else []
    return parts[index].strip()[-12:] if index < len(parts) - 1 else None


def _family(symbol: str) -> str:
    """A spinner of Braille dots has more frames than a run may have seen."""
    return "⠿" if "⠀" <= symbol <= "⣿" else symbol


def _changes(seen: list[CellLook]) -> int:
    return sum(before != after for before, after in pairwise(seen))


def _by_row(cells: Iterable[Cell]) -> dict[int, list[int]]:
    rows = defaultdict(list)
    for x, y in cells:
        rows[y].append(x)
    return rows
