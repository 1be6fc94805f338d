"""This module gathers all the text that looks selected in one frame, and scores each piece."""

import re
from collections.abc import Iterable, Iterator

from textmcp.analysis.selection.background_candidates import background_candidates
from textmcp.analysis.selection.backgrounds import background_runs, text_selection
from textmcp.analysis.selection.feature_table import TABLE
from textmcp.analysis.selection.label_candidates import label_candidates
from textmcp.analysis.selection.markers import (
    ARROWS,
    CURSOR,
    SELECTED_TEXT,
    Background,
    Candidate,
    Item,
    Pointer,
    border_emphasis,
)
from textmcp.analysis.selection.screen_text import ScreenText
from textmcp.analysis.selection.text_classifiers import (
    completes_typing,
    is_clock,
    is_header,
    is_title,
)
from textmcp.core.frame import Span
from textmcp.core.step import MAX_HIGHLIGHTS

CHECKBOX = r"[\[(][ *xX✓•][\])] +\w[^ │|]*(?: [^ │|]+)*"
BUTTON = r"[<\[] +\w+(?: \w+)* +[>\]]"
CONTROL = re.compile(f"{CHECKBOX}|{BUTTON}")


def frame_candidates(screen: ScreenText, learned: Iterable[Candidate] = ()) -> list[Candidate]:
    """Return each piece of text that may be selected on `screen`, with a score for how
    likely that is.

    `learned` adds candidates that earlier frames suggest. All scores are adjusted for context: a
    title or a clock loses points, for example.
    """
    if selected := text_selection(screen):
        spans = selected if len(selected) <= MAX_HIGHLIGHTS else (selected[0], selected[-1])
        return [Candidate(Item(span, SELECTED_TEXT), TABLE.selected_text) for span in spans]
    found = [*background_candidates(screen), *label_candidates(screen), *_control_at_cursor(screen)]
    found = [candidate for candidate in found if candidate.points > TABLE.min_candidate]
    weighed = []
    for item, points in (*learned, *found):
        points += _context_points(screen, item)
        points += TABLE.list_heading * _is_list_heading(screen, item.span, found)
        weighed.append(Candidate(item, points))
    return weighed


def starts_list(screen: ScreenText, span: Span) -> bool:
    """Tell whether a span could be the first row of a list, as no words are right above it."""
    return not screen.has_words(span.y - 1, span.x, span.x + span.width)


def in_one_list(screen: ScreenText, one: Span, other: Span) -> bool:
    """Tell whether two spans seem to be in one list: they share columns, with no blank row
    between.
    """
    start, end = min(one.x, other.x), max(one.x + one.width, other.x + other.width)
    between = range(min(one.y, other.y) + 1, max(one.y, other.y))
    is_aligned = end - start <= one.width + other.width
    return is_aligned and all(screen.has_words(y, start, end) for y in between)


def is_filled_with_pointer(screen: ScreenText, item: Item) -> bool:
    """Tell whether an item is marked by a background, and also has an arrow or bar at its start."""
    x, y, _ = item.span
    reach = TABLE.filled_pointer_reach
    around_start = screen.line(y)[max(x - reach, 0) : x + reach]
    has_pointer = any(char in ARROWS + "▌" for char in around_start)
    return isinstance(item.marker, Background) and has_pointer


def _control_at_cursor(screen: ScreenText) -> Iterator[Candidate]:
    """Yield the button, checkbox or radio button that the cursor is on, as a possible selection.

    Some programs show the focus only by putting the cursor there.
    """
    x, y = screen.frame.cursor
    for found in CONTROL.finditer(screen.line(y)):
        span = Span(found.start(), y, len(found[0]))
        if x > span.x and screen.has_cursor_at_start(span):
            yield Candidate(Item(span, CURSOR), TABLE.control_at_cursor)


def _context_points(screen: ScreenText, item: Item) -> float:
    """Return what to add to a possible selection's score for its text and its place on the screen.

    For example, it gains if the cursor is on it, and loses if it is a title or a clock.
    """
    span = item.span
    is_above_prompt = screen.prompt_y is not None and span.y < screen.prompt_y
    return (
        TABLE.cursor_at_start * screen.has_cursor_at_start(span)
        + TABLE.lit_border * max(border_emphasis(screen, span), 0)
        + TABLE.filled_with_pointer * is_filled_with_pointer(screen, item)
        + TABLE.completion * completes_typing(screen, span)
        + TABLE.above_prompt * is_above_prompt
        + TABLE.title * is_title(screen, span)
        + TABLE.text_field * _is_text_field(screen, item)
        + TABLE.table_header * is_header(screen, span)
        + TABLE.clock * is_clock(screen, span)
    )


def _is_list_heading(screen: ScreenText, span: Span, rivals: list[Candidate]) -> bool:
    """Tell whether a span is the first row of a list in which a later row looks selected too."""
    later = (item.span for item, points in rivals if points >= TABLE.clear and item.span.y > span.y)
    return starts_list(screen, span) and any(in_one_list(screen, span, other) for other in later)


def _is_text_field(screen: ScreenText, item: Item) -> bool:
    """Tell whether the arrow before an item, such as `>`, is a text field's prompt and not
    a pointer.

    The sign of that is one coloured cell after it, which is a cursor that the app draws.
    """
    (x, y, width), marker = item
    if not (isinstance(marker, Pointer) and marker.char in ARROWS):
        return False
    filled_cells = (run.start for run in background_runs(screen.row(y)) if run.end - run.start == 1)
    return any(x + 1 < cell <= x + width for cell in filled_cells)
