"""This module finds the spinners of an app that has real time, though its test asks for virtual.

Such a test holds the exact turn of each spinner, which no run on the real clock can repeat.
"""

import re
import time
from collections import defaultdict, deque

from textmcp.compare.cells import changed_cells
from textmcp.compare.masks import Cell
from textmcp.compare.value_shapes import SPINNERS
from textmcp.core.frame import Frame
from textmcp.session.listener import Listener
from textmcp.session.running_app import App
from textmcp.testing.outcome import ComparedStep

SPINNER = re.compile("|".join(SPINNERS))
TURNS, SECONDS = 3, 1.5  # A cell is a spinner if it has turned this often, this recently.


class TurningSpinners(Listener):
    """A `TurningSpinners` notes when each cell of an app's screen shows a new spinner glyph."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._frame = app.terminal.frame()
        self._turned_at: dict[Cell, deque[float]] = defaultdict(lambda: deque(maxlen=TURNS))

    def on_output(self, data: bytes, seconds: float) -> None:
        before, self._frame = self._frame, self._app.terminal.frame()
        for cell in changed_cells(before, self._frame, styled=False):
            if _has_spinner(self._frame, cell):
                self._turned_at[cell].append(time.monotonic())

    def among_differences(self, compared: ComparedStep) -> set[Cell]:
        """Return the differing cells where a spinner is expected, and one is turning."""
        frames, since = compared.frames or (), time.monotonic() - SECONDS
        turning = (
            cell
            for cell, times in self._turned_at.items()
            if len(times) == TURNS and times[0] > since and cell in compared.cells.actual
        )
        return {cell for cell in turning if all(_has_spinner(frame, cell) for frame in frames)}


def _has_spinner(frame: Frame, cell: Cell) -> bool:
    x, y = cell
    return bool(SPINNER.fullmatch(frame.grid[y].cells(frame.cols)[x]))
