"""Output that has left the screen, which no frame shows."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from textmcp.errors import TextmcpError
from textmcp.journal.model import Step
from textmcp.journal.playback import Budget, Playback, timeline
from textmcp.journal.tables import Tables
from textmcp.terminal.emulator import Terminal
from textmcp.terminal.frame import Row
from textmcp.terminal.search import Page


class ScrolledLines:
    """The lines that have scrolled off since the last frame, less those that it showed."""

    def __init__(self) -> None:
        self._terminal: Terminal | None = None
        self._passed = 0  # rows that had scrolled off at that frame
        self._shown: tuple[Row, ...] = ()
        self._last_read: tuple[int, tuple[str, ...]] = (0, ())  # a step that differs asks often

    def lines(self, terminal: Terminal) -> tuple[str, ...]:
        if terminal is not self._terminal:  # the app has started anew
            self._begin(terminal, 0, ())
        if terminal.scrolled != self._last_read[0]:
            self._last_read = terminal.scrolled, self._read(terminal)
        return self._last_read[1]

    def pass_frame(self, terminal: Terminal) -> None:
        frame = terminal.frame().visible()
        # From the cursor's row on, the screen is yet to be written.
        self._begin(terminal, terminal.scrolled, frame.grid[: frame.cursor[1]])

    def added_to(self, step: Step, playback: Playback, *, defers: bool) -> Step:
        """How far a busy app had come is chance, so such a step `defers` its lines to the next."""
        if defers or not (step.frame and playback.complete):
            return step
        lines = self.lines(playback.terminal)
        self.pass_frame(playback.terminal)
        return replace(step, lines_above=lines)

    def _begin(self, terminal: Terminal, passed: int, shown: tuple[Row, ...]) -> None:
        self._terminal, self._passed, self._shown = terminal, passed, shown
        self._last_read = passed, ()

    def _read(self, terminal: Terminal) -> tuple[str, ...]:
        rows = [row.visible(terminal.cols) for row in terminal.scrolled_since(self._passed)]
        alike = (row.text == shown.text for row, shown in zip(rows, self._shown, strict=False))
        unseen = rows[sum(takewhile(bool, alike)) :]
        lines = Page(unseen, terminal.cols).text.removesuffix("\n").split("\n") if unseen else []
        return tuple(line.rstrip(" ") for line in lines)


def with_lines_above(journal: Tables, *, even_busy: bool = False) -> Iterator[Step]:
    """Its steps. Where its output cannot be drawn, they still have their frames."""
    playback, scrolled = Playback(Budget(journal)), ScrolledLines()
    for item in timeline(journal):
        if isinstance(item, Step):
            yield scrolled.added_to(item, playback, defers=item.is_busy and not even_busy)
        elif playback.complete:
            try:
                playback.apply(item)
            except TextmcpError:
                playback.complete = False
