"""This module finds text that a screen has lost, by comparing it with the same screen on a
large terminal.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, permutations
from typing import NamedTuple

from textmcp.analysis.layout.faults import Fault, excerpt
from textmcp.analysis.selection.screen_text import FIELD, ScreenText
from textmcp.core.frame import Frame, Span

MIN_CHARS = 4  # A shorter phrase cannot be recognised.
LIST_ROWS = 5  # So many rows of text without a gap are content that scrolls, such as a list.
TABLE_COLUMNS = 3
SIDE = re.compile(r" ?[|│┃║]")


class Phrase(NamedTuple):
    """A `Phrase` is neighbouring words of one row, with only single spaces between them."""

    span: Span
    text: str

    @property
    def end(self) -> int:
        return self.span.x + self.span.width

    def __str__(self) -> str:
        return f"{excerpt(self.text)} {self.span}"


def lost_text(frame: Frame, large_frame: Frame) -> Iterator[Fault]:
    """Yield a fault for each phrase of `large_frame` that `frame` cuts, covers or leaves out."""
    screen, large = ScreenText(frame), ScreenText(large_frame)
    phrases, large_phrases = _phrases(screen), _phrases(large)
    rows, large_rows = _by_row(phrases), _by_row(large_phrases)
    whole_texts = {whole.text for whole in large_phrases}
    extra_rows = large.rows - screen.rows
    off_screen = list(_off_screen(phrases, large_phrases, screen, large))
    for phrase in phrases:
        if _is_in_list(phrase, screen) or _is_in_table(phrase, rows):
            continue
        y = phrase.span.y
        is_altered = phrase.text not in whole_texts and len(phrase.text) >= MIN_CHARS
        # A row keeps its distance from the top, the bottom or the middle.
        for large_y in dict.fromkeys((y, y + extra_rows, y + extra_rows // 2)):
            large_row = large_rows[large_y]
            fault = None
            if is_altered:
                fault = _overwritten(phrase, large_row) or _cut(phrase, large_row, screen)
            # A bar of keys may be cut between two of them, so try the row as a whole too.
            if not (fault or off_screen) and phrase == rows[y][-1] and large_row:
                fault = _cut(_joined(rows[y], screen), [_joined(large_row, large)], screen)
            if fault:
                yield fault
                break
    yield from off_screen


def _joined(row: list[Phrase], screen: ScreenText) -> Phrase:
    """Merge a row's phrases into one phrase, which includes the gaps and borders between them."""
    x, y, _ = row[0].span
    span = Span(x, y, row[-1].end - x)
    return Phrase(span, screen.text(span))


def _phrases(screen: ScreenText) -> list[Phrase]:
    spans = (
        Span(found.start(), y, len(found[0]))
        for y in range(screen.rows)
        for found in FIELD.finditer(screen.line(y))
        if any(map(str.isalnum, found[0]))
    )
    return [Phrase(span, screen.text(span)) for span in spans]


def _by_row(phrases: list[Phrase]) -> dict[int, list[Phrase]]:
    rows = defaultdict(list)
    for phrase in phrases:
        rows[phrase.span.y].append(phrase)
    return rows


def _is_in_table(phrase: Phrase, rows: dict[int, list[Phrase]]) -> bool:
    y = phrase.span.y
    most_beside = max(len(rows[y - 1]), len(rows[y + 1]))
    return len(rows[y]) >= TABLE_COLUMNS and most_beside >= TABLE_COLUMNS


def _is_in_list(phrase: Phrase, screen: ScreenText) -> bool:
    x, y, _ = phrase.span
    rows = range(y - LIST_ROWS + 1, y + LIST_ROWS)
    runs = groupby(screen.has_words(row, x, phrase.end) for row in rows)
    return any(has_words and len(list(run)) >= LIST_ROWS for has_words, run in runs)


def _overwritten(phrase: Phrase, large_row: list[Phrase]) -> Fault | None:
    """Return an overlap fault if `phrase` is two texts, one drawn over the end of the other.

    `large_row` has the phrases of the same row on a larger terminal, where both texts are whole.
    """
    for first, second in permutations((each.text for each in large_row), 2):
        before, found, _ = phrase.text.partition(second)
        is_cut_short = first.startswith(before) and not first.startswith(phrase.text)
        if found and is_cut_short and MIN_CHARS <= len(before) < len(first):
            return Fault("overlap", f"{excerpt(second)} covers {excerpt(first)} at {phrase.span}")
    return None


def _cut(phrase: Phrase, large_row: list[Phrase], screen: ScreenText) -> Fault | None:
    """Return a fault if `phrase` is cut off at a border or the screen's edge, and is not wrapped.

    `large_row` has the phrases of the same row on a larger terminal, where the text is whole.
    """
    y = phrase.span.y
    if phrase.end < screen.cols - 2 and not SIDE.match(screen.line(y), phrase.end):
        return None
    for whole in large_row:
        rest = whole.text.removeprefix(phrase.text).strip()
        if rest not in ("", whole.text) and rest.split()[0][:MIN_CHARS] not in screen.line(y + 1):
            return Fault("clipped", f"{phrase} loses {excerpt(rest)}")
    return None


def _off_screen(
    phrases: list[Phrase], large_phrases: list[Phrase], screen: ScreenText, large: ScreenText
) -> Iterator[Fault]:
    """Yield a fault for each phrase that a larger terminal shows beyond the edges of `screen`.

    Phrases in lists don't count, since lists scroll. Nothing counts if the app placed any text
    differently on the two screens: it then adapts to the size, and leaves things out on purpose.
    """
    if not all(large.text(phrase.span) == phrase.text for phrase in phrases):
        return
    shown = "\n".join(screen.frame.lines)
    outside = [
        each for each in large_phrases if each.span.x >= screen.cols or each.span.y >= screen.rows
    ]
    is_full = screen.has_words(screen.rows - 1, 0, screen.cols)
    if is_full and any(_is_in_list(each, large) for each in outside):
        return
    for whole in outside:
        if whole.text not in shown and not _is_in_list(whole, large):
            yield Fault("clipped", f"{whole} is off the screen")
