"""How many cells text takes. The rules and their data are fixed, as journals are drawn by them.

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

Widths = Literal["graphemes", "codepoints", "legacy"]

# The commonest narrow characters, which a pattern finds ten times as fast as the table does:
# Latin, Greek, Cyrillic, box drawing, blocks and braille.
COMMON_NARROW = r"[ -~\xa0-\xa8\xaa-\xad\xaf-\u02ff\u0370-\u0482\u2500-\u25a9\u2800-\u28ff]"
_COMMON_NARROW = re.compile(f"{COMMON_NARROW}+")

_MAX_REMEMBERED = 16_384  # characters
MAX_CACHED_LENGTH = 256  # of a text, so that the caches stay small

_BY_CODE_POINT = str.maketrans("zjvlnekcmrwEt", "0000111111222")
_DIGITS: dict[Widths, dict[int, int]] = {
    "graphemes": _BY_CODE_POINT,
    "codepoints": _BY_CODE_POINT,
    "legacy": _BY_CODE_POINT | str.maketrans("mr", "02"),
}

# The grapheme clusters of Unicode's UAX #29 that do not simply add up to their parts
_CLUSTER = re.compile(
    r"[eE](?:[zvlmt]|j[eE]?)+ | (?:rr | c(?:[zjv]*l[zjvl]*c)+)[zjvlm]* | [^zjvl][zjvlm]+",
    re.VERBOSE,
)
_WIDE_CLUSTER = re.compile(r"[wEt] | [ek].*v | .+[mrc]", re.VERBOSE)
_MAY_JOIN = re.compile("[vmtreEc]")
_RULES_MAY_DIFFER = re.compile("[vmtrjl]")


@cache
def _runs() -> tuple[list[int], str]:
    table = Path(__file__).with_name("character_kinds.txt").read_text("utf-8")
    runs = re.findall(r"(\w+):(\w)", table)
    return [int(start, 16) for start, _ in runs], "".join(kind for _, kind in runs)


class _Kinds(dict[int, str]):
    """A table for `str.translate` that fills as it is used."""

    def __missing__(self, code: int) -> str:
        starts, kinds = _runs()
        kind = kinds[bisect_right(starts, code) - 1]
        if len(self) < _MAX_REMEMBERED:
            self[code] = kind
        return kind


_KINDS = _Kinds()


def measure(text: str, widths: Widths = "graphemes") -> str:
    """A digit for each code point.

    >>> measure("a🇩🇪"), measure("a🇩🇪", "codepoints")
    ('120', '111')
    """
    return (_measure if len(text) > MAX_CACHED_LENGTH else _measure_cached)(text, widths)


def _measure(text: str, widths: Widths) -> str:
    kinds = text.translate(_KINDS)
    if widths == "graphemes" and _RULES_MAY_DIFFER.search(kinds):
        kinds = _CLUSTER.sub(_as_one_character, kinds)
    return kinds.translate(_DIGITS[widths])


_measure_cached = lru_cache(maxsize=1024)(_measure)  # most rows were in the frame before


def _as_one_character(cluster: re.Match[str]) -> str:
    return ("w" if _WIDE_CLUSTER.match(cluster[0]) else "n").ljust(len(cluster[0]), "z")


def text_width(text: str) -> int:
    """The cells that a text takes by the default rule. For a row's own text, ask the row."""
    return len(text) if text.isascii() else sum(map(int, measure(text)))


def _rare_kinds(text: str) -> str:
    """The kinds of the characters, other than the common narrow ones."""
    return _COMMON_NARROW.sub("", text).translate(_KINDS)


def is_narrow(text: str) -> bool:
    """Whether each character fills one cell, by any rule and whatever comes before it."""
    return text.isascii() or not _rare_kinds(text).strip("nk")


@lru_cache(maxsize=1024)  # apps draw the same borders again and again
def simple_cells(text: str) -> tuple[str, ...]:
    """The cells of a text that fills the same by any rule and after anything. Else none.

    Give it no more than `MAX_CACHED_LENGTH` characters.
    """
    kinds = text.translate(_KINDS)
    if kinds[0] in "eE" or kinds.strip("nkweE"):  # an emoji may follow a joiner
        return ()
    return tuple(to_cells(text, kinds.translate(_BY_CODE_POINT))[1:])


def to_cells(text: str, digits: str) -> list[str]:
    """The text of each cell, after that of no width which comes first. A right half is empty."""
    cells = [""]
    for char, digit in zip(text, digits, strict=True):
        if digit == "1":
            cells.append(char)
        elif digit == "2":
            cells += (char, "")
        else:
            cells[-1 if cells[-1] or len(cells) == 1 else -2] += char
    return cells


def unusual_layout(text: str, cells: Sequence[str]) -> str:
    """The digits of `text` as it starts `cells`, or nothing if the default rule gives the same."""
    if not _RULES_MAY_DIFFER.search(_rare_kinds(text)):
        return ""
    pairs = pairwise([*cells, " "])
    digits = "".join(("1" if after else "2").ljust(len(cell), "0") for cell, after in pairs if cell)
    return "" if digits.startswith(measure(text)) else digits[: len(text)]


def split_at_joiners(text: str) -> list[str]:
    """`text` in pieces, of which every second is one character that may join the one before."""
    places = (found.span() for found in _MAY_JOIN.finditer(text.translate(_KINDS)))
    cuts = [0, *(cut for place in places for cut in place), len(text)]
    return [text[start:end] for start, end in pairwise(cuts)]


def joined_width(cell: str, char: str) -> int:
    """The width of the grapheme that `char` makes of `cell`, or 0 if it starts one of its own."""
    digits = measure(cell + char)
    return int(digits[0]) if digits[len(cell)] == "0" else 0
