"""This module finds late answers that are hidden because calls follow each other at once.

A late answer to one input then comes during the watch of a later one, and looks like its answer.
So when an app begins to draw with a delay, one watch is made long as a trial. If something then
comes that a usual watch would have missed, the app is slow.
"""

from math import inf

from textmcp.settle.thresholds import LONG_WATCH, QUIET, WATCH


class WatchTrial:
    """A `WatchTrial` decides which inputs are watched for long, and judges what is drawn then."""

    def __init__(self) -> None:
        self.is_on = False  # The present input is on trial.
        self.has_failed = False
        self._is_delayed = False  # The app has drawn with a delay since the present input.
        self._has_passed = False  # It has passed a trial, and has drawn so after each input since.
        self._answered_input_at = -inf  # The last input that an idle reply answered was sent then.

    def note_input(self) -> None:
        # A hidden late answer breaks that series, since its own input seems to get none.
        self._has_passed = self.is_on or (self._has_passed and self._is_delayed)
        self._is_delayed = self.is_on = False

    def note_answered(self, input_at: float) -> None:
        self._answered_input_at = input_at

    def see_news(self, at: float, pause: float) -> bool:
        """Note that the app drew something new after a `pause`. Return whether that was late."""
        is_late = self.is_on and pause > WATCH
        self.has_failed |= is_late
        if pause > QUIET:
            self._is_delayed = True
            may_be_late = at - self._answered_input_at < LONG_WATCH
            self.is_on |= may_be_late and not (self._has_passed or self.has_failed)
        return is_late
