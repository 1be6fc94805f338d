"""This module remembers what replies to tool calls have shown, and what the next must mention."""

from typing import Literal

from textmcp.core.frame import Frame

View = Literal["full", "changes", "compact"]  # These are the ways to show a frame in a reply.


class ReplyState:
    """A `ReplyState` holds the screen that the last reply showed, and notes for the next reply."""

    def __init__(self) -> None:
        self._last_frame: Frame | None = None
        self._notes: list[str] = []

    @property
    def last_frame(self) -> Frame | None:
        """Return the last whole screen that a reply showed, to compare the next screen with."""
        return self._last_frame

    def remember(self, frame: Frame) -> None:
        self._last_frame = frame

    def add_note(self, note: str) -> None:
        self._notes.append(note)

    def take_notes(self) -> list[str]:
        """Return the notes that are waiting to go at the top of the next reply, and clear them."""
        notes, self._notes = self._notes, []
        return notes
