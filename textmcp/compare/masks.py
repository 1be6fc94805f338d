"""What a comparison leaves out, and where that is in a pair of texts."""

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

Cell = tuple[int, int]  # x, y


class StandIn(NamedTuple):
    """A value that textmcp itself makes anew for each run, such as a port or a folder's path."""

    reason: str
    recorded: str  # a regex for it in what a test expects
    actual: str  # and in what the app shows


class Value(NamedTuple):
    """A part of a text that may be different on the other side."""

    start: int
    end: int
    reason: str


@dataclass(frozen=True)
class Masks:
    patterns: tuple[str, ...] = ()
    regions: tuple[Region, ...] = ()
    ignore_styles: bool = field(default=False, kw_only=True)
    stand_ins: tuple[StandIn, ...] = field(default=(), kw_only=True)  # Later ones take precedence.

    @classmethod
    def stored_in(cls, meta: Json) -> Self:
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
        """Raise if a regex is bad."""
        for pattern in self.patterns:
            _compiled(pattern)

    def values_in(self, expected: str, actual: str) -> tuple[list[Value], list[Value]]:
        """Return the values of each text. Where two overlap, the later one counts."""
        old, new = (
            [value for pattern in self.patterns for value in _find(pattern, text, MASKED)]
            for text in (expected, actual)
        )
        for reason, recorded, own in self.stand_ins:
            candidates, found = _find(recorded, expected, reason), _find(own, actual, reason)
            if recorded != own and candidates:
                # What only looks like one, and still stands on its line, is ordinary text.
                alike = set(_find(recorded, actual, reason)).difference(found)
                ordinary = set(_line_and_text(alike, actual))
                places = zip(candidates, _line_and_text(candidates, expected), strict=True)
                candidates = [value for value, place in places if place not in ordinary]
            old, new = old + candidates, new + found
        return old, new

    def apply(self, expected: str, actual: str) -> tuple[str, str]:
        """Return both texts with a placeholder for each value."""
        old, new = self.values_in(expected, actual)
        return _without(old, expected), _without(new, actual)

    def without_values(self, text: str) -> str:
        return self.apply(text, "")[0]

    def in_region(self, cell: Cell) -> bool:
        return any(region.contains(*cell) for region in self.regions)

    def coverage(self, frame: Frame) -> float:
        """Return the share of the grid that the patterns and regions cover."""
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


def _line_and_text(values: Iterable[Value], text: str) -> Iterator[tuple[int, str]]:
    breaks = [found.start() for found in re.finditer("\n", text)]
    return ((bisect(breaks, start), text[start:end]) for start, end, _ in values)


def _without(values: list[Value], text: str) -> str:
    reasons = {index: value.reason for value in values for index in range(value.start, value.end)}
    if not reasons:
        return text
    return "".join(
        "".join(text[index] for index in run) if reason is None else _placeholder(reason)
        for reason, run in groupby(range(len(text)), reasons.get)
    )


def _placeholder(reason: str) -> str:
    """A stand-in's says which it is, so that the home can't pass for the project."""
    return PLACEHOLDER if reason == MASKED else PLACEHOLDER + reason.replace(" ", "_")
