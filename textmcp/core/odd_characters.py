"""This module names the characters that make a correct-looking file wrong.

Text that is copied from a web page or a chat brings no-break spaces, curly quotes and characters
of no width. An error that only gives their place leaves its reader staring at a good line.
"""

import re
import unicodedata

# Both Python's TOML parser and its JSON parser tell the place of a mistake so.
_PLACE = re.compile(r"line (\d+),? column (\d+)")
# These are Unicode's categories of spaces, invisible characters, quotes and dashes.
_LOOKALIKES = ("Zs", "Zl", "Zp", "Cf", "Pi", "Pf", "Pd")


def name_odd_character(text: str) -> str | None:
    """Return the name of the first character that only looks like ASCII or like nothing, if any."""
    odd = (c for c in text if not c.isascii() and unicodedata.category(c) in _LOOKALIKES)
    return next((f"U+{ord(c):04X} {unicodedata.name(c, '')}".strip() for c in odd), None)


def with_odd_character(message: str, text: str) -> str:
    """Return a parser's `message` about `text`, and name any odd character that it points at."""
    if not (place := _PLACE.search(message)):
        return message
    line, column = map(int, place.groups())
    return with_odd_character_at(message, "".join(text.split("\n")[line - 1 : line]), column - 1)


def with_odd_character_at(message: str, text: str, offset: int) -> str:
    """Return a `message` about `text[offset]`, and name that character if it is an odd one."""
    name = name_odd_character(text[offset : offset + 1])
    return f"{message}, where the character {name} stands" if name else message
