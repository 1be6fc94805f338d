"""What moved between two frames: a look that one item lost, and another gained.

When a selection moves from A to B, the ordinary look moves from B to A. The selection's is the one
that the neighbours do not share. A clock, a title or another pane changes no word's look, so none
of them is ever taken for a move.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from textmcp.render.standout.looks import (
    INVERSE,
    Look,
    Mark,
    Means,
    Word,
    looks_at,
    mark_at,
    mark_of,
    words,
    words_with,
)
from textmcp.render.standout.sheet import Sheet, emphasis, overlap, pointers_in
from textmcp.terminal.frame import Row, Span, Style

MAX_ITEM_ROWS = 3
NEIGHBOURS = 3  # rows above and below
COMMON = 3  # a look that this many neighbours share is the ordinary one

Places = dict[int, list[Word]]  # by row


def moved(before: Sheet, after: Sheet, selected: Sequence[Span]) -> Mark | None:
    """The item that the selection moved to, if it did. It was thought to be at `selected`."""
    lost, gained = _restyled(before, after)
    scores: dict[Mark, float] = {}
    for look, places in gained.items():
        if not (_is_one_item(places) and _is_one_item(lost[look])):
            continue
        y, marked = min(places.items())
        mark = mark_of(after.grid[y], y, look, marked)
        if mark_at(before.grid, y, mark):  # part of it had the look already
            continue
        sharers = sharers_of(after.grid, mark)
        if y in lost[look]:  # among tabs or buttons
            sharers += 2 * (len(words_with(after.grid[y], look, 0, after.cols)) > len(marked))
        # An editor lights up the number of its cursor's line, and a pane its title.
        is_echo = after.is_line_number(mark.span) or after.is_title(mark.span)
        if sharers < COMMON and not (look.means == Means.INK and is_echo):
            came_from_selection = any(_holds(span, lost[look]) for span in selected)
            scores[mark] = _strength(look) + 2 * came_from_selection - 1.5 * sharers
    if not scores:
        return None
    # Of the looks that arrived together, a fill gives the item's extent best, and an ink worst.
    best = max(scores, key=scores.__getitem__)
    fills = (m for m in scores if m.look.means == Means.FILL and m.look.value is not None)
    item = best.span._replace(width=after.cols) if best.look.means == Means.POINTER else best.span
    return next((mark for mark in fills if overlap(mark.span, item)), best)


def _restyled(before: Sheet, after: Sheet) -> tuple[dict[Look, Places], dict[Look, Places]]:
    """The words that stayed in place and lost each look, and those that gained it."""
    lost: dict[Look, Places] = defaultdict(lambda: defaultdict(list))
    gained: dict[Look, Places] = defaultdict(lambda: defaultdict(list))
    for y, (old, new) in enumerate(zip(before.grid, after.grid, strict=False)):
        if old != new and (old.runs != new.runs or pointers_in(old) != pointers_in(new)):
            for was, now in words_in_place(old, new):
                if was.looks == now.looks:
                    continue
                for changes, word, other in ((lost, was, now), (gained, now, was)):
                    for look in word.looks:
                        if look not in other.looks:
                            changes[look][y].append(word)
    return lost, gained


def words_in_place(old: Row, new: Row) -> Iterator[tuple[Word, Word]]:
    """The words that both rows have in the same cells."""
    earlier = words(old)
    for start, word in words(new).items():
        if (was := earlier.get(start)) and was.text == word.text:
            yield was, word


def sharers_of(grid: Sequence[Row], mark: Mark) -> int:
    """How many of the rows around an item have its look, in the columns of its first word."""
    (x, y, width), look = mark
    word = words_with(grid[y], look, x, x + width)[0]
    rows = [*grid[max(y - NEIGHBOURS, 0) : y], *grid[y + 1 : y + 1 + NEIGHBOURS]]
    if look.means == Means.FILL:  # which shows with no words on it
        return sum(look in looks_at(row, word.end - 1) for row in rows)
    return sum(bool(words_with(row, look, word.start, word.end)) for row in rows)


def _is_one_item(places: Places) -> bool:
    return bool(places) and max(places) - min(places) < MAX_ITEM_ROWS


def _holds(span: Span, places: Places) -> bool:
    return any(word.end - 1 in span.columns for word in places.get(span.y, ()))


def _strength(look: Look) -> float:
    """How seldom such a look is the ordinary one."""
    if isinstance(look.value, Style):
        return emphasis(look.value) / 4
    if look.means == Means.POINTER:
        return 4
    return 0 if look.value is None else 2 if look.value == INVERSE else 1.5
