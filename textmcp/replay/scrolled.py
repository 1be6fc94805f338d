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


class Overhead:
    """The lines that have scrolled off since the last frame, less those that it showed."""

    def __init__(self) -> None:
        self._terminal: Terminal | None = None
        self._passed = self._read = 0  # rows that had scrolled off at that frame, and for `_lines`
        self._shown: tuple[Row, ...] = ()
        self._lines: tuple[str, ...] = ()

    def lines(self, terminal: Terminal) -> tuple[str, ...]:
        if terminal is not self._terminal:  # the app has started anew
            self._terminal, self._passed, self._read, self._shown, self._lines = (
                terminal,
                0,
                0,
                (),
                (),
            )
        if terminal.scrolled != self._read:
            rows = [row.visible(terminal.cols) for row in terminal.scrolled_since(self._passed)]
            pairs = zip(rows, self._shown, strict=False)
            unseen = rows[len(list(takewhile(lambda pair: pair[0].text == pair[1].text, pairs))) :]
            lines = (
                Page(unseen, terminal.cols).text.removesuffix("\n").split("\n") if unseen else []
            )
            self._read, self._lines = terminal.scrolled, tuple(line.rstrip(" ") for line in lines)
        return self._lines

    def pass_frame(self, terminal: Terminal) -> None:
        frame = terminal.frame().visible()
        self._terminal, self._lines = terminal, ()
        self._passed = self._read = terminal.scrolled
        self._shown = frame.grid[: frame.cursor[1]]  # the rest is yet to be written

    def added_to(self, step: Step, playback: Playback, *, even_busy: bool = False) -> Step:
        """How far a busy app had come is chance, so its lines are left to the next step."""
        if (step.is_busy and not even_busy) or not (step.frame and playback.complete):
            return step
        lines = self.lines(playback.terminal)
        self.pass_frame(playback.terminal)
        return replace(step, lines_above=lines)


def with_lines_above(journal: Tables, *, even_busy: bool = False) -> Iterator[Step]:
    """Its steps. Where its output cannot be drawn, they still have their frames."""
    playback, overhead = Playback(Budget(journal)), Overhead()
    for item in timeline(journal):
        if isinstance(item, Step):
            yield overhead.added_to(item, playback, even_busy=even_busy)
        elif playback.complete:
            try:
                playback.apply(item)
            except TextmcpError:
                playback.complete = False
