"""Guesses at a selection that is shown by a background colour, or in inverse video."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from textmcp.analysis.selection.bands import MAX_HEIGHT, Patch, bands, fill_at, is_bar, patches
from textmcp.analysis.selection.looks import INVERSE, NO_FILL, Fill, Guess, Item
from textmcp.analysis.selection.roles import is_line_number
from textmcp.analysis.selection.sheet import FIELD, FOOT_ROWS, Sheet
from textmcp.core.frame import Span
from textmcp.terminal.palette import default_colours, rgb

MAX_PATCHES = 64
REACH = 32  # cells from a button or a tab to the next
ANSI_COLOURS = range(16)

BRACKETED = re.compile(r"[<\[].*[>\]]")
CHORD = re.compile(r"(?i:\^|[MC]-|(?:ctrl|alt)[-+ ]?)\S+")
KEY = re.compile(r".|F\d+|(?i:esc|enter|tab)")
BRANCH = re.compile(r"[├└]─{1,3} ?[^─]")
SPREAD_OUT = re.compile(r"\S {10,}\S")


def filled_items(sheet: Sheet) -> Iterator[Guess]:
    found = list(islice(patches(sheet), MAX_PATCHES))
    body = [patch for patch in found if 0 < patch.span.y < sheet.rows - 2]
    same_fill = Counter(patch.fill for patch in body)
    same_column = Counter((patch.fill, patch.span.x) for patch in body)
    same_text = Counter((patch.fill, sheet.text(patch.span).lower()) for patch in found)
    for patch in found:
        # What recurs is a pattern, such as stripes, badges or the matches of a search.
        if same_text[patch.fill, sheet.text(patch.span).lower()] < 2:
            x, y, width = patch.span
            is_padded = "  " in sheet.line(y)[x : x + width].ljust(width)  # as no badge is
            alike = same_column[patch.fill, x] if is_padded else same_fill[patch.fill]
            repeats = max(alike - 2, 0)
            yield Guess(Item(patch.span, patch.fill), _points(sheet, patch) - repeats)


def _points(sheet: Sheet, patch: Patch) -> float:
    """A filled item starts from 1 to 2, by its contrast. Its surroundings decide the rest."""
    span, fill, last_y = patch
    (x, y, width), text = span, sheet.text(span)
    gaps = {_gap_to_sibling(sheet, patch, y, -1), _gap_to_sibling(sheet, patch, last_y, +1)} - {0}
    contrast, is_at_foot = _contrast(fill, _ground(sheet, patch)), y >= sheet.rows - FOOT_ROWS
    is_symbol = not sheet.has_words(y, x, x + width)
    is_pop_up_or_banner = last_y > y and (sheet.cursor or not gaps)
    is_drawn_cursor = width == 1 and not text.isdigit() and not is_symbol
    is_status_line = not gaps and (is_bar(sheet, y, fill) or _is_spread_out(sheet, span))
    is_legend_key = not gaps and (CHORD.fullmatch(text) or (is_at_foot and KEY.fullmatch(text)))
    is_gutter = contrast < 0.5 and is_line_number(sheet, span)
    if is_pop_up_or_banner or is_drawn_cursor or is_status_line or is_legend_key or is_gutter:
        return 0
    points = 1 + contrast + 0.09 * width / sheet.cols  # of two that tie, the wider is the row
    if is_bar(sheet, y, fill) or is_symbol:
        return points
    if 1 in gaps:
        return points + 2  # in a list
    left, right = fill_at(sheet, x - 1, y), fill_at(sheet, x + width, y)
    is_in_window = width < REACH and left == right not in (NO_FILL, fill_at(sheet, 0, y))
    if is_in_window or (BRACKETED.fullmatch(text) and not is_at_foot):
        return points + 1.4  # a button
    if sheet.has_words(y, x - REACH, x) or sheet.has_words(y, x + width, x + width + REACH):
        return points + (contrast > 0.35)  # a tab, or if it is faint, code in a sentence
    if gaps:
        return points + 0.9  # in a list with blank rows
    title_rows = 1 if fill == INVERSE else 2
    return 0 if y < title_rows or is_at_foot else points


def _gap_to_sibling(sheet: Sheet, patch: Patch, edge: int, step: int) -> int:
    """How many rows up or down the next words are, if they line up with these; else 0."""
    x, y, width = patch.span
    for gap in (1, 2):
        other = edge + step * gap
        if other == sheet.prompt_y:
            break
        if sheet.has_words(other, x, x + width):
            is_at_foot = max(other, y) >= sheet.rows - 2
            is_legend = len(bands(sheet.row(other))) > MAX_HEIGHT
            is_footer = is_at_foot and (is_legend or _is_spread_out(sheet, patch.span))
            return gap if not is_footer and _lines_up(sheet, patch.span, other) else 0
    return 0


def _lines_up(sheet: Sheet, span: Span, other: int) -> bool:
    """Whether at least half of its fields start or end where those of another row do."""
    x, y, width = span
    if BRANCH.search(sheet.line(y), x, x + width):
        return True  # in a tree
    mine = [field.span() for field in FIELD.finditer(sheet.line(y), x, x + width)]
    theirs = [field.span() for field in FIELD.finditer(sheet.line(other), x)]
    if len(mine) == len(theirs) == 1 and abs(sum(mine[0]) - sum(theirs[0])) <= 1:
        return True  # centred
    starts, ends = map(set, zip(*theirs, strict=True))
    aligned = sum(start in starts or end in ends for start, end in mine)
    # A status line starts at the left edge, as any text does, so half is not enough for it.
    may_be_status = not 0 < y < sheet.rows - FOOT_ROWS
    return 2 * aligned >= len(mine) + may_be_status


def _is_spread_out(sheet: Sheet, span: Span) -> bool:
    """Whether it is wide, with a gap in its text or all of that on the right, as a status line."""
    x, y, width = span
    is_on_right = not sheet.has_words(y, x, x + 2 * width // 3)
    return 3 * width >= sheet.cols and (is_on_right or bool(SPREAD_OUT.search(sheet.text(span))))


def _ground(sheet: Sheet, patch: Patch) -> Fill:
    """The commonest other fill above and below."""
    x, y, width = patch.span
    column = (fill_at(sheet, x + width // 2, y + dy) for dy in range(-MAX_HEIGHT, MAX_HEIGHT + 1))
    fills = [fill for fill in column if fill != patch.fill]
    return max(fills, key=fills.count, default=NO_FILL)


def _contrast(one: Fill, other: Fill) -> float:
    """From 0 for the same fill, to 1 for clearly different ones."""
    if INVERSE in (one, other) or (one.colour in ANSI_COLOURS and other.colour in ANSI_COLOURS):
        return one != other  # whatever the terminal's theme makes of them
    paper = default_colours("dark")[1]
    a, b = (paper if fill.colour is None else rgb(fill.colour) for fill in (one, other))
    return min(max(abs(p - q) for p, q in zip(a, b, strict=True)) / 128, 1)
