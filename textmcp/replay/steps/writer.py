"""From a step to the lines that expect it. They say only what has changed since the step before,
so that a label stands once in a file, and a change to it is a short diff."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from textmcp.actions.registry import traits_of
from textmcp.journal.model import Step
from textmcp.render.changes import Shift, likely_scrolls
from textmcp.render.crash import error_line
from textmcp.render.text import style_lines
from textmcp.replay.cells import lines_of
from textmcp.replay.masks import Cell
from textmcp.replay.outcome import Pair
from textmcp.replay.steps.facts import FACTS
from textmcp.replay.steps.parser import NOTHING_ELSE, UNCHANGED
from textmcp.replay.steps.values import NONE, as_json
from textmcp.terminal.frame import PLAIN, Frame, Row, Run, Style

# What a journal is compared by, each with the value that goes without saying in a first frame.
CARRIED = {"route": NONE, "title": NONE, "cursor": "hidden"}
MIN_SCROLL_SAVING = 2  # rows

Lines = dict[str, list[str]]  # by subject


def expecting(step: Step, previous: Step | None, moving: Iterable[Cell] = ()) -> list[str]:
    """All that a journal would be compared by."""
    lines = fact_lines(step)
    if not step.frame:
        return [line for group in lines.values() for line in group]
    before = {name: FACTS[name].of(previous) for name in CARRIED} if previous else CARRIED
    usual = {"state": "idle"} | before
    changed = [name for name, value in usual.items() if FACTS[name].of(step) != value]
    parts = traits_of(step.tool).repeatable_parts("") if step.result else ()
    return [
        *lines["lines above"],
        *screen_lines(step, previous, moving),
        *(line for subject in (*changed, *parts, "error") for line in lines[subject]),
        f"= {NOTHING_ELSE}",
    ]


def screen_lines(step: Step, previous: Step | None, moving: Iterable[Cell] = ()) -> list[str]:
    """The text and the styles, in full if nothing is left of the screen before."""
    lines = drawing_lines(step, previous)
    assert step.frame
    retyped = sum(bool(line.partition("| ")[2]) for line in lines["text"])
    shown = sum(map(bool, step.frame.visible().lines))
    if retyped == shown and lines["text"] != [f"= {UNCHANGED}"]:
        lines = drawing_lines(step, None)
    return [*lines["text"], *lines["style"], *moving_lines(moving)]


def moving_lines(cells: Iterable[Cell]) -> list[str]:
    lines = _cell_lines(dict.fromkeys(cells, PLAIN))
    return [f"= moving: {line.partition(': ')[2]}" for line in lines]


def drawing_lines(
    step: Step,
    previous: Step | None,
    *,
    whole_screen: bool = False,
    all_styles: bool = False,
    may_scroll: bool = True,
) -> Lines:
    assert step.frame
    new, old = step.frame.visible(), previous and previous.frame and previous.frame.visible()
    whole = [f"| {line}".rstrip(" ") for line in new.text.split("\n")]
    if not old or (old.cols, old.rows) != (new.cols, new.rows):
        return {"text": whole, "style": _styles(None, new)}
    scroll = _best_scroll(old, new) if may_scroll and not whole_screen else None
    base = scroll.apply(old.grid) if scroll else old.grid
    return {
        "text": whole if whole_screen else _changed_rows(base, new, scroll),
        "style": _styles(None if all_styles else base, new),
    }


def fact_lines(step: Step) -> Lines:
    parts = traits_of(step.tool).repeatable_parts(step.result) if step.result else {}
    lines = {name: [f"= {name}: {as_json(text)}"] for name, text in parts.items()}
    if step.frame is None:
        return lines
    return lines | {
        "lines above": [f"|^ {line}".rstrip(" ") for line in step.lines_above or ()],
        "error": [f"= error: {as_json(error_line(message))}" for message in step.new_errors],
        **{name: [f"= {name}: {FACTS[name].of(step)}"] for name in ("state", *CARRIED)},
    }


def accepted(pair: Pair) -> Step:
    """The actual step, but with the expected rows and facts wherever those pass for it.

    So a masked value, or a spinner, is not written again each time that it looks different.
    """
    old, new = pair.expected, pair.actual
    assert old and new
    if pair.has_ended_instead() or not (old.frame and new.frame):
        return new
    if (old.frame.cols, old.frame.rows) != (new.frame.cols, new.frame.rows):
        return new
    differing = {y for _, y in pair.cells}
    taken = {
        y for line in lines_of(old.frame, new.frame) if differing.intersection(line) for y in line
    }
    grid = (new.frame.grid[y] if y in taken else row for y, row in enumerate(old.frame.grid))
    cursor_from = new if "cursor" in pair.subjects or new.frame.cursor[1] in taken else old
    titled, routed = (new if subject in pair.subjects else old for subject in ("title", "route"))
    assert cursor_from.frame and titled.frame
    frame = replace(cursor_from.frame, grid=tuple(grid), title=titled.frame.title)
    place = new.place._replace(href=routed.place.href, title=titled.place.title)
    return replace(new, frame=frame, place=place)


def _best_scroll(old: Frame, new: Frame) -> Shift | None:
    def cost(scroll: Shift | None) -> int:
        base = scroll.apply(old.grid) if scroll else old.grid
        retyped = sum(a.text != b.text for a, b in zip(base, new.grid, strict=True))
        return retyped + MIN_SCROLL_SAVING * bool(scroll)

    return min([None, *likely_scrolls(old.grid, new.grid)], key=cost)


def _changed_rows(base: Sequence[Row], new: Frame, scroll: Shift | None) -> list[str]:
    changed = ((y, row.text) for y, row in enumerate(new.grid) if row.text != base[y].text)
    rows = [f"{y}| {text}".rstrip(" ") for y, text in changed]
    return [f"= {scroll.describe(new.rows)}", *rows] if scroll else rows or [f"= {UNCHANGED}"]


def _styles(base: Sequence[Row] | None, new: Frame) -> list[str]:
    whole = [f"~ {line}" for line in style_lines(new.grid)] or [f"~ {NONE}"]
    if base is None or not any(row.runs for row in new.grid):
        return whole
    changed = {
        (x, y): style
        for y, (before, row) in enumerate(zip(base, new.grid, strict=True))
        if before.runs != row.runs
        for x, (was, style) in enumerate(
            zip(before.styles(new.cols), row.styles(new.cols), strict=True)
        )
        if was != style
    }
    if changed and sum(len(row.runs) for row in new.grid) == 1:  # a lone highlight reads best so
        return whole
    return [f"~ now {line}" for line in _cell_lines(changed)] or [f"~ {UNCHANGED}"]


def _cell_lines(cells: dict[Cell, Style]) -> list[str]:
    runs: list[list[Run]] = [[] for _ in range(max((y + 1 for _, y in cells), default=0))]
    for (x, y), style in sorted(cells.items()):
        joins = runs[y] and runs[y][-1][1:] == (x, style)
        runs[y].append(Run(runs[y].pop().start if joins else x, x + 1, style))
    return style_lines([Row(runs=tuple(row)) for row in runs])
