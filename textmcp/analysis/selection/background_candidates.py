"""This module finds and scores text that may be selected, as its background colour stands out.

Inverse video counts as a background. An "item" here is such a piece of text: a `FilledItem`.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from textmcp.analysis.selection.backgrounds import (
    FilledItem,
    background_at,
    background_runs,
    filled_items,
    is_bar,
    is_in_body,
    may_be_status_row,
)
from textmcp.analysis.selection.feature_table import TABLE
from textmcp.analysis.selection.markers import INVERSE, NO_BACKGROUND, Background, Candidate, Item
from textmcp.analysis.selection.screen_text import FIELD, ScreenText
from textmcp.analysis.selection.text_classifiers import is_line_number
from textmcp.core.frame import Span
from textmcp.terminal.palette import default_colours, rgb

ANSI_COLOURS = range(16)

BRACKETED = re.compile(r"[<\[].*[>\]]")
CHORD = re.compile(r"(?i:\^|[MC]-|(?:ctrl|alt)[-+ ]?)\S+")
KEY = re.compile(r".|F\d+|(?i:esc|enter|tab)")
TREE_BRANCH = re.compile(r"[├└]─{1,3} ?[^─]")
WIDE_GAP = re.compile(rf"\S {{{TABLE.status_gap},}}\S")


def background_candidates(screen: ScreenText) -> Iterator[Candidate]:
    """Yield each piece of text whose background stands out, scored by how selected it looks.

    A background that recurs scores less, since it suggests stripes, badges or search matches.
    """
    found = list(islice(filled_items(screen), TABLE.max_filled_items))
    body = [item for item in found if is_in_body(screen, item.span.y)]
    same_background = Counter(item.background for item in body)
    same_column = Counter((item.background, item.span.x) for item in body)
    same_text = Counter((item.background, screen.text(item.span).lower()) for item in found)
    for item in found:
        span, background, _ = item
        if same_text[background, screen.text(span).lower()] > 1:
            continue
        x, y, width = span
        is_padded = "  " in screen.line(y)[x : x + width].ljust(width)  # A badge never is.
        alike = same_column[background, x] if is_padded else same_background[background]
        repeats = max(alike - TABLE.free_repeats, 0)
        points = _points(screen, item) + TABLE.filled_repeat * repeats
        yield Candidate(Item(span, background), points)


def _points(screen: ScreenText, item: FilledItem) -> float:
    """Return a score for how selected a text on a coloured background looks.

    The score depends on the colour's contrast, and on whether the text is in a list, a button or a
    tab.
    """
    span, background, _ = item
    x, y, width = span
    gaps = _gaps_to_siblings(screen, item)
    contrast = _contrast(background, _surrounding_background(screen, item))
    is_gutter = contrast < TABLE.gutter_contrast and is_line_number(screen, span)
    if is_gutter or _is_decoration(screen, item, has_siblings=bool(gaps)):
        return 0
    points = (
        TABLE.filled + TABLE.filled_contrast * contrast + TABLE.filled_width * width / screen.cols
    )
    if is_bar(screen, y, background) or not screen.has_words(y, x, x + width):
        return points
    if 1 in gaps:
        return points + TABLE.filled_in_list
    if _is_button(screen, span):
        return points + TABLE.filled_button
    if _has_words_beside(screen, span):
        return points + TABLE.filled_tab * (contrast > TABLE.faint_contrast)
    if gaps:
        return points + TABLE.filled_in_spaced_list
    title_rows = TABLE.inverse_title_rows if background == INVERSE else TABLE.title_rows
    return 0 if y < title_rows or _is_at_foot(screen, y) else points


def _is_decoration(screen: ScreenText, item: FilledItem, *, has_siblings: bool) -> bool:
    """Tell whether a text has a coloured background for some reason other than being selected.

    It may be a pop-up, a banner, a cursor that the app draws, a status line or a key hint.
    """
    x, y, width = item.span
    text = screen.text(item.span)
    is_pop_up_or_banner = item.last_y > y and (screen.cursor or not has_siblings)
    is_drawn_cursor = width == 1 and not text.isdigit() and screen.has_words(y, x, x + width)
    if is_pop_up_or_banner or is_drawn_cursor:
        return True
    if has_siblings:
        return False
    is_status_line = is_bar(screen, y, item.background) or _is_spread_out(screen, item.span)
    is_legend_key = CHORD.fullmatch(text) or (_is_at_foot(screen, y) and KEY.fullmatch(text))
    return bool(is_status_line or is_legend_key)


def _is_at_foot(screen: ScreenText, y: int) -> bool:
    return y >= screen.rows - TABLE.foot_rows


def _is_button(screen: ScreenText, span: Span) -> bool:
    x, y, width = span
    left, right = background_at(screen, x - 1, y), background_at(screen, x + width, y)
    is_in_window = left == right and left not in (NO_BACKGROUND, background_at(screen, 0, y))
    if is_in_window and width < TABLE.tab_reach:
        return True
    return bool(BRACKETED.fullmatch(screen.text(span))) and not _is_at_foot(screen, y)


def _has_words_beside(screen: ScreenText, span: Span) -> bool:
    start, end, reach = span.x, span.columns.stop, TABLE.tab_reach
    return screen.has_words(span.y, start - reach, start) or screen.has_words(
        span.y, end, end + reach
    )


def _gaps_to_siblings(screen: ScreenText, item: FilledItem) -> set[int]:
    """Return the distances in rows from `item` to the list entries above and below it, if any."""
    above = _gap_to_sibling(screen, item.span, item.span.y, -1)
    below = _gap_to_sibling(screen, item.span, item.last_y, +1)
    return {gap for gap in (above, below) if gap}


def _gap_to_sibling(screen: ScreenText, span: Span, from_y: int, step: int) -> int | None:
    """Return the distance from row `from_y` to the next row with words, if they line up
    with `span`.

    `step` is -1 to look up and +1 to look down. Return None if no such row is near.
    """
    x, y, width = span
    for gap in range(1, TABLE.max_item_gap + 1):
        other = from_y + step * gap
        if other == screen.prompt_y:
            break
        if screen.has_words(other, x, x + width):
            is_status_row = max(other, y) >= screen.rows - TABLE.status_rows
            is_legend = len(background_runs(screen.row(other))) > TABLE.max_non_legend_runs
            is_footer = is_status_row and (is_legend or _is_spread_out(screen, span))
            return gap if not is_footer and _lines_up(screen, span, other) else None
    return None


def _lines_up(screen: ScreenText, span: Span, other_y: int) -> bool:
    """Tell whether the text in `span` is aligned with row `other_y`, as entries of one list are.

    At least half of its groups of words must start or end where a group of that row does. An entry
    of a drawn tree always lines up, and so do two lone groups that are centred on each other.
    """
    x, y, width = span
    if TREE_BRANCH.search(screen.line(y), x, x + width):
        return True
    own = [field.span() for field in FIELD.finditer(screen.line(y), x, x + width)]
    others = [field.span() for field in FIELD.finditer(screen.line(other_y), x)]
    if len(own) == len(others) == 1:
        centre_offset = abs(sum(own[0]) - sum(others[0])) / 2
        if centre_offset <= TABLE.max_centre_offset:
            return True
    starts, ends = map(set, zip(*others, strict=True))
    aligned = sum(start in starts or end in ends for start, end in own)
    # A status line starts at the left edge, as any text does, so half is not enough for it.
    return 2 * aligned > len(own) if may_be_status_row(screen, y) else 2 * aligned >= len(own)


def _is_spread_out(screen: ScreenText, span: Span) -> bool:
    """Tell whether a span is wide like a status line, with its text split or on the right."""
    x, y, width = span
    if width < TABLE.status_min_width * screen.cols:
        return False
    is_on_right = not screen.has_words(y, x, x + int(TABLE.status_blank_start * width))
    return is_on_right or bool(WIDE_GAP.search(screen.text(span)))


def _surrounding_background(screen: ScreenText, item: FilledItem) -> Background:
    """Return the commonest background in the rows around `item`, not counting the item's colour."""
    x, y, width = item.span
    rows = range(y - TABLE.neighbour_rows, y + TABLE.neighbour_rows + 1)
    column = (background_at(screen, x + width // 2, row) for row in rows)
    others = [background for background in column if background != item.background]
    return max(others, key=others.count, default=NO_BACKGROUND)


def _contrast(one: Background, other: Background) -> float:
    """Return the contrast of two backgrounds, from 0 if they are equal to 1 if clearly unlike."""
    if INVERSE in (one, other) or (one.colour in ANSI_COLOURS and other.colour in ANSI_COLOURS):
        return float(one != other)  # The terminal's theme decides what these look like.
    default = default_colours("dark")[1]
    first, second = (default if each.colour is None else rgb(each.colour) for each in (one, other))
    distance = max(abs(a - b) for a, b in zip(first, second, strict=True))
    return min(distance / TABLE.full_contrast_distance, 1)
