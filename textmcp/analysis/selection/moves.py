"""What moved between two frames: a look that one item lost, and another gained.

When a selection moves from A to B, the ordinary look moves from B to A. The selection's is the one
that the neighbours do not share. A clock, a title or another pane changes no word's look, so none
of them is ever taken for a move.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from textmcp.analysis.selection.bands import bands
from textmcp.analysis.selection.looks import (
    ARROWS,
    BULLETS,
    INVERSE,
    NO_FILL,
    Fill,
    Item,
    Look,
    Pointer,
    TextStyle,
    Word,
    count_alike,
    emphasis,
    item_like,
    item_of,
    words,
)
from textmcp.analysis.selection.roles import is_line_number, is_paired_bracket, is_title
from textmcp.analysis.selection.sheet import Sheet, TextRow, overlap
from textmcp.core.frame import Span, Style

MAX_ITEM_ROWS = 3

Places = dict[int, list[Word]]  # by row


class Restyling:
    """How the words that kept their places changed their looks."""

    def __init__(self, before: Sheet, after: Sheet) -> None:
        self.before, self.after = before, after
        self.lost: dict[Look, Places] = defaultdict(lambda: defaultdict(list))
        self.gained: dict[Look, Places] = defaultdict(lambda: defaultdict(list))
        self.changed = self.unchanged = 0  # words; a row that is passed over counts as one
        for y in self._rows_to_compare():
            earlier = words(before.grid[y])
            for start, word in words(after.grid[y]).items():
                if (was := earlier.get(start)) and was.text == word.text:
                    self._compare(y, was, word)

    def moved_to(self, selected: Sequence[Span]) -> Item | None:
        """The item that the selection moved to, if it did. It was thought to be at `selected`."""
        points = dict(self._moves(selected))
        if not points:
            return None
        best = max(points, key=points.__getitem__)
        # Of the looks that arrived together, a fill gives the item's extent best.
        reach = best.span._replace(width=self.after.cols)
        extent = reach if isinstance(best.look, Pointer) else best.span
        fills = (item for item in points if isinstance(item.look, Fill))
        return next((item for item in fills if overlap(item.span, extent)), best)

    def has_gained_look(self, item: Item) -> bool:
        """Whether it was there already, and has just gained its look."""
        return _reaches(item.span, self.gained.get(item.look, {}))

    def has_left(self, look: Look, spans: Sequence[Span]) -> bool:
        return any(_reaches(span, self.lost.get(look, {})) for span in spans)

    def _rows_to_compare(self) -> Iterator[int]:
        """Only these are split into words, which keeps scrolling cheap."""
        earlier = {row.text: row.runs for row in self.before.grid}
        for y, (old, new) in enumerate(zip(self.before.grid, self.after.grid, strict=False)):
            if old.text == new.text and old.runs != new.runs:
                yield y
            elif earlier.get(new.text) == new.runs or old.text == new.text:
                self.unchanged += bool(new.text)  # though it may have scrolled
            elif _may_be_restyled(old, new):
                yield y

    def _compare(self, y: int, was: Word, word: Word) -> None:
        if was.looks == word.looks:
            self.unchanged += 1
            return
        self.changed += 1
        for places, one, other in ((self.lost, was, word), (self.gained, word, was)):
            for look in one.looks:
                if look not in other.looks:
                    places[look][y].append(one)

    def _moves(self, selected: Sequence[Span]) -> Iterator[tuple[Item, float]]:
        """Each look that went from one item to another, with points for being the selection's."""
        sheet = self.after
        for look, places in self.gained.items():
            if not (_is_one_item(places) and _is_one_item(self.lost[look])):
                continue
            y, marked = min(places.items())
            item = item_of(sheet.grid[y], y, look, marked)
            earlier = item_like(self.before, y, item)
            if earlier and 2 * earlier.span.width > item.span.width:
                continue  # most of it had the look already
            is_text_style = isinstance(look, TextStyle)
            if (is_text_style or sheet.cursor) and is_line_number(sheet, item.span):
                continue  # an editor lights up the number of its cursor's line
            if is_paired_bracket(sheet, item.span):
                continue
            alike, has_cursor = count_alike(sheet, item), sheet.has_cursor_at_start(item.span)
            was_selected = self.has_left(look, selected)
            points = _rarity(look) + 2 * was_selected + (3 if has_cursor else -1.5 * alike)
            if points > -1.5:
                # A pane's title lights up with its selection, which is then the better answer.
                yield item, points - 9 * (is_text_style and is_title(sheet, item.span))


def _may_be_restyled(old: TextRow, new: TextRow) -> bool:
    """Whether a row whose text has changed may still hold its item, with another look."""
    was, now = old.text, new.text
    if old.runs == new.runs and len(was) != len(now):
        return False  # no style differs, and swapping a pointer would keep the length
    keeps_first = not set(was.split(maxsplit=2)[:2]).isdisjoint(now.split(maxsplit=2)[:2])
    keeps_last = was.rpartition(" ")[2] == now.rpartition(" ")[2]
    return keeps_first or keeps_last or bands(old) != bands(new)


def _is_one_item(places: Places) -> bool:
    return bool(places) and max(places) - min(places) < MAX_ITEM_ROWS


def _reaches(span: Span, places: Places) -> bool:
    return any(word.end - 1 in span.columns for word in places.get(span.y, ()))


def _rarity(look: Look) -> float:
    """How seldom such a look is the ordinary one."""
    match look:
        case Pointer(char):
            return 4 if char in ARROWS else 1 if char in BULLETS else 0.1
        case TextStyle(style):
            return emphasis(style) / 4 if isinstance(style, Style) else 0.2
    return 0 if look == NO_FILL else 2 if look == INVERSE else 1.5
