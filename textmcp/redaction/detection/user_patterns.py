"""This module runs the regexes of the user's `redact` setting, within a time limit.

A line that a regex cannot search in time counts as a match, so no secret gets through. All searches
with one regex share a time budget, so many slow lines delay a call little more than one does.
"""

import re
import time

from textmcp.core.errors import TextmcpError
from textmcp.redaction.star_out import STARS
from textmcp.terminal.search import Pattern

# These times are in seconds.
PER_SEARCH, PER_CHARACTER = 1e-4, 1e-6  # A sound pattern takes a fraction of this allowance.
RESERVE = 0.2  # A search that exceeds its allowance draws on this.
REFILL = 0.1  # The reserve grows back by so much in each second.
LINE_BY_LINE = 0.1  # After so long, the remaining lines of a text count as too slow.

Span = tuple[int, int]


class RedactPattern:
    """A `RedactPattern` searches text for one of the user's `redact` regexes, within a time limit.

    With `strict`, a search that is too slow raises an error.
    """

    def __init__(self, text: str, *, strict: bool = False) -> None:
        self.text = text
        self.was_too_slow = False
        self._pattern = Pattern(text, regex=True)
        self._is_strict = strict
        self._reserve = RESERVE
        self._used_at = time.monotonic()

    def matches(self, text: str) -> list[Span] | None:
        """Return the span of each match in `text`, or None if the search runs out of time."""
        if self._is_strict:
            return [found.span() for found in self._pattern.scan(text)]
        began = time.thread_time()
        allowance = PER_SEARCH + PER_CHARACTER * len(text)
        reserve = min(self._reserve + REFILL * (time.monotonic() - self._used_at), RESERVE)
        try:
            return [found.span() for found in self._pattern.scan(text, reserve + allowance)]
        except TextmcpError:
            self.was_too_slow = True
            return None
        finally:
            overrun = max(time.thread_time() - began - allowance, 0)
            self._reserve = max(reserve - overrun, 0)
            self._used_at = time.monotonic()

    def spans(self, text: str) -> list[Span]:
        """Return the spans to redact: each match, and each line that is too slow to search."""
        if (matches := self.matches(text)) is not None:
            return matches
        if "\n" not in text:
            return [(0, len(text))]
        slow_lines = []
        rest = []  # This is the text with its slow lines starred out.
        give_up_at = time.thread_time() + LINE_BY_LINE
        for line in re.finditer(r".*\n?", text):
            if time.thread_time() > give_up_at or self.matches(line[0]) is None:
                slow_lines.append(line.span())
                rest.append(line[0][-1:].rjust(len(line[0]), STARS[1]))
            else:
                rest.append(line[0])
        matches = self.matches("".join(rest))  # This finds the matches that span lines.
        return [(0, len(text))] if matches is None else slow_lines + matches
