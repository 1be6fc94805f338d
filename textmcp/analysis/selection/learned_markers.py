"""This module remembers how an app has marked its selection so far, such as by a colour or a
`>`.
"""

from collections.abc import Iterator
from typing import NamedTuple

from textmcp.analysis.selection.feature_table import TABLE
from textmcp.analysis.selection.markers import Candidate, Item, count_alike, item_like
from textmcp.analysis.selection.screen_text import ScreenText
from textmcp.core.frame import Span


class LearnedMarkers(NamedTuple):
    """A `LearnedMarkers` remembers what was last selected in each list, and how that was marked.

    A marker is a background, a text style or a pointer. The selection's last move is kept too.
    """

    items: tuple[Item, ...] = ()  # The latest comes first.
    last_move: tuple[ScreenText, Span] | None = None

    def with_selected(self, item: Item) -> "LearnedMarkers":
        """Return a copy that remembers `item` as the latest selection.

        An earlier selection with the same marker, in the same row or column, is forgotten.
        """
        (x, y, _), marker = item
        others = (
            old
            for old in self.items
            if old.marker != marker or (old.span.x != x and old.span.y != y)
        )
        return self._replace(items=(item, *others)[: TABLE.max_learned_items])

    def with_move(self, screen: ScreenText, item: Item) -> "LearnedMarkers":
        return self.with_selected(item)._replace(last_move=(screen, item.span))

    def has_marker_of(self, item: Item) -> bool:
        return any(item.marker == learned.marker for learned in self.items)

    def candidates(self, screen: ScreenText) -> Iterator[Candidate]:
        """Yield, with a score, each text that is marked as an earlier selection was, in the
        same column.
        """
        for learned in self.items:
            x, last_y, width = learned.span
            # The screen's last row is for messages, which often have the selection's colours.
            for y in dict.fromkeys([last_y, *range(screen.rows - 1)]):
                item = item_like(screen, y, learned)
                if item is None or item.span.x != x:
                    continue
                if count_alike(screen, item) > TABLE.max_alike_rows or self.ignored_last_move(item):
                    continue
                # A row of the same width is the likeliest, and a cell of a header the least.
                share = min(item.span.width / width, 1)
                yield Candidate(item, TABLE.learned_marker + TABLE.learned_width * share)

    def ignored_last_move(self, item: Item) -> bool:
        """Tell whether `item` already had its colour, style or pointer when the selection
        last moved.

        If it did, and the selection went elsewhere, that marking is probably only decoration.
        """
        if self.last_move is None:
            return False
        screen, moved_to = self.last_move
        selected = (moved_to, *(old.span for old in self.items if old.marker == item.marker))
        if any((span.x, span.y) == (item.span.x, item.span.y) for span in selected):
            return False
        earlier = item_like(screen, item.span.y, item)
        return earlier is not None and earlier.span == item.span
