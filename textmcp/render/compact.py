"""This module writes only a frame's words, each line led by the number of its row."""

import re
from collections.abc import Iterable

STROKES = re.compile(
    r"""[─-▟\U0001fb00-\U0001fbaf]+         # box drawing, blocks and their sextants
      | (?<!\S)[-=+]{5,}(?!\S)             # a ruled line in ASCII
      | ^\s*\|(?=.*\|$) | (?<=\s)\|$        # the sides of a box in ASCII
    """,
    re.VERBOSE,
)


def compact_lines(rows: Iterable[tuple[int, str]]) -> str:
    """Return the words of numbered rows as `3| words`, without borders, scrollbars or blanks."""
    worded = ((y, STROKES.sub(" ", line).split()) for y, line in rows)
    return "\n".join(f"{y}| {' '.join(words)}" for y, words in worded if words)
