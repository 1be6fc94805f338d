"""This module refuses input that the terminal would cut short.

While an app reads whole lines, as `read` and Python's `input` do, the kernel holds each line until
Enter. It drops what does not fit, and tells nobody.
"""

import re
import sys

from textmcp.core.errors import Code, TextmcpError

MAX_LINE_BYTES = 4095 if sys.platform == "linux" else 1023  # The line's end takes one more.

LINE = re.compile(rb"[^\r\n]*[\r\n]?")
# These keys hand the line to the app, or discard it: Enter, ctrl+c, ctrl+d, ctrl+u, ctrl+z, ctrl+\.
LINE_ENDS = re.compile(rb"[\r\n\x03\x04\x15\x1a\x1c]")
# Backspace erases a character, and ctrl+w a word.
ERASED = {b"\x7f": re.compile(rb"[^\x80-\xbf][\x80-\xbf]*\Z"), b"\x17": re.compile(rb"\w*\W*\Z")}


class LineLimit:
    """A `LineLimit` follows the line that the terminal is holding for the app."""

    def __init__(self) -> None:
        self._held = b""

    def note_sent(self, data: bytes, *, is_raw: bool) -> None:
        if is_raw:
            self._held = b""
        elif data in ERASED:
            self._held = ERASED[data].sub(b"", self._held, count=1)
        else:
            self._held = LINE_ENDS.split(self._held + data)[-1][:MAX_LINE_BYTES]

    def check(self, data: bytes, outcome: str) -> None:
        """Raise an error if `data` would make a line too long, for an app that reads lines."""
        longest = max(map(len, LINE_ENDS.split(self._held + data)))
        if longest > MAX_LINE_BYTES and data not in ERASED:
            raise TextmcpError(
                Code.BAD_ARGUMENT,
                f"The app reads whole lines, and the terminal would cut a line of {longest:,} bytes"
                f" to {MAX_LINE_BYTES:,}. {outcome}. Send shorter lines, or use a file.",
            )


def split_before_long_lines(data: bytes) -> list[bytes]:
    """Split `data` so that each line which may be too long for the terminal begins a part."""
    starts = [line.start() for line in LINE.finditer(data) if len(line[0]) > MAX_LINE_BYTES]
    cuts = sorted({0, *starts})
    return [data[start:end] for start, end in zip(cuts, [*cuts[1:], len(data)], strict=True)]
