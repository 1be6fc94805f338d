"""What is left out when frames are compared."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Self

from textmcp.host.ports import ANY_PORT, SERVICE_PORT
from textmcp.journal.model import Json
from textmcp.scratch import SCRATCH_FOLDER
from textmcp.terminal.frame import Frame, Region
from textmcp.terminal.search import Pattern, cells_of

PLACEHOLDER = "\ufffc"

Cell = tuple[int, int]  # x, y


@dataclass(frozen=True)
class Masks:
    patterns: tuple[str, ...] = ()
    regions: tuple[Region, ...] = ()
    ignore_styles: bool = field(default=False, kw_only=True)

    @classmethod
    def stored_in(cls, meta: Json) -> Self:
        regions = (Region(*region) for region in meta.get("mask_regions", ()))
        return cls(tuple(meta.get("masks", ())), tuple(regions))

    @classmethod
    def for_journal(cls, meta: Json) -> "Masks":
        return cls.stored_in(meta) | cls.for_settings(meta["launch"])

    @classmethod
    def for_settings(cls, settings: Json) -> Self:
        """What is new at each run with them: throw-away folders, and the ports of services."""
        folders = [SCRATCH_FOLDER] if "fixture" in settings or "fresh_home" in settings else []
        ports = [ANY_PORT] if SERVICE_PORT.search(str(settings)) else []
        return cls((*folders, *ports))

    def to_meta(self) -> Json:
        return {"masks": list(self.patterns), "mask_regions": list(map(list, self.regions))}

    def __or__(self, other: "Masks") -> "Masks":
        return Masks(
            tuple(dict.fromkeys(self.patterns + other.patterns)),
            tuple(dict.fromkeys(self.regions + other.regions)),
            ignore_styles=self.ignore_styles or other.ignore_styles,
        )

    @cached_property
    def compiled(self) -> list[Pattern]:
        return [Pattern(pattern, regex=True) for pattern in self.patterns]

    def in_region(self, cell: Cell) -> bool:
        return any(region.contains(*cell) for region in self.regions)

    def matches(self, frame: Frame) -> list[set[Cell]]:
        """The cells of each match."""
        found = (m for pattern in self.compiled for m in pattern.search(frame.grid, frame.cols))
        return [set(cells_of(match.spans)) for match in found]

    def coverage(self, frame: Frame) -> float:
        """The share of the grid that is masked."""
        cells: Iterable[Cell] = ((x, y) for x in range(frame.cols) for y in range(frame.rows))
        masked = set(filter(self.in_region, cells) if self.regions else ())
        return len(masked.union(*self.matches(frame))) / (frame.cols * frame.rows)

    def apply(self, text: str) -> str:
        """Each is matched on the text as it is, just as on a frame."""
        found = (match for pattern in self.compiled for match in pattern.scan(text))
        masked = {index for match in found for index in range(*match.span())}
        if not masked:
            return text
        runs = groupby(enumerate(text), lambda pair: pair[0] in masked)
        return "".join(PLACEHOLDER if hides else "".join(c for _, c in run) for hides, run in runs)
