"""Tracks when the screen last changed, and whether that was more than a spinner or a clock."""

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
    """Compares each frame with the last, and keeps the times of change that the judge goes by."""

    def __init__(self, frame: Frame, at: float) -> None:
        self.changed_at = self.answered_at = self.progresses_until = at
        self.ticking_rows: set[int] = set()
        self._frame = frame
        self._shown: set[Row] = set()  # These rows have appeared since the last input.

    def forget_shown(self) -> None:
        self._shown.clear()

    def see(self, frame: Frame, drawn_at: float, *, unprompted: bool) -> None:
        """Note how a frame differs from the last. Output that leaves it the same is no change.

        With `unprompted`, the rows that changed are taken to tick by themselves.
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
        """Extend `progresses_until` if a changed row shows something new since the input.

        A spinner comes round again, and a clock changes only its digits.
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
