"""Running a test's steps, to hand the live app on to a person or an agent."""

from dataclasses import replace
from pathlib import Path

from textmcp.core.formatting import describe, one_line
from textmcp.project.root import root_as_stored
from textmcp.testing import rules
from textmcp.testing.model import Test
from textmcp.testing.outcome import Outcome
from textmcp.testing.runner import TestRun


def reproduction(test: Test, journal: Path | None, *, verbose: bool = False) -> TestRun:
    """Return a run whose caller starts its session, takes its steps, and later closes it."""
    if journal:  # It stays where it is written.
        test = replace(test, meta=test.meta | {"root": root_as_stored(test.launch.root, journal)})
    return TestRun(test, rules.for_a_reproduction(), journal, verbose=verbose)


def account_of(run: TestRun, outcome: Outcome) -> str:
    """Return one line: how far it ran, and where it left the recording."""
    if outcome.error:
        return f"{outcome.name}: {one_line(outcome.error, 300)}"
    last = max(step.call.number for step, _ in run.judged if not step.is_end)
    if not outcome.differing:
        return f"{outcome.name}: ran to step {last}, the same as the recording"
    pair = outcome.differing[0]
    where = f"step {pair.step.number} ({describe(pair.step, 80)})"
    how = one_line("; ".join(pair.differences), 200)
    return f"{outcome.place}: left the recording at {where}: {how}; ran to step {last}"
