"""What an app copies to the clipboard. It is in base64, so no search for a secret could find it."""

import re

from textmcp.redaction.stars import STARS, redact_at

MAX_OPENING = 256  # characters

# OSC 52, or kitty's or iTerm2's own sequence. GNU screen and tmux pass one on inside a DCS string.
_OPENING = re.compile(
    r"(?:\x1b\]|\x9d)(?:52;[^;\x07\x1b]{0,16};|5522;[^;\x07\x1b]{0,200};|1337;Copy=\w{0,16}:)"
)
_IN_DCS = re.compile(r"\x1bP(?:tmux;)?\x1b*\Z")
_PIECE = re.compile(r"[^\x07\x18\x1a\x1b\x9c]*")
# A DCS string has a limited length, so a long copy goes on in the next one.
_NEXT_CHUNK = re.compile(r"\x1b+\\\s*\x1bP(?:tmux;)?+(?=[\w+/=\s])(?!t(?:m(?:ux?)?)?\Z)")
_UNFINISHED_JOINT = re.compile(r"(?:\x1b+(?:\\\s*(?:\x1b(?:P(?:t(?:m(?:ux?)?)?|tmux;)?)?)?)?)?\Z")
_DATA = re.compile(rf"[^\s?{STARS}]+")  # A question mark asks what the clipboard holds.


class Clipboard:
    """Follows an app's output piece by piece, since one copy may span any number of commits."""

    def __init__(self) -> None:
        self._held = ""  # the end of the earlier output, which may begin a sequence
        self._is_copying = self._is_chunked = False

    def spans(self, output: str) -> list[tuple[int, int]]:
        """Return where the copied data is in `output`, which follows that of the last call."""
        text, shift = self._held + output, len(self._held)
        spans, position = list[tuple[int, int]](), 0
        while True:
            if not self._is_copying:
                if not (opening := _OPENING.search(text, position)):
                    self._held = text[max(position, len(text) - MAX_OPENING) :]
                    return spans
                start, position = opening.span()
                self._is_copying = True
                self._is_chunked = bool(_IN_DCS.search(text, max(start - 16, 0), start))
            piece = _PIECE.match(text, position)
            assert piece
            found = (data.span() for data in _DATA.finditer(text, *piece.span()))
            spans += [(max(start - shift, 0), end - shift) for start, end in found if end > shift]
            position = piece.end()
            if self._is_chunked and (joint := _NEXT_CHUNK.match(text, position)):
                position = joint.end()
            elif _UNFINISHED_JOINT.match(text, position) and len(text) - position < MAX_OPENING:
                self._held = text[position:]
                return spans
            else:
                self._is_copying = False


def without_copies(output: str) -> str:
    return redact_at(output, [at for span in Clipboard().spans(output) for at in range(*span)])
