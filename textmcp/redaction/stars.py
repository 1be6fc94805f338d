"""What stands in a secret's place.

A secret is replaced a code point for a code point, each by a star of the same width. Offsets and
layout therefore never move, and redacted output draws the redacted frame.
"""

import re
from collections.abc import Collection

from textmcp.core.widths import Widths, measure

STARS = "\u2060✱＊"  # by width
STAR_RUN = re.compile(f"[{STARS[1:]}][{STARS}]*")


def redact_all(text: str) -> str:
    return redact_at(text, range(len(text)))


def is_redacted(text: str) -> bool:
    return any(char in text for char in STARS[1:])


def redact_at(text: str, offsets: Collection[int], widths: Widths = "graphemes") -> str:
    if not offsets:
        return text
    chars, digits = list(text), measure(text, widths)
    for offset in offsets:
        chars[offset] = STARS[1 if text[offset] < " " else int(digits[offset])]
    return "".join(chars)
