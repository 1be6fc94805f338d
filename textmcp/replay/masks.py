"""What is left out when frames are compared."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Self

from textmcp.host.ports import ANY_PORT, SERVICE_PORT
from textmcp.journal.model import Json
from textmcp.project.shown_paths import Folder, ShownPaths
from textmcp.redaction.stars import is_redacted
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
    # A regex for the home's path, and then one for the project's, which wins where both match.
    folders: tuple[tuple[Folder, str], ...] = field(default=(), kw_only=True)

    @classmethod
    def stored_in(cls, meta: Json) -> Self:
        regions = (Region(*region) for region in meta.get("mask_regions", ()))
        return cls(tuple(meta.get("masks", ())), tuple(regions))

    @classmethod
    def for_journal(cls, meta: Json) -> "Masks":
        folders = cls.for_folders(ShownPaths.stored_in(meta), Path("/"))
        return cls.stored_in(meta) | cls.for_settings(meta["launch"]) | folders

    @classmethod
    def for_folders(cls, paths: ShownPaths, root: Path) -> Self:
        """These paths stand for the same folder as a run's throw-away one."""
        return cls(folders=tuple(paths.patterns(root).items()))

    @classmethod
    def for_settings(cls, settings: Json) -> Self:
        """What is new at each run with them: the fixture's copy, and the ports of services."""
        folders = [SCRATCH_FOLDER] if "fixture" in settings else []
        ports = [ANY_PORT] if SERVICE_PORT.search(str(settings)) else []
        return cls((*folders, *ports))

    def to_meta(self) -> Json:
        return {"masks": list(self.patterns), "mask_regions": list(map(list, self.regions))}

    def __or__(self, other: "Masks") -> "Masks":
        return Masks(
            tuple(dict.fromkeys(self.patterns + other.patterns)),
            tuple(dict.fromkeys(self.regions + other.regions)),
            ignore_styles=self.ignore_styles or other.ignore_styles,
            folders=tuple(sorted(dict.fromkeys(self.folders + other.folders))),
        )

    @cached_property
    def compiled(self) -> list[Pattern]:
        return [Pattern(pattern, regex=True) for pattern in self.patterns]

    def folders_on(self, frame: Frame) -> dict[Cell, Folder]:
        """Return the cells that show the path of the home or the project."""
        if not any(_may_show_path(row.text) for row in frame.grid):
            return {}
        return {
            cell: folder
            for folder, pattern in self._compiled_folders
            for match in pattern.search(frame.grid, frame.cols)
            for cell in cells_of(match.spans)
        }

    @cached_property
    def _compiled_folders(self) -> list[tuple[Folder, Pattern]]:
        return [(folder, Pattern(pattern, regex=True)) for folder, pattern in self.folders]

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
        for folder, pattern in reversed(self.folders) if _may_show_path(text) else ():
            text = re.sub(pattern, PLACEHOLDER + folder, text)
        found = (match for pattern in self.compiled for match in pattern.scan(text))
        masked = {index for match in found for index in range(*match.span())}
        if not masked:
            return text
        runs = groupby(enumerate(text), lambda pair: pair[0] in masked)
        return "".join(PLACEHOLDER if hides else "".join(c for _, c in run) for hides, run in runs)


def _may_show_path(text: str) -> bool:
    return "/" in text or is_redacted(text)
