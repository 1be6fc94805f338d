"""Judging one step: its assertions against what the app showed."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from textmcp.compare.cells import CellDifferences, Sightings, compare_cells, lines_of
from textmcp.compare.masks import Masks
from textmcp.core.step import Status, Step
from textmcp.testing.assertions import (
    Assertion,
    CallEnds,
    Errors,
    Evidence,
    LinesAbove,
    Result,
    State,
    repeatable_parts,
)
from textmcp.testing.model import TestStep
from textmcp.testing.outcome import Difference, Pair
from textmcp.testing.rules import Leeway
from textmcp.testing.screen_assertions import RecordedScreen, Screen, WrittenScreen
from textmcp.testing.stated_facts import CARRIED, StatedFact


def recorded_assertions(step: Step) -> list[Assertion]:
    """Return all that a journal's step expects of another run."""
    parts = repeatable_parts(step) if step.result else {}
    assertions: list[Assertion] = [Result(name, text) for name, text in parts.items()]
    assertions += [Errors([*step.new_errors])] * bool(step.new_errors)
    if step.frame:
        assertions += [State(step.status), RecordedScreen(step.frame)]
        assertions += (StatedFact.of(name, step) for name in CARRIED)
        assertions += [] if step.lines_above is None else [LinesAbove([*step.lines_above])]
    return assertions


def all_assertions(step: TestStep, before: Step | None) -> list[Assertion]:
    """Return those that a step states, and those that go without saying, in a report's order."""
    stated = step.assertions
    screens = [each for each in stated if isinstance(each, Screen)]
    others = [each for each in stated if not isinstance(each, Screen | State | Errors)]
    if step.is_complete:
        named = {each.name for each in others if isinstance(each, StatedFact)}
        for name in [name for name in CARRIED if name not in named]:
            others.append(
                StatedFact.of(name, before) if before else StatedFact(name, CARRIED[name])
            )
        has_lines = any(isinstance(each, LinesAbove) for each in others)
        others += [LinesAbove()] * (not has_lines and any(screen.has_text for screen in screens))
    return [CallEnds(), State(step.state), *screens, *others, Errors([*step.errors])]


def check_step(
    step: TestStep,
    actual: Step,
    masks: Masks,
    leeway: Leeway = Leeway(),  # noqa: B008 (it is immutable)
    before: Step | None = None,
    seen: Sightings | None = None,
    *,
    is_stack_trace: bool = False,
) -> Pair:
    """`before` is the last frame as the test has it, and `seen` what a busy app has drawn since.

    A stack trace has the paths and line numbers of one installation. So where the screen
    `is_stack_trace` of a crash that the test expects, the crash's status and cause stand for it.
    """
    assertions, call = all_assertions(step, before), step.call
    expected = Step(call.number, call.tool, call.arguments, call.at, call.duration, call.seq)
    expected = replace(call if call.frame else expected, error=call.error, result=call.result)
    for assertion in assertions:
        expected = assertion.laid_over(expected, before, actual)
    if is_stack_trace and leeway.expects_crash:
        assertions = [each for each in assertions if isinstance(each, CallEnds | State | Errors)]
    cells = CellDifferences()
    for screen in (each for each in assertions if isinstance(each, Screen)):
        if expected.frame and actual.frame:
            shown = actual.frame.visible() if isinstance(screen, WrittenScreen) else actual.frame
            own = masks if screen.has_styles else masks | Masks(ignore_styles=True)
            cells = compare_cells(expected.frame, shown, own, step.moving, seen)
    evidence = Evidence(expected, actual, cells, masks, step.moving, leeway, before)
    found = tuple(difference for each in assertions for difference in each.check(evidence))
    line = _line_at_fault(step, found)
    return Pair(expected, actual, found, cells, frozenset(step.moving), step.line, line)


def compare_steps(expected: Step, actual: Step, masks: Masks) -> Pair:
    """Compare a step of a journal with another, with no others around them."""
    step = TestStep(expected, recorded_assertions(expected))
    return check_step(step, actual, masks, Leeway(must_settle=not step.is_busy))


def accepted(step: TestStep, pair: Pair, before: Step | None) -> Step:
    """Return the actual step, but with what the test says wherever that has passed.

    The next step's lines are relative to this. So a masked value or a spinner is not written
    again each time that it looks different.
    """
    actual = pair.actual
    assert actual
    if not actual.frame or (step.is_busy and actual.status and "state" in pair.subjects):
        return actual  # An app that has ended is no longer on its way through the recorded frame.
    new, rewritten = actual, set[int]()
    for assertion in all_assertions(step, before):
        if isinstance(assertion, Screen):
            stated = assertion.laid_over(actual, before, actual).frame
            if stated and (stated.cols, stated.rows) == (actual.frame.cols, actual.frame.rows):
                rewritten = _whole_lines(pair.cells.rows, lines_of(stated, actual.frame))
                grid = (
                    actual.frame.grid[y] if y in rewritten else row
                    for y, row in enumerate(stated.grid)
                )
                new = replace(new, frame=replace(actual.frame, grid=tuple(grid)))
        elif isinstance(assertion, StatedFact):
            # The cursor may have passed only as it moved with a masked value, whose row is now new.
            has_moved = assertion.name == "cursor" and actual.frame.cursor[1] in rewritten
            if not (has_moved or assertion.name in pair.subjects):
                new = assertion.laid_over(new, before, actual)
    return replace(new, status=actual.status or Status())


def _whole_lines(rows: set[int], lines: Iterable[range]) -> set[int]:
    return {y for line in lines if not rows.isdisjoint(line) for y in line} if rows else rows


def _line_at_fault(step: TestStep, found: Sequence[Difference]) -> int | None:
    if step.line is None or any(difference.subject == "call" for difference in found):
        return step.line
    subjects = {difference.subject for difference in found}
    places = {(each.subject, index) for each in found for index in each.indexes}
    at_fault = (
        line.number
        for line in (step.source if found else ())
        if (
            line.subject in subjects
            if line.position is None
            else (line.subject, line.position) in places
        )
    )
    return next(at_fault, step.line)
