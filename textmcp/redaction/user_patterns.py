"""The user's `redact` patterns, which may be slow.

A line that a pattern cannot search in time counts as a match, so nothing gets through. All its
searches draw on one allowance of time, so many slow lines hold a call up little longer than one.
"""

import re
import time

from textmcp.core.errors import TextmcpError
from textmcp.redaction.stars import STARS
from textmcp.terminal.search import Pattern

# All in seconds.
PER_SEARCH, PER_CHARACTER = 1e-4, 1e-6  # several times what a sound pattern takes
RESERVE = 0.2  # for what takes longer
REFILL = 0.1  # of the reserve, in a second
LINE_BY_LINE = 0.1  # after which the rest of a text is given up too

Span = tuple[int, int]


class RedactPattern:
    def __init__(self, text: str, *, strict: bool = False) -> None:
        """A `strict` one raises when it is too slow."""
        self.text, self.was_too_slow = text, False
        self._pattern, self._is_strict = Pattern(text, regex=True), strict
        self._reserve, self._used_at = RESERVE, time.monotonic()

    def matches(self, text: str) -> list[Span] | None:
        """None if they cannot be found in time."""
        if self._is_strict:
            return [found.span() for found in self._pattern.scan(text)]
        began, due = time.thread_time(), PER_SEARCH + PER_CHARACTER * len(text)
        reserve = min(self._reserve + REFILL * (time.monotonic() - self._used_at), RESERVE)
        try:
            return [found.span() for found in self._pattern.scan(text, reserve + due)]
        except TextmcpError:
            self.was_too_slow = True
            return None
        finally:
            self._reserve = max(reserve - max(time.thread_time() - began - due, 0), 0)
            self._used_at = time.monotonic()

    def spans(self, text: str) -> list[Span]:
        if (matches := self.matches(text)) is not None:
            return matches
        if "\n" not in text:
            return [(0, len(text))]
        slow, rest, end = [], [], time.thread_time() + LINE_BY_LINE
        for line in re.finditer(r".*\n?", text):
            if time.thread_time() > end or self.matches(line[0]) is None:
                slow.append(line.span())
                rest.append(line[0][-1:].rjust(len(line[0]), STARS[1]))
            else:
                rest.append(line[0])
        matches = self.matches("".join(rest))  # again as a whole, for those that span lines
        return [(0, len(text))] if matches is None else slow + matches
