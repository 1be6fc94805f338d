"""Differences, for a person to read in seconds."""

import textwrap
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from itertools import groupby

from textmcp.compare.cells import CellDifferences, columns_by_row
from textmcp.core.formatting import count, describe, one_line, printable
from textmcp.core.frame import Frame
from textmcp.testing.outcome import Outcome, Pair, step_list

MAX_ROWS = 12
MAX_ACCEPTED = 10  # kinds of change that an update lists
CONTEXT = 12  # columns shown before the first change of a row that must be cut
# Differences of these subjects mark no cell.
SHOWN_WITH_SCREEN = {"call", "state", "highlight", "focus", "size", "motion"}

Paint = Callable[[str, str], str]  # colours a text "red" or "green"


def summary(outcome: Outcome) -> str:
    if outcome.error:
        return one_line(outcome.error.partition("\n")[0], 500)
    if outcome.updated:
        return f"updated, {count(outcome.updated, 'step')} changed"
    if outcome.same:
        return f"same, {count(len(outcome.pairs), 'step')}"
    return f"differs at step {outcome.differing[0].step.number}"


def details(
    outcome: Outcome,
    width: int = 120,
    paint: Paint | None = None,
    *,
    limit: int = 1,
    shown: dict[Hashable, str] | None = None,
) -> list[str]:
    """Return the first `limit` differing steps, or what an update changed, and the notes.

    `shown` remembers where each difference was first told, so that a suite tells it once.
    Every line is safe to print.
    """
    lines = [f"  {printable(line)}" for line in (outcome.error or "").split("\n")[1:]]
    for pair in outcome.differing[:limit]:
        place = f" ({outcome.name}:{pair.call_line})" if pair.call_line else ""
        lines += _wrapped(f"Step {pair.step.number}{place}: {describe(pair.step)}", width)
        first = (shown if shown is not None else {}).setdefault(identity_of(pair), outcome.place)
        if first == outcome.place:
            lines += _pair(pair, width, paint)
        else:
            lines += _wrapped(f"  The same difference as in {first}.", width)
    if (more := len(outcome.differing) - limit) > 0:
        lines.append(f"{count(more, 'later step')} also differ{'s' * (more == 1)}.")
    lines += _patch(outcome.patch, paint) or _accepted(outcome.changed or [], width, paint)
    kept = [f"The journal of this run is {outcome.kept}."] if outcome.kept else []
    return lines + [line for note in (*outcome.notes, *kept) for line in _wrapped(note, width)]


def _wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(
        printable(text),
        width,
        subsequent_indent="    ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def identity_of(pair: Pair) -> Hashable:
    """Return what two differences share if they are the same, whatever else is on the screen."""
    sides = zip(pair.frames or (), (pair.cells.expected, pair.cells.actual), strict=False)
    words = (
        _words_at(frame, y, set(xs))
        for frame, cells in sides
        for y, xs in columns_by_row(cells).items()
    )
    return pair.differences, tuple(words), pair.crash


def _words_at(frame: Frame, y: int, columns: set[int]) -> str:
    """Return whole words, or 1 → 2 would pass for 10 → 20."""
    cells = frame.grid[y].cells(frame.cols)
    runs = (list(xs) for _, xs in groupby(range(frame.cols), lambda x: cells[x] == " "))
    return " ".join(
        "".join(cells[x] for x in xs) for xs in runs if columns.intersection(xs)
    ).strip()


def _patch(patch: list[str], paint: Paint | None) -> list[str]:
    colours = {"-": "red", "+": "green"}
    lines = map(printable, patch)
    return [
        paint(line, colours[line[0]]) if paint and line[0] in colours else line for line in lines
    ]


def _accepted(pairs: list[Pair], width: int, paint: Paint | None) -> list[str]:
    alike: dict[Hashable, list[Pair]] = defaultdict(list)
    for pair in pairs:
        alike[identity_of(pair)].append(pair)
    lines = []
    for group in list(alike.values())[:MAX_ACCEPTED]:
        steps = step_list([pair.step.number for pair in group]).capitalize()
        lines += _wrapped(f"{steps}: {describe(group[0].step)}{', …' * (len(group) > 1)}", width)
        lines += _pair(group[0], width, paint)
    if others := [p.step.number for group in list(alike.values())[MAX_ACCEPTED:] for p in group]:
        lines += _wrapped(f"Also changed: {step_list(sorted(others))}.", width)
    return lines


def _pair(pair: Pair, width: int, paint: Paint | None) -> Iterator[str]:
    for words in pair.differences:
        yield from _wrapped(f"  {words}", width)
    # What a crash leaves on the screen is to be read, not compared.
    if (crash := pair.crash) and crash.has_stack:
        yield ""
        yield from (f"    {printable(line)}".rstrip() for line in crash.report.split("\n"))
    elif pair.frames and pair.cells.rows and not crash:
        yield ""
        yield from _table([frame.visible() for frame in pair.frames], pair.cells, width, paint)
    elif pair.subjects & SHOWN_WITH_SCREEN and (frame := pair.actual and pair.actual.frame):
        yield ""
        yield from _screen(frame.visible(), width)
    yield ""


def _screen(frame: Frame, width: int) -> Iterator[str]:
    rows = [y for y, row in enumerate(frame.grid) if row.text]
    yield "  row actual" if rows else "  The screen is empty."
    if earlier := len(rows[: -2 * MAX_ROWS]):
        yield f"  … {count(earlier, 'row')} above"
    for y in rows[-2 * MAX_ROWS :]:
        yield f"  {y:3} {_cut(frame, y, range(max(width - 6, 1)), set())}".rstrip()


def _table(
    frames: list[Frame], cells: CellDifferences, width: int, paint: Paint | None
) -> Iterator[str]:
    """Yield the rows side by side, or each above the other if that shows more of what differs."""
    sides = [columns_by_row(side) for side in (cells.expected, cells.actual)]
    rows = sorted(cells.rows)
    marked = {y: {x for side in sides for x in side.get(y, ())} for y in rows[:MAX_ROWS]}
    used = max(
        max(len("".join(c or " " for c in f.grid[y].cells(f.cols)).rstrip()), max(xs) + 1)
        for f in frames
        for y, xs in marked.items()
    )
    is_stacked = (half := max(used, len("expected"))) > (width - 9) // 2
    room = max(min(used, width - 16), 1) if is_stacked else half
    if not is_stacked:
        yield f"  row {'expected':{half}} │ actual"
    for y, xs in marked.items():
        start = 0 if max(xs) < room else max(min(min(xs) - min(CONTEXT, room // 2), used - room), 0)
        columns, lead = range(start, start + room), "…" if start else " "
        own = [set(side.get(y, ())) for side in sides]
        old, new = (
            _cut(frame, y, columns, changed, paint, colour)
            for frame, changed, colour in zip(frames, own, ("red", "green"), strict=True)
        )
        under_old, under_new = ("".join("^" if x in each else " " for x in columns) for each in own)
        if not is_stacked:
            lines = [f"{y:5} {old} │ {new}", *[f"{'':6}{under_old} │ {under_new}"] * (not paint)]
        else:
            lines = [f"{y:5} expected {lead}{old}", f"{'':6}actual   {lead}{new}"]
            if not paint:
                lines[1:1] = [f"{'':16}{under_old}"] * (under_old != under_new)
                lines.append(f"{'':16}{under_new}")
        yield from filter(None, map(str.rstrip, lines))
    if len(rows) > MAX_ROWS:
        yield f"  … and {count(len(rows) - MAX_ROWS, 'more row')}"


def _cut(
    frame: Frame,
    y: int,
    columns: range,
    marked: set[int],
    paint: Paint | None = None,
    colour: str = "",
) -> str:
    """Return the text of `columns`, with the `marked` ones painted."""
    cells = frame.grid[y].cells(max(frame.cols, columns.stop) + 1)
    if not cells[columns.stop]:  # a wide character does not fit
        cells[columns.stop - 1] = " "
    cells[columns.start] = cells[columns.start] or " "
    runs = groupby(columns, marked.__contains__)
    pieces = ((changed, "".join(cells[x] for x in run)) for changed, run in runs)
    return "".join(paint(text, colour) if changed and paint else text for changed, text in pieces)
