"""What looks selected in one frame, with points for how much.

    2   stands out, but only as a title or a warning would too
    3   stands out among tabs or words
    3.5 is a filled button, or a control under the cursor
    4   is filled or pointed at, in a list

The cursor adds to that. A heading, a table's header and a clock lose points.
"""

import re
from collections.abc import Iterable, Iterator

from textmcp.analysis.selection.bands import bands, text_selection
from textmcp.analysis.selection.fills import filled_items
from textmcp.analysis.selection.labels import labelled_items
from textmcp.analysis.selection.looks import (
    ARROWS,
    CURSOR,
    SELECTED_TEXT,
    Fill,
    Guess,
    Item,
    Pointer,
    border_emphasis,
)
from textmcp.analysis.selection.roles import completes_typing, is_clock, is_header, is_title
from textmcp.analysis.selection.sheet import Sheet
from textmcp.core.frame import Span
from textmcp.core.step import MAX_HIGHLIGHTS

CHECKBOX = r"[\[(][ *xX✓•][\])] +\w[^ │|]*(?: [^ │|]+)*"
BUTTON = r"[<\[] +\w+(?: \w+)* +[>\]]"
CONTROL = re.compile(f"{CHECKBOX}|{BUTTON}")


def guesses(sheet: Sheet, known: Iterable[Guess] = ()) -> list[Guess]:
    """The frame's own, and those `known` from earlier frames, weighed alike."""
    if selected := text_selection(sheet):
        ends = selected if len(selected) <= MAX_HIGHLIGHTS else (selected[0], selected[-1])
        return [Guess(Item(span, SELECTED_TEXT), 4) for span in ends]
    found = [*filled_items(sheet), *labelled_items(sheet), *_control_at_cursor(sheet)]
    found = [guess for guess in found if guess.points > 1]
    return [
        Guess(item, points + _adjustment(sheet, item) - _is_list_heading(sheet, item.span, found))
        for item, points in (*known, *found)
    ]


def starts_list(sheet: Sheet, span: Span) -> bool:
    return not sheet.has_words(span.y - 1, span.x, span.x + span.width)


def in_one_list(sheet: Sheet, one: Span, other: Span) -> bool:
    """Whether they have columns in common, and no blank row between them."""
    start, end = min(one.x, other.x), max(one.x + one.width, other.x + other.width)
    between = range(min(one.y, other.y) + 1, max(one.y, other.y))
    is_aligned = end - start <= one.width + other.width
    return is_aligned and all(sheet.has_words(y, start, end) for y in between)


def is_filled_at_pointer(sheet: Sheet, item: Item) -> bool:
    x, y, _ = item.span
    around_start = sheet.line(y)[max(x - 2, 0) : x + 2]
    return isinstance(item.look, Fill) and any(char in ARROWS + "▌" for char in around_start)


def _control_at_cursor(sheet: Sheet) -> Iterator[Guess]:
    """A button, checkbox or radio button may show its focus by the cursor alone."""
    x, y = sheet.frame.cursor
    for found in CONTROL.finditer(sheet.line(y)):
        span = Span(found.start(), y, len(found[0]))
        if x > span.x and sheet.has_cursor_at_start(span):
            yield Guess(Item(span, CURSOR), 3.1)


def _adjustment(sheet: Sheet, item: Item) -> float:
    span = item.span
    is_above_prompt = sheet.prompt_y is not None and span.y < sheet.prompt_y
    return (
        0.35 * sheet.has_cursor_at_start(span)
        + 0.1 * max(border_emphasis(sheet, span), 0)
        + 1 * is_filled_at_pointer(sheet, item)
        + 3 * completes_typing(sheet, span)
        - 1 * is_above_prompt
        - 1 * is_title(sheet, span)
        - 5 * _is_text_field(sheet, item)
        - 3 * is_header(sheet, span)
        - 3 * is_clock(sheet, span)
    )


def _is_list_heading(sheet: Sheet, span: Span, rivals: list[Guess]) -> bool:
    """Whether it is the first row of a list in which a later row looks selected too."""
    later = (item.span for item, points in rivals if points >= 3 and item.span.y > span.y)
    return starts_list(sheet, span) and any(in_one_list(sheet, span, other) for other in later)


def _is_text_field(sheet: Sheet, item: Item) -> bool:
    """Whether its pointer is a prompt, after which the app draws a cursor of its own."""
    (x, y, width), look = item
    cells = (start for start, end, _ in bands(sheet.row(y)) if end - start == 1)
    is_arrow = isinstance(look, Pointer) and look.char in ARROWS
    return is_arrow and any(x + 1 < start <= x + width for start in cells)
