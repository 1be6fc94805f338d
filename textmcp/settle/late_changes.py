"""This module notices when the screen changes after a reply has called the app idle."""

from math import inf
from typing import NamedTuple

from textmcp.core.frame import Frame, Row
from textmcp.settle.routine_motion import Word
from textmcp.settle.screen_changes import ScreenChanges
from textmcp.settle.thresholds import LATEST_ANSWER, LONG_WATCH, QUIET, WATCH

MAX_REMEMBERED_WORDS = 100


class IdleReply(NamedTuple):
    """An `IdleReply` is what was known of the screen when a reply called the app idle."""

    changes: ScreenChanges
    frame: Frame
    shown: frozenset[tuple[int, Row]]  # An animation may come back to these rows.


class LateChanges:
    """`LateChanges` compares the screen with the last idle reply, and learns that an app is slow.

    One serves a whole session, so what it has learned outlives a restart of the app.
    """

    def __init__(self) -> None:
        self._reply: IdleReply | None = None
        self._note: str | None = None
        self._late_words: list[Word] = []  # These were drawn late, but soon after an input.
        self._answered_input_at = -inf  # The last input that an idle reply answered was sent then.
        self._trial_of: float | None = None  # The input of this time has had a long watch on trial.
        self._has_failed_trial = False

    def note_idle_reply(self, changes: ScreenChanges) -> None:
        self._reply = IdleReply(changes, changes.frame, frozenset(changes.shown))

    def check(self, now: float) -> None:
        """Look for a change since the last idle reply. Call this before an input, and a reply."""
        reply, self._reply = self._reply, None
        if reply is None or reply.changes.motion.moves_everywhere(now):
            return
        changes = reply.changes
        self._answered_input_at = changes.input_at or -inf
        words = [
            word
            for word in changes.words_changed_since(reply.frame)
            if (word.y, changes.frame.grid[word.y]) not in reply.shown
            if not (word.looks_routine or changes.motion.is_routine(word, now))
        ]
        if not words:
            return
        rows = sorted({word.y for word in words})
        drawn_at = min(changes.row_changed_at(y) for y in rows)
        where = f"row {rows[0]}" if len(rows) == 1 else f"rows {rows[0]}-{rows[-1]}"
        self._note = f"late: {where} changed after the last reply said idle"
        if changes.input_at is not None and drawn_at - changes.input_at < LATEST_ANSWER:
            self._late_words = (self._late_words + words)[-MAX_REMEMBERED_WORDS:]

    def judge_news(self, changes: ScreenChanges, still_since: float) -> bool:
        """Judge news that an app has drawn during a watch. Return whether to watch it for long.

        When calls follow each other at once, a late answer to one input comes during the watch of
        a later one, and looks like its answer. So the first time that this may have happened, the
        watch is made long, to see whether something comes that a usual watch would have missed.
        """
        pause = changes.news_at - still_since
        if self._trial_of is None:
            if pause > QUIET and changes.news_at - self._answered_input_at < LONG_WATCH:
                self._trial_of = changes.input_at
        # Late answers are as far apart as their inputs were, less a tick of the app.
        elif self._trial_of == changes.input_at and pause > WATCH / 2:
            self._has_failed_trial = True
            self._note = "late: the screen changed after an earlier reply said idle"
        return self._trial_of is not None and self._trial_of == changes.input_at

    def take_note(self) -> str | None:
        """Return the header's line about a late change, once, or None if there was none."""
        note, self._note = self._note, None
        return note

    def is_slow(self, changes: ScreenChanges, now: float) -> bool:
        """Return whether the app has been seen to answer an input after it seemed idle.

        A change that has since turned out to be routine motion is forgotten.
        """
        motion = changes.motion
        words = [] if motion.moves_everywhere(now) else self._late_words
        self._late_words = [word for word in words if not motion.is_routine(word, now)]
        return bool(self._late_words) or self._has_failed_trial
