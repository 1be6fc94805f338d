"""What a piece of text is for: a title, a header, a line number, a clock or a completion."""

import re
from typing import NamedTuple

from textmcp.analysis.selection.sheet import FIELD, WORD, Sheet
from textmcp.core.frame import Span

RULE = re.compile("[─━═┐╮╗┓]")
NUMBER = re.compile(r"[0-9]{1,9}")
DIGIT = re.compile(r"\d")
TIME_OF_DAY = re.compile(r"\d:\d\d")
TICKING = re.compile(r"[\d\W]+")  # the characters of clocks, counters, spinners and meters


class Spelling(NamedTuple):
    has_digits: bool
    is_upper_case: bool
    is_capitalised: bool


def is_title(sheet: Sheet, span: Span) -> bool:
    """Whether it is set into the border of a box."""
    end = len(sheet.line(span.y)[: span.columns.stop].rstrip())
    return RULE.search(sheet.line(span.y), end - 2, end + 3) is not None


def is_header(sheet: Sheet, span: Span) -> bool:
    """Whether it names columns: it has no digits, and is spelled unlike the rows around it."""
    x, y, width = span
    rows = [_fields(sheet.line(y + dy)[x : x + width]) for dy in range(-1, 4)]
    if len(rows[1]) < 2:
        return False
    above, head, *rest = map(_spelling, rows)
    below = list(filter(None, rest))[:2]  # past any rule
    if head is None or head.has_digits or len(below) < 2 or below[0] != below[1]:
        return False
    has_names = head.is_capitalised or (len(rows[1]) > 2 and below[0].has_digits)
    return has_names and below[0] not in (head, above)


def is_line_number(sheet: Sheet, span: Span) -> bool:
    """Whether it is the number in front of a line, which an editor lights up at its cursor."""
    rows = range(span.y - 1, span.y + 2)
    above, number, below = (sheet.text(span._replace(y=y)) for y in rows)
    if not NUMBER.fullmatch(number):
        return False
    neighbours = {str(int(number) - 1), str(int(number) + 1), "1"}  # 1, if they are relative
    has_text = any(sheet.has_words(y, span.columns.stop, sheet.cols) for y in rows)
    return has_text and (above in neighbours or below in neighbours)


def is_paired_bracket(sheet: Sheet, span: Span) -> bool:
    """An editor lights up the bracket at its cursor, and the one that matches it."""
    return bool(sheet.cursor) and span.width == 1 and sheet.text(span) in "[]{}()"


def is_clock(sheet: Sheet, span: Span) -> bool:
    return len(_fields(sheet.text(span))) <= 2 and _is_alone_with(sheet, span, TIME_OF_DAY)


def completes_typing(sheet: Sheet, span: Span) -> bool:
    """A completion menu puts its chosen item in front of the cursor."""
    if sheet.cursor is None:
        return False
    x, y = sheet.cursor
    first_word = sheet.text(span).partition(" ")[0].removesuffix("()")
    return y != span.y and bool(first_word) and sheet.line(y)[:x].endswith(first_word)


def has_ticked(before: Sheet, after: Sheet, span: Span) -> bool:
    """Whether just its numbers have changed, other than in a column of numbers."""
    is_changed = before.text(span) != after.text(span)
    return is_changed and has_same_text(before, after, span) and _is_alone_with(after, span, DIGIT)


def has_same_text(before: Sheet, after: Sheet, span: Span) -> bool:
    """Whether it has the same text, apart from what may tick."""
    old, new = before.text(span), after.text(span)
    return bool(old) and TICKING.sub("", old) == TICKING.sub("", new)


def _is_alone_with(sheet: Sheet, span: Span, pattern: re.Pattern[str]) -> bool:
    """Whether its text has this pattern, and the text above and below does not."""
    x, y, width = span
    found = [bool(pattern.search(sheet.line(y + dy), x, x + width)) for dy in (-1, 0, 1)]
    return found == [False, True, False]


def _fields(text: str) -> list[str]:
    return [field for field in FIELD.findall(text) if WORD.search(field)]


def _spelling(fields: list[str]) -> Spelling | None:
    text, is_capitalised = "".join(fields), not any(map(str.islower, fields))
    return Spelling(bool(DIGIT.search(text)), text.isupper(), is_capitalised) if text else None
