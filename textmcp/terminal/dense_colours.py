"""This module speeds up the parsing of pictures and gradients that are made of coloured cells.

Such output sends new colours for every cell, so caching its escape sequences does not help. But the
sequences differ only in their colour values. So one of them serves as a template, and the values
are extracted in bulk (all the reds, then all the greens, and so on), without a Python loop over the
cells.
"""

import re
from collections.abc import Callable
from functools import lru_cache, partial, reduce
from itertools import chain, compress, pairwise, repeat
from operator import or_
from typing import NamedTuple

from textmcp.core.widths import COMMON_NARROW
from textmcp.terminal.screen.pen import CHANNEL_SHIFTS
from textmcp.terminal.sequences import STYLES, meaning_of

_MIN_STRIP = 8  # Fewer sequences than this are quicker to read one by one.
_MIN_LENGTH = 512  # In fewer characters, finding the template costs more than it saves.

_SAMPLE = re.compile(rf"(?:(\x1b{STYLES})[^\x1b]{{1,2}}){{{_MIN_STRIP}}}")
_COLOUR_VALUES = re.compile(r"(?<=8[;:]2[;:]):?\d+[;:]\d+[;:]\d+|(?<=8[;:]5[;:])\d+")
_NUMBER = re.compile(r"\d+")
_SHIFTS = {255 << shift: shift for shift in CHANNEL_SHIFTS}


class Strip(NamedTuple):
    """A `Strip` holds consecutive parsed cells of a picture, and the unparsed output after them."""

    cells: str
    keep: int
    adds: list[int]  # Each cell's pen is `pen & keep | add`.
    rest: str


class _Template(NamedTuple):
    """A `_Template` matches the colour sequences that every cell of a picture repeats.

    Only the colour values differ between cells, as in `ESC [ 38;2;R;G;B m`.
    """

    pattern: re.Pattern[str]  # It has a group for each value, and one for the text.
    keep: int
    lookups: list[Callable[[str], int]]  # Each gives the bits that its value adds to the pen.


def split_into_strips(data: str) -> list[Strip] | None:
    """Split output into `Strip`s, each some picture cells and the other output that follows.

    Return None if `data` is not mostly a picture made of coloured cells.
    """
    if len(data) < _MIN_LENGTH or not (template := _common_template(data)):
        return None
    parts = template.pattern.split(data)
    step = template.pattern.groups + 1
    between, *columns, texts = (parts[column::step] for column in range(step))
    ends = [*compress(range(len(texts)), between), len(texts)]  # Other output ends a strip.
    if len(texts) < _MIN_STRIP * (len(ends) - 2):
        return None
    channels = [map(look, column) for look, column in zip(template.lookups, columns, strict=True)]
    try:
        adds = list(reduce(partial(map, or_), channels))
    except KeyError:  # A value is over 255, or has a leading zero.
        return None
    return [
        _strip(texts[start:end], template.keep, adds[start:end], between[end])
        for start, end in pairwise([0, *ends])
    ]


def _strip(texts: list[str], keep: int, adds: list[int], rest: str) -> Strip:
    cells = "".join(texts)
    if len(cells) > len(adds):
        adds = list(chain.from_iterable(map(repeat, adds, map(len, texts))))
    return Strip(cells, keep, adds, rest)


def _common_template(data: str) -> _Template | None:
    """Sample a few consecutive cells of `data`, and return a template for their colour sequences.

    Return None if the cells do not all repeat the same sequences with different colour values.
    """
    for start in (0, len(data) // 3):  # One of the two may be at the end of a row.
        if sample := _SAMPLE.match(data, data.find("\x1b", start)):
            break
    else:
        return None
    styles = _COLOUR_VALUES.sub(lambda values: _NUMBER.sub("{}", values[0]), sample[1])
    # The first cell may have lost some of its sequences to the chunk before.
    is_shared = _NUMBER.sub("", sample[0]).count(_NUMBER.sub("", sample[1])) >= _MIN_STRIP - 1
    return _template(styles) if is_shared else None


@lru_cache(maxsize=16)
def _template(styles: str) -> _Template | None:
    """Build a `_Template` from colour sequences with `{}` for each value, as in `ESC [ 38;5;{} m`.

    Return None unless each `{}` stands for a colour's index, or for its red, green or blue.
    """
    count = styles.count("{}")
    keep, black, action = meaning_of(styles.format(*[0] * count))
    lookups: list[Callable[[str], int]] = []
    for index in range(count):
        # Turning one value up shows where in the pen it goes.
        _, bright, _ = meaning_of(styles.format(*(255 * (n == index) for n in range(count))))
        if not (shift := _SHIFTS.get(bright - black)):
            return None
        lookups.append({str(value): black | value << shift for value in range(256)}.__getitem__)
    sequences = "([0-9]++)".join(map(re.escape, styles.split("{}")))
    pattern = re.compile(f"{sequences}({COMMON_NARROW}++)")
    return _Template(pattern, keep, lookups) if lookups and not action else None
