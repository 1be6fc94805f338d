"""This module finds text that looks selected by a pointer such as `>`, or by an unusual style.

Text that stands out by its background colour is left to `background_candidates`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from textmcp.analysis.selection.feature_table import TABLE
from textmcp.analysis.selection.markers import (
    ARROWS,
    BULLETS,
    POINTER,
    Candidate,
    Item,
    Marker,
    Pointer,
    background_of,
    emphasis,
    text_style_of,
)
from textmcp.analysis.selection.screen_text import WORD, ScreenText, TextRow
from textmcp.analysis.selection.text_classifiers import is_line_number
from textmcp.core.frame import PLAIN, Span, Style

BORDERS = "|│┃║▌"
LEADING_POINTER = re.compile(rf"[{BORDERS}] *\W{{0,3}}[{ARROWS}{BULLETS}]")
INLINE_ANSWERS = re.compile(r"\b\w+(?: / (?:\W )?\w+){1,4}$")
BRACKETS = frozenset("[<(")
LABEL = re.compile(r"\w[^ |─-▟]*(?: [^ |─-▟[<][^ |─-▟]*)*")


class Label(NamedTuple):
    """A `Label` is neighbouring words of one row, such as a menu entry, parted only by single
    spaces.
    """

    start: int
    end: int
    style: Style | None  # It is None if the style changes on the way, as in source code.
    lead: str = ""  # These are the symbols in front of it.
    is_first: bool = False  # It is the first in its row, or the first after a border.


Column = dict[int, Label]  # These labels start under one another, and are keyed by their rows.


def label_candidates(screen: ScreenText) -> Iterator[Candidate]:
    """Yield, with a score, each text that a pointer or a style sets apart in its column or its
    row.
    """
    typing_y, menu_rows = _rows_near_cursor(screen)
    rows = {y: screen.row(y) for y in menu_rows if y >= screen.finished_rows and screen.line(y)}
    if not any(row.runs or LEADING_POINTER.search("│" + row.text) for row in rows.values()):
        return
    labels = {y: _labels(row) for y, row in rows.items()}
    odd: list[Candidate] = []
    for column in _columns(labels):
        # Away from the line that is being typed, a coloured line or a bullet is mere text.
        is_near_typing = (
            typing_y is None or typing_y in column or screen.prompt_y == min(column) - 1
        )
        if pointed := list(_pointed_at(screen, column)):
            yield from (each for each in pointed if is_near_typing or each.points == TABLE.arrow)
        elif is_near_typing:
            odd += _odd_in_column(screen, column)
    for y in labels:
        if typing_y in (None, y) and y < screen.rows - 1:
            odd += _odd_in_row(screen, labels, y)
    odd += _inline_answer(screen)
    if len(odd) <= TABLE.max_odd_labels:
        yield from odd


def _rows_near_cursor(screen: ScreenText) -> tuple[int | None, range]:
    """Return the row that is being typed on, if any, and the rows where a menu could be."""
    if screen.cursor:
        x, y = screen.cursor
        is_after_words = y == screen.prompt_y or screen.has_words(y, 0, x)
        if is_after_words and not screen.has_words(y, x, x + TABLE.clear_after_cursor):
            return y, range(y - TABLE.menu_reach, y + TABLE.menu_reach + 1)
        # In an editor a menu is unlikely, and each key may bring a page of new rows.
        if screen.has_words(y, x, screen.cols) or (not screen.line(y) and screen.line(y + 1)):
            return y, range(y - TABLE.neighbour_rows, y + TABLE.neighbour_rows + 1)
    return None, range(screen.rows)


def _labels(row: TextRow) -> list[Label]:
    labels: list[Label] = []
    last_end = 0
    for found in LABEL.finditer(row.text):
        if len(labels) == TABLE.max_row_labels or len(row.runs) > TABLE.max_row_styles:
            return []
        start, end = found.span()
        gap = row.text[last_end:start]
        is_first = not labels or any(border in gap for border in BORDERS)
        lead = gap[-TABLE.pointer_reach :].replace(" ", "")
        labels.append(Label(start, end, _sole_style(row, start, end), lead, is_first))
        last_end = end
    return labels


def _sole_style(row: TextRow, start: int, end: int) -> Style | None:
    """Return the style of the cells from `start` up to `end`, or None if they have several."""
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
                if not columns or y - next(reversed(columns[-1])) > TABLE.max_item_gap:
                    columns.append({})
                columns[-1][y] = label
    return (column for columns in by_start.values() for column in columns if len(column) > 1)


def _rows_by_symbol(screen: ScreenText, column: Column) -> dict[str, list[int]]:
    """Map each pointer, such as `>`, or sequence of bars, such as `│▌`, to the rows that it leads.

    Only the rows of the labels in `column` are looked at.
    """
    rows: dict[str, list[int]] = defaultdict(list)
    for y, label in column.items():
        if y == screen.prompt_y:
            continue
        if pointer := POINTER.search(label.lead.lstrip(BORDERS)):
            rows[pointer[0]].append(y)
        elif label.lead and label.lead[-1] in BORDERS:
            rows[label.lead].append(y)
    return rows


def _pointed_at(screen: ScreenText, column: Column) -> Iterator[Candidate]:
    """Yield each entry of a column that alone has a pointer (`>`) or a bar (`▌`) in front of it.

    An entry may be one or two rows high.
    """
    for symbol, rows in _rows_by_symbol(screen, column).items():
        y = rows[0]
        label = column[y]
        others = [other for row, other in column.items() if row not in rows]
        is_one_row = len(rows) == 1
        is_two_rows = rows == [y, y + 1] and symbol not in ARROWS
        if not (others and (is_one_row or is_two_rows)):
            continue
        # The first of the others may be a heading, which often shares the pointer's colour.
        usual_styles = {other.style for other in others[1:] or others}
        has_own_style = label.style is not None and label.style not in usual_styles
        has_room = any(len(other.lead) < len(label.lead) for other in others)
        is_lone = is_one_row and label.lead.lstrip(BORDERS + "-=").rfind(symbol) == 0
        is_pointer = symbol[-1] not in BORDERS
        is_side_bar = {other.lead for other in others} == {symbol[:-1]}
        if symbol in ARROWS and has_room and is_lone:
            yield _candidate(screen, y, label, Pointer(symbol), TABLE.arrow)
        elif has_own_style and (is_pointer or is_side_bar):
            yield _candidate(screen, y, label, Pointer(symbol[-1]), TABLE.styled_pointer)
        elif is_pointer and is_one_row and not screen.cursor:
            yield _candidate(screen, y, label, Pointer(symbol), TABLE.plain_pointer)


def _odd_in_column(screen: ScreenText, column: Column) -> Iterator[Candidate]:
    """Yield the one label of a column whose style is unlike the rest, as a possible selection.

    The column is also tried without its first label, which may be a heading in a third style.
    """
    for rows in (list(column), list(column)[1:]):
        if (odd := _odd_one([column[y] for y in rows])) is None:
            continue
        index, marker = odd
        y = rows[index]
        label = column[y]
        usual = column[rows[index - 1]].style or PLAIN
        gaps = [below - above for above, below in pairwise(rows)]
        is_set_apart = (index == 0 or len(rows) == 2) and gaps[0] > min(gaps[1:], default=1)
        is_heading = index == 0 and _is_heading(screen, y, label, usual)
        is_question = screen.line(y)[label.end - 1] in ":?"
        if is_set_apart or is_heading or is_question:
            continue
        is_menu = usual.dim or _follows_question(screen, rows[0])
        points = TABLE.odd_style_in_menu if is_menu else TABLE.odd_style
        candidate = _candidate(screen, y, label, marker, points)
        if not is_line_number(screen, candidate.item.span):
            yield candidate
            return


def _is_heading(screen: ScreenText, y: int, label: Label, usual: Style) -> bool:
    """Tell whether a label looks like a heading, and not like a selected entry.

    A heading differs from the `usual` style only by bold or underline. It is also at the screen's
    left edge, or in a row with several labels of its style.
    """
    is_only_bold = (label.style or PLAIN)._replace(bold=False, underline=False) == usual
    alike = sum(other.style == label.style for other in _labels(screen.row(y)))
    return is_only_bold and (label.start < TABLE.min_menu_indent or alike >= TABLE.min_row_labels)


def _follows_question(screen: ScreenText, y: int) -> bool:
    return "?" in screen.line(y - 1) or screen.line(screen.finished_rows).startswith("? ")


def _odd_in_row(screen: ScreenText, labels: dict[int, list[Label]], y: int) -> Iterator[Candidate]:
    """Yield the one tab, button or radio button of row `y` whose style is unlike the others'.

    A row that lines up with its neighbours is part of a table, and yields nothing.
    """
    row = labels[y]
    are_two_buttons = len(row) == 2 and row[1].lead[-1:] in BRACKETS
    if len(row) < TABLE.min_row_labels and not are_two_buttons:
        return
    if (odd := _odd_one(row)) is None:
        return
    neighbours = [*labels.get(y - 1, ()), *labels.get(y + 1, ())]
    is_in_table = any(
        label.start == other.start or label.end == other.end
        for label in row[1:]
        for other in neighbours
    )
    if not is_in_table:
        index, marker = odd
        yield _candidate(screen, y, row[index], marker, TABLE.odd_style)


def _inline_answer(screen: ScreenText) -> Iterator[Candidate]:
    """Yield the chosen one of an inline question's answers, as in `Water? no / yes`."""
    y = screen.frame.cursor[1]
    row = screen.row(y)
    if screen.cursor is None and (answers := INLINE_ANSWERS.search(row.text)):
        spans = (word.span() for word in WORD.finditer(row.text, answers.start()) if word[0] != "/")
        labels = [Label(start, end, _sole_style(row, start, end)) for start, end in spans]
        if odd := _odd_one(labels):
            index, marker = odd
            label = labels[index]
            span = Span(label.start, y, label.end - label.start)
            yield Candidate(Item(span, marker), TABLE.inline_answer)


def _odd_one(labels: Sequence[Label]) -> tuple[int, Marker] | None:
    """Return the index and text style of the only label whose style differs from the rest, or None.

    The rest must share one style, which must not be bolder or brighter than that label's.
    """
    styles = [label.style for label in labels if label.style]
    kinds = set(styles)
    if len(styles) < len(labels) or len(kinds) != 2:
        return None
    usual, odd = sorted(kinds, key=lambda style: (-styles.count(style), emphasis(style)))
    gain = emphasis(odd) - emphasis(usual)
    stands_out = styles.count(odd) == 1 and (gain > 0 or (gain == 0 and len(styles) > 2))
    if stands_out and background_of(odd) == background_of(usual):
        return styles.index(odd), text_style_of(odd)
    return None


def _candidate(
    screen: ScreenText, y: int, label: Label, marker: Marker, points: float
) -> Candidate:
    """Return a label as a possible selection with the score `points`.

    Its span is widened to take in its pointer, and the neighbouring cells that share its style.
    """
    row = screen.row(y)
    styled = next((run for run in row.runs if run.start <= label.start < run.end), None) or label
    start, end = styled.start, styled.end
    if pointer := POINTER.search(row.text, label.start - TABLE.pointer_reach, label.start):
        start, end = min(start, pointer.start()), max(end, label.end)
    return Candidate(Item(Span(start, y, end - start), marker), points)
