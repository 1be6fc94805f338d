"""This module keeps what an app has printed lately, so that a crash can be explained.

The screen will not do: a long stack scrolls the message away, and the alternate screen keeps
nothing of what was on it.
"""

from textmcp.redaction.clipboard import without_copies
from textmcp.redaction.in_streams import printed_text

KEPT_BYTES = 256 * 1024


class RecentOutput:
    """A `RecentOutput` holds what the app has printed since the last call that sent input."""

    def __init__(self) -> None:
        self._output = bytearray()
        self._step = 0

    def note_input(self, step: int) -> None:
        if step != self._step:
            self._step = step
            self._output.clear()

    def add(self, data: bytes) -> None:
        self._output += data
        del self._output[:-KEPT_BYTES]

    @property
    def text(self) -> str:
        return printed_text(without_copies(self._output.decode(errors="replace")))
