"""What a run's journal adds to its steps, to explain a failure."""

from contextlib import suppress
from dataclasses import dataclass, field

from textmcp.core.errors import TextmcpError
from textmcp.core.frame import Frame, Row
from textmcp.journal.events import Event, Kind
from textmcp.journal.playback import Budget, Playback
from textmcp.journal.tables import Tables

MAX_ROWS_ABOVE = 1000


@dataclass
class FailureContext:
    """All the logs, and the terminal as the failure left it."""

    logs: list[Event] = field(default_factory=list)
    frame: Frame | None = None  # None if no app started, or its output is not all there
    above: tuple[Row, ...] = ()  # the end of the scrollback


def context_in(journal: Tables, seq: int | None = None) -> FailureContext:
    """The failure is at event `seq`, or else at the end."""
    context = FailureContext(list(journal.events(kinds=[Kind.LOG])))
    playback, has_started = Playback(Budget(journal)), False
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
