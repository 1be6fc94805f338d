"""This module measures how many terminal cells a text takes.

Its rules and Unicode data are fixed, so that a stored journal is always laid out the same way.

Text is measured as a digit for each code point: the cells that it starts, or 0 if it joins the cell
before. The rules read each code point as a letter for its kind:

    n  narrow           e  an emoji that is narrow until U+FE0F    m  a spacing mark, as in कि
    w  wide             E  a wide emoji                            c  an Indic consonant
    z  of no width      k  the start of a keycap: 0–9, # or *      l  the virama that links two
    j  U+200D, joiner   t  a skin tone
    v  U+FE0F           r  half a flag
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Literal

# `legacy` is the rule that journals of format 1 are drawn by. A user chooses among the other two.
Widths = Literal["graphemes", "codepoints", "legacy"]

# A pattern finds the commonest narrow characters ten times as fast as the table does. They are
# Latin, Greek, Cyrillic, box drawing, blocks and braille.
COMMON_NARROW = r"[ -~\xa0-\xa8\xaa-\xad\xaf-\u02ff\u0370-\u0482\u2500-\u25a9\u2800-\u28ff]"
_COMMON_NARROW = re.compile(f"{COMMON_NARROW}+")

_MAX_CACHED_KINDS = 16_384
MAX_CACHED_LENGTH = 256  # Longer texts must not be given to `simple_cells`, which caches them.

_BY_CODE_POINT = str.maketrans("zjvlnekcmrwEt", "0000111111222")
_DIGITS: dict[Widths, dict[int, int]] = {
    "graphemes": _BY_CODE_POINT,
    "codepoints": _BY_CODE_POINT,
    "legacy": _BY_CODE_POINT | str.maketrans("mr", "02"),
}

# These are the grapheme clusters of Unicode's UAX #29 that do not simply add up to their parts.
_CLUSTER = re.compile(
    r"[eE](?:[zvlmt]|j[eE]?)+ | (?:rr | c(?:[zjv]*l[zjvl]*c)+)[zjvlm]* | [^zjvl][zjvlm]+",
    re.VERBOSE,
)
_WIDE_CLUSTER = re.compile(r"[wEt] | [ek].*v | .+[mrc]", re.VERBOSE)
_MAY_JOIN = re.compile("[vmtreEc]")
_RULES_MAY_DIFFER = re.compile("[vmtrjl]")


@cache
def _load_kinds() -> tuple[list[int], str]:
    """Load the table of character kinds, such as "w" for wide, which covers ranges of code points.

    Return the first code point of each range, and a string with each range's letter.
    """
    table = Path(__file__).with_name("character_kinds.txt").read_text("utf-8")
    runs = re.findall(r"(\w+):(\w)", table)
    return [int(start, 16) for start, _ in runs], "".join(kind for _, kind in runs)


class _Kinds(dict[int, str]):
    """A `_Kinds` maps a code point to the letter for its kind, such as "w" for wide, on demand.

    It is a table for `str.translate`, and caches what it looks up.
    """

    def __missing__(self, code: int) -> str:
        starts, kinds = _load_kinds()
        kind = kinds[bisect_right(starts, code) - 1]
        if len(self) < _MAX_CACHED_KINDS:
            self[code] = kind
        return kind


_KINDS = _Kinds()


def measure(text: str, widths: Widths = "graphemes") -> str:
    """Return the width in cells of each code point of `text`, as a string of digits.

    A code point that joins the cell before it has 0. `widths` names the rule for what joins.

    >>> measure("a🇩🇪"), measure("a🇩🇪", "codepoints")
    ('120', '111')
    """
    kinds = text.translate(_KINDS)
    if widths == "graphemes" and _RULES_MAY_DIFFER.search(kinds):
        kinds = _CLUSTER.sub(_as_one_character, kinds)
    return kinds.translate(_DIGITS[widths])


def _as_one_character(cluster: re.Match[str]) -> str:
    return ("w" if _WIDE_CLUSTER.match(cluster[0]) else "n").ljust(len(cluster[0]), "z")


def text_width(text: str) -> int:
    """Return how many cells a text takes as graphemes. For a row's text, use `Row.column`."""
    return len(text) if text.isascii() else sum(map(int, measure(text)))


def _rare_kinds(text: str) -> str:
    """Return a letter for the kind of each character, such as "w" for wide, skipping common
    narrow ones.
    """
    return _COMMON_NARROW.sub("", text).translate(_KINDS)


def is_narrow(text: str) -> bool:
    """Tell whether every character of `text` takes exactly one cell, under any rule for widths."""
    return text.isascii() or not _rare_kinds(text).strip("nk")


@lru_cache(maxsize=1024)  # Apps draw the same borders again and again.
def simple_cells(text: str) -> tuple[str, ...]:
    """Split `text` into the strings of its terminal cells, if there is only one way to do that.

    Return () if the split depends on the rule for widths, or on the text that comes before.
    """
    kinds = text.translate(_KINDS)
    if kinds[0] in "eE" or kinds.strip("nkweE"):  # An emoji may follow a joiner.
        return ()
    return tuple(to_cells(text, kinds.translate(_BY_CODE_POINT))[1:])


def to_cells(text: str, digits: str) -> list[str]:
    """Split `text` into a string for each terminal cell, by the `digits` that `measure`
    gave for it.

    The right half of a wide character is "". The list's first item is not a cell: it holds any
    characters of no width that the text starts with.
    """
    cells = [""]
    for char, digit in zip(text, digits, strict=True):
        if digit == "1":
            cells.append(char)
        elif digit == "2":
            cells += (char, "")
        else:
            follows_wide = len(cells) > 1 and not cells[-1]
            cells[-2 if follows_wide else -1] += char
    return cells


def unusual_layout(text: str, cells: Sequence[str]) -> str:
    """Return the width that each code point of `text` has in `cells`, as a string of digits.

    Return "" in the usual case, in which `measure(text)` gives the same widths.
    """
    if not _RULES_MAY_DIFFER.search(_rare_kinds(text)):
        return ""
    pairs = pairwise([*cells, " "])
    digits = "".join(("1" if after else "2").ljust(len(cell), "0") for cell, after in pairs if cell)
    return "" if digits.startswith(measure(text)) else digits[: len(text)]


def split_at_joiners(text: str) -> list[str]:
    """Split `text` around each character that may join the one before it, such as a skin tone.

    Those characters are at the odd indexes of the result.
    """
    places = (found.span() for found in _MAY_JOIN.finditer(text.translate(_KINDS)))
    cuts = [0, *(cut for place in places for cut in place), len(text)]
    return [text[start:end] for start, end in pairwise(cuts)]


def joined_width(cell: str, char: str) -> int:
    """Return the width in cells of `cell + char` as one grapheme, or 0 if `char` starts a new
    one.
    """
    digits = measure(cell + char)
    return int(digits[0]) if digits[len(cell)] == "0" else 0
