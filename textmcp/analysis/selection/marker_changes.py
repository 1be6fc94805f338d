"""This module finds where the selection moved between two frames, by the markers of their words.

A marker is a background, a text style or a pointer. In a move, one text loses it and another gains
it.

When a selection moves from A to B, the ordinary style moves from B to A. The selection's marker is
the one that the neighbours do not share. A clock, a title or another pane changes no word's
markers, so none of them is ever taken for a move.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from textmcp.analysis.selection.backgrounds import background_runs
from textmcp.analysis.selection.feature_table import TABLE
from textmcp.analysis.selection.markers import (
    ARROWS,
    BULLETS,
    INVERSE,
    NO_BACKGROUND,
    Background,
    Item,
    Marker,
    Pointer,
    TextStyle,
    Word,
    count_alike,
    emphasis,
    item_like,
    item_of,
    words,
)
from textmcp.analysis.selection.screen_text import ScreenText, TextRow, overlap
from textmcp.analysis.selection.text_classifiers import is_line_number, is_paired_bracket, is_title
from textmcp.core.frame import Span, Style

WordsByRow = dict[int, list[Word]]


class MarkerChanges:
    """A `MarkerChanges` records which words lost or gained a marker between two frames.

    A marker is a background, a text style or a pointer. Only words that kept their places count.
    """

    def __init__(self, before: ScreenText, after: ScreenText) -> None:
        self.before, self.after = before, after
        self._lost: dict[Marker, WordsByRow] = defaultdict(lambda: defaultdict(list))
        self._gained: dict[Marker, WordsByRow] = defaultdict(lambda: defaultdict(list))
        self.changed_words = 0
        self.has_unchanged_text = False
        self._compare_rows()

    def moved_to(self, selected: Sequence[Span]) -> Item | None:
        """Return the item that the selection moved to, or None. `selected` is where it was
        before.
        """
        points = dict(self._moves(selected))
        if not points:
            return None
        best = max(points, key=points.__getitem__)
        extent = best.span
        if isinstance(best.marker, Pointer):
            extent = extent._replace(width=self.after.cols)
        # Of the markers that arrived together, a background gives the item's extent best.
        filled = (item for item in points if isinstance(item.marker, Background))
        return next((item for item in filled if overlap(item.span, extent)), best)

    def has_gained_marker(self, item: Item) -> bool:
        """Tell whether an item's words were on the earlier screen too, but without its style or
        pointer.
        """
        return _holds_any(item.span, self._gained.get(item.marker, {}))

    def has_left(self, marker: Marker, spans: Sequence[Span]) -> bool:
        """Tell whether a word in `spans` lost `marker`, a style or a pointer, between the two
        frames.
        """
        return any(_holds_any(span, self._lost.get(marker, {})) for span in spans)

    def _compare_rows(self) -> None:
        """Record the styles and pointers that each row's words lost or gained. Skip scrolled
        rows.
        """
        old_runs = {row.text: row.runs for row in self.before.grid}
        for y, (old, new) in enumerate(zip(self.before.grid, self.after.grid, strict=False)):
            if old.text == new.text and old.runs != new.runs:
                self._compare_words(y)
            elif old.text == new.text or old_runs.get(new.text) == new.runs:
                self.has_unchanged_text |= bool(new.text)
            elif _may_be_restyled(old, new):
                self._compare_words(y)

    def _compare_words(self, y: int) -> None:
        old_words = words(self.before.grid[y])
        for start, new in words(self.after.grid[y]).items():
            old = old_words.get(start)
            if old is None or old.text != new.text:
                continue
            if old.markers == new.markers:
                self.has_unchanged_text = True
                continue
            self.changed_words += 1
            for marker in old.markers:
                if marker not in new.markers:
                    self._lost[marker][y].append(old)
            for marker in new.markers:
                if marker not in old.markers:
                    self._gained[marker][y].append(new)

    def _moves(self, selected: Sequence[Span]) -> Iterator[tuple[Item, float]]:
        """Yield each item that gained a style or pointer that another lost, with a score.

        The score says how likely that change is to be the selection moving.
        """
        screen = self.after
        for marker, gainers in self._gained.items():
            if not (_is_one_item(gainers) and _is_one_item(self._lost[marker])):
                continue
            y, marked = min(gainers.items())
            item = item_of(screen.grid[y], y, marker, marked)
            if self._is_false_move(item):
                continue
            points = _rarity(marker) + TABLE.moved_from_selection * self.has_left(marker, selected)
            if screen.has_cursor_at_start(item.span):
                points += TABLE.moved_to_cursor
            else:
                points += TABLE.moved_beside_alike * count_alike(screen, item)
            if points > TABLE.min_move:
                # A pane's title lights up with its selection, which is then the better answer.
                is_lit_title = isinstance(marker, TextStyle) and is_title(screen, item.span)
                yield item, points + TABLE.moved_to_title * is_lit_title

    def _is_false_move(self, item: Item) -> bool:
        """Tell whether an item's new style or pointer is no sign that the selection moved.

        That is so if most of the item had it already, or if the item is a line number or a matching
        bracket that an editor lights up.
        """
        screen = self.after
        earlier = item_like(self.before, item.span.y, item)
        if earlier and 2 * earlier.span.width > item.span.width:
            return True
        may_be_editor = isinstance(item.marker, TextStyle) or screen.cursor
        if may_be_editor and is_line_number(screen, item.span):
            return True
        return is_paired_bracket(screen, item.span)


def _may_be_restyled(old: TextRow, new: TextRow) -> bool:
    """Tell whether a row whose text changed may be the same list entry with a new style or
    pointer.
    """
    if old.runs == new.runs and len(old.text) != len(new.text):
        return False  # No style differs, and swapping a pointer would keep the length.
    old_start, new_start = (row.text.split(maxsplit=2)[:2] for row in (old, new))
    keeps_first = not set(old_start).isdisjoint(new_start)
    keeps_last = old.text.rpartition(" ")[2] == new.text.rpartition(" ")[2]
    return keeps_first or keeps_last or background_runs(old) != background_runs(new)


def _is_one_item(rows: WordsByRow) -> bool:
    return bool(rows) and max(rows) - min(rows) < TABLE.max_item_rows


def _holds_any(span: Span, rows: WordsByRow) -> bool:
    return any(word.end - 1 in span.columns for word in rows.get(span.y, ()))


def _rarity(marker: Marker) -> float:
    """Return a score for how surely this kind of marker means "selected". An arrow scores most."""
    match marker:
        case Pointer(char) if char in ARROWS:
            return TABLE.moved_arrow
        case Pointer(char):
            return TABLE.moved_bullet if char in BULLETS else TABLE.moved_symbol
        case TextStyle(Style() as style):
            return TABLE.moved_text_style * emphasis(style)
        case TextStyle():
            return TABLE.moved_flag
    if marker == NO_BACKGROUND:
        return 0
    return TABLE.moved_inverse if marker == INVERSE else TABLE.moved_background
