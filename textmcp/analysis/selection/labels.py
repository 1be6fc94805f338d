"""Guesses at a selection with no fill: one label has a pointer, or a style unlike the rest."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from textmcp.analysis.selection.looks import (
    ARROWS,
    BULLETS,
    LEAD,
    NEIGHBOURS,
    POINTER,
    Guess,
    Item,
    Look,
    Pointer,
    emphasis,
    fill_of,
    text_style_of,
)
from textmcp.analysis.selection.roles import is_line_number
from textmcp.analysis.selection.sheet import CACHED_ROWS, WORD, Sheet, TextRow
from textmcp.core.frame import PLAIN, Span, Style

MAX_RUNS = 24  # a row with more runs or labels is not an item of a plain menu
MAX_LABELS = 12
MAX_GAP = 2  # from one item's row to the next
MAX_ODD = 2  # where more labels are unlike their neighbours, the colours mean something else
MIN_INDENT = 2  # of a menu; a bold line nearer the edge is a title
NEAR = 12  # rows from the cursor to the farthest item of its menu that is looked at
AFTER_ARROW = 4.5  # points

BORDERS = "|│┃║▌"
LEADING_POINTER = re.compile(rf"[{BORDERS}] *\W{{0,3}}[{ARROWS}{BULLETS}]")
ANSWERS = re.compile(r"\b\w+(?: / (?:\W )?\w+){1,4}$")
BRACKETS = frozenset("[<(")
LABEL = re.compile(r"\w[^ |─-▟]*(?: [^ |─-▟[<][^ |─-▟]*)*")


class Label(NamedTuple):
    """Words that no border or gap parts."""

    start: int
    end: int
    style: Style | None  # None if it changes on the way, as in source code
    lead: str  # the symbols in front of it
    is_first: bool  # in its row, or after a border


Column = dict[int, Label]  # labels that start under one another, by their rows


def labelled_items(sheet: Sheet) -> Iterator[Guess]:
    typing_y, near = _rows_near_cursor(sheet)
    rows = {y: row for y in near if y >= sheet.finished_rows and (row := sheet.row(y)).text}
    if not any(row.runs or LEADING_POINTER.search("│" + row.text) for row in rows.values()):
        return
    labels = {y: _labels(row) for y, row in rows.items()}
    odd: list[Guess] = []
    for column in _columns(labels):
        # Away from the line that is being typed, a coloured line or a bullet is mere text.
        is_near_typing = typing_y is None or typing_y in column or sheet.prompt_y == min(column) - 1
        if pointed := list(_pointed_at(sheet, column)):
            yield from (guess for guess in pointed if is_near_typing or guess.points == AFTER_ARROW)
        elif is_near_typing:
            odd += _odd_in_column(sheet, column)
    for y in labels:
        if typing_y in (None, y) and y < sheet.rows - 1:
            odd += _odd_in_row(sheet, labels, y)
    odd += _toggle(sheet)
    if len(odd) <= MAX_ODD:
        yield from odd


def _rows_near_cursor(sheet: Sheet) -> tuple[int | None, range]:
    """The row that is being typed on, if there is one, and the rows where its menu could be."""
    if sheet.cursor:
        x, y = sheet.cursor
        is_after_words = y == sheet.prompt_y or sheet.has_words(y, 0, x)
        if is_after_words and not sheet.has_words(y, x, x + 2):
            return y, range(y - NEAR, y + NEAR + 1)
        # In an editor a menu is unlikely, and each key may bring a page of new rows.
        if sheet.has_words(y, x, sheet.cols) or (not sheet.line(y) and sheet.line(y + 1)):
            return y, range(y - NEIGHBOURS, y + NEIGHBOURS + 1)
    return None, range(sheet.rows)


@lru_cache(maxsize=CACHED_ROWS)
def _labels(row: TextRow) -> list[Label]:
    labels: list[Label] = []
    last_end = 0
    for found in LABEL.finditer(row.text):
        if len(labels) == MAX_LABELS or len(row.runs) > MAX_RUNS:
            return []
        start, end = found.span()
        gap = row.text[last_end:start]
        is_first = not labels or any(border in gap for border in BORDERS)
        lead, last_end = gap[-LEAD:].replace(" ", ""), end
        labels.append(Label(start, end, _sole_style(row, start, end), lead, is_first))
    return labels


def _sole_style(row: TextRow, start: int, end: int) -> Style | None:
    for run in row.runs:
        if run.end > start and run.start < end:
            return run.style if run.start <= start and end <= run.end else None
    return PLAIN


def _columns(labels: dict[int, list[Label]]) -> Iterator[Column]:
    by_start: dict[int, list[Column]] = defaultdict(list)
    for y, row in labels.items():
        for label in row:
            if label.is_first:
                columns = by_start[label.start]
                if not columns or y - next(reversed(columns[-1])) > MAX_GAP:
                    columns.append({})
                columns[-1][y] = label
    return (column for columns in by_start.values() for column in columns if len(column) > 1)


def _pointed_at(sheet: Sheet, column: Column) -> Iterator[Guess]:
    """The items, of one or two rows, that have a pointer or a side bar which the others lack."""
    rows_with: dict[str, list[int]] = defaultdict(list)
    for y, label in column.items():
        if y == sheet.prompt_y:
            continue
        if pointer := POINTER.search(label.lead.lstrip(BORDERS)):
            rows_with[pointer[0]].append(y)
        elif label.lead and label.lead[-1] in BORDERS:
            rows_with[label.lead].append(y)
    for symbol, (y, *more) in rows_with.items():
        label, others = column[y], [column[row] for row in column if row not in (y, *more)]
        if not others or more not in ([], [y + 1]) or (more and symbol in ARROWS):
            continue
        # The first of the others may be a heading, which often shares the pointer's colour.
        usual = {other.style for other in others[len(others) > 1 :]}
        has_own_style = label.style is not None and label.style not in usual
        has_room = any(len(other.lead) < len(label.lead) for other in others)
        is_lone = not more and label.lead.lstrip(BORDERS + "-=").rfind(symbol) == 0
        is_pointer = symbol[-1] not in BORDERS
        is_side_bar = {other.lead for other in others} == {symbol[:-1]}
        if symbol in ARROWS and has_room and is_lone:
            yield _guess(sheet, y, label, Pointer(symbol), AFTER_ARROW)
        elif has_own_style and (is_pointer or is_side_bar):
            yield _guess(sheet, y, label, Pointer(symbol[-1]), 4)
        elif is_pointer and not (more or sheet.cursor):
            yield _guess(sheet, y, label, Pointer(symbol), 2)


def _odd_in_column(sheet: Sheet, column: Column) -> Iterator[Guess]:
    """The one item that is unlike the rest, which may have a heading above them."""
    for rows in (list(column), list(column)[1:]):
        if (odd := _odd_one([column[y] for y in rows])) is None:
            continue
        index, look = odd
        y, label = rows[index], column[rows[index]]
        gaps = [below - above for above, below in pairwise(rows)]
        is_set_apart = (index == 0 or len(rows) == 2) and gaps[0] > min(gaps[1:], default=1)
        usual = column[rows[index - 1]].style or PLAIN
        is_only_bold = (label.style or PLAIN)._replace(bold=False, underline=False) == usual
        has_columns = sum(other.style == label.style for other in _labels(sheet.row(y))) > 2
        is_heading = index == 0 and is_only_bold and (label.start < MIN_INDENT or has_columns)
        is_question = sheet.line(y)[label.end - 1] in ":?"
        is_answer = "?" in sheet.line(rows[0] - 1) or sheet.line(sheet.finished_rows)[:2] == "? "
        guess = _guess(sheet, y, label, look, 3 if usual.dim or is_answer else 2.5)
        if not (
            is_set_apart or is_heading or is_question or is_line_number(sheet, guess.item.span)
        ):
            yield guess
            return


def _odd_in_row(sheet: Sheet, labels: dict[int, list[Label]], y: int) -> Iterator[Guess]:
    """The odd one in a row of tabs, buttons or radio buttons, as opposed to a row of a table."""
    row = labels[y]
    if len(row) > 2 or (len(row) == 2 and row[1].lead[-1:] in BRACKETS):
        odd, neighbours = _odd_one(row), [*labels.get(y - 1, ()), *labels.get(y + 1, ())]
        pairs = ((label, other) for label in row[1:] for other in neighbours)
        if odd and not any(a.start == b.start or a.end == b.end for a, b in pairs):
            yield _guess(sheet, y, row[odd[0]], odd[1], 2.5)


def _toggle(sheet: Sheet) -> Iterator[Guess]:
    """The chosen one of an inline question's answers, as in `Water? no / yes`."""
    y = sheet.frame.cursor[1]
    if sheet.cursor is None and (answers := ANSWERS.search(sheet.line(y))):
        words = WORD.finditer(sheet.line(y), answers.start())
        spans = (word.span() for word in words if word[0] != "/")
        labels = [Label(a, b, _sole_style(sheet.row(y), a, b), "", False) for a, b in spans]
        if odd := _odd_one(labels):
            start, end, *_ = labels[odd[0]]
            yield Guess(Item(Span(start, y, end - start), odd[1]), 3)


def _odd_one(labels: Sequence[Label]) -> tuple[int, Look] | None:
    """Which label has a style of its own, no weaker than the one that all the others share."""
    styles = [label.style for label in labels if label.style]
    if len(styles) < len(labels) or len(kinds := set(styles)) != 2:
        return None
    usual, odd = sorted(kinds, key=lambda style: (-styles.count(style), emphasis(style)))
    gain = emphasis(odd) - emphasis(usual)
    stands_out = styles.count(odd) == 1 and (gain > 0 or (gain == 0 and len(styles) > 2))
    if stands_out and fill_of(odd) == fill_of(usual):
        return styles.index(odd), text_style_of(odd)
    return None


def _guess(sheet: Sheet, y: int, label: Label, look: Look, points: float) -> Guess:
    """The label, and what is drawn as one with it: a pointer, brackets, further columns."""
    row = sheet.row(y)
    start, end = next(((a, b) for a, b, _ in row.runs if a <= label.start < b), label[:2])
    if pointer := POINTER.search(row.text, label.start - LEAD, label.start):
        start, end = min(start, pointer.start()), max(end, label.end)
    return Guess(Item(Span(start, y, end - start), look), points)
