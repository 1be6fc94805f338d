"""What a step may expect. An assertion checks itself, and writes the lines that would hold instead.

Those about the screen are in `screen`, and those of the header in `facts`.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from textmcp.analysis.crash import error_line
from textmcp.compare.cells import CellDifferences
from textmcp.compare.logged_errors import unmatched_errors
from textmcp.compare.masks import Cell, Masks
from textmcp.compare.off_screen_text import quote_change, same_text, unlike_lines
from textmcp.compare.scrolled_lines import without_moved_rows
from textmcp.core.formatting import count, one_line
from textmcp.core.step import Status, Step
from textmcp.testing import rules
from textmcp.testing.outcome import Difference
from textmcp.testing.steps.syntax import as_json

if TYPE_CHECKING:
    from textmcp.actions.base import Action

MAX_QUOTED_LINES = 3

Lines = dict[str, list[str]]  # of a `.steps` file, by their subject


class Evidence(NamedTuple):
    """What a step's assertions are checked against."""

    expected: Step  # what they say, and nothing more
    actual: Step
    cells: CellDifferences  # of the two frames
    masks: Masks
    moving: Collection[Cell]
    leeway: rules.Leeway
    before: Step | None  # the last step that had a frame


class Assertion:
    needs_frame: ClassVar[bool] = True

    def laid_over(self, step: Step, before: Step | None, actual: Step) -> Step:
        """Return `step` with what this says in it. `before` is the last step that had a frame."""
        return step

    def check(self, evidence: Evidence) -> Iterable[Difference]:
        return ()

    def rewrite(self, new: Step, before: Step | None) -> Lines:
        """Return lines of its own form that expect `new`."""
        return {}


class NothingElse(Assertion):
    """Whatever the step does not state is as it was before. `checking` spells that out."""


@dataclass(frozen=True)
class CallEnds(Assertion):
    """The call succeeds, or fails with a certain code. No update changes that."""

    needs_frame = False

    def check(self, evidence: Evidence) -> Iterator[Difference]:
        expected, actual = evidence[:2]
        codes = expected.error_code, actual.error_code
        if codes[0] != codes[1] and not rules.is_race_with_exit(
            expected, *codes, traits_of(expected.tool)
        ):
            before, after = (one_line(step.error or "succeeded", 500) for step in evidence[:2])
            yield Difference("call", f"call: {before} → {after}")


@dataclass(frozen=True)
class State(Assertion):
    status: Status | None  # None if the test does not say

    def laid_over(self, step: Step, before: Step | None, actual: Step) -> Step:
        return replace(step, status=self.status or step.status)

    def check(self, evidence: Evidence) -> Iterator[Difference]:
        actual = evidence.actual.status
        if actual and not rules.state_passes(self.status, actual, evidence.leeway):
            expected = "busy" if self.status and self.status.state == "busy" else self.status
            yield Difference("state", f"state: {expected or 'idle'} → {actual}")

    def rewrite(self, new: Step, before: Step | None) -> Lines:
        status = new.status or Status()
        # Why an app is busy is chance.
        return {"state": [f"= state: {status if status.ended else status.state}"]}


@dataclass(frozen=True)
class Errors(Assertion):
    """Just these errors are logged."""

    entries: list[str] = field(default_factory=list)

    def laid_over(self, step: Step, before: Step | None, actual: Step) -> Step:
        return replace(step, new_errors=tuple(self.entries))

    def check(self, evidence: Evidence) -> Iterator[Difference]:
        missing, new = unmatched_errors(self.entries, evidence.actual.new_errors, evidence.masks)
        for entry in new:
            yield Difference("error", f"new error: {_gist(entry)}")
        for index in missing:
            yield Difference(
                "error", f"error no longer logged: {_gist(self.entries[index])}", [index]
            )

    def rewrite(self, new: Step, before: Step | None) -> Lines:
        return {"error": [f"= error: {as_json(error_line(entry))}" for entry in new.new_errors]}


@dataclass(frozen=True)
class LinesAbove(Assertion):
    """Just these lines scroll off the top, beside those that the frame before showed."""

    lines: list[str] = field(default_factory=list)

    def laid_over(self, step: Step, before: Step | None, actual: Step) -> Step:
        return replace(step, lines_above=tuple(self.lines))

    def check(self, evidence: Evidence) -> Iterator[Difference]:
        old, new = self.lines, evidence.actual.lines_above
        if new is None:
            return
        unlike = list(unlike_lines(old, new, evidence.masks))
        if unlike and (last := evidence.before and evidence.before.frame):
            known = last, evidence.masks, evidence.leeway.moved_before
            stated, seen = (without_moved_rows(side, *known) for side in (old, new))
            if next(unlike_lines(stated, seen, evidence.masks), None) is None:
                return
        shown = unlike[: MAX_QUOTED_LINES if len(old) == len(new) else 1]
        for index in shown:
            change = quote_change(*(side[index] if side[index:] else None for side in (old, new)))
            words = f"scrolled off, line {index + 1}: {change}"
            yield Difference("lines above", words, [min(index, len(old) - 1)])
        if len(old) != len(new):
            yield Difference(
                "lines above", f"scrolled off: {count(len(old), 'new line')} → {len(new)}"
            )
        elif more := len(unlike) - len(shown):
            yield Difference("lines above", f"and {count(more, 'more line')} that scrolled off")

    def rewrite(self, new: Step, before: Step | None) -> Lines:
        return {"lines above": [f"|^ {line}".rstrip(" ") for line in new.lines_above or ()]}


@dataclass(frozen=True)
class Result(Assertion):
    """A part of what the call returns, such as the body of a `fetch`."""

    name: str
    text: str

    needs_frame = False

    def check(self, evidence: Evidence) -> Iterator[Difference]:
        actual = evidence.actual
        now = repeatable_parts(actual).get(self.name, "")
        if not (actual.error or same_text(self.text, now, evidence.masks)):
            yield Difference(
                self.name, f"{actual.tool} {self.name}: {quote_change(self.text, now)}"
            )

    def rewrite(self, new: Step, before: Step | None) -> Lines:
        return {self.name: [f"= {self.name}: {as_json(repeatable_parts(new)[self.name])}"]}


def repeatable_parts(step: Step) -> dict[str, str]:
    return traits_of(step.tool).repeatable_parts(step.result or "")


def traits_of(tool: str) -> "type[Action]":
    """The actions bring all of a running session with them, and take longer to load than a diff."""
    from textmcp.actions import registry

    return registry.traits_of(tool)


def _gist(entry: str) -> str:
    first, cause = entry.partition("\n")[0], error_line(entry)
    return one_line(first if cause in first else f"{first} … {cause}")
