"""A reproduction runs a test's steps, and then hands the live app to a person or an agent."""

from dataclasses import replace
from pathlib import Path

from textmcp.core.formatting import describe_call, one_line
from textmcp.project.project_root import root_as_stored
from textmcp.testing.model import Test
from textmcp.testing.outcome import Outcome
from textmcp.testing.runner import TestRun
from textmcp.testing.verdict_rules import RunKind


def prepare_reproduction(test: Test, journal: Path | None, *, verbose: bool = False) -> TestRun:
    """Return an unstarted `TestRun` of `test` that carries on even if a step fails.

    The caller starts the run's session, calls `take_steps`, and later closes the session.
    """
    if journal:  # The journal stays where it is written, so it names the root from there.
        test = replace(test, meta=test.meta | {"root": root_as_stored(test.launch.root, journal)})
    return TestRun(test, RunKind.REPRODUCTION, journal, verbose=verbose)


def describe_reproduction(run: TestRun, outcome: Outcome) -> str:
    """Return one line that says how far a replay got, and where it first differed from the test."""
    if outcome.error:
        return f"{outcome.name}: {one_line(outcome.error, 300)}"
    last = max(step.call.number for step, _ in run.taken if not step.is_end)
    if not outcome.differing:
        return f"{outcome.name}: ran to step {last}, the same as the recording"
    compared = outcome.differing[0]
    where = f"step {compared.step.number} ({describe_call(compared.step, 80)})"
    how = one_line("; ".join(compared.messages), 200)
    return f"{outcome.place}: left the recording at {where}: {how}; ran to step {last}"
