"""Following the selection from one step's frame to the next.

The best evidence wins: what the app reports through its bridge, then what moved since the last
frame, then the guesses from the frame alone, with points for what earlier frames showed. A trail
depends only on the frames that it was given, so a session that is run again names the same spans.
"""

from typing import NamedTuple

from textmcp.analysis.selection.dialogs import Dialog, new_dialogs
from textmcp.analysis.selection.fills import filled_items
from textmcp.analysis.selection.guesses import (
    guesses,
    in_one_list,
    is_filled_at_pointer,
    starts_list,
)
from textmcp.analysis.selection.known import KNOWN, KnownLooks
from textmcp.analysis.selection.looks import (
    CURSOR,
    SELECTED_TEXT,
    Guess,
    Item,
    TextStyle,
    border_emphasis,
)
from textmcp.analysis.selection.moves import Restyling
from textmcp.analysis.selection.roles import has_same_text, has_ticked, is_title
from textmcp.analysis.selection.sheet import Sheet, overlap
from textmcp.core.frame import Frame, Region, Span
from textmcp.core.step import MAX_HIGHLIGHTS

# Points, on the scale of `guesses`.
WEAK = 1.5  # enough to be named while nothing has moved
FAIR = 2.75  # enough once something has, in a dialog, or while a prompt waits
STRONG = 3.4  # enough to take over from the selection, for an item that has just been drawn
IN_LIST = 4  # those of an item that is filled or pointed at, in a list

# What earlier frames add to them.
PANE_GAINED_FOCUS, PANE_LOST_FOCUS = 5, -2
LIT_UP, FADED = 4.5, -1  # it was there, and has just changed its look
JUST_DRAWN = 4
KNOWN_LOOK = IN_DIALOG = 1.5
STILL_NAMED = 1
IGNORED_MOVE = -1.2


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
        if self.dialogs and not self.dialogs[-1].is_open_on(sheet):
            # What a closing dialog uncovers is not new, so go on from the screen before it.
            under, selected, _ = self.dialogs[-1]
            return Trail(selected, under, None, known, self.dialogs[:-1]).follow(frame, reported)
        change = Restyling(self.sheet, sheet)
        dialogs = self.dialogs + new_dialogs(change, self.spans)
        if reported and (span := sheet.first_row_of(reported)):
            return Trail((span,), sheet, reported, known, dialogs)
        if item := self._moved(change):
            # A box that lets the keys through is no dialog.
            dialogs = tuple(dialog for dialog in dialogs if not dialog.hides(sheet, item.span))
            return Trail((item.span,), sheet, reported, known.with_move(sheet, item), dialogs)
        enough = FAIR if known.items or dialogs or sheet.prompt_y is not None else WEAK
        ranked = [guess for guess in self._ranked(change, dialogs) if guess.points >= enough]
        if reported:  # and empty: a text field has the focus, though its keys may work a list
            ranked = [guess for guess in ranked if known.has_look_of(guess.item)]
        if ranked and known.has_look_of(best := ranked[0].item):
            return Trail((best.span,), sheet, reported, known.with_selected(best), dialogs)
        return Trail(_worth_naming(sheet, ranked), sheet, reported, known, dialogs)

    def _moved(self, change: Restyling) -> Item | None:
        """Where the selection moved. A heading that lights up gives the focus to the list below."""
        sheet, item = change.after, change.moved_to(self.spans)
        if item is None:
            return None
        is_heading = starts_list(sheet, item.span) and not change.has_left(item.look, self.spans)
        if is_heading and (below := _selected_below(change, item.span)):
            return below
        if not isinstance(item.look, TextStyle):
            return item
        # Titles, labels and meters change their colours too, often as a selection is drawn.
        is_doubtful = not self.known.has_look_of(item) and _has_new_filled_rival(change, item.span)
        return None if is_doubtful or is_title(sheet, item.span) else item

    def _ranked(self, change: Restyling, dialogs: tuple[Dialog, ...]) -> list[Guess]:
        sheet, weighed = change.after, []
        for guess in guesses(sheet, self.known.guesses(sheet)):
            item, points = guess
            if self._is_finished(item, sheet) or any(d.hides(sheet, item.span) for d in dialogs):
                continue
            # A dialog that was open from the start hides nothing, so its own items get a bonus.
            is_in_dialog = points >= FAIR and any(d.holds(sheet, item.span) for d in dialogs)
            weighed.append(Guess(item, self._points(guess, change) + IN_DIALOG * is_in_dialog))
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
        """A guess's points, with what it gains or loses by what has just happened to it."""
        (item, points), span = guess, guess.item.span
        before, after, is_known = change.before, change.after, self.known.has_look_of(item)
        is_old = has_same_text(before, after, span)
        border_change = border_emphasis(after, span) - border_emphasis(before, span)
        if border_change and is_old and points >= STRONG:
            return points + (PANE_GAINED_FOCUS if border_change > 0 else PANE_LOST_FOCUS)
        if self.known.ignored_last_move(item):
            return points + IGNORED_MOVE
        points += KNOWN_LOOK * (is_known and WEAK <= points < KNOWN - 1)
        if change.has_gained_look(item):  # which may be the fainter one of a list without focus
            return points + (FADED if self._names(span) else LIT_UP)
        has_cursor_come = item.look == CURSOR and not before.has_cursor_at_start(span)
        if has_cursor_come or not is_old:
            return points + JUST_DRAWN * (points >= STRONG)
        was_passed_over = points < FAIR and not self.spans
        if was_passed_over or (points < KNOWN and has_ticked(before, after, span)):
            return 0
        return points + STILL_NAMED * self._names(span)


def _selected_below(change: Restyling, heading: Span) -> Item | None:
    """What looks selected in the list under a heading, and was there already."""
    sheet = change.after
    for item, points in guesses(sheet):
        is_in_list = item.span.y > heading.y and in_one_list(sheet, heading, item.span)
        if points >= FAIR and is_in_list and has_same_text(change.before, sheet, item.span):
            return item
    return None


def _has_new_filled_rival(change: Restyling, span: Span) -> bool:
    """Whether an item of a list has just been filled, and this span is not in such an item."""
    filled = [item for item, points in filled_items(change.after) if points >= IN_LIST]
    if any(overlap(item.span, span) for item in filled):
        return False
    return any(
        change.has_gained_look(item) or not has_same_text(change.before, change.after, item.span)
        for item in filled
    )


def _worth_naming(sheet: Sheet, ranked: list[Guess]) -> tuple[Span, ...]:
    """The best, and the best of each other list, but a weak guess only among weak guesses."""
    spans: list[Span] = []
    for (span, look), points in ranked:
        has_rival = look != SELECTED_TEXT and any(in_one_list(sheet, span, s) for s in spans)
        is_near_best = points >= 3 or points > ranked[0].points - 0.5
        if is_near_best and not has_rival:
            spans.append(span)
    return tuple(spans[:MAX_HIGHLIGHTS])
