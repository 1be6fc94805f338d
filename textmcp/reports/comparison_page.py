"""The page of a comparison. It reads runs, each a list of items with a step for either side."""

from pathlib import Path

from textmcp.compare.masks import Masks
from textmcp.core import file_signatures
from textmcp.core.formatting import count, one_line, printable
from textmcp.core.frame import Frame, Region
from textmcp.core.json_objects import Json
from textmcp.core.output_files import writing
from textmcp.core.step import Step
from textmcp.export.frame_table import FrameTable, excerpt, log_entries
from textmcp.export.html import write_page
from textmcp.reports.findings import call_of, finding_of, gist, tally, update_advice, verdict_of
from textmcp.reports.terminal_report import identity_of
from textmcp.terminal.palette import Palette
from textmcp.terminal.search import Page
from textmcp.testing.outcome import Outcome, Pair


def write_comparison(outcomes: list[Outcome], target: Path, theme: str | Palette = "dark") -> None:
    """Write expected beside actual, for the tests of a run or for the two journals of a diff."""
    title = tally(outcomes)
    if len(outcomes) == 1 and not (outcomes[0].is_live or outcomes[0].error):
        differing = len(outcomes[0].differing)
        title = f"Differences in {count(differing, 'step')}" if differing else "No differences"
    with writing(target, over=file_signatures.HTML) as draft:
        write_page("comparison", draft, title, comparison_data(outcomes, theme))


def comparison_data(outcomes: list[Outcome], theme: str | Palette) -> Json:
    frame_table = FrameTable(theme)
    return {
        "runs": [_RunData(each, frame_table).to_dict() for each in outcomes]
    } | frame_table.to_dict()


class _RunData:
    def __init__(self, outcome: Outcome, frame_table: FrameTable) -> None:
        self._outcome, self._frame_table = outcome, frame_table
        self._culprit = outcome.culprit

    def to_dict(self) -> Json:
        outcome, context = self._outcome, self._outcome.context
        pairs = outcome.pairs
        if outcome.changed:
            accepted = {(pair.step.number, pair.step.tool): pair for pair in outcome.changed}
            pairs = [accepted.get((pair.step.number, pair.step.tool), pair) for pair in pairs]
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
            "masks": _mask_list(outcome.masks, pairs),
            "kept": one_line(outcome.kept or ""),
            "patch": [excerpt(line) for line in outcome.patch],
            "items": [
                *map(self._item, pairs, [None, *pairs]),
                *map(self._never_run, outcome.not_run),
            ],
            "culprit": next((i for i, pair in enumerate(pairs) if pair is self._culprit), None),
            "logs": log_entries(context.logs, starts),
            "failureContext": context.frame and self._terminal(context.frame),
        }

    def _terminal(self, frame: Frame) -> Json:
        crash = self._culprit.crash if self._culprit else None
        return {
            "frame": self._frame_table.add_frame(frame),
            "above": self._frame_table.add_rows(self._outcome.context.above, frame.cols),
            "cause": printable(crash.cause[:500]) if crash else "",
            "report": excerpt(crash.report) if crash else "",
        }

    def _item(self, pair: Pair, before: Pair | None) -> Json:
        outcome, cells = self._outcome, pair.cells
        masked = self._masked(pair.expected, pair.actual)
        expected, actual = (
            step and self._side(step, masked=own_masked, cells=sorted(own))
            for step, own_masked, own in zip(
                (pair.expected, pair.actual), masked, (cells.expected, cells.actual), strict=True
            )
        )
        where_known = {
            "gist": pair.found and gist(pair),
            "differences": [excerpt(words) for words in pair.differences],
            "cells": sorted(cells.expected | cells.actual),
            "repeats": bool(cells.rows and before and identity_of(before) == identity_of(pair)),
            "excused": sorted(cells.ignored),
            "waited": pair.waited,
            "line": pair.line,
            "source": self._source(pair),
        }
        if expected and actual and outcome.changed and _is_first_frame(pair):
            expected.pop("frame", None)
            actual.pop("cells", None)
            where_known |= {"gist": "its screen was written", "differences": [], "cells": []}
        return {
            "kind": "updated" if outcome.changed and pair.found else finding_of(pair),
            "number": pair.step.number,
            "call": call_of(pair.step),
            "sides": [expected, actual],
        } | _without_empty(where_known)

    def _never_run(self, step: Step) -> Json:
        sides = [self._side(step, masked=self._masked(step, None)[0]), None]
        return {"kind": "not run", "number": step.number, "call": call_of(step), "sides": sides}

    def _side(self, step: Step, **marks: object) -> Json:
        return self._frame_table.add_step(step) | _without_empty(marks)

    def _masked(self, *steps: Step | None) -> list[list[Region]]:
        """Return the boxes of each side that masks cover."""
        masks = Masks(self._outcome.masks.patterns, self._outcome.masks.regions)
        frames = [step.frame if step and masks != Masks() else None for step in steps]
        old, new = (Page(frame.grid, frame.cols) if frame else Page((), 0) for frame in frames)
        boxes = []
        for frame, page, values in zip(
            frames, (old, new), masks.values_in(old.text, new.text), strict=True
        ):
            spans = (span for start, end, _ in values for span in page.spans(start, end))
            boxes.append([*masks.regions, *(Region(*span, 1) for span in spans)] if frame else [])
        return boxes

    def _source(self, pair: Pair) -> list[tuple[int, str]]:
        """Return the call's line of a `.steps` file, and those around the first at fault."""
        if not (pair.line and pair.call_line):
            return []
        lines, reach = self._outcome.source, int(pair.line > pair.call_line)
        numbers = sorted({pair.call_line, *range(pair.line - reach, pair.line + reach + 1)})
        return [(n, one_line(lines[n - 1].rstrip(), 500)) for n in numbers if n <= len(lines)]


def _without_empty(values: Json) -> Json:
    return {name: value for name, value in values.items() if value}


def _is_first_frame(pair: Pair) -> bool:
    """Tell whether a `.steps` file asked for one, with a lone `|`."""
    return bool(pair.line and pair.cells.rows and pair.frames and not pair.frames[0].text)


def _mask_list(masks: Masks, pairs: list[Pair]) -> list[tuple[str, str]]:
    """Return what the test and the flags leave out, and the stand-ins that were of use."""
    reasons = {reason for pair in pairs for reason in pair.cells.ignored.values()}
    used = dict.fromkeys(each.reason for each in masks.stand_ins if each.reason in reasons)
    return [
        *(("mask", one_line(each, 500)) for each in (*masks.patterns, *used)),
        *(("mask region", ",".join(map(str, region))) for region in masks.regions),
        *[("--ignore-styles", "only text is compared")] * masks.ignore_styles,
    ]
