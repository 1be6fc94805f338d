"""What the moves so far have shown of how an app marks its selection."""

from collections.abc import Iterator
from typing import NamedTuple

from textmcp.analysis.selection.looks import Guess, Item, count_alike, item_like
from textmcp.analysis.selection.sheet import Sheet
from textmcp.core.frame import Span

MAX_ITEMS = 4
KNOWN = 6  # points for an item with a look that has moved, in the column where it did


class KnownLooks(NamedTuple):
    items: tuple[Item, ...] = ()  # the last selected in each list or row, the latest first
    last_move: tuple[Sheet, Span] | None = None

    def with_selected(self, item: Item) -> "KnownLooks":
        (x, y, _), look = item
        others = (k for k in self.items if k.look != look or (k.span.x != x and k.span.y != y))
        return self._replace(items=(item, *others)[:MAX_ITEMS])

    def with_move(self, sheet: Sheet, item: Item) -> "KnownLooks":
        return self.with_selected(item)._replace(last_move=(sheet, item.span))

    def has_look_of(self, item: Item) -> bool:
        return any(item.look == known.look for known in self.items)

    def guesses(self, sheet: Sheet) -> Iterator[Guess]:
        """The items with one of these looks, which need not stand out in any other way."""
        for known in self.items:
            x, last_y, width = known.span
            # The last row is for messages, which often have the selection's colours.
            for y in dict.fromkeys([last_y, *range(sheet.rows - 1)]):
                item = item_like(sheet, y, known)
                is_apart = item and item.span.x == x and count_alike(sheet, item) < 2
                if item and is_apart and not self.ignored_last_move(item):
                    # A row of the same width is the likeliest, and a cell of a header the least.
                    yield Guess(item, KNOWN + 0.3 * min(item.span.width / width, 1))

    def ignored_last_move(self, item: Item) -> bool:
        """Whether it had its look already when the selection last moved, to somewhere else."""
        if self.last_move is None:
            return False
        sheet, moved_to = self.last_move
        selected = (moved_to, *(known.span for known in self.items if known.look == item.look))
        if any(span[:2] == item.span[:2] for span in selected):
            return False
        then = item_like(sheet, item.span.y, item)
        return then is not None and then.span == item.span
