"""What went wrong in a comparison, in one line. The page and GitHub's summary both lead with it."""

import re
import shlex
from typing import Literal

from textmcp.journal.model import LAUNCH, Step
from textmcp.render.crash import Crash
from textmcp.render.runtime_reports import last_error
from textmcp.render.words import count, describe, one_line, quoted
from textmcp.replay.aftermath import Aftermath
from textmcp.replay.outcome import Outcome, Pair
from textmcp.replay.report import summary
from textmcp.terminal.frame import Frame
from textmcp.terminal.search import Page

CONTEXT = 24  # characters quoted before a change
MAX_QUOTE = 60
BORDERS = " │┃║"
OF_THE_CALL = {"call", "state"}  # subjects of a difference that are not of the frame

Finding = Literal["same", "changed", "extra", "missing", "crashed", "failed"]


def finding_of(pair: Pair) -> Finding:
    if not (pair.expected and pair.actual):
        return "missing" if pair.expected else "extra"
    if pair.is_crash():
        return "crashed"
    if "call" in pair.subjects and pair.actual.error:
        return "failed"
    return "changed" if pair.differences else "same"


def tally(outcomes: list[Outcome]) -> str:
    """`2 failed, 1 updated, 97 passed`."""
    verdicts = list(map(verdict_of, outcomes))
    kinds = (kind for kind in ("failed", "updated", "passed") if kind in verdicts)
    return ", ".join(f"{verdicts.count(kind)} {kind}" for kind in kinds)


def verdict_of(outcome: Outcome) -> Literal["failed", "updated", "passed"]:
    return "failed" if not outcome.same else "updated" if outcome.changed else "passed"


def headline(outcome: Outcome) -> str:
    if outcome.error or not (pair := outcome.culprit):
        return summary(outcome)
    return f"step {pair.step.number}, {call_of(pair.step)}: {gist(pair, outcome)}"


def call_of(step: Step) -> str:
    return LAUNCH if step.tool == LAUNCH else describe(step, 60)


def gist(pair: Pair, outcome: Outcome) -> str:
    """The weightiest of a pair's differences."""
    finding, actual = finding_of(pair), pair.actual
    if actual and actual.status and finding == "crashed":
        cause = cause_of(pair, outcome.aftermath if pair is outcome.culprit else Aftermath())
        return one_line(f"crashed, {Crash(actual.status).ending}{cause and ': '}{cause}", 500)
    if actual and actual.error and finding == "failed":
        return one_line(actual.error.partition("\n")[0], 500)
    if not (pair.frames and (rows := retyped_rows(pair))):
        return one_line(pair.differences[0], 500) + _more(len(pair.differences) - 1, "difference")
    y, columns = next(iter(rows.items()))
    change = f"row {y}: {_quotes(pair.frames, y, columns)}{_more(len(rows) - 1, 'row')}"
    weightier = pair.subjects & {*OF_THE_CALL, "size"}  # these are told first
    return f"{one_line(pair.differences[0])}; {change}" if weightier else change


def cause_of(pair: Pair, aftermath: Aftermath) -> str:
    """An exception's line, even if it scrolled off, or else the app's last line."""
    written = last_words(aftermath)
    logged = "\n".join(pair.actual.new_errors) if pair.actual else ""
    return last_error(written) or last_error(logged) or written.rpartition("\n")[2].strip()


def last_words(aftermath: Aftermath) -> str:
    cols = aftermath.frame.cols if aftermath.frame else 0
    rows = [row.visible(cols) for row in aftermath.answer]
    return Page(rows, cols).text.strip()


def retyped_rows(pair: Pair) -> dict[int, list[int]]:
    """The columns whose text differs, by row."""
    rows: dict[int, list[int]] = {}
    if frames := pair.frames:
        for y in sorted({y for _, y in pair.cells}):
            old, new = (frame.grid[y].cells(frame.cols) for frame in frames)
            if columns := [x for x in range(len(old)) if old[x] != new[x] and (x, y) in pair.cells]:
                rows[y] = columns
    return rows


def update_advice(outcome: Outcome) -> str | None:
    """For a test whose frames differ, and for no other failure: an update would refuse those."""
    if outcome.is_live and (pair := outcome.culprit) and not pair.subjects & OF_THE_CALL:
        name = shlex.quote(outcome.name)
        return f"If the change is meant, accept it with: textmcp test --update {name}"
    return None


def _more(number: int, noun: str) -> str:
    return f" (and {count(number, f'more {noun}')})" if number else ""


def _quotes(frames: tuple[Frame, Frame], y: int, columns: list[int]) -> str:
    """Both versions of a row, without its borders and padding unless those are the change."""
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
