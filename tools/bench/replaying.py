"""Replays a journal live in this process, and says what came of it."""

from pathlib import Path
from typing import Any

from textmcp.testing.launching import RunOptions
from textmcp.testing.loading import load_test
from textmcp.testing.outcome import Outcome
from textmcp.testing.runner import run_test


def replay_live(journal: Path, root: Path, **settings: Any) -> Outcome:
    """Run a journal as a test of the project at `root`, with these settings over its own."""
    return run_test(load_test(journal, RunOptions(flags=settings, root=root)))


def describe(outcome: Outcome) -> str:
    """Say in one line that a replay passed, or else its error or its first difference."""
    if outcome.error:
        return outcome.error
    if outcome.same:
        return "passes"
    pair = outcome.differing[0]
    return f"step {pair.step.number}: {'; '.join(pair.messages)}"
