"""From a frame to the `|` and `~` lines that expect it.

They say only what has changed since the frame before, so that a label stands once in a file, and
a change to it is a short diff.
"""

from collections.abc import Collection, Iterable, Sequence

from textmcp.compare.masks import Cell
from textmcp.core.frame import PLAIN, Frame, Row, Run, Style
from textmcp.core.step import Step
from textmcp.render.changed_rows import Shift, likely_scrolls
from textmcp.render.style_runs import style_lines
from textmcp.testing.assertions import Lines
from textmcp.testing.steps.syntax import NONE, UNCHANGED

MIN_SCROLL_SAVING = 2  # rows


def screen_lines(step: Step, previous: Step | None) -> list[str]:
    """Return the text and the styles, in full if nothing is left of the screen before."""
    lines = drawing_lines(step, previous)
    assert step.frame
    retyped = sum(bool(line.partition("| ")[2]) for line in lines["text"])
    shown = sum(map(bool, step.frame.visible().lines))
    if retyped == shown and lines["text"] != [f"= {UNCHANGED}"]:
        lines = drawing_lines(step, None)
    return [*lines["text"], *lines["style"]]


def moving_text(cells: Iterable[Cell]) -> str:
    """Return the cells as `= moving` lists them."""
    return " ".join(line.partition(": ")[2] for line in _cell_lines(dict.fromkeys(cells, PLAIN)))


def moving_lines(cells: Collection[Cell]) -> list[str]:
    return [f"= moving: {moving_text(cells)}"] if cells else []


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
