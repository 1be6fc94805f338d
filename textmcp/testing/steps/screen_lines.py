"""This module writes an expected screen as `.steps` lines: `|` for text and `~` for styles.

The lines say only what has changed since the previous screen. So a label appears once in a file,
and a change to the label makes a short diff.
"""

from collections.abc import Collection, Iterable, Sequence

from textmcp.compare.masks import Cell
from textmcp.core.frame import PLAIN, Frame, Row, Run, Style
from textmcp.core.step import Step
from textmcp.render.changed_rows import Shift, likely_scrolls
from textmcp.render.style_runs import style_lines
from textmcp.testing.assertions import LinesBySubject
from textmcp.testing.steps.syntax import NONE, UNCHANGED

MIN_SCROLL_SAVING = 2  # A scroll is written only if it saves more rows than this.


def screen_lines(step: Step, previous: Step | None) -> list[str]:
    """Return the `.steps` lines for a step's screen, as changes from the screen of `previous`.

    If every row with text has changed, the lines give the whole screen instead.
    """
    lines = drawing_lines(step, previous)
    assert step.frame
    retyped = sum(bool(line.partition("| ")[2]) for line in lines["text"])
    shown = sum(map(bool, step.frame.visible().lines))
    if retyped == shown and lines["text"] != [f"= {UNCHANGED}"]:
        lines = drawing_lines(step, None)
    return [*lines["text"], *lines["style"]]


def moving_text(cells: Iterable[Cell]) -> str:
    """Return `cells` in the form in which `= moving` lists them, such as `6:0-3`."""
    return " ".join(line.partition(": ")[2] for line in _cell_lines(dict.fromkeys(cells, PLAIN)))


def moving_lines(cells: Collection[Cell]) -> list[str]:
    """Return a list with the `= moving` line that tells a test to ignore the animated `cells`.

    The list is empty if there are no cells.
    """
    return [f"= moving: {moving_text(cells)}"] if cells else []


def drawing_lines(
    step: Step,
    previous: Step | None,
    *,
    whole_screen: bool = False,
    all_styles: bool = False,
    may_scroll: bool = True,
) -> LinesBySubject:
    """Return the `|` lines and the `~` lines of a step's frame, as changes from `previous`.

    `whole_screen` and `all_styles` ask for the text or the styles in full.
    """
    assert step.frame
    new = step.frame.visible()
    old = previous.frame.visible() if previous and previous.frame else None
    whole = [f"| {line}".rstrip(" ") for line in new.text.split("\n")]
    if not old or (old.cols, old.rows) != (new.cols, new.rows):
        return {"text": whole, "style": _style_lines(None, new)}
    scroll = _best_scroll(old, new) if may_scroll and not whole_screen else None
    base = scroll.apply(old.grid) if scroll else old.grid
    return {
        "text": whole if whole_screen else _changed_rows(base, new, scroll),
        "style": _style_lines(None if all_styles else base, new),
    }


def _best_scroll(old: Frame, new: Frame) -> Shift | None:
    """Return the scroll that makes the screen `old` most like `new`, or None if none saves rows."""

    def cost(scroll: Shift | None) -> int:
        base = scroll.apply(old.grid) if scroll else old.grid
        retyped = sum(a.text != b.text for a, b in zip(base, new.grid, strict=True))
        return retyped + MIN_SCROLL_SAVING * bool(scroll)

    return min([None, *likely_scrolls(old.grid, new.grid)], key=cost)


def _changed_rows(base: Sequence[Row], new: Frame, scroll: Shift | None) -> list[str]:
    changed = ((y, row.text) for y, row in enumerate(new.grid) if row.text != base[y].text)
    rows = [f"{y}| {text}".rstrip(" ") for y, text in changed]
    if scroll:
        return [f"= {scroll.describe(new.rows)}", *rows]
    return rows or [f"= {UNCHANGED}"]


def _style_lines(base: Sequence[Row] | None, new: Frame) -> list[str]:
    """Return the `~` lines for the styles of `new`: all, or only the changes if `base` is given."""
    whole = [f"~ {line}" for line in style_lines(new.grid)] or [f"~ {NONE}"]
    if base is None or not any(row.runs for row in new.grid):
        return whole
    changed: dict[Cell, Style] = {}
    for y, (old_row, row) in enumerate(zip(base, new.grid, strict=True)):
        if old_row.runs != row.runs:
            styles = zip(old_row.styles(new.cols), row.styles(new.cols), strict=True)
            changed |= {(x, y): style for x, (was, style) in enumerate(styles) if was != style}
    if changed and sum(len(row.runs) for row in new.grid) == 1:  # A lone highlight reads best so.
        return whole
    return [f"~ now {line}" for line in _cell_lines(changed)] or [f"~ {UNCHANGED}"]


def _cell_lines(cells: dict[Cell, Style]) -> list[str]:
    """Return a line for each style among `cells`, with the rows and columns that have it."""
    runs: list[list[Run]] = [[] for _ in range(max((y + 1 for _, y in cells), default=0))]
    for (x, y), style in sorted(cells.items()):
        row = runs[y]
        continues_run = row and row[-1].end == x and row[-1].style == style
        start = row.pop().start if continues_run else x
        row.append(Run(start, x + 1, style))
    return style_lines([Row(runs=tuple(row)) for row in runs])
