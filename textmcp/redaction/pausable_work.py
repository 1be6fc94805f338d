"""This module helps to write slow redaction as generators, which yield wherever they can pause.

The session can then serve a tool call in the middle of the work.
"""

from collections.abc import Generator, Iterable
from typing import TypeVar

from textmcp.journal.events import Event
from textmcp.journal.playback import Playback

T = TypeVar("T")
Work = Generator[None, None, T]


def gather(items: Iterable[T]) -> Work[list[T]]:
    """Return `items` as a list, from a generator that yields after each, to allow a pause."""
    gathered = []
    for item in items:
        gathered.append(item)
        yield
    return gathered


def play(events: Iterable[Event]) -> Work[Playback]:
    """Return a new `Playback` that has drawn `events`. Yield after each event, to allow a pause."""
    playback = Playback()
    for event in events:
        playback.apply(event)
        yield
    return playback
