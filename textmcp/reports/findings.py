"""What went wrong in a comparison, in one line. The page and GitHub's summary both lead with it."""

import re
import shlex
from typing import Literal

from textmcp.compare.cells import columns_by_row
from textmcp.core.formatting import count, describe, one_line, quoted
from textmcp.core.frame import Frame
from textmcp.core.step import LAUNCH, Step
from textmcp.reports.terminal_report import summary
from textmcp.testing.outcome import Outcome, Pair

CONTEXT = 24  # characters quoted before a change
MAX_QUOTE = 60
BORDERS = " │┃║"

Finding = Literal["same", "changed", "extra", "missing", "crashed", "failed"]


def finding_of(pair: Pair) -> Finding:
    if not (pair.expected and pair.actual):
        return "missing" if pair.expected else "extra"
    if pair.crash:
        return "crashed"
    if "call" in pair.subjects and pair.actual.error:
        return "failed"
    return "changed" if pair.differences else "same"


def tally(outcomes: list[Outcome]) -> str:
    """Return words such as `2 failed, 1 updated, 97 passed`."""
    verdicts = list(map(verdict_of, outcomes))
    kinds = (kind for kind in ("failed", "updated", "passed") if kind in verdicts)
    return ", ".join(f"{verdicts.count(kind)} {kind}" for kind in kinds)


def verdict_of(outcome: Outcome) -> Literal["failed", "updated", "passed"]:
    return "failed" if not outcome.same else "updated" if outcome.changed else "passed"


def headline(outcome: Outcome) -> str:
    if outcome.error or not (pair := outcome.culprit):
        return summary(outcome)
    return f"step {pair.step.number}, {call_of(pair.step)}: {gist(pair)}"


def call_of(step: Step) -> str:
    return LAUNCH if step.tool == LAUNCH else describe(step, 60)


def gist(pair: Pair) -> str:
    """Return the weightiest of a pair's differences."""
    if crash := pair.crash:
        last_line = crash.report.rstrip().rpartition("\n")[2].strip()
        return one_line(f"crashed, {crash._replace(cause=crash.cause or last_line).summary}", 500)
    if pair.actual and pair.actual.error and finding_of(pair) == "failed":
        return one_line(pair.actual.error.partition("\n")[0], 500)
    rows = next((each.indexes for each in pair.found if each.subject == "text"), ())
    if not (pair.frames and (retyped := sorted(pair.cells.rows.intersection(rows)))):
        return one_line(pair.differences[0], 500) + _more(len(pair.differences) - 1, "difference")
    y = retyped[0]
    columns = columns_by_row(pair.cells.expected | pair.cells.actual)[y]
    change = f"row {y}: {_quotes(pair.frames, y, columns)}{_more(len(retyped) - 1, 'row')}"
    weightier = pair.subjects & {"call", "state", "size"}  # These are told first.
    return f"{one_line(pair.differences[0])}; {change}" if weightier else change


def update_advice(outcome: Outcome) -> str | None:
    command = f"textmcp test --update {shlex.quote(outcome.name)}"
    return f"If the change is meant, accept it with: {command}" if outcome.may_be_updated else None


def _more(number: int, noun: str) -> str:
    return f" (and {count(number, f'more {noun}')})" if number else ""


def _quotes(frames: tuple[Frame, Frame], y: int, columns: list[int]) -> str:
    """Return both versions of a row, without borders and padding unless those are the change."""
    old, new = (frame.grid[y].cells(frame.cols) for frame in frames)
    columns = [x for x in columns if old[x] != new[x]] or columns
    start, end = columns[0], columns[-1] + 1
    texts = []
    for frame in frames:
        cells = frame.grid[y].visible(frame.cols).cells(frame.cols)
        before, changed, after = map("".join, (cells[:start], cells[start:end], cells[end:]))
        before = re.sub(f".+(.{{{CONTEXT}}})", r"…\1", re.sub(" +", " ", before.lstrip(BORDERS)))
        texts.append(f"{before}{changed}{after.rstrip(BORDERS)}")
    tidy = [" ".join(text.split()) for text in texts]
    is_spacing = tidy[0] == tidy[1]
    return " → ".join(quoted(one_line(text, MAX_QUOTE)) for text in (texts if is_spacing else tidy))
