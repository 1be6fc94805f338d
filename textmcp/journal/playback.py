"""Drawing a journal's events again."""

from collections.abc import Iterable, Iterator
from typing import Self

from textmcp.journal.model import Event, Kind, Step
from textmcp.journal.tables import Tables
from textmcp.terminal.emulator import Terminal


class Playback:
    """The screen that the events so far leave."""

    KINDS = (Kind.OUTPUT, Kind.START, Kind.RESIZE)  # the events that change it

    def __init__(self) -> None:
        self.terminal = Terminal()
        self.complete = True  # false once the size limit has cut the output short

    @classmethod
    def of(cls, events: Iterable[Event]) -> Self:
        playback = cls()
        for event in events:
            playback.apply(event)
        return playback

    def apply(self, event: Event) -> None:
        if event.kind == Kind.OUTPUT:
            self.terminal.feed(event.data)
        elif event.kind == Kind.START:
            self.terminal = Terminal(event.fields["cols"], event.fields["rows"])
        elif event.kind == Kind.RESIZE:
            self.terminal.resize(event.fields["cols"], event.fields["rows"])
        elif event.kind == Kind.DROPPED:
            self.complete = False


def timeline(journal: Tables) -> Iterator[Event | Step]:
    """Events and steps in one order: each step comes after the last event before its frame."""
    steps = journal.steps()
    step = next(steps, None)
    for event in journal.events():
        while step and step.seq < event.seq:
            yield step
            step = next(steps, None)
        yield event
    if step:
        yield step
        yield from steps
