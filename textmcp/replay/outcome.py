"""What came of comparing two runs, step by step."""

from dataclasses import dataclass, field

from textmcp.journal.model import Json, Step


@dataclass(frozen=True)
class Pair:
    """A step of each run. One is missing where only the other run has the step."""

    expected: Step | None
    actual: Step | None
    differences: tuple[str, ...] = ()  # in words; none if the steps agree
    cells: frozenset[tuple[int, int]] = frozenset()  # the (x, y) of each cell that differs

    @property
    def step(self) -> Step:
        step = self.expected or self.actual
        assert step is not None
        return step

    def to_dict(self) -> Json:
        return {
            "step": self.step.number,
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

    @property
    def differing(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.differences]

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
            "seconds": round(self.seconds, 3),
        }
