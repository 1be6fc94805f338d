"""Runs long work as a generator, which yields wherever it can pause to let a call go first."""

from collections.abc import Generator, Iterable
from typing import TypeVar

from textmcp.journal.events import Event
from textmcp.journal.playback import Playback

T = TypeVar("T")
Work = Generator[None, None, T]


def gather(items: Iterable[T]) -> Work[list[T]]:
    """Collect `items` in a list, with a pause after each."""
    gathered = []
    for item in items:
        gathered.append(item)
        yield
    return gathered


def play(events: Iterable[Event]) -> Work[Playback]:
    """Draw `events` on a new playback and return it, with a pause after each."""
    playback = Playback()
    for event in events:
        playback.apply(event)
        yield
    return playback
