"""What the viewer's script reads: runs of steps, and a gallery of the frames that they show."""

from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache

from textmcp.export.facts import facts_of, title_of
from textmcp.journal.model import END, Json, Kind, Status, Step
from textmcp.journal.reader import Journal
from textmcp.render.paint import Ink, Stretch, cursor_width, ink_of, stretches
from textmcp.render.shapes import Shape, shape_of
from textmcp.render.words import describe, one_line, printable, quoted
from textmcp.replay.outcome import Outcome, Pair
from textmcp.terminal.frame import PLAIN, Frame, Row
from textmcp.terminal.palette import Palette

MAX_TEXT_CHARS = 50_000  # of one argument, result, error or log entry

StoredStretch = tuple[str | tuple[str, ...], int, int]  # glyphs, ink, pitch


class Gallery:
    """Each distinct frame, row, ink and shape, once. They refer to each other by position."""

    def __init__(self, theme: str | Palette) -> None:
        self._theme = theme
        self._inks: dict[Ink, int] = {ink_of(PLAIN, theme): 0}
        self._shapes: dict[str, Shape] = {}
        self._rows: dict[tuple[bool, tuple[StoredStretch, ...]], int] = {(False, ()): 0}
        self._frames: dict[tuple[object, ...], int] = {}
        self._row = lru_cache(maxsize=4096)(self._add_row)

    def add(self, frame: Frame) -> int:
        rows = tuple(self._row(row, frame.cols) for row in frame.grid)
        cursor = (*frame.cursor, cursor_width(frame)) if frame.cursor_visible else None
        stored = (frame.cols, rows, cursor, one_line(frame.title or ""))
        return self._frames.setdefault(stored, len(self._frames))

    def to_dict(self) -> Json:
        return {
            "inks": list(self._inks),
            "shapes": self._shapes,
            "rows": list(self._rows),
            "frames": list(self._frames),
        }

    def _add_row(self, row: Row, cols: int) -> int:
        stored = tuple(map(self._add_stretch, stretches(row, cols, self._theme)))
        return self._rows.setdefault((row.wrapped, stored), len(self._rows))

    def _add_stretch(self, stretch: Stretch) -> StoredStretch:
        if shape_of(stretch.glyphs[0]):
            self._shapes |= {glyph: shape for glyph in stretch.glyphs if (shape := shape_of(glyph))}
        text = stretch.text
        glyphs = text if len(text) == len(stretch.glyphs) else stretch.glyphs
        return glyphs, self._inks.setdefault(stretch.ink, len(self._inks)), stretch.pitch


def journal_run(
    journal: Journal, gallery: Gallery, opening: int | None, advance: Callable[[], None]
) -> Json:
    entries, starts, status = [], [], None
    for step in journal.steps():
        failed = bool(step.error or step.new_errors) or _crashed(step, status)
        entries.append({"sides": [_step(step, gallery)], "failed": failed})
        starts.append(step.at)
        status = step.status or status
        advance()
    return {
        "name": title_of(journal),
        "entries": entries,
        "opening": None if opening is None else journal.step(opening).number,
        "facts": [("journal", one_line(journal.path.name)), *facts_of(journal)],
        "logs": _logs(journal, starts),
    }


def comparison_run(outcome: Outcome, gallery: Gallery) -> Json:
    return {
        "name": one_line(outcome.name),
        "entries": [_pair(pair, gallery) for pair in outcome.pairs],
        "failed": not outcome.same,
        "error": _text(outcome.error or ""),
        "notes": [_text(note) for note in outcome.notes],
    }


def _pair(pair: Pair, gallery: Gallery) -> Json:
    return {
        "sides": [step and _step(step, gallery) for step in (pair.expected, pair.actual)],
        "failed": bool(pair.differences),
        "differences": [_text(difference) for difference in pair.differences],
        "cells": sorted(pair.cells),
    }


def _step(step: Step, gallery: Gallery) -> Json:
    tool = one_line(step.tool, 40)
    always = {"number": step.number, "tool": tool, "at": step.at, "duration": step.duration}
    if step.frame:
        always["frame"] = gallery.add(step.frame)
    where_known = {
        "summary": describe(step).removeprefix(tool).strip(),
        "arguments": [(one_line(name), _text(quoted(v))) for name, v in step.arguments.items()],
        "pointer": _pointer(step),
        "status": one_line(str(step.status or "")),
        "route": one_line(step.place.href or ""),
        "focus": one_line(step.place.focus or ""),
        "result": _text(step.result or ""),
        "errors": [_text(error) for error in (step.error, *step.new_errors) if error],
    }
    return always | {name: value for name, value in where_known.items() if value}


def _crashed(step: Step, before: Status | None) -> bool:
    """Whether the app ended badly in this step. Ending the session kills it, which is no crash."""
    if step.status is None or step.status in (before, Status("exited", "0")):
        return False
    return step.status.ended and step.tool != END


def _pointer(step: Step) -> tuple[int, int] | None:
    x, y = step.arguments.get("x"), step.arguments.get("y")
    return (x, y) if isinstance(x, int) and isinstance(y, int) else None


def _logs(journal: Journal, starts: list[float]) -> list[tuple[int, float, str, str, str]]:
    """Each entry, with the position of the last step that began before it."""
    logs = []
    for event in journal.events():
        if event.kind == Kind.LOG:
            fields = event.fields
            position = max(bisect_right(starts, event.at) - 1, 0)
            level, source = one_line(fields["level"], 20), one_line(fields["source"], 60)
            logs.append((position, event.at, level, source, _text(fields["message"])))
    return logs


def _text(text: str) -> str:
    if (left_out := len(text) - MAX_TEXT_CHARS) > 0:
        text = f"{text[:MAX_TEXT_CHARS]}\n… and {left_out:,} more characters"
    return printable(text)
