"""Text that a screen has lost, found by comparing it with the same screen on a roomy terminal."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

from textmcp.analysis.layout.faults import Fault, excerpt
from textmcp.analysis.selection.screen_text import FIELD, ScreenText
from textmcp.core.frame import Frame, Span

MIN_CHARS = 4  # of a phrase that can be recognised
LIST_ROWS = 5  # so many rows of text without a gap are content that scrolls, such as a list
TABLE_COLUMNS = 3
SIDE = re.compile(r" ?[|│┃║]")


class Phrase(NamedTuple):
    """Words that no border or gap parts."""

    span: Span
    text: str

    @property
    def end(self) -> int:
        return self.span.x + self.span.width

    def __str__(self) -> str:
        return f"{excerpt(self.text)} {self.span}"


def lost_text(frame: Frame, roomy_frame: Frame) -> Iterator[Fault]:
    screen, roomy = ScreenText(frame), ScreenText(roomy_frame)
    phrases, wholes = _phrases(screen), _phrases(roomy)
    known = {whole.text for whole in wholes}
    rows, own_rows = _by_row(wholes), _by_row(phrases)
    extra = roomy.rows - screen.rows
    off_screen = list(_off_screen(phrases, wholes, screen, roomy))
    for phrase in phrases:
        if _is_in_list(phrase, screen) or _is_in_table(phrase, own_rows):
            continue
        y = phrase.span.y
        is_altered = phrase.text not in known and len(phrase.text) >= MIN_CHARS
        # A row keeps its distance from the top, the bottom or the middle.
        for row in (rows[at] for at in dict.fromkeys((y, y + extra, y + extra // 2))):
            fault = is_altered and (_overwritten(phrase, row) or _cut(phrase, row, screen))
            if not (fault or off_screen) and phrase == own_rows[y][-1] and row:
                fault = _cut(_joined(own_rows[y], screen), [_joined(row, roomy)], screen)
            if fault:
                yield fault
                break
    yield from off_screen


def _joined(row: list[Phrase], screen: ScreenText) -> Phrase:
    """A row as one phrase, since a bar of keys may be cut between two of them."""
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
    return len(rows[y]) >= TABLE_COLUMNS <= max(len(rows[y - 1]), len(rows[y + 1]))


def _is_in_list(phrase: Phrase, screen: ScreenText) -> bool:
    x, y, _ = phrase.span
    has_words = (
        screen.has_words(row, x, phrase.end) for row in range(y - LIST_ROWS + 1, y + LIST_ROWS)
    )
    return "#" * LIST_ROWS in "".join("#" if each else " " for each in has_words)


def _overwritten(phrase: Phrase, row: list[Phrase]) -> Fault | None:
    for first, second in permutations((each.text for each in row), 2):
        before, found, _ = phrase.text.partition(second)
        is_cut_short = first.startswith(before) and not first.startswith(phrase.text)
        if found and is_cut_short and MIN_CHARS <= len(before) < len(first):
            return Fault("overlap", f"{excerpt(second)} covers {excerpt(first)} at {phrase.span}")
    return None


def _cut(phrase: Phrase, row: list[Phrase], screen: ScreenText) -> Fault | None:
    """It stops at an edge, and does not go on in the next row."""
    y = phrase.span.y
    if phrase.end < screen.cols - 2 and not SIDE.match(screen.line(y), phrase.end):
        return None
    for whole in row:
        rest = whole.text.removeprefix(phrase.text).strip()
        if rest not in ("", whole.text) and rest.split()[0][:MIN_CHARS] not in screen.line(y + 1):
            return Fault("clipped", f"{phrase} loses {excerpt(rest)}")
    return None


def _off_screen(
    phrases: list[Phrase], wholes: list[Phrase], screen: ScreenText, roomy: ScreenText
) -> Iterator[Fault]:
    """An app that moves anything to fit the screen is taken to leave out the rest on purpose."""
    if not all(roomy.text(phrase.span) == phrase.text for phrase in phrases):
        return
    shown = "\n".join(screen.frame.lines)
    outside = [each for each in wholes if each.span.x >= screen.cols or each.span.y >= screen.rows]
    is_full = screen.has_words(screen.rows - 1, 0, screen.cols)
    if is_full and any(_is_in_list(each, roomy) for each in outside):
        return
    for whole in outside:
        if whole.text not in shown and not _is_in_list(whole, roomy):
            yield Fault("clipped", f"{whole} is off the screen")
