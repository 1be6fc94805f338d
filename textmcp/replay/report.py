"""Differences, for a person to read in seconds."""

from collections.abc import Callable, Iterator
from itertools import groupby

from textmcp.render.words import count, describe, one_line, printable
from textmcp.replay.outcome import Outcome, Pair
from textmcp.terminal.frame import Frame

MAX_ROWS = 12
CONTEXT = 12  # columns shown before the first change of a row that must be cut

Paint = Callable[[str, str], str]  # colours a text "red" or "green"


def summary(outcome: Outcome) -> str:
    if outcome.error:
        return one_line(outcome.error, 500)
    if outcome.updated is not None:
        return f"updated, {count(outcome.updated, 'step')} changed"
    if outcome.same:
        return f"same, {count(len(outcome.pairs), 'step')}"
    return f"differs at step {outcome.differing[0].step.number}"


def details(
    outcome: Outcome, width: int = 120, paint: Paint | None = None, *, limit: int = 1
) -> list[str]:
    """The first `limit` differing steps, and the notes. Every line is safe to print."""
    lines = [line for pair in outcome.differing[:limit] for line in _pair(pair, width, paint)]
    if (more := len(outcome.differing) - limit) > 0:
        lines.append(f"{count(more, 'later step')} also differ{'s' * (more == 1)}.")
    kept = [f"The journal of this run is {outcome.kept}."] if outcome.kept else []
    return lines + [printable(note) for note in (*outcome.notes, *kept)]


def _pair(pair: Pair, width: int, paint: Paint | None) -> Iterator[str]:
    yield f"Step {pair.step.number}: {describe(pair.step)}"
    yield from (f"  {printable(words)}" for words in pair.differences)
    old, new = (step and step.frame for step in (pair.expected, pair.actual))
    if old and new and pair.cells:
        yield ""
        yield from _side_by_side(old.visible(), new.visible(), pair.cells, width, paint)
    yield ""


def _side_by_side(
    old: Frame, new: Frame, cells: frozenset[tuple[int, int]], width: int, paint: Paint | None
) -> Iterator[str]:
    rows = sorted({y for _, y in cells})
    used = (
        len("".join(c or " " for c in f.grid[y].cells(f.cols)).rstrip())
        for f in (old, new)
        for y in rows
    )
    half = max(min(max(used), (width - 10) // 2), len("expected"))
    yield f"  row {'expected':{half}} │ actual"
    for y in rows[:MAX_ROWS]:
        marked = {x for x, row in cells if row == y}
        start = 0 if max(marked) < half else max(min(min(marked) - CONTEXT, old.cols - half), 0)
        columns = range(start, start + half)
        sides = (
            "".join(
                paint(text, colour) if changed and paint else text
                for changed, text in _cut(frame, y, columns, marked)
            )
            for frame, colour in ((old, "red"), (new, "green"))
        )
        yield f"  {y:3}{'…' if start else ' '}{' │ '.join(sides)}".rstrip()
        if not paint:
            carets = "".join("^" if x in marked else " " for x in columns)
            yield f"      {carets} │ {carets}".rstrip()
    if len(rows) > MAX_ROWS:
        yield f"  … and {count(len(rows) - MAX_ROWS, 'more row')}"


def _cut(frame: Frame, y: int, columns: range, marked: set[int]) -> list[tuple[bool, str]]:
    """The text of `columns`, in pieces that are marked or not."""
    cells = frame.grid[y].cells(max(frame.cols, columns.stop) + 1)
    if not cells[columns.stop]:  # a wide character does not fit
        cells[columns.stop - 1] = " "
    cells[columns.start] = cells[columns.start] or " "
    runs = groupby(columns, marked.__contains__)
    return [(changed, "".join(cells[x] for x in run)) for changed, run in runs]
