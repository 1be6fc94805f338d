"""Selections that are shown by colour or weight alone: one label unlike its siblings."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from textmcp.render.standout.sheet import (
    LEAD,
    POINTER,
    Evidence,
    Finding,
    Sheet,
    emphasis,
    one_char_a_cell,
)
from textmcp.terminal.frame import PLAIN, Row, Span, Style

MAX_RUNS = 24  # a row with more runs or labels is not an item of a plain menu
MAX_LABELS = 12
MAX_GAP = 2  # from one item's row to the next
MAX_ODD = 2  # where more is unlike its neighbours, the colours mean something else
NEAR = 12  # rows from a prompt to the farthest item of its menu that is looked at

ARROWS = frozenset(">❯›»▶▸►→➜➤👉")  # the other pointers are more often bullets or ticks
BORDERS = "|│┃║▌"
BRACKETS = frozenset("[<(")
LABEL = re.compile(r"\w[^ |─-▟]*(?: [^ |─-▟[<][^ |─-▟]*)*")


class Label(NamedTuple):
    """Words that no border or gap parts, and how they are drawn."""

    start: int
    end: int
    style: Style | None  # None if it changes on the way, as in source code
    lead: str
    opens_pane: bool  # no other label comes between it and the border on its left


Item = tuple[int, Label]  # with its row
Rows = dict[int, tuple[Label, ...]]


def inked_spans(sheet: Sheet) -> list[Finding]:
    """The labels that are drawn unlike their siblings."""
    typing_at = sheet.cursor[1] if sheet.cursor and sheet.line(sheet.cursor[1]) else None
    rows = {
        y: _labels(row)
        for y, row in enumerate(sheet.grid)
        if row.text
        and len(row.runs) <= MAX_RUNS
        and (typing_at is None or abs(y - typing_at) <= NEAR)
    }
    pointed: list[Item] = []
    odd: list[Item] = []
    # Away from the line that is being typed, a coloured line is output, unless it has a pointer.
    for items in _columns(rows):
        if item := _after_arrow(items) or _pointed_at(items):
            if item != items[0] or sheet.cursor != (item[1].end, item[0]):  # else it is a prompt
                pointed.append(item)
        elif typing_at is None or items[0][0] <= typing_at <= items[-1][0]:
            odd += _odd_in_column(sheet, items)
    for y in rows:
        if typing_at in (None, y) and y < sheet.rows - 1:
            odd += _odd_in_row(rows, y)
    evidence = dict.fromkeys(pointed, Evidence.IN_LIST)
    if len(odd) <= MAX_ODD:
        evidence = dict.fromkeys(odd, Evidence.ODD_INK) | evidence
    return [Finding(_span(sheet, *item), reason, False) for item, reason in evidence.items()]


@lru_cache(maxsize=512)
def _labels(row: Row) -> tuple[Label, ...]:
    line = one_char_a_cell(row)
    labels: list[Label] = []
    for found in LABEL.finditer(line):
        if len(labels) == MAX_LABELS:
            return ()
        start, end = found.span()
        lead = line[max(start - LEAD, labels[-1].end if labels else 0) : start].replace(" ", "")
        opens_pane = not labels or any(c in BORDERS for c in line[labels[-1].end : start])
        labels.append(Label(start, end, _sole_style(row, start, end), lead, opens_pane))
    return tuple(labels)


def _sole_style(row: Row, start: int, end: int) -> Style | None:
    for run_start, run_end, style in row.runs:
        if run_end > start and run_start < end:
            return style if run_start <= start and end <= run_end else None
    return PLAIN


def _columns(rows: Rows) -> Iterator[list[Item]]:
    """Labels that start under one another, with at most a line between them."""
    columns: dict[int, list[list[Item]]] = defaultdict(list)
    for y, labels in rows.items():
        for label in labels:
            if label.opens_pane:
                lists = columns[label.start]
                if not lists or y - lists[-1][-1][0] > MAX_GAP:
                    lists.append([])
                lists[-1].append((y, label))
    return (items for lists in columns.values() for items in lists if len(items) > 1)


def _after_arrow(items: list[Item]) -> Item | None:
    """The one item with an arrow where the others have a blank, whatever its style."""
    pointed = [item for item in items if item[1].lead.lstrip(BORDERS + "-=")[:1] in ARROWS]
    if len(pointed) != 1:
        return None
    lead = pointed[0][1].lead
    is_alone = sum(char in ARROWS for char in lead) == 1
    has_blank = any(len(other.lead) < len(lead) for _, other in items)
    return pointed[0] if is_alone and has_blank else None


def _pointed_at(items: list[Item]) -> Item | None:
    """The item, of one or two rows, that has both a pointer and a style to itself."""
    marked = [(y, label) for y, label in items if label.lead and label.style]
    leads = Counter(label.lead for _, label in marked) if marked else {}
    for y, label in marked:
        is_bar = not POINTER.search(label.lead)
        if leads[label.lead] > 2 or (is_bar and label.lead[-1] not in BORDERS):
            continue
        others = [other for _, other in items if other.lead != label.lead]
        # A bar is a pointer only where the others have a space in its place.
        if is_bar and any(other.lead != label.lead[:-1] for other in others):
            continue
        last_row = max(row for row, other in items if other.lead == label.lead)
        # The first of the others may be a heading, which often shares the pointer's colour.
        siblings = {other.style for other in others[len(others) > 1 :]}
        if others and last_row - y <= 1 and label.style not in siblings:
            return y, label
    return None


def _odd_in_column(sheet: Sheet, items: list[Item]) -> list[Item]:
    """The one item that is unlike the rest, which may have a heading above them."""
    for menu in (items, items[1:]):
        index = _odd_one([label for _, label in menu])
        if index is None:
            continue
        y, label = menu[index]
        gaps = [below[0] - above[0] for above, below in pairwise(menu)]
        is_set_apart = (index == 0 or len(menu) == 2) and gaps[0] > min(gaps[1:], default=1)
        cursor_x, cursor_y = sheet.cursor or (0, 0)
        is_prompt = (cursor_y == y and cursor_x > label.end) or sheet.line(y)[label.end - 1] in ":?"
        if not (is_set_apart or is_prompt or sheet.is_line_number(_span(sheet, y, label))):
            return [menu[index]]
    return []


def _odd_in_row(rows: Rows, y: int) -> list[Item]:
    """The odd one in a row of tabs or buttons, as opposed to a row of a table."""
    labels = rows[y]
    if len(labels) < 2 or (len(labels) == 2 and labels[1].lead[-1:] not in BRACKETS):
        return []
    index = _odd_one(labels)
    if index is None:
        return []
    neighbours = [*rows.get(y - 1, ()), *rows.get(y + 1, ())]
    starts, ends = {label.start for label in neighbours}, {label.end for label in neighbours}
    in_table = any(label.start in starts or label.end in ends for label in labels[1:])
    return [] if in_table else [(y, labels[index])]


def _odd_one(labels: Sequence[Label]) -> int | None:
    """Which label has a style of its own, no weaker than the one that all the others share."""
    styles = [label.style for label in labels if label.style]
    if len(styles) < len(labels) or len(kinds := set(styles)) != 2:
        return None
    usual, odd = sorted(kinds, key=lambda style: (-styles.count(style), emphasis(style)))
    gain = emphasis(odd) - emphasis(usual)
    stands_out = styles.count(odd) == 1 and (gain > 0 or (gain == 0 and len(styles) > 2))
    same_fill = (odd.bg, odd.inverse) == (usual.bg, usual.inverse)
    return styles.index(odd) if stands_out and same_fill else None


def _span(sheet: Sheet, y: int, label: Label) -> Span:
    """The label, and what is drawn as one with it: a pointer, brackets, further columns."""
    runs = sheet.grid[y].runs
    start, end = next(((a, b) for a, b, _ in runs if a <= label.start < b), label[:2])
    if pointer := POINTER.search(sheet.line(y), label.start - LEAD, label.start):
        start, end = min(start, pointer.start()), max(end, label.end)
    return Span(start, y, end - start)
