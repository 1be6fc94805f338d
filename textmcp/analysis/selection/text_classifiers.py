"""This module tells whether a span is a title, a table's header, a line number, a clock or a
completion.
"""

import re
from typing import NamedTuple

from textmcp.analysis.selection.feature_table import TABLE
from textmcp.analysis.selection.screen_text import FIELD, WORD, ScreenText
from textmcp.core.frame import Region, Span

TOP_BORDER = re.compile("[─━═┐╮╗┓]")
NUMBER = re.compile(r"[0-9]{1,9}")
DIGIT = re.compile(r"\d")
TIME_OF_DAY = re.compile(r"\d:\d\d")
TICKING = re.compile(r"[\d\W]+")  # Clocks, counters, spinners and meters are made of these.


class Spelling(NamedTuple):
    has_digits: bool
    is_upper_case: bool
    is_capitalised: bool


def is_title(screen: ScreenText, span: Span) -> bool:
    """Tell whether a span is set into the border of a box."""
    line = screen.line(span.y)
    end = len(line[: span.columns.stop].rstrip())
    # The span itself may end in a stroke and a bracket.
    return TOP_BORDER.search(line, end - 2, end + TABLE.border_reach) is not None


def is_header(screen: ScreenText, span: Span) -> bool:
    """Tell whether a span is a table's header row.

    A header has no digits, and differs from the rows below in its use of capitals or digits.
    """
    x, y, width = span

    def fields_at(row: int) -> list[str]:
        return _fields(screen.line(row)[x : x + width])

    names = fields_at(y)
    header = _spelling(names)
    if len(names) < 2 or header is None or header.has_digits:
        return False
    spellings = (_spelling(fields_at(y + 1 + n)) for n in range(TABLE.header_rows_below))
    below = list(filter(None, spellings))  # This skips a ruled line.
    if len(below) < 2 or below[0] != below[1]:
        return False
    body = below[0]
    names_numbers = len(names) >= TABLE.min_lower_case_headers and body.has_digits
    above = _spelling(fields_at(y - 1))
    return (header.is_capitalised or names_numbers) and body not in (header, above)


def is_line_number(screen: ScreenText, span: Span) -> bool:
    """Tell whether a span is the number in front of a line, which an editor may light up."""
    rows = range(span.y - 1, span.y + 2)
    above, number, below = (screen.text(span._replace(y=y)) for y in rows)
    if not NUMBER.fullmatch(number):
        return False
    # With relative numbering, both neighbours are 1.
    neighbours = {str(int(number) - 1), str(int(number) + 1), "1"}
    has_text = any(screen.has_words(y, span.columns.stop, screen.cols) for y in rows)
    return has_text and (above in neighbours or below in neighbours)


def is_paired_bracket(screen: ScreenText, span: Span) -> bool:
    """Tell whether a span may be a bracket that an editor lights up to match the one at the
    cursor.
    """
    return bool(screen.cursor) and span.width == 1 and screen.text(span) in "[]{}()"


def is_clock(screen: ScreenText, span: Span) -> bool:
    is_short = len(_fields(screen.text(span))) <= TABLE.max_clock_fields
    return is_short and _is_alone_with(screen, span, TIME_OF_DAY)


def completes_typing(screen: ScreenText, span: Span) -> bool:
    """Tell whether a span looks like the chosen entry of a completion menu.

    It does if its first word is also right before the cursor, on another row.
    """
    if screen.cursor is None:
        return False
    x, y = screen.cursor
    first_word = screen.text(span).partition(" ")[0].removesuffix("()")
    return y != span.y and bool(first_word) and screen.line(y)[:x].endswith(first_word)


def has_ticked(before: ScreenText, after: ScreenText, span: Span) -> bool:
    """Tell whether a span looks like a clock or counter: only its digits or symbols have changed.

    A span with digits right above or below it is in a column of numbers, and does not count.
    """
    is_changed = before.text(span) != after.text(span)
    return is_changed and has_same_text(before, after, span) and _is_alone_with(after, span, DIGIT)


def has_same_text(before: ScreenText, after: ScreenText, span: Span) -> bool:
    """Tell whether a span has the same text on both screens, apart from digits and symbols."""
    old, new = before.text(span), after.text(span)
    return bool(old) and TICKING.sub("", old) == TICKING.sub("", new)


def holds_old_text(before: ScreenText, after: ScreenText, area: Region) -> bool:
    """Tell whether most of an area's rows of words were there on the earlier screen too."""
    x, top, width, height = area

    def texts(screen: ScreenText, rows: range) -> list[str]:
        letters = (TICKING.sub("", screen.text(Span(x, y, width))) for y in rows)
        return list(filter(None, letters))

    # Text moves down a row to make room for a border that had none.
    old, new = texts(before, range(top - 1, top + height)), texts(after, range(top, top + height))
    return 2 * sum(text in old for text in new) > len(new)


def _is_alone_with(screen: ScreenText, span: Span, pattern: re.Pattern[str]) -> bool:
    """Tell whether a span matches a pattern, while the cells above and below it do not."""
    x, y, width = span
    above, own, below = (pattern.search(screen.line(y + dy), x, x + width) for dy in (-1, 0, 1))
    return bool(own) and not above and not below


def _fields(text: str) -> list[str]:
    return [field for field in FIELD.findall(text) if WORD.search(field)]


def _spelling(fields: list[str]) -> Spelling | None:
    text = "".join(fields)
    if not text:
        return None
    is_capitalised = not any(map(str.islower, fields))
    return Spelling(bool(DIGIT.search(text)), text.isupper(), is_capitalised)
