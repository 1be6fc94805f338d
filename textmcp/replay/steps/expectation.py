"""What stands under a call, and the step that it makes the run expect.

Live replay compares whole steps. So the lines are completed to one: what they call unchanged comes
from the step before, and what they leave out comes from the actual step, and cannot differ.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from textmcp.journal.model import Status, Step
from textmcp.render.changes import Shift
from textmcp.replay.compare import result_changes, title_of
from textmcp.replay.masks import Cell, Masks
from textmcp.replay.outcome import Change
from textmcp.replay.steps.facts import FACTS
from textmcp.terminal.frame import MAX_COLS, Frame, Region, Row, Style
from textmcp.terminal.widths import text_width


@dataclass
class Expectation:
    rows: dict[int, str] | None = None  # None if text is not compared
    is_whole_screen: bool = False  # or else the other rows are as before
    scroll: Shift | None = None  # of the screen before
    lines_above: list[str] = field(default_factory=list)

    styles: list[tuple[Style, Region]] | None = None  # None if they are not compared
    has_all_styles: bool = False  # or else the other cells are as before

    facts: dict[str, Any] = field(default_factory=dict)  # as FACTS reads them
    result: dict[str, str] = field(default_factory=dict)  # as `Action.repeatable_parts` has it
    errors: list[str] = field(default_factory=list)
    is_complete: bool = False  # "nothing else" happened
    moving: set[Cell] = field(default_factory=set)
    seconds: float = 0.0  # after the last input, when the app draws this by itself

    @property
    def needs_frame(self) -> bool:
        screen = self.rows is not None or self.styles is not None
        return screen or any((self.lines_above, self.facts, self.errors, self.is_complete))

    def completed(self, previous: Step | None, actual: Step) -> Step:
        """The step that is expected, but for its call and its new errors."""
        assert actual.frame
        before = previous or Step(0, "", {}, 0, 0, frame=Frame(0, (), cursor_visible=False))
        rest = before if self.is_complete else actual
        assert before.frame and rest.frame
        cursor = self.facts.get("cursor", rest.frame.cursor if rest.frame.cursor_visible else ())
        frame = replace(
            self._screen(before.frame, actual.frame),
            cursor=cursor or actual.frame.cursor,
            cursor_visible=bool(cursor),
            title=self.facts.get("title", title_of(rest)),
        )
        has_lines_above = self.lines_above or (self.is_complete and self.rows is not None)
        return replace(
            actual,
            frame=frame,
            status=self.facts.get("state", Status() if self.is_complete else None),
            place=actual.place._replace(href=self.facts.get("route", rest.place.href), title=None),
            lines_above=tuple(self.lines_above) if has_lines_above else None,
        )

    def unmet(self, actual: Step, masks: Masks, stated: dict[str, str]) -> Iterator[Change]:
        """What no completed step can hold. `stated` has each fact as it was written."""
        for name, value in self.facts.items():
            fact = FACTS[name]
            if fact.holds and actual.frame and not fact.holds(value, actual, masks):
                yield Change(name, f"{name}: {stated[name]} → {fact.of(actual)}")
        if not actual.error:
            yield from result_changes(self.result, actual, masks)

    def _screen(self, before: Frame, actual: Frame) -> Frame:
        """It is larger than the actual one if some of what is expected lies outside that."""
        regions, rows = [region for _, region in self.styles or ()], self.rows or {}
        bottoms = [y + 1 for y, text in rows.items() if text] + [r.y + r.height for r in regions]
        height = max([actual.rows, *bottoms])
        now = _padded(actual.grid, height)
        retyped = (text for y, text in rows.items() if text and not _reads_as(now[y], text))
        cols = max([actual.cols, *map(text_width, retyped), *(r.x + r.width for r in regions)])
        old = _padded(before.visible().grid, height)
        if self.scroll:
            moved = range(self.scroll.rows.start, min(self.scroll.rows.stop, height))
            old = self.scroll._replace(rows=moved).apply(old)
        grid = list(now)
        if self.rows is not None:
            texts = (
                rows.get(y, "" if self.is_whole_screen else old[y].text) for y in range(height)
            )
            grid = list(map(_with_text, now, texts))
        if self.styles is not None:
            grid = self._styled(grid, _padded((), height) if self.has_all_styles else old, cols)
        return replace(actual, cols=cols, grid=tuple(grid))

    def _styled(self, grid: list[Row], base: Sequence[Row], cols: int) -> list[Row]:
        styles: dict[int, list[Style]] = {}
        for style, (x, top, width, height) in self.styles or ():
            for y in range(top, top + height):
                if y not in styles:
                    styles[y] = base[y].styles(cols)
                styles[y][x : x + width] = [style] * width
        runs = {y: Row.from_cells((), cells, False).runs for y, cells in styles.items()}
        return [row._replace(runs=runs.get(y, base[y].runs)) for y, row in enumerate(grid)]


def _padded(grid: Sequence[Row], height: int) -> Sequence[Row]:
    return [*grid[:height], *[Row()] * (height - len(grid))]


def _reads_as(row: Row, text: str) -> bool:
    """An editor may strip any kind of blank from the end of a line."""
    return row.visible(MAX_COLS).text.rstrip() == text.rstrip()


def _with_text(row: Row, text: str) -> Row:
    """A file says nothing of hidden text, widths or soft wraps, so those are the actual row's."""
    return row if _reads_as(row, text) else Row(text, row.runs, row.wrapped)
