"""This module follows the focus of a board, on which each pane has a cursor of its own.

The cursors look alike and stay where they are, so only a border tells which of them is selected.
That pane is then judged alone, as if the screen held nothing else.
"""

from typing import NamedTuple

from textmcp.analysis.selection.feature_table import TABLE
from textmcp.analysis.selection.frame_candidates import frame_candidates
from textmcp.analysis.selection.markers import (
    Background,
    Item,
    Marker,
    item_of,
    words,
    words_with,
)
from textmcp.analysis.selection.panes import Pane, lit_panes, pane_alone
from textmcp.analysis.selection.screen_text import ScreenText, overlap
from textmcp.analysis.selection.text_classifiers import holds_old_text
from textmcp.core.frame import Span


class PaneFocus(NamedTuple):
    """A `PaneFocus` holds the pane that has the focus, and what is selected in it."""

    pane: Pane
    selected: Item | None
    marker: Marker | None  # The board marks its cursors so. An empty pane does not forget it.
    is_new: bool  # The pane's border has only just come to stand out.

    def holds(self, item: Item) -> bool:
        return self.pane.inside.contains(item.span.x + item.span.width // 2, item.span.y)

    def explains(self, restyled: Item) -> bool:
        """Tell whether an item changed only because the border moved, as a title that lights up.

        While the board's marker is unknown, a change in the pane is the best sign of its cursor.
        """
        return self.is_new and (self.marker is not None or not self.holds(restyled))


def pane_focus(before: ScreenText, after: ScreenText, last: PaneFocus | None) -> PaneFocus | None:
    """Return the pane that has the focus on `after`, if the screen is a board.

    A border that stands out shows the focus if it did so before, if it has come from another pane,
    or if there are cursors both in its pane and beside it.
    """
    marker = last.marker if last else None
    earlier = lit_panes(before)
    for pane in lit_panes(after):
        is_new = not any(map(pane.starts_with, earlier))
        had_focus = last and (pane.starts_with(last.pane) or pane.is_in_line_with(last.pane))
        has_come = (
            is_new
            and any(map(pane.is_in_line_with, earlier))
            and holds_old_text(before, after, pane.inside)
        )
        selected = _selected_in(pane_alone(after, pane), marker)
        if had_focus or has_come or (selected and _has_rival(after, pane, selected)):
            marker = _word_marker(after, selected) if selected else marker
            return PaneFocus(pane, selected, marker, is_new)
    return None


def _selected_in(pane: ScreenText, marker: Marker | None) -> Item | None:
    """Return the item that looks selected in a pane. `marker` is the board's, if it is known."""
    ranked = sorted(frame_candidates(pane), key=lambda candidate: -candidate.points)
    if marker:
        for item, _ in ranked:
            if _word_marker(pane, item) == marker:
                return item
        # A pane's only item has no others to stand out from.
        rows = [y for y, row in enumerate(pane.grid) if words_with(row, marker, 0, pane.cols)]
        if rows and rows[-1] - rows[0] < TABLE.max_item_rows:
            row = pane.row(rows[0])
            return item_of(row, rows[0], marker, words_with(row, marker, 0, pane.cols))
    for item, points in ranked:
        # A pane's title often has a background, and is all that an empty pane offers.
        is_other_kind = marker is not None and type(item.marker) is not type(marker)
        is_doubtful = is_other_kind or isinstance(item.marker, Background)
        if points >= (TABLE.strong if is_doubtful else TABLE.weak):
            return item
    return None


def _word_marker(screen: ScreenText, item: Item) -> Marker:
    """Return an item's marker, or its text style if its words lack that, as they do a side bar."""
    span = item.span
    own = [word for word in words(screen.row(span.y)).values() if word.end - 1 in span.columns]
    is_on_words = any(item.marker in word.markers for word in own)
    return item.marker if is_on_words or not own else own[-1].markers[:2][-1]


def _has_rival(screen: ScreenText, pane: Pane, item: Item) -> bool:
    """Tell whether text beside a pane is marked as `item` is, or looks selected too."""
    x, top, width, height = pane.inside
    rows, marker = range(top, top + height), _word_marker(screen, item)
    sides = ((0, x), (x + width, screen.cols))
    if any(words_with(screen.row(y), marker, *side) for y in rows for side in sides):
        return True
    return any(
        span.y in rows and not overlap(span, Span(x, span.y, width)) and points >= TABLE.strong
        for (span, _), points in frame_candidates(screen)
    )
