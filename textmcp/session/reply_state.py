"""A session remembers between replies what its caller has seen, and has yet to be told."""

from typing import Literal

from textmcp.core.frame import Frame

View = Literal["full", "changes", "compact"]  # These are the ways to show a frame in a reply.


class ReplyState:
    """This holds the last frame that a reply showed, and the notes for the next header."""

    def __init__(self) -> None:
        self._last_frame: Frame | None = None
        self._notes: list[str] = []

    @property
    def last_frame(self) -> Frame | None:
        """Return the last whole frame that a reply showed, from which changes are counted."""
        return self._last_frame

    def remember(self, frame: Frame) -> None:
        self._last_frame = frame

    def add_note(self, note: str) -> None:
        self._notes.append(note)

    def take_notes(self) -> list[str]:
        """Return the notes that no header has had yet, and forget them."""
        notes, self._notes = self._notes, []
        return notes
