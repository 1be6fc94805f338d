"""This module finds spinners and blinking cells in an app that had to do without virtual time.

Its test holds the exact phase of each, which no run on the real clock can repeat.
"""

import re
import time
from collections import defaultdict, deque

from textmcp.compare.cells import changed_cells
from textmcp.compare.masks import Cell
from textmcp.compare.moving_cells import REPAINT_MS
from textmcp.compare.value_shapes import SPINNERS
from textmcp.core.frame import Frame
from textmcp.session.listener import Keystroke, Listener
from textmcp.session.running_app import App
from textmcp.testing.outcome import ComparedStep

SPINNER = re.compile("|".join(SPINNERS))
CHANGES = 3  # An animated cell has changed this often since the last input,
RECENTLY = 0.7  # and last within this many seconds.
LONGEST_WATCH = 2.0  # A slow blink needs longer than a step to show that.


class AnimatedCells(Listener):
    """An `AnimatedCells` notes when each cell of an app's screen changes, until the next input."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._frame = app.terminal.frame()
        self._changed_at: dict[Cell, deque[float]] = defaultdict(lambda: deque(maxlen=CHANGES))

    def on_input(self, stroke: Keystroke) -> None:
        self._changed_at.clear()

    def on_output(self, data: bytes, seconds: float) -> None:
        before, self._frame, now = self._frame, self._app.terminal.frame(), time.monotonic()
        for cell in changed_cells(before, self._frame):
            times = self._changed_at[cell]
            if not times or (now - times[-1]) * 1000 >= REPAINT_MS:  # One repaint counts once.
                times.append(now)

    def explaining(self, compared: ComparedStep) -> set[Cell]:
        """Return the cells in which a step differs, if animation explains them all, or else none.

        Each may differ only in its style or in a spinner's turn, and must be seen to keep changing.
        """
        frames, cells = compared.frames, compared.cells.expected | compared.cells.actual
        if not (frames and cells and all(_is_another_phase(frames, cell) for cell in cells)):
            return set()

        def are_animated() -> bool:
            since = time.monotonic() - RECENTLY
            histories = (self._changed_at[cell] for cell in cells)
            return all(len(times) == CHANGES and times[-1] > since for times in histories)

        return set(cells) if self._app.wait(are_animated, LONGEST_WATCH) else set()


def _is_another_phase(frames: tuple[Frame, Frame], cell: Cell) -> bool:
    x, y = cell
    glyphs = {frame.grid[y].cells(frame.cols)[x] for frame in frames}
    return len(glyphs) == 1 or all(map(SPINNER.fullmatch, glyphs))
