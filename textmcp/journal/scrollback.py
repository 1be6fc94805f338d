"""Output that has left the screen, which no frame shows.

It is read from the terminal's outflow, and not from its scrollback, which is short and which an app
can clear. Only a terminal that is followed has an outflow.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.frame import Row
from textmcp.core.step import Step
from textmcp.journal.playback import Budget, Playback, timeline
from textmcp.journal.tables import Tables
from textmcp.terminal.emulator import Terminal
from textmcp.terminal.screen.history import Outflow, Rows
from textmcp.terminal.search import Page

MAX_ROWS = 1_000_000  # between two frames


class ScrolledLines:
    """The lines that have scrolled off since the last frame, less those that it showed."""

    def __init__(self) -> None:
        self.follow(Terminal())  # until an app has started

    def follow(self, terminal: Terminal) -> None:
        """Begin anew with this terminal. Call before its output is fed."""
        self._terminal, self._outflow = terminal, Outflow(MAX_ROWS)
        terminal.send_scrolled_to(self._outflow)
        self._begin(())

    def _begin(self, shown: tuple[Row, ...]) -> None:
        self._passed = self._read = self._terminal.scrolled
        self._outflow.clear()
        self._shown = shown  # the rows of the last frame that are expected to scroll off next
        self._finished: list[str] = []
        self._lines: tuple[str, ...] = ()

    def lines(self) -> tuple[str, ...]:
        """Return them, with wrapped rows joined. Raises TX117 if there are too many to keep."""
        terminal, outflow = self._terminal, self._outflow
        if terminal.scrolled - self._passed > MAX_ROWS:
            message = f"Over {MAX_ROWS:,} rows scrolled off in one step, too many to compare."
            raise TextmcpError(Code.OVER_LIMIT, f"{message} Send that output to a file.")
        if terminal.scrolled != self._read:
            finished, self._shown = _unseen_lines(outflow.take_finished(), self._shown)
            self._finished += finished
            unfinished, _ = _unseen_lines(outflow.last(outflow.count), self._shown)
            self._read, self._lines = terminal.scrolled, (*self._finished, *unfinished)
        return self._lines

    def pass_frame(self) -> None:
        """Note that a step has ended on the screen as it is now."""
        frame = self._terminal.frame().visible()
        # From the cursor's row on, the screen is yet to be written.
        self._begin(frame.grid[: frame.cursor[1]])

    def added_to(self, step: Step) -> Step:
        """Return the step, which ends here, with its lines."""
        lines = self.lines()
        self.pass_frame()
        return replace(step, lines_above=lines)


def _unseen_lines(
    scrolled: list[Rows], shown: tuple[Row, ...]
) -> tuple[list[str], tuple[Row, ...]]:
    """Return the lines after those that were `shown`, and the shown rows that are still to come."""
    lines: list[str] = []
    for drawn, cols in scrolled:
        rows = [row.visible(cols) for row in drawn]
        alike = (row.text == old.text for row, old in zip(rows, shown, strict=False))
        seen = sum(takewhile(bool, alike))
        if unseen := rows[seen:]:
            text = Page(unseen, cols).text.removesuffix("\n")
            lines += (line.rstrip(" ") for line in text.split("\n"))
        shown = () if unseen else shown[seen:]
    return lines, shown


def with_lines_above(journal: Tables, *, even_busy: bool = False) -> Iterator[Step]:
    """Yield its steps. Where its output cannot be drawn, they still have their frames.

    How far a busy app had come is chance, so such a step leaves its lines to the next.
    """
    scrolled = ScrolledLines()
    playback = Playback(Budget(journal), scrolled.follow)
    for item in timeline(journal):
        if isinstance(item, Step):
            has_lines = item.frame and playback.complete and (even_busy or not item.is_busy)
            yield scrolled.added_to(item) if has_lines else item
        elif playback.complete:
            try:
                playback.apply(item)
            except TextmcpError:
                playback.complete = False
