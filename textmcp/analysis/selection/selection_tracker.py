"""This module follows the selection from one step's frame to the next.

The best evidence wins: what the app reports through its bridge, then what moved since the last
frame, then the cursor of a board's focused pane, then the frame's candidates, with points for what
earlier frames showed.
"""

from typing import NamedTuple

from textmcp.analysis.selection.background_candidates import background_candidates
from textmcp.analysis.selection.dialogs import Dialog, opened_dialog
from textmcp.analysis.selection.feature_table import TABLE
from textmcp.analysis.selection.frame_candidates import (
    frame_candidates,
    in_one_list,
    is_filled_with_pointer,
    starts_list,
)
from textmcp.analysis.selection.learned_markers import LearnedMarkers
from textmcp.analysis.selection.marker_changes import MarkerChanges
from textmcp.analysis.selection.markers import (
    CURSOR,
    SELECTED_TEXT,
    Candidate,
    Item,
    TextStyle,
    border_emphasis,
)
from textmcp.analysis.selection.pane_focus import PaneFocus, pane_focus
from textmcp.analysis.selection.screen_text import ScreenText, overlap
from textmcp.analysis.selection.text_classifiers import has_same_text, has_ticked, is_title
from textmcp.core.frame import Frame, Region, Span
from textmcp.core.step import MAX_HIGHLIGHTS


class SelectionTracker(NamedTuple):
    """A `SelectionTracker` works out what is selected on each frame, helped by the frames
    before it.

    It depends only on the frames that it was given, so a replayed session gives the same answers.
    """

    spans: tuple[Span, ...] = ()  # These are selected on `screen`, and the likeliest is first.
    screen: ScreenText = ScreenText(Frame(1, ()))
    reported: Region | None = None
    learned: LearnedMarkers = LearnedMarkers()
    dialogs: tuple[Dialog, ...] = ()
    focus: PaneFocus | None = None

    def follow(self, frame: Frame, reported: Region | None = None) -> "SelectionTracker":
        """Return a new tracker whose `spans` say what is selected on `frame`, the next frame.

        `reported` is the selection that the app's bridge gives, if any. An empty region says that a
        text field has the focus.
        """
        if (frame, reported) == (self.screen.frame, self.reported):
            return self
        screen = ScreenText(frame)
        if self.dialogs and not self.dialogs[-1].is_open_on(screen):
            return self._before_last_dialog().follow(frame, reported)
        changes = MarkerChanges(self.screen, screen)
        learned, dialogs = self.learned, self.dialogs
        if opened := opened_dialog(changes, self.spans):
            dialogs += (opened,)
        after = self._replace(screen=screen, reported=reported, dialogs=dialogs)
        if reported and (span := screen.first_row_of(reported)):
            return after._replace(spans=(span,))
        if focus := None if reported else self._pane_focus(screen, dialogs):
            after = after._replace(focus=focus)
        elif not dialogs:
            after = after._replace(focus=None)
        item = self._moved_to(changes)
        if item and not (focus and focus.explains(item)):
            # If the selection moved behind a box, that box is not a dialog.
            dialogs = tuple(dialog for dialog in dialogs if not dialog.hides(screen, item.span))
            if focus and focus.holds(item):
                after = after._replace(focus=focus._replace(marker=item.marker))
            learned = learned.with_move(screen, item)
            return after._replace(spans=(item.span,), learned=learned, dialogs=dialogs)
        ranked = self._ranked_candidates(changes, dialogs)
        if focus:
            ranked = [each for each in ranked if self._outranks_pane(each, focus, changes)]
            if not ranked:
                return after._replace(spans=(focus.selected.span,) if focus.selected else ())
        if reported:  # A text field has the focus, though its keys may also work a list.
            ranked = [candidate for candidate in ranked if learned.has_marker_of(candidate.item)]
        if ranked and learned.has_marker_of(ranked[0].item):
            best = ranked[0].item
            return after._replace(spans=(best.span,), learned=learned.with_selected(best))
        return after._replace(spans=_spans_to_name(screen, ranked))

    def _pane_focus(self, screen: ScreenText, dialogs: tuple[Dialog, ...]) -> PaneFocus | None:
        """Return a board's focused pane, unless it is behind a dialog."""
        focus = pane_focus(self.screen, screen, self.focus)
        if focus is None or not dialogs:
            return focus
        # A pane in the middle of the screen looks like a dialog, if it is the first to be drawn.
        return focus if focus.selected and dialogs[-1].is_around(focus.pane.inside) else None

    def _outranks_pane(
        self, candidate: Candidate, focus: PaneFocus, changes: MarkerChanges
    ) -> bool:
        """Tell whether an item outside the focused pane is selected, such as a tab or a button.

        It is if the selection is there already, or if it has just been drawn above or below.
        """
        item, points = candidate
        if focus.is_new or focus.holds(item):
            return False
        if self.spans and overlap(item.span, self.spans[0]):
            return True
        inside = focus.pane.inside
        is_beside = inside.contains(inside.x, item.span.y)
        is_old = has_same_text(changes.before, changes.after, item.span)
        return points >= TABLE.strong and not is_beside and not is_old

    def _before_last_dialog(self) -> "SelectionTracker":
        """Return the tracker as it was before the last dialog opened, but with what it
        learned since.

        So the text that reappears as the dialog closes is not taken for newly drawn.
        """
        *others, last = self.dialogs
        return self._replace(
            spans=last.selected_before, screen=last.screen_before, reported=None, dialogs=(*others,)
        )

    def _moved_to(self, changes: MarkerChanges) -> Item | None:
        """Return the item that the selection moved to, if it moved."""
        screen = changes.after
        item = changes.moved_to(self.spans)
        if item is None:
            return None
        # A heading that lights up gives the focus to the list below it.
        has_left_selection = changes.has_left(item.marker, self.spans)
        is_heading = starts_list(screen, item.span) and not has_left_selection
        if is_heading and (below := _selected_below(changes, item.span)):
            return below
        if not isinstance(item.marker, TextStyle):
            return item
        # Titles, labels and meters change their colours too, often as a selection is drawn.
        if not self.learned.has_marker_of(item) and _has_new_filled_rival(changes, item.span):
            return None
        return None if is_title(screen, item.span) else item

    def _ranked_candidates(
        self, changes: MarkerChanges, dialogs: tuple[Dialog, ...]
    ) -> list[Candidate]:
        """Return the texts that score high enough to be reported as selected, the best first."""
        screen = changes.after
        is_strict = self.learned.items or dialogs or screen.prompt_y is not None
        needed = TABLE.fair if is_strict else TABLE.weak
        ranked = []
        for candidate in frame_candidates(screen, self.learned.candidates(screen)):
            item, span = candidate.item, candidate.item.span
            if self._is_finished(item, screen) or any(each.hides(screen, span) for each in dialogs):
                continue
            points = self._points_with_history(candidate, changes)
            # A dialog that was open from the start hides nothing, so its own items get a bonus.
            if candidate.points >= TABLE.fair and any(each.holds(screen, span) for each in dialogs):
                points += TABLE.in_dialog
            if points >= needed:
                ranked.append(Candidate(item, points))
        return sorted(ranked, key=lambda candidate: -candidate.points)

    def _was_named(self, span: Span) -> bool:
        return any(overlap(span, named) for named in self.spans)

    def _is_finished(self, item: Item, screen: ScreenText) -> bool:
        """Tell whether an item can't be selected, as it is on a prompt's row or in old output
        above it.
        """
        y = item.span.y
        if y == screen.prompt_y:
            return True
        # A picker may have a shell's prompt below it too, but it both fills and points at its item.
        if y < screen.finished_rows and not is_filled_with_pointer(screen, item):
            return True
        if y >= (screen.prompt_y or 0) or screen.frame.alt_screen:
            return False
        is_being_filtered = self.screen.prompt_y is not None and self._was_named(item.span)
        return screen.frame.grid[y] in self.screen.frame.grid and not is_being_filtered

    def _points_with_history(self, candidate: Candidate, changes: MarkerChanges) -> float:
        """Return a possible selection's score, adjusted for how it changed since the last frame.

        For example, it gains if it has just been highlighted, or its pane has just got the focus.
        """
        item, points = candidate
        span = item.span
        before, after = changes.before, changes.after
        is_old = has_same_text(before, after, span)
        border_gain = border_emphasis(after, span) - border_emphasis(before, span)
        if border_gain and is_old and points >= TABLE.strong:
            return points + (TABLE.pane_gained_focus if border_gain > 0 else TABLE.pane_lost_focus)
        if self.learned.ignored_last_move(item):
            return points + TABLE.ignored_move
        if self.learned.has_marker_of(item) and TABLE.weak <= points < TABLE.familiar_below:
            points += TABLE.familiar_marker
        if changes.has_gained_marker(item):
            return points + (TABLE.swapped_marker if self._was_named(span) else TABLE.gained_marker)
        has_cursor_come = item.marker == CURSOR and not before.has_cursor_at_start(span)
        if has_cursor_come or not is_old:
            return points + TABLE.newly_drawn * (points >= TABLE.strong)
        was_passed_over = points < TABLE.fair and not self.spans
        is_counter = points < TABLE.learned_marker and has_ticked(before, after, span)
        if was_passed_over or is_counter:
            return 0
        return points + TABLE.still_named * self._was_named(span)


def _selected_below(changes: MarkerChanges, heading: Span) -> Item | None:
    """Return the entry that looks selected in the list under `heading`, or None.

    The entry's text must have been there in the previous frame too.
    """
    screen = changes.after
    for item, points in frame_candidates(screen):
        is_in_list = item.span.y > heading.y and in_one_list(screen, heading, item.span)
        if points >= TABLE.fair and is_in_list and has_same_text(changes.before, screen, item.span):
            return item
    return None


def _has_new_filled_rival(changes: MarkerChanges, span: Span) -> bool:
    """Tell whether a list entry has just got a background colour, and so looks more
    selected than `span`.

    That is never so if `span` itself lies in a list entry with a background colour.
    """
    before, after = changes.before, changes.after
    filled = [item for item, points in background_candidates(after) if points >= TABLE.list_item]
    if any(overlap(item.span, span) for item in filled):
        return False
    return any(
        changes.has_gained_marker(item) or not has_same_text(before, after, item.span)
        for item in filled
    )


def _spans_to_name(screen: ScreenText, ranked: list[Candidate]) -> tuple[Span, ...]:
    """Return the spans to report as selected: the best candidate of each list on the screen.

    A candidate is left out if its score is low, and is also well below the best score.
    """
    spans: list[Span] = []
    for (span, marker), points in ranked:
        shares_list = any(in_one_list(screen, span, named) for named in spans)
        if shares_list and marker != SELECTED_TEXT:
            continue
        if points >= TABLE.clear or points > ranked[0].points - TABLE.near_best:
            spans.append(span)
    return tuple(spans[:MAX_HIGHLIGHTS])
