"""A line as it is being typed, with all that is needed to redact it should it be a password."""

import re
from dataclasses import dataclass, field

from textmcp.journal.events import Event
from textmcp.redaction.in_streams import Hits
from textmcp.redaction.password_prompts import Scene

# What each key takes off the end of the line: backspace, ctrl+h, ctrl+w and ctrl+u.
ERASERS = {b"\x7f": r".\Z", b"\x08": r".\Z", b"\x17": r"\w*\W*\Z", b"\x15": r".*\Z"}
MAX_FOLLOWED = 1000  # characters


def erased(line: str, key: bytes) -> str:
    return re.sub(ERASERS[key], "", line, count=1)


@dataclass
class Piece:
    """Text that one call typed without a correction."""

    step: int
    offset: int  # in the line
    text: str = ""


@dataclass(eq=False)
class Line:
    text: str = ""
    first: Scene | None = None  # what its first key met
    name: str = ""  # once it is known to be a password
    pieces: list[Piece] = field(default_factory=list)  # not yet named
    inputs: list[tuple[Event, str]] = field(default_factory=list)  # not yet redacted
    # The rest is for a line that was typed ahead of the program that reads it.
    is_echoed: bool = False  # by the terminal itself
    echo: Hits = field(default_factory=dict)  # where the output has that echo
    early: str = ""  # its text when the prompt came, which the prompt may have thrown away

    def extend(self, text: str, step: int, scene: Scene) -> None:
        last, length = self.pieces[-1] if self.pieces else None, len(self.text)
        if not (last and last.step == step and last.offset + len(last.text) == length):
            self.pieces.append(last := Piece(step, length))
        last.text += text
        self.text += text
        self.first = self.first or scene
        if len(self.early) > 1 and self.text.startswith(self.early * 2):
            self._begin_again()

    def _begin_again(self) -> None:
        """The early text has been typed again, so the password begins with its second copy."""
        size, self.early = len(self.early), ""
        self.text = self.text[size:]
        for piece in self.pieces:
            piece.offset = max(piece.offset - size, 0)
