"""The page of a comparison. It reads runs, each a list of items with a step for either side."""

from pathlib import Path

from textmcp import signatures
from textmcp.export.findings import (
    call_of,
    cause_of,
    finding_of,
    gist,
    last_words,
    retyped_rows,
    tally,
    update_advice,
    verdict_of,
)
from textmcp.export.gallery import Gallery, excerpt, log_entries
from textmcp.export.html import write_page
from textmcp.files import writing
from textmcp.host.ports import ANY_PORT
from textmcp.journal.model import Json, Step
from textmcp.redaction.variables import FIELD_OF_DOTS
from textmcp.render.words import count, one_line, printable
from textmcp.replay.cells import changed_cells
from textmcp.replay.masks import Masks
from textmcp.replay.outcome import Outcome, Pair
from textmcp.replay.restyling import style_changes
from textmcp.scratch import SCRATCH_FOLDER
from textmcp.terminal.frame import Frame, Region
from textmcp.terminal.palette import Palette

BUILT_IN_MASKS = {
    SCRATCH_FOLDER: "the name of a throw-away folder",
    ANY_PORT: "the port of a service",
    FIELD_OF_DOTS: "the dots of a password field",
}
SHOWN_ON_SCREENS = {"text", "style", "size", "cursor"}  # subjects of a difference


def write_comparison(outcomes: list[Outcome], target: Path, theme: str | Palette = "dark") -> None:
    """Expected beside actual, for the tests of a run or for the two journals of a diff."""
    title = tally(outcomes)
    if len(outcomes) == 1 and not (outcomes[0].is_live or outcomes[0].error):
        differing = len(outcomes[0].differing)
        title = f"Differences in {count(differing, 'step')}" if differing else "No differences"
    with writing(target, over=signatures.HTML) as draft:
        write_page("comparison", draft, title, comparison_data(outcomes, theme))


def comparison_data(outcomes: list[Outcome], theme: str | Palette) -> Json:
    gallery = Gallery(theme)
    return {"runs": [_RunData(each, gallery).to_dict() for each in outcomes]} | gallery.to_dict()


class _RunData:
    def __init__(self, outcome: Outcome, gallery: Gallery) -> None:
        self._outcome, self._gallery = outcome, gallery
        self._culprit = outcome.culprit

    def to_dict(self) -> Json:
        outcome, aftermath = self._outcome, self._outcome.aftermath
        accepted = {pair.step.number: pair for pair in outcome.changed or ()}
        pairs = [accepted.get(pair.step.number, pair) for pair in outcome.pairs]
        starts = {index: pair.actual.at for index, pair in enumerate(pairs) if pair.actual}
        notes = (*outcome.notes, update_advice(outcome))
        return {
            "name": one_line(outcome.name),
            "isLive": outcome.is_live,
            "isWritten": bool(outcome.source),
            "verdict": verdict_of(outcome),
            "duration": outcome.seconds * 1000,
            "error": excerpt(outcome.error or ""),
            "errorLine": outcome.error_line,
            "notes": [excerpt(note) for note in notes if note],
            "masks": _mask_list(outcome.masks),
            "kept": one_line(outcome.kept or ""),
            "patch": [excerpt(line) for line in outcome.patch],
            "items": [*map(self._item, pairs), *map(self._never_run, outcome.not_run)],
            "culprit": next((i for i, pair in enumerate(pairs) if pair is self._culprit), None),
            "logs": log_entries(aftermath.logs, starts),
            "aftermath": aftermath.frame and self._terminal(aftermath.frame),
        }

    def _terminal(self, frame: Frame) -> Json:
        aftermath, culprit = self._outcome.aftermath, self._culprit
        cause = cause_of(culprit, aftermath) if culprit and culprit.is_crash() else ""
        return {
            "frame": self._gallery.add_frame(frame),
            "above": self._gallery.add_rows(aftermath.above, frame.cols),
            "cause": printable(cause[:500]),
            "report": excerpt(last_words(aftermath) if cause else ""),
        }

    def _item(self, pair: Pair) -> Json:
        outcome, finding = self._outcome, finding_of(pair)
        expected, actual = (step and self._side(step) for step in (pair.expected, pair.actual))
        if expected and outcome.source and not pair.subjects & SHOWN_ON_SCREENS:
            expected.pop("frame", None)  # what a file leaves out is only a copy of the actual one
        where_known = {
            "gist": pair.differences and gist(pair, outcome),
            "differences": [excerpt(words) for words in (*pair.differences, *_recolourings(pair))],
            "cells": sorted(pair.cells),
            "excused": _excused(pair, outcome.masks),
            "waited": pair.waited,
            "line": pair.line,
            "source": self._source(pair),
        }
        if expected and outcome.changed and _is_first_frame(pair):
            expected.pop("frame", None)
            where_known |= {"gist": "its screen was written", "differences": [], "cells": []}
        return {
            "kind": "updated" if outcome.changed and pair.differences else finding,
            "number": pair.step.number,
            "call": call_of(pair.step),
            "sides": [expected, actual],
        } | {name: value for name, value in where_known.items() if value}

    def _never_run(self, step: Step) -> Json:
        sides = [self._side(step), None]
        return {"kind": "not run", "number": step.number, "call": call_of(step), "sides": sides}

    def _side(self, step: Step) -> Json:
        masked = self._masked(step.frame) if step.frame else []
        return self._gallery.add_step(step) | ({"masked": masked} if masked else {})

    def _masked(self, frame: Frame) -> list[Region]:
        masks = self._outcome.masks
        found = (m for pattern in masks.compiled for m in pattern.search(frame.grid, frame.cols))
        spans = (Region(span.x, span.y, span.width, 1) for match in found for span in match.spans)
        return [*masks.regions, *spans]

    def _source(self, pair: Pair) -> list[tuple[int, str]]:
        """The lines of a `.steps` file with the call, and around the first that does not hold."""
        if not (pair.line and pair.call_line):
            return []
        lines, reach = self._outcome.source, int(pair.line > pair.call_line)
        numbers = sorted({pair.call_line, *range(pair.line - reach, pair.line + reach + 1)})
        return [(n, one_line(lines[n - 1].rstrip(), 500)) for n in numbers if n <= len(lines)]


def _is_first_frame(pair: Pair) -> bool:
    """Whether a `.steps` file asked for one, with a lone `|`."""
    return bool(pair.line and pair.cells and pair.frames and not pair.frames[0].text)


def _mask_list(masks: Masks) -> list[tuple[str, str]]:
    return [
        *(("mask", BUILT_IN_MASKS.get(each) or one_line(each, 500)) for each in masks.patterns),
        *(("mask region", ",".join(map(str, region))) for region in masks.regions),
        *[("--ignore-styles", "only text is compared")] * masks.ignore_styles,
    ]


def _excused(pair: Pair, masks: Masks) -> list[tuple[int, int]]:
    """Cells that differ but may, as a spinner's do."""
    if not (pair.excused and pair.frames):
        return []
    return sorted(set(changed_cells(*pair.frames, styled=not masks.ignore_styles)) - pair.cells)


def _recolourings(pair: Pair) -> list[str]:
    """The colours of letters in rows whose text differs too, of which a difference says nothing."""
    if not pair.frames or pair.is_crash() or "size" in pair.subjects:
        return []
    cells = []
    for y in retyped_rows(pair):
        old, new = (
            list(zip(f.grid[y].cells(f.cols), f.grid[y].styles(f.cols), strict=True))
            for f in pair.frames
        )
        cells += [
            (x, y)
            for x, ((was, old_style), (now, new_style)) in enumerate(zip(old, new, strict=True))
            if was.strip() and now.strip() and old_style != new_style and (x, y) in pair.cells
        ]
    return list(style_changes(*pair.frames, cells))
