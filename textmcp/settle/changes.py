"""When the screen last changed, and whether that was more than a spinner or a clock."""

from textmcp.terminal.frame import Frame

MAX_TICKING_ROWS = 3


class Changes:
    def __init__(self, frame: Frame, at: float) -> None:
        self.changed_at = self.answered_at = at
        self.ticking_rows: set[int] = set()
        self._frame = frame

    def see(self, frame: Frame, drawn_at: float, *, unprompted: bool) -> None:
        """Output that leaves the screen as it was is no change."""
        before, self._frame = self._frame, frame
        if frame == before:
            return
        self.changed_at = drawn_at
        pairs = enumerate(zip(before.grid, frame.grid, strict=False))
        rows = {y for y, (old, new) in pairs if old != new}
        if unprompted and rows:
            self.ticking_rows = rows if len(rows) <= MAX_TICKING_ROWS else set()
        elif not rows or not rows <= self.ticking_rows:
            self.answered_at = drawn_at
