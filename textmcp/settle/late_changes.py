"""This module notices when the screen changes after a reply has called the app idle."""

from math import inf
from typing import NamedTuple

from textmcp.core.frame import Frame, Row
from textmcp.settle.routine_motion import Word
from textmcp.settle.screen_changes import ScreenChanges
from textmcp.settle.thresholds import LATEST_ANSWER, QUIET
from textmcp.settle.watch_trial import WatchTrial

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
        self._trial = WatchTrial()
        # Each is a time on the screen that changed once after an input, with its delay.
        self._ticks: list[tuple[Word, float]] = []
        self._earlier_ticks: list[tuple[Word, float]] = []  # These followed the input before.

    def note_input(self) -> None:
        self._trial.note_input()
        self._earlier_ticks, self._ticks = self._ticks, []

    def note_idle_reply(self, changes: ScreenChanges) -> None:
        self._reply = IdleReply(changes, changes.frame, frozenset(changes.shown))

    def check(self, now: float) -> None:
        """Look for a change since the last idle reply. Call this before an input, and a reply."""
        reply, self._reply = self._reply, None
        if reply is None or reply.changes.motion.moves_everywhere(now):
            return
        changes = reply.changes
        self._trial.note_answered(changes.input_at or -inf)
        delays = {
            word: delay
            for word in changes.words_changed_since(reply.frame)
            if (word.y, changes.frame.grid[word.y]) not in reply.shown
            if (delay := self._delay_if_late(word, changes, now)) is not None
        }
        if not delays:
            return
        rows = sorted({word.y for word in delays})
        where = f"row {rows[0]}" if len(rows) == 1 else f"rows {rows[0]}-{rows[-1]}"
        self._note = f"late: {where} changed after the last reply said idle"
        if min(delays.values()) < LATEST_ANSWER:
            self._late_words = [*self._late_words, *delays][-MAX_REMEMBERED_WORDS:]

    def judge_news(self, at: float, pause: float) -> bool:
        """Judge what an app has drawn in a watch, after a `pause`. Return whether to watch long."""
        if self._trial.see_news(at, pause):
            self._note = "late: the screen changed after an earlier reply said idle"
        return self._trial.is_on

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
        self._late_words = [word for word in words if not motion.is_proven(word, now)]
        return bool(self._late_words) or self._trial.has_failed

    def _delay_if_late(self, word: Word, changes: ScreenChanges, now: float) -> float | None:
        """Return how long after the last input a word changed, or None if that was routine."""
        motion = changes.motion
        if not (word.looks_routine or motion.is_routine(word, now)):
            return changes.row_changed_at(word.y) - (changes.input_at or -inf)
        delay = motion.delay_of(word) if word.is_time and not motion.is_proven(word, now) else None
        if delay is None or delay > LATEST_ANSWER:
            return None
        # A time that changes once, equally long after each of two inputs, is no clock.
        self._ticks.append((word, delay))
        earlier = (other for known, other in self._earlier_ticks if word.continues(known))
        return delay if any(abs(delay - other) < QUIET for other in earlier) else None
