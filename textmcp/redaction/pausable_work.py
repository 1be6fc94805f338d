"""Long work as a generator, which yields wherever it can pause to let a call go first."""

from collections.abc import Generator, Iterable
from typing import TypeVar

from textmcp.journal.events import Event
from textmcp.journal.playback import Playback

T = TypeVar("T")
Work = Generator[None, None, T]


def gather(items: Iterable[T]) -> Work[list[T]]:
    gathered = []
    for item in items:
        gathered.append(item)
        yield
    return gathered


def play(events: Iterable[Event]) -> Work[Playback]:
    playback = Playback()
    for event in events:
        playback.apply(event)
        yield
    return playback
