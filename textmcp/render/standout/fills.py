"""Selections that are shown by a background colour, or in inverse video."""

import re
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from textmcp.render.standout.bands import DEFAULT_INK, Backgrounds, Patch
from textmcp.render.standout.sheet import FIELD, Evidence, Finding, Sheet
from textmcp.terminal.frame import PLAIN, Colour, Span, Style
from textmcp.terminal.palette import default_colours, rgb

MAX_PATCHES = 64
MAX_REPEATS = 3  # a look that recurs more often is a pattern, not a selection
MAX_SELECTED_ROWS = 4  # of a longer text selection, the first and last are named
FOOT_ROWS = 3  # where status lines, prompts and key legends live
REACH = 32  # cells from a button or a tab to the next
ANSI_COLOURS = range(16)
FAINT = 0.2  # the contrast of a stripe
FAINT_IN_TEXT = 0.4  # and of code in a sentence

SPREAD_OUT = re.compile(r"\S {10,}\S")
DIGIT = re.compile(r"\d")


class Candidate(NamedTuple):
    score: float
    patch: Patch
    evidence: Evidence


def filled_spans(sheet: Sheet, is_hidden: Callable[[Span], bool]) -> list[Finding]:
    """The filled spans that look selected, best first. One that a dialog hides is no rival."""
    backgrounds = Backgrounds(sheet)
    judge = Judge(sheet, backgrounds)
    selected = backgrounds.text_selection()
    if selected and not judge.awaits_answer(selected[0].y):
        ends = selected if len(selected) <= MAX_SELECTED_ROWS else [selected[0], selected[-1]]
        return [Finding(span, Evidence.IN_LIST) for span in ends]
    in_reach = (patch for patch in backgrounds.patches() if not is_hidden(patch.span))
    patches = judge.without_patterns(list(islice(in_reach, MAX_PATCHES)))
    winners: list[Candidate] = []
    for candidate in sorted(filter(None, map(judge.weigh, patches)), key=lambda c: -c.score):
        if not any(judge.are_rivals(candidate.patch, winner.patch) for winner in winners):
            winners.append(candidate)
    return [Finding(winner.patch.span, winner.evidence) for winner in winners]


@lru_cache(maxsize=1024)
def _contrast(one: Colour, other: Colour) -> float:
    """From 0 for the same fill, to 1 for clearly different ones."""
    if one != other and one in ANSI_COLOURS and other in ANSI_COLOURS:
        return 1  # whatever the terminal's theme makes of them
    ink, paper = default_colours("dark")
    a, b = (paper if c is None else ink if c == DEFAULT_INK else rgb(c) for c in (one, other))
    return min(max(abs(p - q) for p, q in zip(a, b, strict=True)) / 128, 1)


class Judge:
    """Tells a selection from a bar, a heading, a stripe or a badge, by the text around it."""

    def __init__(self, sheet: Sheet, backgrounds: Backgrounds) -> None:
        self._sheet = sheet
        self._backgrounds = backgrounds

    def without_patterns(self, patches: list[Patch]) -> list[Patch]:
        """Stripes, badges and search matches repeat a look or a text."""
        if len(patches) < 2:
            return patches
        looks = {patch: (patch.fill, self._style(patch)) for patch in patches}
        texts = {patch: (patch.fill, self._text(patch).lower()) for patch in patches}
        body = [patch for patch in patches if not self._is_bar(patch)]
        same_look, same_text = Counter(map(looks.get, body)), Counter(map(texts.get, body))
        return [
            p for p in patches if same_look[looks[p]] <= MAX_REPEATS and same_text[texts[p]] < 2
        ]

    def weigh(self, patch: Patch) -> Candidate | None:
        """How much a patch looks like the chosen one among like items, if it does at all."""
        if self.awaits_answer(patch.y) and self._text(patch) == self._sheet.line(patch.y).strip():
            return None
        above, below = self._sibling_distance(patch, -1), self._sibling_distance(patch, +1)
        siblings = {above, below} - {0}
        if not above and self._is_column_header(patch):
            return None
        contrast = _contrast(patch.fill, self._backgrounds.ground(patch))
        evidence = self._evidence(patch, siblings, contrast)
        if evidence is None:
            return None
        style = self._style(patch)
        score = (
            contrast
            + (0.5 if siblings else 0.4 * self._backgrounds.is_inlaid(patch))
            + 0.3 * bool(above)  # a heading has nothing above it
            + 0.3 * style.inverse
            + 0.2 * style.bold
            + 0.1 * patch.width / self._sheet.cols
            + 1.0 * self._completes_typing(patch)
            - 1.0 * self._sheet.is_title(patch.span)
            - 1.5 * self._is_bar(patch)
        )
        return Candidate(score, patch, evidence)

    def are_rivals(self, one: Patch, other: Patch) -> bool:
        """A list has one selection: another patch in it is a heading, a stripe or an item."""
        shared = min(one.end, other.end) - max(one.start, other.start)
        if one.y == other.y:
            return shared == 0
        start, end = min(one.start, other.start), max(one.end, other.end)
        between = range(min(one.y, other.y) + 1, max(one.y, other.y))
        return shared > 0 and all(self._sheet.has_words(y, start, end) for y in between)

    def awaits_answer(self, y: int) -> bool:
        """Whether a row is a prompt: at the foot of the screen, with the cursor after its text."""
        if self._sheet.cursor is None or y < self._sheet.rows - FOOT_ROWS:
            return False
        x, cursor_y = self._sheet.cursor
        return cursor_y == y and x >= len(self._sheet.line(y))

    def _evidence(self, patch: Patch, siblings: set[int], contrast: float) -> Evidence | None:
        sheet, is_bar = self._sheet, self._is_bar(patch)
        if patch.more and (sheet.cursor or not siblings):
            return None  # a pop-up under the cursor, or a banner
        is_faint = contrast < (FAINT_IN_TEXT if self._has_words_within(patch, 2) else FAINT)
        if not siblings and (is_bar or is_faint or self._is_spread_out(patch)):
            return None
        if is_bar or patch.width == 1:  # one cell is usually an app's own cursor
            return Evidence.ALONE
        if 1 in siblings:
            return Evidence.IN_LIST
        if self._has_words_within(patch, REACH) or self._backgrounds.is_inlaid(patch):
            return Evidence.IN_ROW
        return Evidence.ALONE if siblings or 0 < patch.y < sheet.rows - FOOT_ROWS else None

    def _sibling_distance(self, patch: Patch, step: int) -> int:
        """How many rows up or down the next words are, if they line up with these; else 0."""
        edge = patch.y + patch.more if step > 0 else patch.y
        for distance in (1, 2):
            y = edge + step * distance
            if self._sheet.has_words(y, patch.start, patch.end):
                is_item = not self._is_footer(patch, y) and self._lines_up(patch, y)
                return distance if is_item else 0
        return 0

    def _is_footer(self, patch: Patch, other: int) -> bool:
        """Whether the patch or the other row is a status line, a message or a key legend."""
        last = self._sheet.rows - 1
        is_set_off = abs(other - patch.y) > 1 + patch.more and max(other, patch.y) >= last - 1
        is_under_status = other == last and self._is_spread_out(patch)
        return is_set_off or is_under_status or self._backgrounds.is_legend(other)

    def _lines_up(self, patch: Patch, other: int) -> bool:
        """Whether at least half of its fields start or end where those of another row do."""
        sheet, (y, start, end, _, _) = self._sheet, patch
        mine = [field.span() for field in FIELD.finditer(sheet.line(y), start, end)]
        theirs = [field.span() for field in FIELD.finditer(sheet.line(other), start)]
        if len(mine) == len(theirs) == 1 and abs(sum(mine[0]) - sum(theirs[0])) <= 1:
            return True  # centred
        starts, ends = map(set, zip(*theirs, strict=True))
        aligned = sum(a in starts or b in ends for a, b in mine)
        # A status line starts at the left edge, as any text does, so half is not enough for it.
        may_be_status = (y == 0 or y >= sheet.rows - FOOT_ROWS) and self._is_spread_out(patch)
        return 2 * aligned >= len(mine) + may_be_status

    def _has_words_within(self, patch: Patch, reach: int) -> bool:
        has_words, (y, start, end, _, _) = self._sheet.has_words, patch
        return has_words(y, start - reach, start) or has_words(y, end, end + reach)

    def _is_spread_out(self, patch: Patch) -> bool:
        return 3 * patch.width >= self._sheet.cols and bool(SPREAD_OUT.search(self._text(patch)))

    def _is_bar(self, patch: Patch) -> bool:
        return self._backgrounds.is_edge_bar(patch.y, patch.fill)

    def _is_column_header(self, patch: Patch) -> bool:
        """Whether it names columns, in which the rows below have numbers."""
        rows = [self._sheet.line(patch.y + down)[patch.start : patch.end] for down in range(3)]
        has_digits = [bool(DIGIT.search(row)) for row in rows]
        return has_digits == [False, True, True] and len(FIELD.findall(rows[0])) > 2

    def _completes_typing(self, patch: Patch) -> bool:
        """A completion menu puts its chosen item in front of the cursor."""
        if self._sheet.cursor is None:
            return False
        x, y = self._sheet.cursor
        return y != patch.y and self._sheet.line(y)[:x].endswith(self._text(patch).split()[0])

    def _text(self, patch: Patch) -> str:
        return self._sheet.line(patch.y)[patch.start : patch.end].strip()

    def _style(self, patch: Patch) -> Style:
        """The style in which its text ends, clear of any pointer or shortcut letter."""
        x = len(self._sheet.line(patch.y)[: patch.end].rstrip()) - 1
        runs = self._sheet.grid[patch.y].runs
        return next((style for start, end, style in runs if start <= x < end), PLAIN)
