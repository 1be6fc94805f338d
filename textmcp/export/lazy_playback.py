"""This module plays a journal back for an export, and draws as little of the output as it can.

An export needs each step's screen, and the rows that scrolled off. Drawing is its slowest part, and
most steps need none: a step already stores its screen, and how many rows scrolled off. Those rows
are the top rows of the previous step's screen, unless there are too many, or the app moved up to
change them. So output stays undrawn until the terminal is read.
"""

import re
from itertools import groupby
from operator import attrgetter

from textmcp.core.errors import TextmcpError
from textmcp.core.frame import Frame, Row, Run, Style
from textmcp.core.step import Step
from textmcp.journal.events import Event, Kind
from textmcp.journal.playback import DrawingBudget, Playback
from textmcp.journal.reader import Journal
from textmcp.terminal.emulator import Terminal
from textmcp.terminal.screen.history import RowsAtWidth, ScrollLog

MAX_ROWS = 100_000  # Past this many, only the last few above each screen are kept.
LAST_FEW = 100

# This matches all but text, colours, erase-in-line, the paste mode, titles and links.
MAY_GO_UP = re.compile(rb"\x1b(?!\[[0-9;:]*[mK]|\[\?2004[hl]|\(B|[]\\])|\x08|\xc2[\x80-\x9f]")


class LazyPlayback(Playback):
    """A `LazyPlayback` is a `Playback` that queues events, and draws them only when
    the screen is read.

    It also collects the log events, and the rows that scroll off. If drawing takes too long, it
    gives up and sets `complete` to False.
    """

    def __init__(self, journal: Journal) -> None:
        self._scroll_log = ScrollLog(MAX_ROWS)
        super().__init__(DrawingBudget(journal), lambda new: new.send_scrolled_to(self._scroll_log))
        self.logs: list[Event] = []
        self._old: list[Event] = []  # These are undrawn, but their scrolled rows are collected.
        self._new: list[Event] = []  # These are undrawn, and follow the old ones.
        self._frame: Frame | None = None  # It is a step's screen from before the new events.
        self._scrolled: list[RowsAtWidth] = []
        self._rows_left = MAX_ROWS

    def apply(self, event: Event) -> None:
        if event.kind in self.KINDS and self.complete:
            self._new.append(event)
        elif event.kind == Kind.LOG:
            self.logs.append(event)
        elif event.kind == Kind.DROPPED:
            self._catch_up()
            self.complete = False

    @property
    def terminal(self) -> Terminal:
        self._catch_up()
        return self._terminal

    def frame(self) -> Frame | None:
        """Draw the queued events and return the screen, or None if output was missing
        or too slow to draw.
        """
        frame = self.terminal.frame()
        return frame if self.complete else None

    def end_step(self, step: Step) -> None:
        """Collect the rows that scrolled off during `step`.

        They are taken from the previous step's screen if possible, and otherwise by drawing the
        output.
        """
        if self._new and self._frame and step.frame and self._has_scrolled_rows(self._frame, step):
            self._keep(self._frame.grid[: step.scrolled], self._frame.cols)
            self._old += self._new
            self._new = []
        elif self._new:
            self._catch_up()
        self._frame = step.frame or self._frame

    def take_scrolled(self) -> list[RowsAtWidth]:
        """Return the scrolled-off rows that were collected since the last call, and forget them."""
        scrolled, self._scrolled = self._scrolled, []
        return scrolled

    def _has_scrolled_rows(self, before: Frame, step: Step) -> bool:
        """Tell whether the rows that scrolled off during `step` are just the top rows of `before`.

        `before` is the screen from before the step.
        """
        if not step.scrolled:
            return True
        are_above_cursor = step.scrolled < before.cursor[1]
        return are_above_cursor and all(
            event.kind == Kind.OUTPUT and not MAY_GO_UP.search(event.data) for event in self._new
        )

    def _catch_up(self) -> None:
        """Draw all the queued events, and collect the rows that scroll off, unless
        `end_step` already did.
        """
        if not (self._old or self._new):
            return
        old, new = self._old, self._new
        self._old, self._new = [], []
        self._frame = None
        try:
            for event in _joined(old):
                self._draw(event)
                self._scroll_log.clear()
            for event in _joined(new):
                self._keep_scroll_log(self._draw(event))
        except TextmcpError:
            self.complete = False

    def _draw(self, event: Event) -> Terminal:
        """Apply one event to the terminal now, and return the terminal.

        Any rows that the event scrolled off are then in `self._scroll_log`.
        """
        super().apply(event)
        return super().terminal

    def _keep_scroll_log(self, terminal: Terminal) -> None:
        scroll_log = self._scroll_log
        if not scroll_log.count:
            return
        kept = min(scroll_log.count, max(self._rows_left, LAST_FEW))
        if lost := scroll_log.count - kept:
            text = f"[rows left out: {lost:,}]"[: terminal.cols]
            self._keep((Row(text, (Run(0, len(text), Style(inverse=True)),)),), terminal.cols)
        for rows, cols in scroll_log.last(kept):
            self._keep(rows, cols)
        scroll_log.clear()

    def _keep(self, rows: tuple[Row, ...], cols: int) -> None:
        if rows:
            self._scrolled.append(RowsAtWidth(rows, cols))
            self._rows_left -= len(rows)


def _joined(events: list[Event]) -> list[Event]:
    """Return `events` with consecutive output events merged into one.

    The limit on how many scrolled-off rows are kept then applies once to all that output.
    """
    if len(events) < 2:
        return events
    joined = []
    for kind, group in groupby(events, attrgetter("kind")):
        some = list(group)
        if kind == Kind.OUTPUT and len(some) > 1:
            some = [some[0]._replace(data=b"".join(event.data for event in some))]
        joined += some
    return joined
