"""Selections that are shown by colour or weight alone: one label unlike its siblings."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from textmcp.render.standout.sheet import Findings, Sheet, one_char_a_cell
from textmcp.terminal.frame import PLAIN, Colour, Row, Span, Style
from textmcp.terminal.palette import rgb

MAX_RUNS = 16  # a row with more is not an item of a plain menu
MAX_LABELS = 12
MAX_GAP = 2  # from one item's row to the next
POINTERS = frozenset(">❯›»▶▸►→➜➤●◉•*│┃▌")
BORDERS = frozenset("|│┃║")
BRACKETS = frozenset("[<(")
LABEL = re.compile(r"\w[^ |─-▟]*(?: [^ |─-▟]+)*")
LEAD = 4  # the cells before a label, where a pointer would be


class Label(NamedTuple):
    """Words that no border or gap parts, and how they are drawn."""

    start: int
    end: int
    style: Style | None  # None if it changes on the way, as in source code
    lead: str
    opens_pane: bool  # no other label comes between it and the border on its left


Item = tuple[int, Label]  # and its row


def inked_spans(sheet: Sheet) -> Findings:
    rows = [_labels(row) for row in sheet.frame.grid]
    findings = Findings([], [])
    for items in _columns(rows):
        if pointed := _pointed_at(items):
            findings.sure.append(_span(sheet, *pointed))
        elif (odd := _odd_in_column(sheet, items)) and not _is_typing_elsewhere(sheet, items):
            findings.doubtful.append(_span(sheet, *odd))
    for y in range(len(rows) - 1):
        if (label := _odd_in_row(rows, y)) and not _is_typing_elsewhere(sheet, [(y, label)]):
            findings.doubtful.append(_span(sheet, y, label))
    # Where much is unlike its neighbours, the colours mean something else.
    return findings if len(findings.doubtful) <= 2 else Findings(findings.sure, [])


@lru_cache(maxsize=1024)
def _labels(row: Row) -> tuple[Label, ...]:
    if len(row.runs) > MAX_RUNS:
        return ()
    line = one_char_a_cell(row.text)
    labels: list[Label] = []
    for found in LABEL.finditer(line):
        if len(labels) == MAX_LABELS:
            return ()
        start, end = found.span()
        lead = line[max(start - LEAD, 0) : start].replace(" ", "")
        opens_pane = not labels or not BORDERS.isdisjoint(line[labels[-1].end : start])
        labels.append(Label(start, end, _sole_style(row, start, end), lead, opens_pane))
    return tuple(labels)


def _sole_style(row: Row, start: int, end: int) -> Style | None:
    for run_start, run_end, style in row.runs:
        if run_end > start and run_start < end:
            return style if run_start <= start and end <= run_end else None
    return PLAIN


def _columns(rows: list[tuple[Label, ...]]) -> Iterator[list[Item]]:
    """Labels that start under one another, with at most an empty line between them."""
    columns: dict[int, list[list[Item]]] = defaultdict(list)
    for y, labels in enumerate(rows):
        for label in labels:
            if label.opens_pane:
                lists = columns[label.start]
                last_y = lists[-1][-1][0] if lists else -MAX_GAP - 1
                if y - last_y > MAX_GAP:
                    lists.append([])
                lists[-1].append((y, label))
    return (items for lists in columns.values() for items in lists if len(items) > 1)


def _pointed_at(items: list[Item]) -> Item | None:
    """The item, of one or two rows, that has both a pointer and a style to itself."""
    leads = Counter(label.lead for _, label in items)
    for y, label in items:
        if leads[label.lead] > 2 or label.lead[-1:] not in POINTERS or label.style is None:
            continue
        others = [other for _, other in items if other.lead != label.lead]
        if not others or any(other.lead.startswith(label.lead) for other in others):
            continue
        rows = [row for row, other in items if other.lead == label.lead]
        # The first of the others may be a heading, which often shares the pointer's colour.
        siblings = {other.style for other in others[len(others) > 1 :]}
        if rows[-1] - y <= 1 and label.style not in siblings:
            return y, label
    return None


def _odd_in_column(sheet: Sheet, items: list[Item]) -> Item | None:
    """The one item that is unlike the rest, which may have a heading above them."""
    for candidates in (items, items[1:]):
        index = _odd_one([label for _, label in candidates])
        if index is None or (len(candidates) == 2 and sheet.cursor):
            continue
        y, label = candidates[index]
        gaps = [b - a for (a, _), (b, _) in zip(candidates, candidates[1:], strict=False)]
        is_set_apart = index == 0 and gaps[0] > min(gaps[1:], default=1)
        if not is_set_apart and sheet.text(y, label.end - 1, label.end) not in ":?":
            return y, label
    return None


def _odd_in_row(rows: list[tuple[Label, ...]], y: int) -> Label | None:
    """The odd one in a row of tabs or buttons, as opposed to a row of a table."""
    labels = rows[y]
    if len(labels) < 2 or (len(labels) == 2 and labels[1].lead[-1:] not in BRACKETS):
        return None
    index = _odd_one(list(labels))
    if index is None:
        return None
    neighbours = [*rows[y + 1], *(rows[y - 1] if y else ())]
    starts, ends = {label.start for label in neighbours}, {label.end for label in neighbours}
    in_table = any(label.start in starts or label.end in ends for label in labels[1:])
    return None if in_table else labels[index]


def _odd_one(labels: list[Label]) -> int | None:
    """Which label has a style of its own, stronger than the one that all the others share."""
    styles = [label.style for label in labels if label.style]
    kinds = set(styles)
    if len(kinds) != 2 or len(styles) < len(labels):
        return None
    usual, odd = sorted(kinds, key=lambda style: (-styles.count(style), _emphasis(style)))
    is_stronger = _emphasis(odd) > _emphasis(usual) or (
        _emphasis(odd) == _emphasis(usual) and len(styles) > 2
    )
    is_ink = (odd.bg, odd.inverse) == (usual.bg, usual.inverse)
    return styles.index(odd) if styles.count(odd) == 1 and is_stronger and is_ink else None


def _emphasis(style: Style) -> float:
    return style.bold + style.underline - style.dim + _vividness(style.fg)


def _vividness(colour: Colour) -> float:
    """1 for a hue, 0 for white or the default, and less for a grey."""
    if colour is None:
        return 0
    channels = rgb(colour)
    return 1 if max(channels) - min(channels) > 48 else min(max(channels) / 224 - 1, 0)


def _is_typing_elsewhere(sheet: Sheet, items: list[Item]) -> bool:
    """With the cursor at a prompt or in a text, coloured lines are output, not a menu."""
    if sheet.cursor is None:
        return False
    y = sheet.cursor[1]
    return bool(sheet.text(y)) and not items[0][0] <= y <= items[-1][0]


def _span(sheet: Sheet, y: int, label: Label) -> Span:
    """The label, and what is drawn as one with it: a pointer, brackets, further columns."""
    runs = sheet.frame.grid[y].runs
    start, end = next(((a, b) for a, b, _ in runs if a <= label.start < b), label[:2])
    return Span(start, y, end - start)
