"""This module recovers the lines of output that scrolled off between two recorded screens.

It reads them from a `ScrollLog`, to which the terminal sends each row that scrolls off. The
terminal's own scrollback would not do, since that is short and an app can clear it.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.frame import Row
from textmcp.core.step import Step
from textmcp.journal.playback import DrawingBudget, Playback, events_and_steps
from textmcp.journal.tables import JournalTables
from textmcp.terminal.emulator import Terminal
from textmcp.terminal.screen.history import RowsAtWidth, ScrollLog
from textmcp.terminal.search import JoinedRows

MAX_ROWS = 1_000_000  # No more may scroll off between two frames.


class ScrolledLines:
    """A `ScrolledLines` collects the lines that have scrolled off a terminal since
    the last step ended.

    Lines that were already visible on that step's screen are left out.
    """

    def __init__(self) -> None:
        self.follow(Terminal())  # This stands in until an app has started.

    def follow(self, terminal: Terminal) -> None:
        """Start collecting the lines that scroll off `terminal`. Call this before
        feeding it any output.
        """
        self._terminal = terminal
        self._scroll_log = ScrollLog(MAX_ROWS)
        terminal.send_scrolled_to(self._scroll_log)
        self._begin(())

    def _begin(self, shown: tuple[Row, ...]) -> None:
        self._count_at_frame = self._count_at_read = self._terminal.scrolled
        self._scroll_log.clear()
        self._shown = shown  # These rows of the last frame are expected to scroll off next.
        self._finished: list[str] = []
        self._lines: tuple[str, ...] = ()

    def lines(self) -> tuple[str, ...]:
        """Return the lines that scrolled off since the last step, with wrapped rows joined.

        Raise the over-limit error TX117 if more than `MAX_ROWS` rows scrolled off.
        """
        terminal, scroll_log = self._terminal, self._scroll_log
        if terminal.scrolled - self._count_at_frame > MAX_ROWS:
            message = f"Over {MAX_ROWS:,} rows scrolled off in one step, too many to compare."
            raise TextmcpError(Code.OVER_LIMIT, f"{message} Send that output to a file.")
        if terminal.scrolled != self._count_at_read:
            finished, self._shown = _unseen_lines(scroll_log.take_finished(), self._shown)
            self._finished += finished
            unfinished, _ = _unseen_lines(scroll_log.last(scroll_log.count), self._shown)
            self._lines = (*self._finished, *unfinished)
            self._count_at_read = terminal.scrolled
        return self._lines

    def end_step(self) -> None:
        """Forget the collected lines, and take the current screen as the one that the
        last step showed.
        """
        frame = self._terminal.frame().visible()
        # From the cursor's row on, the screen is yet to be written.
        self._begin(frame.grid[: frame.cursor[1]])

    def added_to(self, step: Step) -> Step:
        """Return a copy of `step` whose `lines_above` are the scrolled-off lines collected so far.

        Collecting then starts afresh for the next step.
        """
        lines = self.lines()
        self.end_step()
        return replace(step, lines_above=lines)


def _unseen_lines(
    scrolled: list[RowsAtWidth], shown: tuple[Row, ...]
) -> tuple[list[str], tuple[Row, ...]]:
    """Return the text of the `scrolled` rows that are new, and the `shown` rows not
    yet scrolled off.

    `shown` holds rows from the last step's screen. Leading rows of `scrolled` that only repeat them
    are not new.
    """
    lines: list[str] = []
    for drawn, cols in scrolled:
        rows = [row.visible(cols) for row in drawn]
        alike = (row.text == old.text for row, old in zip(rows, shown, strict=False))
        seen = sum(takewhile(bool, alike))
        if unseen := rows[seen:]:
            text = JoinedRows(unseen, cols).text.removesuffix("\n")
            lines += (line.rstrip(" ") for line in text.split("\n"))
        shown = () if unseen else shown[seen:]
    return lines, shown


def with_lines_above(journal: JournalTables, *, even_busy: bool = False) -> Iterator[Step]:
    """Yield a journal's steps, each with the lines that scrolled off during it as `lines_above`.

    If the app was still busy when a step ended, how much it had printed is down to chance. So that
    step's lines go to the next step, unless `even_busy`. If the output cannot be played back, the
    remaining steps get no lines.
    """
    scrolled = ScrolledLines()
    playback = Playback(DrawingBudget(journal), scrolled.follow)
    for item in events_and_steps(journal):
        if isinstance(item, Step):
            has_lines = item.frame and playback.complete and (even_busy or not item.is_busy)
            yield scrolled.added_to(item) if has_lines else item
        elif playback.complete:
            try:
                playback.apply(item)
            except TextmcpError:
                playback.complete = False
