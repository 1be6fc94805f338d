"""This module reads the logs and the last screen from a run's journal, to explain a failure."""

from contextlib import suppress
from dataclasses import dataclass, field

from textmcp.core.errors import TextmcpError
from textmcp.core.frame import Frame, Row
from textmcp.journal.events import Event, Kind
from textmcp.journal.playback import DrawingBudget, Playback
from textmcp.journal.tables import JournalTables

MAX_ROWS_ABOVE = 1000


@dataclass
class FailureContext:
    """A failure context holds all of a run's logs, and the terminal as the failure left it."""

    logs: list[Event] = field(default_factory=list)
    frame: Frame | None = None  # It is None if no app started, or some output was dropped.
    above: tuple[Row, ...] = ()  # These are the last rows of the scrollback.


def read_failure_context(journal: JournalTables, seq: int | None = None) -> FailureContext:
    """Return a journal's logs, and its terminal as it was at event `seq` or else at the end."""
    context = FailureContext(list(journal.events(kinds=[Kind.LOG])))
    playback = Playback(DrawingBudget(journal))
    has_started = False
    with suppress(TextmcpError):  # There is too much to draw.
        for event in journal.events():
            if seq is not None and event.seq > seq:
                break
            playback.apply(event)
            has_started |= event.kind == Kind.START
        if has_started and playback.complete:
            context.frame = playback.terminal.frame()
            context.above = playback.terminal.scrollback(MAX_ROWS_ABOVE)
    return context
