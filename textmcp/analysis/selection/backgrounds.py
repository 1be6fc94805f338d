"""This module finds the areas of one background colour that could be a selected entry or button.

A cell is called filled if it has a background other than the default, or is in inverse video.
"""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from textmcp.analysis.selection.feature_table import TABLE
from textmcp.analysis.selection.markers import (
    INVERSE,
    NO_BACKGROUND,
    Background,
    background_of,
    leading_symbol,
)
from textmcp.analysis.selection.screen_text import CACHED_ROWS, FIELD, ScreenText, TextRow
from textmcp.analysis.selection.text_classifiers import completes_typing, is_paired_bracket
from textmcp.core.frame import Span


class BackgroundRun(NamedTuple):
    """A `BackgroundRun` is neighbouring cells of one row that share a non-default background."""

    start: int
    end: int
    background: Background


class FilledItem(NamedTuple):
    """A `FilledItem` is one or a few rows of text whose background differs from that around
    them.
    """

    span: Span  # This is its first row with words.
    background: Background
    last_y: int


@lru_cache(maxsize=CACHED_ROWS)
def background_runs(row: TextRow) -> list[BackgroundRun]:
    """Return each stretch of a row that has one background colour other than the default.

    Inverse video counts as a colour. A row with very many stretches is a picture, and gives none.
    """
    found: list[BackgroundRun] = []
    # An underline that goes on past the text marks the whole line, as a background would.
    last = row.runs[-1] if row.runs else None
    is_fully_underlined = last and last.style.underline and last.end > len(row.text) + 1
    for start, end, style in row.runs:
        if style.inverse or style.bg is not None or (is_fully_underlined and style.underline):
            background = INVERSE if style.bg is None else background_of(style)
            if found and found[-1].end == start and found[-1].background == background:
                start = found.pop().start
            found.append(BackgroundRun(start, end, background))
            if len(found) > TABLE.max_row_backgrounds:
                return []
    return found


def background_at(screen: ScreenText, x: int, y: int) -> Background:
    runs = background_runs(screen.row(y))
    return next((run.background for run in runs if run.start <= x < run.end), NO_BACKGROUND)


def is_bar(screen: ScreenText, y: int, background: Background) -> bool:
    """Tell whether row `y` is a title or status bar: the top or bottom row, mostly in
    `background`.
    """
    if 0 < y < screen.rows - 1:
        return False
    filled = sum(run.end - run.start for run in _runs_with(screen, y, background))
    return 2 * filled > screen.cols


def is_in_body(screen: ScreenText, y: int) -> bool:
    """Tell whether row `y` lies between the title's row and the status rows."""
    return 0 < y < screen.rows - TABLE.status_rows


def may_be_status_row(screen: ScreenText, y: int) -> bool:
    """Tell whether row `y` is the first or one of the last, where status lines and legends are."""
    return not 0 < y < screen.rows - TABLE.foot_rows


def filled_items(screen: ScreenText) -> Iterator[FilledItem]:
    """Yield each piece of text whose background colour differs from that of its surroundings.

    Parts of a status line, or of a legend of keys, are left out.
    """
    rows = {y: runs for y, runs in enumerate(map(background_runs, screen.grid)) if runs}
    # Title and status bars may have the very shape and colour of the selected row.
    repeats = Counter(run for y, runs in rows.items() if is_in_body(screen, y) for run in runs)
    for y, runs in rows.items():
        items: list[FilledItem] = []
        for run in runs:
            if repeats[run] <= TABLE.max_item_rows and (item := _item_at(screen, y, run)):
                if items and _are_one_item(screen, items[-1], item):
                    x = items.pop().span.x
                    item = item._replace(span=Span(x, y, run.end - x))
                items.append(item)
        if not may_be_status_row(screen, y):
            yield from items
        elif not _ends_in_badges(screen, items):
            yield from (item for item in items if not _is_piece_of_bar(item, items))


def text_selection(screen: ScreenText) -> list[Span]:
    """Return a span for each row of the text that is selected in an editor, or an empty list.

    Such a selection is several rows on one background, with the cursor at one end.
    """
    if screen.cursor is None or (screen.prompt_y or 0) >= screen.rows - TABLE.foot_rows:
        return []
    x, y = screen.cursor
    for start, end, background in background_runs(screen.row(y)):
        if not start - 1 <= x <= end or is_bar(screen, y, background):
            continue
        above = list(_filled_rows(screen, y - 1, -1, background))
        below = list(_filled_rows(screen, y + 1, +1, background))
        # On a wrapped line the cursor is not on the outermost row, but it leaves a hole.
        if above and below and background_at(screen, x, y) != NO_BACKGROUND:
            continue
        spans = [*reversed(above), *_filled_rows(screen, y, +1, background)]
        with_words = [span for span in spans if screen.has_words(span.y, span.x, span.columns.stop)]
        is_ragged = len({span.columns.stop for span in spans}) > TABLE.max_pane_ends
        is_pane = not is_ragged and 2 * len(spans) > screen.rows
        if len(with_words) > 1 and not is_pane:
            return with_words
    return []


def _runs_with(screen: ScreenText, y: int, background: Background) -> list[BackgroundRun]:
    return [run for run in background_runs(screen.row(y)) if run.background == background]


def _filled_rows(screen: ScreenText, y: int, step: int, background: Background) -> Iterator[Span]:
    """Yield the span that has `background` in each row from `y` on, until a row lacks it.

    `step` is -1 to go up and +1 to go down.
    """
    while runs := _runs_with(screen, y, background):
        span = Span(runs[0].start, y, runs[-1].end - runs[0].start)
        if span.width == screen.cols and is_bar(screen, y, background):
            return
        yield span
        y += step


def _item_at(screen: ScreenText, y: int, run: BackgroundRun) -> FilledItem | None:
    """Return the text that starts in `run`, a coloured stretch of row `y`, as a `FilledItem`.

    Return None if the colour belongs to a larger area, such as a panel, or began with earlier text.
    """
    start, end, background = run
    if not screen.has_words(y, start, end):
        return _symbol_item(screen, y, run)
    span = Span(start, y, end - start)
    top, run_above = _last_equal_row(screen, y, -1, run)
    bottom, run_below = _last_equal_row(screen, y, +1, run)
    # Two filled rows of columns, with more rows below, are a header and the first item.
    has_columns = top == y - 1 and len(FIELD.findall(screen.line(top), start, end)) > 1
    if has_columns and screen.has_words(y + 1, start, end):
        top, run_above = y, None
    # A chosen completion may touch a status line of its own colour.
    is_surface = (run_above or run_below) and not completes_typing(screen, span)
    if is_surface or bottom - top >= TABLE.max_item_rows:
        return None
    drawn = [row for row in range(top, bottom + 1) if screen.line(row)[start:end].strip()]
    # A line above the words frames a widget, which is coloured whether selected or not.
    return None if drawn[0] < y else FilledItem(span, background, drawn[-1])


def _last_equal_row(
    screen: ScreenText, y: int, step: int, run: BackgroundRun
) -> tuple[int, BackgroundRun | None]:
    """Follow the coloured stretch `run` up or down from row `y`, while rows repeat it exactly.

    Return the last such row's number, and any stretch of that colour that adjoins it in the next
    row.
    """
    last = y
    while True:
        touching = _touching_run(screen, last + step, run)
        if touching != run or abs(last - y) >= TABLE.max_item_rows:
            return last, touching
        last += step


def _symbol_item(screen: ScreenText, y: int, run: BackgroundRun) -> FilledItem | None:
    symbol = leading_symbol(screen.row(y))
    if symbol is None or not run.start <= symbol.start < run.end:
        return None
    span = Span(run.start, y, run.end - run.start)
    return None if is_paired_bracket(screen, span) else FilledItem(span, run.background, y)


def _touching_run(screen: ScreenText, y: int, run: BackgroundRun) -> BackgroundRun | None:
    """Return the stretch of row `y` that has the background of `run` in most of its columns, if
    any.
    """
    for other in _runs_with(screen, y, run.background):
        shared = min(run.end, other.end) - max(run.start, other.start)
        if 2 * shared > run.end - run.start:
            return None if is_bar(screen, y, run.background) else other
    return None


def _are_one_item(screen: ScreenText, left: FilledItem, right: FilledItem) -> bool:
    """Tell whether two coloured texts of a row are columns of one list entry, or parts of one word.

    A search match gives a part of a word another background.
    """
    line, end = screen.line(left.span.y), left.span.columns.stop
    between = line[end : right.span.x]
    if not between:
        return line[end - 1 : end + 1].isalpha()
    return left.background == right.background and between.isspace() and line[end - 1] != " "


def _ends_in_badges(screen: ScreenText, items: list[FilledItem]) -> bool:
    """Tell whether a row's coloured texts look like the segments of a status line.

    They do if there are several, on the screen's last row, and the last reaches the right edge.
    """
    if len(items) < 2:
        return False
    x, y, width = items[-1].span
    return y == screen.rows - 1 and x + width >= screen.cols - 1


def _is_piece_of_bar(item: FilledItem, row: list[FilledItem]) -> bool:
    """Tell whether a coloured text is one of many in `row`, as in a legend of keys or a status
    line.
    """
    backgrounds = [other.background for other in row]
    return max(backgrounds.count(item.background), len(set(backgrounds))) > TABLE.max_bar_pieces
