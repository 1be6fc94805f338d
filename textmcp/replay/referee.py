"""Comparing a live app with a test's steps, in the light of all that the run has seen."""

from collections.abc import Iterable
from dataclasses import replace
from math import inf

from textmcp.journal.model import CLEAN_EXIT, END, QUIET_CRASH, Status, Step
from textmcp.journal.scrollback import ScrolledLines
from textmcp.redaction.secrets import Secrets
from textmcp.redaction.steps import redact_step
from textmcp.replay.cells import Moving
from textmcp.replay.compare import compare, error_changes, error_signature
from textmcp.replay.masks import Masks
from textmcp.replay.motion import Motion, moving_in
from textmcp.replay.outcome import Change, Pair
from textmcp.replay.recording import Recording
from textmcp.replay.script import Cue
from textmcp.session.app import App
from textmcp.session.listener import OutputListener
from textmcp.terminal.emulator import Terminal
from textmcp.terminal.frame import Frame


class Referee:
    def __init__(self, recording: Recording) -> None:
        self.motion = Motion()
        self._masks = recording.masks
        self._text_masks = recording.masks | Masks(ignore_styles=True)
        self._terminal = Terminal()  # until an app has started
        self._scrolled = ScrolledLines()
        self._previous: Step | None = None
        self._last_moving = Moving()
        self._is_busy = recording.cues[0].step.is_busy  # as the step at hand was recorded
        self._was_scrolling = False
        self._seen_errors: set[str] = set()
        # An error may be logged just after a frame in one run, and just before it in the next.
        self._recorded_errors: dict[str, int] = {}  # the first step at which each is allowed
        framed = 0
        for cue in recording.cues:
            for message in cue.step.new_errors:
                self._recorded_errors.setdefault(self._signature(message), framed)
            framed = cue.step.number if cue.needs_frame else framed

    def follow(self, app: App) -> None:
        """Call with each app that starts."""
        self._terminal = app.terminal
        self._scrolled.follow(app.terminal)
        app.listeners.append(OutputListener(lambda _: self._watch()))
        self._watch()

    def begin(self, cue: Cue) -> None:
        if not (cue.step.is_busy and self._is_busy):
            self.motion.forget_sightings()
        self._is_busy = cue.step.is_busy
        self._watch()

    def note_errors(self, errors: Iterable[str]) -> None:
        """They were logged, though no step announces them."""
        self._seen_errors.update(map(self._signature, errors))

    def end(self, cue: Cue, pair: Pair, basis: Step, new_errors: Iterable[str]) -> None:
        """The step's frame has been judged."""
        self._previous = basis
        self.note_errors(new_errors)
        if not pair.defers_lines_above():
            self._scrolled.pass_frame()
            self._was_scrolling = _goes_on_scrolling(cue)

    def stop_watching(self) -> None:
        """For an app that lives on after the test."""
        self._is_busy = False

    def compare(self, cue: Cue, actual: Step, secrets: Secrets) -> Pair:
        actual = redact_step(replace(actual, arguments={}), secrets)
        if not actual.frame:
            return cue.concluded(compare(cue.step, actual, self._masks), self._masks)
        if not (cue.step.is_busy or _goes_on_scrolling(cue) or self._was_scrolling):
            lines = self._scrolled.lines()
            redacted = secrets.redact("\n".join(lines)).split("\n") if lines else ()
            actual = replace(actual, lines_above=tuple(redacted))
        expected = cue.expected(self._previous, actual)
        assert expected.frame and actual.status
        self._last_moving = moving_in(expected.frame, cue.moving)
        is_excused = _may_differ_in_state(cue, expected, actual.status)
        lenient = replace(expected, status=None) if is_excused else expected
        masks = self._text_masks if cue.ignores_styles else self._masks
        pair = self._compare_frames(lenient, actual, masks)
        errors = self._error_changes(expected, actual) if cue.compares_errors(actual) else ()
        return cue.concluded(replace(pair, expected=expected).plus(errors), self._masks)

    def shows(self, frame: Frame) -> bool:
        expected = Step(0, "", {}, 0, 0, frame=frame)
        actual = replace(expected, frame=self._terminal.frame())
        return not self._compare_frames(expected, actual, self._masks).cells

    def _watch(self) -> None:
        """A frame recorded as busy may be any of those on the way, so see them all."""
        if self._is_busy:
            self.motion.see(self._terminal.frame())

    def _compare_frames(self, expected: Step, actual: Step, masks: Masks) -> Pair:
        assert expected.frame and actual.frame
        moving = self._last_moving
        pair = compare(expected, actual, masks, moving)
        self.motion.see(actual.frame)
        if not pair.differences or "size" in pair.subjects:
            return pair
        moving |= self.motion.excuses(expected.frame, actual.frame, pair.cells, self._is_busy)
        if actual.status and actual.status.ended:
            moving.cells |= self.motion.stopped_spinners(expected.frame, actual.frame, pair.cells)
        # What moves takes the cursor with it, even at a moment when it looks as expected.
        for x, y in {expected.frame.cursor, actual.frame.cursor}:
            if not pair.cells - moving.cells:
                moving.cells |= {(x - 1, y)} & self.motion.moving_cells(y)
        return compare(expected, actual, masks, moving)

    def _error_changes(self, expected: Step, actual: Step) -> Iterable[Change]:
        now = {self._signature(message): message for message in actual.new_errors}
        new = (now[key] for key in now if self._recorded_errors.get(key, inf) > expected.number)
        logged = self._seen_errors | now.keys()
        gone = (
            message for message in expected.new_errors if self._signature(message) not in logged
        )
        return error_changes(gone, new)

    def _signature(self, message: str) -> str:
        return error_signature(message, self._masks)


def _may_differ_in_state(cue: Cue, expected: Step, actual: Status) -> bool:
    # Release 0.1 took a quiet crash for a clean exit. A new one still shows as a new error.
    if (expected.status, actual) == (CLEAN_EXIT, QUIET_CRASH):
        return True
    if expected.status and expected.status.ended:
        return False
    # An app about to exit may already have, and at the end nobody waited for idle.
    return cue.ends_next if actual.ended else expected.tool == END


def _goes_on_scrolling(cue: Cue) -> bool:
    """Its top row was moving, so the lines that have left by then are a matter of chance."""
    return any(y == 0 for _, y in cue.moving)
