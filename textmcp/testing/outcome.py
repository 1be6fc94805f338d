"""What came of comparing two runs, step by step."""

from collections.abc import Collection, Iterable, Sequence, Set
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple, Self

from textmcp.analysis.crash import Crash
from textmcp.compare.cells import MOVING, REDACTED, CellDifferences, at_one_size
from textmcp.compare.masks import Cell, Masks
from textmcp.core.errors import TextmcpError
from textmcp.core.frame import Frame
from textmcp.core.json_objects import Json
from textmcp.core.step import Step
from textmcp.testing.failure_context import FailureContext


def step_list(numbers: Sequence[int]) -> str:
    """Return `step 3`, or `steps 1, 4-9`."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    parts = [str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs]
    return f"step{'s' * (len(numbers) > 1)} {', '.join(parts)}"


class Difference(NamedTuple):
    """One way in which a step is not as expected."""

    subject: str  # such as "text", "style", "cursor", "state" or "call"
    words: str
    indexes: Collection[int] = ()  # of the rows, scrolled-off lines or errors that it is about


@dataclass(frozen=True)
class Pair:
    """A step of each run. One is missing where only the other run has the step.

    The expected step holds only what its test says.
    """

    expected: Step | None
    actual: Step | None
    found: tuple[Difference, ...] = ()  # none if the steps agree
    cells: CellDifferences = field(default_factory=CellDifferences)
    moving: Set[Cell] = frozenset()  # the cells that the test leaves out
    # In a `.steps` file: the line of the call, and the first line that does not hold.
    call_line: int | None = None
    line: int | None = None
    waited: float = 0.0  # milliseconds after the call, in vain, for the step to pass

    def plus(self, differences: Iterable[Difference]) -> "Pair":
        return replace(self, found=(*self.found, *differences))

    @property
    def differences(self) -> tuple[str, ...]:
        return tuple(difference.words for difference in self.found)

    @property
    def subjects(self) -> set[str]:
        return {difference.subject for difference in self.found}

    @property
    def crash(self) -> Crash | None:
        """The one that the step did not expect."""
        return Crash.of(self.actual) if self.actual and "state" in self.subjects else None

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
            "cells": sorted(self.cells.actual or self.cells.expected),
            "expected": self.expected.to_dict() if self.expected else None,
            "actual": self.actual.to_dict() if self.actual else None,
        }


@dataclass
class Outcome:
    name: str
    pairs: list[Pair] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was not compared, and what to do
    error: str | None = None  # why there was no run to compare
    seconds: float = 0.0
    unchecked: int = 0  # frames that could not be checked
    could_not_start: bool = False
    kept: str | None = None  # the journal of a run that failed
    masks: Masks = field(default_factory=Masks)  # all that were in force
    not_run: list[Step] = field(default_factory=list)  # the steps after the one that differs
    changed: list[Pair] | None = None  # the steps that an update accepted, if one was made
    may_be_updated: bool = False  # An update would accept the step that differs.
    may_be_forced: bool = False  # An update has refused it, but would accept it by force.
    patch: list[str] = field(default_factory=list)  # what it did to a `.steps` file, as a diff
    is_live: bool = False  # The actual side is a run of the app, and not a second journal.
    source: Sequence[str] = ()  # the lines of a `.steps` file
    error_line: int | None = None  # the one at fault if there is an error
    context: FailureContext = field(default_factory=FailureContext)  # of the actual side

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

    def note_ignored_cells(self) -> None:
        """Masks are in plain sight in the test, so only the other reasons are noted."""
        for reason in (REDACTED, MOVING):
            ignoring = (pair for pair in self.pairs if reason in pair.cells.ignored.values())
            if numbers := list(dict.fromkeys(pair.step.number for pair in ignoring)):
                self.notes.append(f"Not compared in {step_list(numbers)}: {reason}.")

    @property
    def differing(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.found]

    @property
    def culprit(self) -> Pair | None:
        """The pair to lead with: a crash, or else the first that differs."""
        differing = self.differing
        return next((pair for pair in differing if pair.crash), differing[0] if differing else None)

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
