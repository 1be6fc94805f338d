"""This module writes only a frame's words, each line led by the number of its row.

Words that stand apart from those on their left are led by their column, as in `@40`.
"""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from textmcp.core.frame import Row

STROKES = re.compile(
    r"""[─-▟\U0001fb00-\U0001fbaf]+         # box drawing, blocks and their sextants
      | (?<!\S)[-=+]{5,}(?!\S)             # a ruled line in ASCII
      | ^\s*\|(?=.*\|$) | (?<=\s)\|$        # the sides of a box in ASCII
    """,
    re.VERBOSE,
)
STROKE = "\0"  # This stands in for each character of a stroke.
PHRASE = re.compile(r"[^\s\0]+(?:\s[^\s\0]+)*")


class Phrase(NamedTuple):
    """A `Phrase` is words with single blanks between them, from column `start` up to `end`."""

    start: int
    end: int
    text: str


def compact_lines(rows: Iterable[tuple[int, str]], left: int = 0) -> str:
    """Return the words of numbered rows as `3| words @40 more`, without borders or blanks.

    The rows begin at the screen's column `left`.
    """
    worded = [(y, phrases) for y, line in rows if (phrases := _phrases(line))]
    # A row's first phrase needs its column only if it lies beyond the first of several columns.
    first_end = min((phrases[0].end for _, phrases in worded if phrases[1:]), default=math.inf)

    def written(phrase: Phrase, *, is_first: bool) -> str:
        is_leftmost = is_first and phrase.start <= first_end
        return phrase.text if is_leftmost else f"@{left + phrase.start} {phrase.text}"

    return "\n".join(
        f"{y}| {' '.join(written(each, is_first=each is phrases[0]) for each in phrases)}"
        for y, phrases in worded
    )


def _phrases(line: str) -> list[Phrase]:
    row = Row(line)
    row = row._replace(widths=row.digits)  # The text is then measured only once.
    without_strokes = STROKES.sub(lambda found: STROKE * len(found[0]), line)
    return [
        Phrase(row.column(found.start()), row.column(found.end()), found[0])
        for found in PHRASE.finditer(without_strokes)
    ]
