"""This module lets virtual time pass between the keys that one tool call sends."""

from textmcp.session.time_stepper import TimeStepper
from textmcp.terminal.input.key_encoding import Key

# These are milliseconds of the app's time. Keys come as from a quick typist, so that chords work.
KEY_GAP, REPORT_GAP = 100, 10
LONGEST_TYPING = 20_000  # The gaps between very many keys shrink, to add up to no more than this.


class StepPacer:
    """A `StepPacer` does in virtual time what a `KeyPacer` does in real time, by fixed gaps."""

    def __init__(self, stepper: TimeStepper, count: int) -> None:
        """Pace a call that sends `count` inputs."""
        self._stepper = stepper
        self._gap = min(KEY_GAP, stepper.step_ms, LONGEST_TYPING // max(count, 1))

    def between(self, last: Key, key: Key, share_sent: float) -> None:
        """Run the app after the key `last`. Enter and Escape get a whole step."""
        may_change_screen = last.is_enter or last.name == "escape"
        self._stepper.run(self._stepper.step_ms if may_change_screen else self._gap)

    def between_reports(self) -> None:
        self._stepper.run(min(REPORT_GAP, self._gap))

    def before_enter(self) -> None:
        """Make sure that Enter does not follow text so closely as to pass for part of a paste."""
        self._stepper.run(min(KEY_GAP, self._stepper.step_ms) - self._gap)
