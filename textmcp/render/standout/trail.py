"""Following the selection from one step's frame to the next.

The best evidence wins: what the app reports through its bridge, then what moved since the last
frame, then the guesses from the frame alone, with points for what earlier frames showed. A trail
depends only on the frames that it was given, so a session that is run again names the same spans.
"""

import re
from typing import NamedTuple

from textmcp.journal.model import MAX_HIGHLIGHTS
from textmcp.render.standout.dialogs import Dialog, open_dialogs
from textmcp.render.standout.guesses import (
    guesses,
    in_one_list,
    is_alone_with,
    is_filled_at_pointer,
)
from textmcp.render.standout.known import KNOWN, KnownLooks
from textmcp.render.standout.looks import CURSOR, SELECTED_TEXT, Guess, Item, border_emphasis
from textmcp.render.standout.moves import Restyling
from textmcp.render.standout.sheet import Sheet, overlap
from textmcp.terminal.frame import Frame, Region, Span

# Points, on the scale of `guesses`.
WEAK = 1.5  # enough to be named while nothing has moved
FAIR = 2.75  # enough once something has, or while a prompt waits
STRONG = 3.4  # enough to take over from the selection, for an item that has just been drawn
LISTED = 4  # enough where the app reports that its focus has no selection

TICKING = re.compile(r"[\d\W]+")  # the characters of clocks, counters, spinners and meters
DIGIT = re.compile(r"\d")


class Trail(NamedTuple):
    spans: tuple[Span, ...] = ()  # what is selected on `sheet`, best first
    sheet: Sheet = Sheet(Frame(1, ()))
    reported: Region | None = None
    known: KnownLooks = KnownLooks()
    dialogs: tuple[Dialog, ...] = ()

    def follow(self, frame: Frame, reported: Region | None = None) -> "Trail":
        """The trail after `frame`, in which the app may have `reported` its selection."""
        if (frame, reported) == (self.sheet.frame, self.reported):
            return self
        sheet, known = Sheet(frame), self.known
        change = Restyling(self.sheet, sheet)
        dialogs = open_dialogs(self.dialogs, change)
        if reported and (span := sheet.first_row_of(reported)):
            return Trail((span,), sheet, reported, known, dialogs)
        if item := change.moved_to(self.spans):
            # A box that lets the keys through is no dialog.
            dialogs = tuple(dialog for dialog in dialogs if not dialog.hides(sheet, item.span))
            return Trail((item.span,), sheet, reported, known.with_move(sheet, item), dialogs)
        enough = LISTED if reported else FAIR if known.items or sheet.prompt_y is not None else WEAK
        ranked = [guess for guess in self._ranked(change, dialogs) if guess.points >= enough]
        if ranked and ranked[0].points > LISTED and known.has_look_of(best := ranked[0].item):
            return Trail((best.span,), sheet, reported, known.with_selected(best), dialogs)
        return Trail(_worth_naming(sheet, ranked), sheet, reported, known, dialogs)

    def _ranked(self, change: Restyling, dialogs: tuple[Dialog, ...]) -> list[Guess]:
        sheet, weighed = change.after, []
        for guess in guesses(sheet, self.known.guesses(sheet)):
            item, points = guess
            if self._is_finished(item, sheet) or any(d.hides(sheet, item.span) for d in dialogs):
                continue
            # If it was open from the start, nothing is known to be behind it.
            is_in_dialog = points >= FAIR and any(d.holds(sheet, item.span) for d in dialogs)
            weighed.append(Guess(item, self._points(guess, change) + 1.5 * is_in_dialog))
        return sorted(weighed, key=lambda guess: -guess.points)

    def _names(self, span: Span) -> bool:
        return any(overlap(span, named) for named in self.spans)

    def _is_finished(self, item: Item, sheet: Sheet) -> bool:
        """Whether it is part of a prompt, or was left behind above one."""
        y = item.span.y
        if y == sheet.prompt_y:
            return True
        # A picker may have a shell's prompt below it too, but it both fills and points at its item.
        if y < sheet.finished_rows and not is_filled_at_pointer(sheet, item):
            return True
        if y >= (sheet.prompt_y or 0) or sheet.frame.alt_screen:
            return False
        is_being_filtered = self.sheet.prompt_y is not None and self._names(item.span)
        return sheet.frame.grid[y] in self.sheet.frame.grid and not is_being_filtered

    def _points(self, guess: Guess, change: Restyling) -> float:
        """A guess's points, with what it gains or loses by the first of these that befell it."""
        (item, points), span = guess, guess.item.span
        before, after, is_known = change.before, change.after, self.known.has_look_of(item)
        old, new = before.text(span), after.text(span)
        lit_by = border_emphasis(after, span) - border_emphasis(before, span)
        if lit_by and old == new and points >= STRONG:  # its pane has gained or lost the focus
            return points + (5 if lit_by > 0 else -2)
        if self.known.stood_by(item) and not self._names(span):
            return points - 1.2
        points += 1.5 * (is_known and WEAK <= points < KNOWN - 1)
        if change.has_lit_up(item):  # or has faded, as the cursor of a list without the focus does
            return points - 1 if self._names(span) and not is_known else points + 5
        has_cursor_come = item.look == CURSOR and not before.has_cursor_at_start(span)
        if has_cursor_come or not old or TICKING.sub("", old) != TICKING.sub("", new):
            return points + 4 * (points >= STRONG)
        if old != new and points < KNOWN and is_alone_with(after, span, DIGIT):  # it ticks
            return 0
        return points + self._names(span)


def _worth_naming(sheet: Sheet, ranked: list[Guess]) -> tuple[Span, ...]:
    """The best, and the best of each other list, but a weak guess only among weak guesses."""
    spans: list[Span] = []
    for (span, look), points in ranked:
        rivals = [named for named in spans if look != SELECTED_TEXT or overlap(span, named)]
        is_near_best = points >= 3 or points > ranked[0].points - 0.5
        if is_near_best and not any(in_one_list(sheet, span, named) for named in rivals):
            spans.append(span)
    return tuple(spans[:MAX_HIGHLIGHTS])
