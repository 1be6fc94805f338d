"""This module defines masks, which say what may differ between an expected and an actual screen."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple, Self

from textmcp.core.frame import Frame, Region
from textmcp.core.json_objects import Json
from textmcp.terminal.search import Pattern, cells_of

PLACEHOLDER = "\ufffc"
MASKED = "a mask"

Cell = tuple[int, int]  # This is the column and then the row.


class StandIn(NamedTuple):
    """A `StandIn` describes a value that textmcp itself makes anew for each run, such as a port
    or a path.
    """

    reason: str
    recorded: str  # This regex finds the value in what a test expects.
    actual: str  # This regex finds it in what the app shows.


class Value(NamedTuple):
    """A `Value` locates a part of a text, such as a time, that may differ between runs, and
    says why.
    """

    start: int
    end: int
    reason: str


@dataclass(frozen=True)
class Masks:
    """A `Masks` says what to ignore when screens or texts are compared.

    That can be matches of regexes, regions of the screen, all styles, and values that textmcp makes
    anew for each run, such as ports.
    """

    patterns: tuple[str, ...] = ()
    regions: tuple[Region, ...] = ()
    ignore_styles: bool = field(default=False, kw_only=True)
    stand_ins: tuple[StandIn, ...] = field(default=(), kw_only=True)  # Later ones take precedence.

    @classmethod
    def stored_in(cls, meta: Json) -> Self:
        """Return the masks that a journal's metadata holds."""
        regions = (Region(*region) for region in meta.get("mask_regions", ()))
        return cls(tuple(meta.get("masks", ())), tuple(regions))

    def to_meta(self) -> Json:
        return {"masks": list(self.patterns), "mask_regions": list(map(list, self.regions))}

    def __or__(self, other: "Masks") -> "Masks":
        return Masks(
            tuple(dict.fromkeys(self.patterns + other.patterns)),
            tuple(dict.fromkeys(self.regions + other.regions)),
            ignore_styles=self.ignore_styles or other.ignore_styles,
            stand_ins=tuple(dict.fromkeys(self.stand_ins + other.stand_ins)),
        )

    def check(self) -> None:
        """Raise an error if one of the patterns is not a valid regex."""
        for pattern in self.patterns:
            _compiled(pattern)

    def values_in(self, expected: str, actual: str) -> tuple[list[Value], list[Value]]:
        """Return the masked parts of `expected` and those of `actual`, as two lists.

        Where two parts overlap, the later one in the list takes precedence.
        """
        old, new = (
            [value for pattern in self.patterns for value in _find(pattern, text, MASKED)]
            for text in (expected, actual)
        )
        for stand_in in self.stand_ins:
            in_expected, in_actual = _find_stand_ins(stand_in, expected, actual)
            old += in_expected
            new += in_actual
        return old, new

    def apply(self, expected: str, actual: str) -> tuple[str, str]:
        """Return both texts with a placeholder for each part that may differ."""
        old, new = self.values_in(expected, actual)
        return _with_placeholders(old, expected), _with_placeholders(new, actual)

    def without_values(self, text: str) -> str:
        """Return an expected text with a placeholder for each part that may differ."""
        return self.apply(text, "")[0]

    def in_region(self, cell: Cell) -> bool:
        return any(region.contains(*cell) for region in self.regions)

    def coverage(self, frame: Frame) -> float:
        """Return the fraction of a frame's cells, from 0 to 1, that the patterns and regions
        cover.
        """
        cells = ((x, y) for x in range(frame.cols) for y in range(frame.rows))
        masked = set(filter(self.in_region, cells) if self.regions else ())
        for pattern in map(_compiled, self.patterns):
            for match in pattern.search(frame.grid, frame.cols):
                masked.update(cells_of(match.spans))
        return len(masked) / (frame.cols * frame.rows)


@lru_cache(maxsize=512)
def _compiled(pattern: str) -> Pattern:
    return Pattern(pattern, regex=True)


def _find(pattern: str, text: str, reason: str) -> list[Value]:
    return [Value(*match.span(), reason) for match in _compiled(pattern).scan(text)]


def _find_stand_ins(
    stand_in: StandIn, expected: str, actual: str
) -> tuple[list[Value], list[Value]]:
    """Return where a value made anew for each run, such as a port, is in `expected` and in
    `actual`.

    A mere lookalike, such as another number, is left out if both texts have it on the same line.
    """
    reason = stand_in.reason
    in_expected = _find(stand_in.recorded, expected, reason)
    in_actual = _find(stand_in.actual, actual, reason)
    if stand_in.recorded == stand_in.actual or not in_expected:
        return in_expected, in_actual
    lookalikes = set(_find(stand_in.recorded, actual, reason)).difference(in_actual)
    ordinary = set(_line_and_text(lookalikes, actual))
    places = zip(in_expected, _line_and_text(in_expected, expected), strict=True)
    return [value for value, place in places if place not in ordinary], in_actual


def _line_and_text(values: Iterable[Value], text: str) -> Iterator[tuple[int, str]]:
    breaks = [found.start() for found in re.finditer("\n", text)]
    return ((bisect(breaks, start), text[start:end]) for start, end, _ in values)


def _with_placeholders(values: list[Value], text: str) -> str:
    reasons = {index: value.reason for value in values for index in range(value.start, value.end)}
    if not reasons:
        return text
    return "".join(
        "".join(text[index] for index in run) if reason is None else _placeholder(reason)
        for reason, run in groupby(range(len(text)), reasons.get)
    )


def _placeholder(reason: str) -> str:
    """Return the text that replaces a masked value in a comparison.

    Each kind of per-run value gets a different text, so that a port can't match a path.
    """
    return PLACEHOLDER if reason == MASKED else PLACEHOLDER + reason.replace(" ", "_")
