"""Captures the app's state at a key, to tell whether that key then takes it somewhere else.

Live replay sends the keys of one step in quick succession, and waits only between steps. So the `q`
that leaves a pager must not share a step with the command that is typed next.
"""

import os
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, Self

from textmcp.core.frame import Frame
from textmcp.session.running_app import App
from textmcp.terminal.input.modes import InputModes

TYPING_ROWS = 2  # A key that is not echoed may still change a field and a status line.


class KeyReader(NamedTuple):
    """A key reader is the job that gets the terminal's input, with the modes that it reads in."""

    process_group: int | None
    is_raw: bool
    hides_lines: bool
    modes: InputModes


@dataclass(frozen=True)
class AppSnapshot:
    """A snapshot says what an app shows at one moment, and who reads its keys."""

    reader: KeyReader
    frame: Frame

    @classmethod
    def of(cls, app: App) -> Self:
        process = app.process
        group = None
        with suppress(OSError):
            group = os.tcgetpgrp(process.master)
        reader = KeyReader(group, process.is_raw, process.hides_lines, app.terminal.modes)
        return cls(reader, app.terminal.frame())

    def echoes(self, text: str | None) -> bool:
        """Tell whether `text` stands just before the cursor."""
        x, y = self.frame.cursor
        before_cursor = "".join(self.frame.grid[y].cells(self.frame.cols)[:x])
        return bool(text and before_cursor.endswith(text))

    def is_redrawn_since(self, earlier: Self) -> bool:
        """Tell whether more rows have changed since `earlier` than typing would explain."""
        rows = zip(earlier.frame.grid, self.frame.grid, strict=False)
        return sum(old != new for old, new in rows) > TYPING_ROWS
