"""When the screen last changed, and whether that was more than a spinner or a clock."""

import re

from textmcp.settle.thresholds import NEW_NUMBERS, NEW_WORDS
from textmcp.terminal.frame import Frame, Row

MAX_TICKING_ROWS = 3
MAX_REMEMBERED_ROWS = 1000
_DIGITS = re.compile(r"\d+")


class Changes:
    def __init__(self, frame: Frame, at: float) -> None:
        self.changed_at = self.answered_at = self.progresses_until = at
        self.ticking_rows: set[int] = set()
        self._frame = frame
        self._shown: set[Row] = set()  # since the last input

    def forget_shown(self) -> None:
        self._shown.clear()

    def see(self, frame: Frame, drawn_at: float, *, unprompted: bool) -> None:
        """Output that leaves the screen as it was is no change."""
        before, self._frame = self._frame, frame
        if frame == before:
            return
        self.changed_at = drawn_at
        pairs = enumerate(zip(before.grid, frame.grid, strict=False))
        rows = {y: (old, new) for y, (old, new) in pairs if old != new}
        is_small = len(rows) <= MAX_TICKING_ROWS
        if unprompted and rows:
            self.ticking_rows = set(rows) if is_small else set()
        elif not rows or not rows.keys() <= self.ticking_rows:
            self.answered_at = drawn_at
            self._note_progress(list(rows.values()), drawn_at, is_small)

    def _note_progress(self, rows: list[tuple[Row, Row]], drawn_at: float, is_small: bool) -> None:
        """A spinner comes round again, and a clock changes only its digits."""
        if len(self._shown) > MAX_REMEMBERED_ROWS:
            self._shown.clear()
        if novel := [(old, new) for old, new in rows if new not in self._shown]:
            self._shown.update(new for _, new in novel)
            is_count = is_small and all(_words(old) == _words(new) for old, new in novel)
            until = drawn_at + (NEW_NUMBERS if is_count else NEW_WORDS)
            self.progresses_until = max(self.progresses_until, until)


def _words(row: Row) -> str:
    return _DIGITS.sub("0", row.text)
