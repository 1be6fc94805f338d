"""This module finds the data that an app copies to the clipboard with escape sequences.

All such data is redacted, whether or not it looks secret.
"""

import re

from textmcp.redaction.star_out import STARS, redact_at

MAX_OPENING = 256  # No sequence has more characters before its data.

# A copy opens with OSC 52, or with kitty's or iTerm2's own sequence. GNU screen and tmux pass it on
# inside a DCS string.
_OPENING = re.compile(
    r"(?:\x1b\]|\x9d)(?:52;[^;\x07\x1b]{0,16};|5522;[^;\x07\x1b]{0,200};|1337;Copy=\w{0,16}:)"
)
_IN_DCS = re.compile(r"\x1bP(?:tmux;)?\x1b*\Z")
_PAYLOAD = re.compile(r"[^\x07\x18\x1a\x1b\x9c]*")
# A DCS string has a limited length, so a long copy goes on in the next one.
_NEXT_CHUNK = re.compile(r"\x1b+\\\s*\x1bP(?:tmux;)?+(?=[\w+/=\s])(?!t(?:m(?:ux?)?)?\Z)")
_UNFINISHED_END = re.compile(r"(?:\x1b+(?:\\\s*(?:\x1b(?:P(?:t(?:m(?:ux?)?)?|tmux;)?)?)?)?)?\Z")
_DATA = re.compile(rf"[^\s?{STARS}]+")  # A question mark asks what the clipboard holds.


class Clipboard:
    """A `Clipboard` finds clipboard data in an app's output, even if it is split between chunks."""

    def __init__(self) -> None:
        self._held = ""  # This end of the earlier output may begin a sequence.
        self._is_copying = False
        self._is_chunked = False

    def spans(self, output: str) -> list[tuple[int, int]]:
        """Return the start and end of any clipboard data in `output`, the app's next chunk."""
        text = self._held + output
        shift = len(self._held)
        spans: list[tuple[int, int]] = []
        position = 0
        while True:
            if not self._is_copying:
                if not (opening := _OPENING.search(text, position)):
                    self._held = text[max(position, len(text) - MAX_OPENING) :]
                    return spans
                start, position = opening.span()
                self._is_copying = True
                self._is_chunked = bool(_IN_DCS.search(text, max(start - 16, 0), start))
            payload = _PAYLOAD.match(text, position)
            assert payload
            found = (data.span() for data in _DATA.finditer(text, *payload.span()))
            spans += [(max(start - shift, 0), end - shift) for start, end in found if end > shift]
            position = payload.end()
            if self._is_chunked and (next_chunk := _NEXT_CHUNK.match(text, position)):
                position = next_chunk.end()
            elif _UNFINISHED_END.match(text, position) and len(text) - position < MAX_OPENING:
                self._held = text[position:]
                return spans
            else:
                self._is_copying = False


def without_copies(output: str) -> str:
    """Return an app's `output` with the data of each copy-to-clipboard sequence starred out."""
    return redact_at(output, [at for span in Clipboard().spans(output) for at in range(*span)])
