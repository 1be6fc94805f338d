"""This module tracks when the screen last changed, and whether only a spinner or clock did."""

import re
from itertools import compress, count
from operator import ne

from textmcp.core.frame import Frame, Row
from textmcp.settle.thresholds import NEW_NUMBERS, NEW_WORDS

MAX_TICKING_ROWS = 3
MAX_REMEMBERED_ROWS = 1000
_DIGITS = re.compile(r"\d+")

Grid = tuple[Row, ...]


class ScreenChanges:
    """A `ScreenChanges` compares each frame of the screen with the last, and keeps three times.

    `changed_at` is the last change of any kind, and `answered_at` the last outside the rows that
    change by themselves, such as a clock. Until `progresses_until`, the app counts as making
    progress, because it has lately shown new text.
    """

    def __init__(self, frame: Frame, at: float) -> None:
        self.changed_at = self.answered_at = self.progresses_until = at
        self.ticking_rows: set[int] = set()
        self._frame = frame
        self._shown: set[Row] = set()  # These rows have appeared since the last input.

    def forget_shown(self) -> None:
        self._shown.clear()

    def see(self, frame: Frame, drawn_at: float, *, unprompted: bool) -> None:
        """Compare `frame` with the previous frame, and update the times of change if they differ.

        `unprompted` says that no input caused this frame. If only a few rows changed, they are then
        remembered as a spinner or clock, whose later changes are no reaction to an input.
        """
        before, self._frame = self._frame, frame
        if frame == before:
            return
        self.changed_at = drawn_at
        changed = set(compress(count(), map(ne, before.grid, frame.grid)))
        if unprompted and changed:
            self.ticking_rows = changed if len(changed) <= MAX_TICKING_ROWS else set()
        elif not changed or not changed <= self.ticking_rows:
            self.answered_at = drawn_at
            self._note_progress(before.grid, frame.grid, changed, drawn_at)

    def _note_progress(self, old: Grid, new: Grid, changed: set[int], drawn_at: float) -> None:
        """Extend `progresses_until` if a changed row has content not yet shown since the input.

        A spinner soon repeats itself, so it stops counting. A change of digits alone earns less
        time, so that a clock does not count as steady progress.
        """
        if len(self._shown) > MAX_REMEMBERED_ROWS:
            self._shown.clear()
        if novel := set(map(new.__getitem__, changed)) - self._shown:
            self._shown |= novel
            is_count = len(changed) <= MAX_TICKING_ROWS and all(
                _words(old[y]) == _words(new[y]) for y in changed if new[y] in novel
            )
            until = drawn_at + (NEW_NUMBERS if is_count else NEW_WORDS)
            self.progresses_until = max(self.progresses_until, until)


def _words(row: Row) -> str:
    return _DIGITS.sub("0", row.text)
