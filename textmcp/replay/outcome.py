"""What came of comparing two runs, step by step."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple, Self

from textmcp.errors import TextmcpError
from textmcp.journal.model import Json, Step
from textmcp.replay.aftermath import Aftermath
from textmcp.replay.masks import Masks
from textmcp.terminal.frame import Frame, Row

EXCUSES = {"redacted": "redacted cells", "moving": "cells that were changing without input"}


def step_list(numbers: Sequence[int]) -> str:
    """`step 3`, or `steps 1, 4-9`."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    parts = [str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs]
    return f"step{'s' * (len(numbers) > 1)} {', '.join(parts)}"


def at_one_size(old: Frame, new: Frame) -> tuple[Frame, Frame]:
    if (old.cols, old.rows) == (new.cols, new.rows):
        return old, new
    cols, blank = max(old.cols, new.cols), (Row(),) * abs(old.rows - new.rows)
    rows = max(old.rows, new.rows)
    old, new = (replace(frame, cols=cols, grid=(frame.grid + blank)[:rows]) for frame in (old, new))
    return old, new


class Change(NamedTuple):
    """One way in which two steps differ."""

    subject: str  # such as "text", "style", "cursor", "state" or "call"
    words: str


@dataclass(frozen=True)
class Pair:
    """A step of each run. One is missing where only the other run has the step."""

    expected: Step | None
    actual: Step | None
    differences: tuple[str, ...] = ()  # in words; none if the steps agree
    cells: frozenset[tuple[int, int]] = frozenset()  # the (x, y) of each cell that differs
    excused: frozenset[str] = frozenset()  # the kinds of cell, in EXCUSES, that differ but may
    subjects: frozenset[str] = frozenset()  # of the differences
    # In a `.steps` file: the line of the call, and the first line that does not hold.
    call_line: int | None = None
    line: int | None = None
    waited: float = 0.0  # milliseconds after the call, in vain, for the app to match

    def plus(self, changes: Iterable[Change]) -> "Pair":
        added = list(changes)
        return replace(
            self,
            differences=(*self.differences, *(change.words for change in added)),
            subjects=self.subjects.union(change.subject for change in added),
        )

    def is_crash(self) -> bool:
        """One that was not expected."""
        return "state" in self.subjects and self.actual is not None and self.actual.has_crashed

    def has_ended_instead(self) -> bool:
        """Of being busy, so that its frame is no longer one on the way."""
        return self.step.is_busy and "state" in self.subjects

    def defers_lines_above(self) -> bool:
        """Whether what has scrolled off is left to the next step.

        The test decides that, if it can: a step that it has as busy may be idle in this run.
        """
        if self.step.is_busy:
            return not self.has_ended_instead()
        return self.step.lines_above is None and self.actual is not None and self.actual.is_busy

    @property
    def frames(self) -> tuple[Frame, Frame] | None:
        """The expected and the actual one, if both are there, at a size that holds either."""
        old, new = (step and step.frame for step in (self.expected, self.actual))
        return at_one_size(old, new) if old and new else None

    @property
    def step(self) -> Step:
        step = self.expected or self.actual
        assert step is not None
        return step

    def to_dict(self) -> Json:
        return {
            "step": self.step.number,
            "line": self.line,
            "tool": self.step.tool,
            "arguments": self.step.arguments,
            "differences": list(self.differences),
            "cells": sorted(self.cells),
            "expected": self.expected.to_dict() if self.expected else None,
            "actual": self.actual.to_dict() if self.actual else None,
        }


@dataclass
class Outcome:
    name: str
    pairs: list[Pair] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was not compared, and why
    error: str | None = None  # why there was no run to compare
    seconds: float = 0.0
    unchecked: int = 0  # frames that could not be checked
    could_not_start: bool = False
    kept: str | None = None  # the journal of a run that failed
    masks: Masks = field(default_factory=Masks)  # all that were in force
    not_run: list[Step] = field(default_factory=list)  # the steps after the one that differs
    changed: list[Pair] | None = None  # the steps that an update accepted, if one was made
    patch: list[str] = field(default_factory=list)  # what it did to a `.steps` file, as a diff
    is_live: bool = False  # the actual side is a run of the app, and not a second journal
    source: Sequence[str] = ()  # the lines of a `.steps` file
    error_line: int | None = None  # the one at fault if there is an error
    aftermath: Aftermath = field(default_factory=Aftermath)  # of the actual side, at its culprit

    @classmethod
    def of_error(cls, name: object, error: TextmcpError) -> Self:
        return cls(str(name), error=str(error), error_line=error.line)

    @property
    def updated(self) -> int | None:
        return None if self.changed is None else len(self.changed)

    @property
    def place(self) -> str:
        """Its name, with the line at fault if it has lines."""
        line = next((pair.line for pair in self.differing), None)
        return f"{self.name}:{line}" if line else self.name

    def note_excuses(self) -> None:
        for kind, words in EXCUSES.items():
            if numbers := [pair.step.number for pair in self.pairs if kind in pair.excused]:
                self.notes.append(f"Not compared in {step_list(numbers)}: {words}.")

    @property
    def differing(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.differences]

    @property
    def culprit(self) -> Pair | None:
        """The pair to lead with: a crash, or else the first that differs."""
        differing = self.differing
        return next(filter(Pair.is_crash, differing), differing[0] if differing else None)

    @property
    def same(self) -> bool:
        return self.error is None and not self.differing

    def to_dict(self) -> Json:
        return {
            "journal": self.name,
            "same": self.same,
            "steps": len(self.pairs),
            "differences": [pair.to_dict() for pair in self.differing],
            "notes": self.notes,
            "error": self.error,
            "kept": self.kept,
            "updated": self.updated,
            "patch": self.patch,
            "not_run": [step.number for step in self.not_run],
            "seconds": round(self.seconds, 3),
        }
