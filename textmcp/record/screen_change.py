"""Whether a key has taken the app somewhere else.

Live replay sends the keys of one step in quick succession, and waits only between steps. So the `q`
that leaves a pager must not share a step with the command that is typed next.
"""

import os
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from textmcp.core.frame import Frame
from textmcp.session.running_app import App

TYPING_ROWS = 2  # a key that is not echoed may still change a field and a status line


@dataclass(frozen=True)
class Course:
    listener: object  # who reads the keys, and how
    frame: Frame

    @classmethod
    def of(cls, app: App) -> Self:
        process, job = app.process, None
        with suppress(OSError):
            job = os.tcgetpgrp(process.master)
        listener = (job, process.is_raw, process.hides_lines, app.terminal.modes)
        return cls(listener, app.terminal.frame())

    def echoes(self, text: str | None) -> bool:
        """Whether `text` stands just before the cursor."""
        x, y = self.frame.cursor
        before_cursor = "".join(self.frame.grid[y].cells(self.frame.cols)[:x])
        return bool(text and before_cursor.endswith(text))

    def is_redrawn_since(self, earlier: "Course") -> bool:
        rows = zip(earlier.frame.grid, self.frame.grid, strict=False)
        return sum(old != new for old, new in rows) > TYPING_ROWS
