"""What a run's journal adds to its steps, to explain a failure."""

from contextlib import suppress
from dataclasses import dataclass, field

from textmcp.errors import TextmcpError
from textmcp.journal.model import Event, Kind
from textmcp.journal.playback import Budget, Playback
from textmcp.journal.tables import Tables
from textmcp.terminal.frame import Frame, Row

MAX_ROWS_ABOVE = 1000


@dataclass
class Aftermath:
    """All the logs, and the terminal as the failure left it."""

    logs: list[Event] = field(default_factory=list)
    frame: Frame | None = None  # None if no app started, or its output is not all there
    above: tuple[Row, ...] = ()  # the end of the scrollback
    answer: tuple[Row, ...] = ()  # the rows of both that are new since the last input


def aftermath_in(journal: Tables, seq: int | None = None) -> Aftermath:
    """The failure is at event `seq`, or else at the end."""
    aftermath = Aftermath([event for event in journal.events() if event.kind == Kind.LOG])
    playback, asked, scrolled = Playback(Budget(journal)), None, 0
    with suppress(TextmcpError):  # too much to draw
        for event in journal.events():
            if seq is not None and event.seq > seq:
                break
            playback.apply(event)
            if event.kind in (Kind.START, Kind.INPUT):
                asked, scrolled = playback.terminal.frame(), playback.terminal.scrolled
        if asked and playback.complete:
            terminal, old = playback.terminal, set(asked.grid)
            aftermath.frame = terminal.frame()
            aftermath.above = tuple(terminal.scrollback(MAX_ROWS_ABOVE))
            rows = (*terminal.scrolled_since(scrolled), *aftermath.frame.grid)
            aftermath.answer = tuple(row for row in rows if row not in old)
    return aftermath
