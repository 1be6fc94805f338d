"""Shrinking finds the fewest keys that end in the same crash, or show the same text."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import textmcp
from textmcp import Journal
from textmcp.testing.shrink import minimize


def keys_in(path):
    with Journal(path) as journal:
        return " ".join(step.arguments.get("keys", "") for step in journal.steps()).split()


def test_the_fewest_keys_that_end_in_the_same_crash(record, tmp_path):
    path = record("a b", "j c", lambda session: session.find("Save"), "x j d", "e x")
    run = textmcp("shrink", path, "-o", "small.db", cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    assert keys_in(tmp_path / "small.db") == ["j", "j", "x"]
    assert textmcp("replay", "small.db", "--live", "--yes", cwd=tmp_path).returncode == 0


def test_until_and_the_budget(record, tmp_path):
    path = record("j a", "t")
    assert "does not crash" in textmcp("shrink", path, "-o", "a.db", cwd=tmp_path).stderr
    assert textmcp("shrink", path, "-o", "a.db", "--until", "never", cwd=tmp_path).returncode == 1
    assert textmcp("shrink", path, "-o", "a.db", "--until", "work.ng", cwd=tmp_path).returncode == 0
    assert keys_in(tmp_path / "a.db") == ["t"]
    late = textmcp("shrink", path, "-o", "b.db", "--until", "working", "--budget", 0, cwd=tmp_path)
    assert "ran out" in late.stderr
    assert keys_in(tmp_path / "b.db") == ["j", "a", "t"]


@settings(derandomize=True, deadline=None, database=None)
@given(st.sets(st.integers(0, 39), max_size=4))
def test_minimize_finds_exactly_what_is_needed(needed):
    assert minimize(list(range(40)), lambda items: needed <= set(items), lambda: False) == sorted(
        needed
    )
