"""This module holds a line as it is typed, with what is needed to redact it if it is a password."""

import re
from dataclasses import dataclass, field

from textmcp.journal.events import Event
from textmcp.redaction.in_streams import Hits
from textmcp.redaction.password_entry.password_prompts import InputContext

# Backspace, ctrl+h, ctrl+w and ctrl+u each take their pattern off the end of the line.
ERASERS = {b"\x7f": r".\Z", b"\x08": r".\Z", b"\x17": r"\w*\W*\Z", b"\x15": r".*\Z"}
MAX_FOLLOWED = 1000  # A line with more characters is not followed any further.


def erased(line: str, key: bytes) -> str:
    """Return what is left of `line` after an erasing `key`: Backspace, ctrl+h, ctrl+w or ctrl+u."""
    return re.sub(ERASERS[key], "", line, count=1)


@dataclass
class Piece:
    """A `Piece` is a part of a typed line that one tool call sent, with no erasing in between."""

    step: int
    offset: int  # The piece begins here in the line.
    text: str = ""


@dataclass(eq=False)
class Line:
    """A line is the text typed into one field, with the events that hold its keys and its echo."""

    text: str = ""
    first_context: InputContext | None = None  # This was the app's state at the first key.
    name: str = ""  # This is set once the line is known to be a password.
    unnamed_pieces: list[Piece] = field(default_factory=list)
    unredacted_inputs: list[tuple[Event, str]] = field(default_factory=list)
    # The rest is for a line that was typed ahead of the program that reads it.
    is_echoed: bool = False  # The terminal itself has echoed it.
    echo: Hits = field(default_factory=dict)  # The output has that echo in these places.
    early_text: str = ""  # This was typed before the prompt came, which may have discarded it.

    def extend(self, text: str, step: int, context: InputContext) -> None:
        """Add `text`, which the call numbered `step` typed, to the end of the line."""
        last = self.unnamed_pieces[-1] if self.unnamed_pieces else None
        if not (last and last.step == step and last.offset + len(last.text) == len(self.text)):
            last = Piece(step, len(self.text))
            self.unnamed_pieces.append(last)
        last.text += text
        self.text += text
        self.first_context = self.first_context or context
        if len(self.early_text) > 1 and self.text.startswith(self.early_text * 2):
            self._begin_again()

    def _begin_again(self) -> None:
        """Drop the characters typed before the prompt appeared from the start of the line.

        They have been typed a second time, which shows that the prompt discarded them.
        """
        size = len(self.early_text)
        self.early_text = ""
        self.text = self.text[size:]
        for piece in self.unnamed_pieces:
            piece.offset = max(piece.offset - size, 0)
