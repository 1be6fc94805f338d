"""This module tracks when the screen last changed, and whether only its routine motion did."""

import re
from collections.abc import Iterator
from itertools import compress, count
from operator import ne

from textmcp.core.frame import Frame, Row
from textmcp.settle.routine_motion import RoutineMotion, Word, changed_words
from textmcp.settle.thresholds import NEW_NUMBERS, NEW_WORDS

MAX_COUNTING_ROWS = 3
MAX_REMEMBERED_ROWS = 1000
MAX_COMPARED_CELLS = 20_000  # A larger change is not split into words, which would take too long.
_DIGITS = re.compile(r"\d+")


class ScreenChanges:
    """A `ScreenChanges` compares each frame of the screen with the last, and keeps four times.

    `changed_at` is the last change of any kind. The others leave routine motion aside:
    `answered_at` is the last change that an input may have caused, and `news_at` the last that
    showed something new. Until `progresses_until`, the app counts as making progress.
    """

    def __init__(self, frame: Frame, at: float) -> None:
        self.changed_at = self.answered_at = self.news_at = self.progresses_until = at
        self.frame = frame
        self.motion = RoutineMotion(at)
        self.input_at: float | None = None
        self.shown: set[tuple[int, Row]] = set()  # These rows have appeared since the last input.
        self._first_unprompted: dict[int, float] = {}  # Each row first changed by itself then.

    def note_input(self, at: float) -> None:
        self.input_at = at
        self.shown.clear()
        self._first_unprompted.clear()
        self.motion.note_input(at)

    def see(self, frame: Frame, drawn_at: float, *, unprompted: bool) -> None:
        """Compare `frame` with the previous frame, and update the times of change if they differ.

        `unprompted` says that the app was idle or had had no input, so it drew this by itself.
        """
        before, self.frame = self.frame, frame
        if frame == before:
            return
        self.changed_at = drawn_at
        changed = rows = _changed_rows(before, frame)
        if before.cols == frame.cols and len(changed) * frame.cols <= MAX_COMPARED_CELLS:
            rows = [y for y in changed if not self._only_moved(y, before, drawn_at, unprompted)]
        if changed and not rows:
            return
        if not unprompted:
            self.answered_at = drawn_at
        if len(self.shown) > MAX_REMEMBERED_ROWS:
            self.shown.clear()
        # A spinner that the input started soon repeats itself, and then stops being news.
        if new_rows := [y for y in rows if (y, frame.grid[y]) not in self.shown]:
            self.shown.update((y, frame.grid[y]) for y in new_rows)
            self.motion.note_other_change(drawn_at, unprompted=unprompted)
            if not self.motion.moves_everywhere(drawn_at):
                self.news_at = drawn_at
            if unprompted:
                self._first_unprompted = dict.fromkeys(new_rows, drawn_at) | self._first_unprompted
            else:
                self._note_progress(before, new_rows, drawn_at)

    def words_changed_since(self, old: Frame) -> Iterator[Word]:
        for y in _changed_rows(old, self.frame):
            yield from changed_words(y, old.grid[y], self.frame.grid[y], old.cols)

    def row_changed_at(self, y: int) -> float:
        """Return when row `y` first showed something new by itself, since the last input."""
        return self._first_unprompted.get(y, self.changed_at)

    def _only_moved(self, y: int, before: Frame, drawn_at: float, unprompted: bool) -> bool:
        """Learn from the change in row `y`, and return whether all of it is routine motion."""
        if not (unprompted or self.motion.has_motion_in(y)):
            return False
        words = changed_words(y, before.grid[y], self.frame.grid[y], before.cols)
        routine = [self.motion.note_word(word, drawn_at, unprompted=unprompted) for word in words]
        return all(routine)

    def _note_progress(self, before: Frame, rows: list[int], drawn_at: float) -> None:
        """Extend `progresses_until`, since `rows` have content not yet shown since the input.

        A change of digits alone earns less time, so that a clock does not count as steady progress.
        """
        is_count = len(rows) <= MAX_COUNTING_ROWS and all(
            _words(before.grid[y]) == _words(self.frame.grid[y]) for y in rows
        )
        until = drawn_at + (NEW_NUMBERS if is_count else NEW_WORDS)
        self.progresses_until = max(self.progresses_until, until)


def _changed_rows(old: Frame, new: Frame) -> list[int]:
    return list(compress(count(), map(ne, old.grid, new.grid)))


def _words(row: Row) -> str:
    return _DIGITS.sub("0", row.text)
