"""This module keeps the main screen through a series of resizes, and then puts it back.

Both moments are journaled as resizes that change no size, so a journal draws the same frames.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from textmcp.core.frame import MIN_ROWS, Frame
from textmcp.core.json_objects import Json
from textmcp.journal.events import Kind
from textmcp.journal.playback import apply_resize
from textmcp.session.listener import Listener
from textmcp.session.live_session import LiveSession

CURSOR_REPORT = re.compile(rb"\x1b\[\??[\d;]+R")
MOVE_OR_ERASE = re.compile(rb"\x1b\[[\d;]*[AFHJKf]|\r[^\r\n]")


class _CursorReports(Listener):
    """A `_CursorReports` notes whether the app has been told where the cursor is."""

    was_told = False

    def on_reply(self, data: bytes) -> None:
        self.was_told |= bool(CURSOR_REPORT.search(data))


class _Drawing(Listener):
    """A `_Drawing` notes whether the app writes, and whether it redraws for a resize."""

    has_written = False
    has_redrawn = False  # It has gone back over its rows since the last resize.

    def on_resize(self, cols: int, rows: int) -> None:
        self.has_redrawn = False

    def on_output(self, data: bytes, seconds: float) -> None:
        self.has_written = True
        self.has_redrawn |= bool(MOVE_OR_ERASE.search(data))

    def has_moved_on(self, before: Frame, after: Frame) -> bool:
        """Tell whether the screen has new lines that are not a redraw for the last resize."""
        is_new = not set(filter(None, after.lines)) <= set(before.lines)
        return self.has_written and not self.has_redrawn and is_new


@contextmanager
def screen_kept(session: LiveSession, patience: float) -> Iterator[None]:
    """Put the main screen back after a block that resizes the terminal, and restores its size.

    That removes the stray rows of an inline app. A screen that has moved on is left as it is.
    """
    app, reports, drawing = session.app, _CursorReports(), _Drawing()
    before = app.terminal.frame()
    if before.alt_screen:
        yield
        return
    _apply(session, {"keep": True})
    app.add_listener(reports)
    app.add_listener(drawing)
    try:
        yield
    finally:
        app.listeners.remove(reports)
        app.listeners.remove(drawing)
    if session.app is not app or drawing.has_moved_on(before, app.terminal.frame()):
        return
    has_moved = _put_back(session, before)
    if has_moved and reports.was_told:
        # Such an app may draw at the row that it was told, and asks again only after a resize.
        _apply(session, {"keep": True})
        try:
            session.lifecycle.resize(before.cols, max(before.rows - 1, MIN_ROWS))
            session.watcher.settle(patience)
        finally:
            session.lifecycle.restore_size((before.cols, before.rows))
        session.watcher.settle(patience)
        _put_back(session, before)  # Textual clears the screen at each resize.


def _put_back(session: LiveSession, before: Frame) -> bool:
    """Put the kept screen back if the app still shows its view, and tell whether that has moved."""
    terminal = session.app.terminal
    after = terminal.frame()
    redrawn = [y for y in terminal.rows_drawn_since(terminal.marked_epoch) if y >= 0]
    shift = _shift_of_view(before, after, redrawn)
    if session.app.ended or after.alt_screen or shift is None:
        return False
    _apply(session, {"put_back": redrawn, "shift": shift})
    return shift != 0


def _apply(session: LiveSession, request: Json) -> None:
    terminal = session.app.terminal
    fields = {"cols": terminal.cols, "rows": terminal.rows} | request
    apply_resize(terminal, fields)
    session.recorder.add(Kind.RESIZE, fields)


def _shift_of_view(before: Frame, after: Frame, redrawn: list[int]) -> int | None:
    """Return how many rows lower the app's view was `before`, or None if that has none of it.

    If the app redrew nothing, the last row with text stands for its view. A program that has
    printed more in the meantime has no such view, and so keeps what it printed.
    """
    old = {y: line for y, line in enumerate(before.lines) if line}
    new = {y: line for y, line in enumerate(after.lines) if line}
    view = [y for y in new if y in redrawn] or list(new)[-1:]
    x, y = after.cursor
    by_cursor = before.cursor[1] - y
    # A prompt may have a clock after the cursor.
    if x and new.get(y, "")[:x] == old.get(y + by_cursor, "")[:x] != "":
        return by_cursor
    # Ink leaves the cursor a row higher once its view has filled a screen.
    by_last_row = max(old, default=0) - max(new, default=0)
    for shift in (by_cursor, by_last_row):
        if any(new[row] == old.get(row + shift) for row in view):
            return shift
    return None
