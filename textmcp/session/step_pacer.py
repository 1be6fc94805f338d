"""This module lets virtual time pass between the keys that one tool call sends."""

from collections.abc import Sequence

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


class RecordedPacer:
    """A `RecordedPacer` repeats the gaps that a person left between the inputs of one call.

    The gaps belong to the last inputs, and any inputs before those have none. So the last input
    comes at its recorded moment even if a password of another length is typed.
    """

    def __init__(self, stepper: TimeStepper, count: int, gaps: Sequence[int]) -> None:
        """Pace a call that sends `count` inputs, and first let any gaps pass that have no input."""
        self._stepper = stepper
        spare = len(gaps) - max(count - 1, 0)
        self._gaps = iter([0] * -spare + list(gaps[max(spare, 0) :]))
        if spare > 0:
            stepper.run(sum(gaps[:spare]))

    def between(self, last: Key, key: Key, share_sent: float) -> None:
        self.between_reports()

    def between_reports(self) -> None:
        self._stepper.run(next(self._gaps))

    def before_enter(self) -> None:
        """Add no time, since the recorded gap is all that the app had."""
