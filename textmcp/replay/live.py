"""Running a journal's calls again, and comparing each step.

No recorded pause is slept out. A step is over as soon as it matches, and fails only if it still
does not at its deadline: the time that the app took when recorded, plus a margin.
"""

import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from textmcp.actions.registry import REPLAYED, traits_of
from textmcp.actions.runner import perform
from textmcp.errors import Code, TextmcpError
from textmcp.files import writing
from textmcp.journal.archive import revising
from textmcp.journal.model import END, Status, Step
from textmcp.project.recordings import make_ignored_folder
from textmcp.redaction.steps import redact_step
from textmcp.replay.cells import Restless
from textmcp.replay.compare import compare, ended_alike, error_changes, error_signature
from textmcp.replay.motion import Motion, around
from textmcp.replay.outcome import Outcome, Pair
from textmcp.replay.recording import Recording
from textmcp.replay.script import Cue
from textmcp.session.app import App
from textmcp.session.call import Call
from textmcp.session.listener import OutputListener
from textmcp.session.live import LiveSession
from textmcp.terminal.frame import Frame

# All in seconds.
MARGIN = 3.0  # long enough to see a clock tick twice
BRIEF_MARGIN = 0.2  # when differences are expected
LONGEST_WAIT = 120.0

FIXTURE_ADVICE = "If the session changed files that the app reads, record it with --fixture."
NOT_STARTED = (Status("exited", "126"), Status("exited", "127"))  # as a shell reports it


def replay(
    recording: Recording,
    *,
    keep_failure: Path | None = None,
    cancelled: Callable[[], bool] = lambda: False,
) -> Outcome:
    """Stop at the first difference, since later keys would mean something else."""
    with tempfile.TemporaryDirectory(prefix="textmcp-") as folder:
        journal = Path(folder, "replay.db")
        outcome = Run(recording, journal).play(cancelled)
        if keep_failure and not outcome.same and journal.exists():
            with suppress(TextmcpError):  # the difference matters more than its journal
                make_ignored_folder(keep_failure.parent)
                with writing(keep_failure, over="anything") as draft:
                    shutil.copy(journal, draft)
                outcome.kept = os.path.relpath(keep_failure)
    return outcome


def update(recording: Recording, cancelled: Callable[[], bool] = lambda: False) -> Outcome:
    """Record the session anew. A difference left in the outcome is why that was refused."""
    if recording.meta.get("redacted") and not recording.launch.config.redact:
        message = f"{recording.path} was redacted by export, and an update would undo that."
        raise TextmcpError(Code.BAD_CONFIG, f"{message} Put those patterns in the config's redact.")
    with tempfile.TemporaryDirectory(prefix="textmcp-") as folder:
        run = Run(recording, Path(folder, "update.db"), to_the_end=True)
        outcome = run.play(cancelled)
        if crash := next(filter(_is_breakdown, outcome.pairs), None):
            outcome.pairs[outcome.pairs.index(crash) + 1 :] = []
            outcome.pairs[:-1] = [Pair(pair.expected, pair.actual) for pair in outcome.pairs[:-1]]
            outcome.notes.append(
                "Not updated, because the app crashed, hung or failed a call that worked before."
            )
        elif not outcome.error:
            if problem := run.session.recorder.problem:
                raise TextmcpError(Code.CANNOT_WRITE, problem)
            with revising(recording.path) as draft:
                shutil.copyfile(Path(folder, "update.db"), draft)
            outcome.updated = len(outcome.differing)
            outcome.pairs = [Pair(pair.expected, pair.actual) for pair in outcome.pairs]
    return outcome


def _is_breakdown(pair: Pair) -> bool:
    """A journal that expected one would check nothing after it."""
    old, new = pair.expected, pair.actual
    if not (pair.differences and old and new):
        return False
    if new.error and not old.error:
        return True
    if not (old.status and new.status) or new.status == old.status:
        return False
    has_hung = (old.status.state, new.status.state) == ("idle", "busy") and old.tool != END
    return new.status.crashed or has_hung


class Run:
    def __init__(self, recording: Recording, journal: Path | None, *, to_the_end: bool = False):
        self.session: LiveSession = recording.session(journal, self._watch_start)
        self._recording, self._masks = recording, recording.masks
        self._to_the_end = to_the_end
        self._margin = BRIEF_MARGIN if to_the_end else MARGIN
        self._motion = Motion()
        self._last_restless = Restless()
        self._was_busy = False
        self._seen_errors: set[str] = set()
        # An error may be logged just after a frame in one run, and just before it in the next.
        self._recorded_errors: dict[str, int] = {}  # the first step at which each is allowed
        framed = 0
        for cue in recording.cues:
            for message in cue.step.new_errors:
                self._recorded_errors.setdefault(error_signature(message, self._masks), framed)
            framed = cue.step.number if cue.step.frame else framed

    def play(self, cancelled: Callable[[], bool] = lambda: False) -> Outcome:
        began, outcome = time.monotonic(), Outcome(str(self._recording.path))
        launch, *cues = self._recording.cues
        with self._running(cancelled):
            if failure := self._start_failure(launch.step):
                outcome.error, outcome.could_not_start = failure, True
                return outcome
            call = self.session.launched
            outcome.pairs.append(self._judge(launch, call.step, call))
            for cue in cues:
                if outcome.pairs[-1].differences and not self._to_the_end:
                    break
                outcome.pairs += self._repeat(cue)
        outcome.note_excuses()
        if outcome.differing:
            outcome.notes += self._recording.advice
        starts_differently = outcome.pairs[0].cells and not self._to_the_end
        if starts_differently and self._recording.launch.files is None:
            outcome.notes.append(FIXTURE_ADVICE)
        outcome.seconds = time.monotonic() - began
        return outcome

    @contextmanager
    def _running(self, cancelled: Callable[[], bool]) -> Iterator[None]:
        self.session.start()
        try:
            with self.session.turn(cancelled):
                yield
        finally:
            self.session.close()

    def _watch_start(self, app: App) -> None:
        """The first frame too may have been recorded while the app was busy."""
        status = self._recording.cues[0].step.status
        if not self.session.steps:
            self._was_busy = bool(status and status.state == "busy")
        app.listeners.append(OutputListener(lambda _: self._watch(app)))
        self._watch(app)

    def _watch(self, app: App) -> None:
        if self._was_busy:
            self._motion.see(app.terminal.frame())

    def _start_failure(self, expected: Step) -> str | None:
        call = self.session.launched
        if call.error and call.error.code == Code.BAD_FILE:
            raise call.error
        if call.error and call.error.code != Code.UNKNOWN_ROUTE and not expected.error:
            return call.stored.error
        if call.status in NOT_STARTED and call.status != expected.status and call.stored.frame:
            return f"{Code.START_FAILED} The app {call.status}: {call.stored.frame.text}"
        return None

    def _repeat(self, cue: Cue) -> list[Pair]:
        session, step = self.session, cue.step
        if step.tool == END:
            call = Call(END, {})
            with call.catching():
                call.status = session.watcher.settle(0)
            return [self._judge(cue, Step(step.number, END, {}, 0, 0), call)]
        if (repeated := self._recording.call_of(cue)) is None:
            return []
        if cue.before and session.state == "running":
            self._await_screen(cue.before, cue.before_ms)
        with session.step(*repeated) as call:
            self._watch_step(step)
            perform(session, call, REPLAYED)
            done = Step(session.steps, *repeated, 0, 0, result=call.result)
            pair = self._judge(cue, replace(done, error=call.error_text), call)
        if call.error and call.error.code == Code.CANCELLED:
            raise call.error
        if call.status and step.frame:
            session.logs.new_errors.clear()
        is_cancelled = repeated[0] != step.tool
        return [Pair(step, call.stored) if is_cancelled else replace(pair, actual=call.stored)]

    def _watch_step(self, step: Step) -> None:
        """A frame recorded as busy may be any of those on the way, so see them all."""
        is_busy = bool(step.status and step.status.state == "busy")
        if not (is_busy and self._was_busy):
            self._motion.forget_sightings()
        self._was_busy = is_busy
        if self.session.state == "running":
            self._watch(self.session.app)

    def _judge(self, cue: Cue, done: Step, call: Call) -> Pair:
        """Wait until the app is as the step has it, or time is up."""
        session, expected = self.session, cue.step
        if not (expected.frame and call.status) or session.state == "could not start":
            return compare(expected, self._redacted(done), self._masks)
        app = session.app
        pair: Pair

        def matches(status: Status) -> bool:
            nonlocal pair
            call.status = status
            now = replace(session.observe(status, done.tool, done.arguments), error=done.error)
            pair = self._compare(cue, self._redacted(now))
            return not pair.differences

        if not matches(call.status) and ended_alike(expected, done):
            took = 0 if traits_of(expected.tool).asserts else expected.duration
            timeout = self._time_left(max(cue.drawn_ms, took) / 1000)
            if not app.wait(lambda: matches(session.watcher.settle(0.01)) or app.ended, timeout):
                assert pair.actual and pair.actual.frame
                self._motion.learn_counters(pair.actual.frame, pair.cells)
                matches(session.watcher.settle(self._margin / 10))
        self._seen_errors.update(error_signature(e, self._masks) for e in session.logs.new_errors)
        return pair

    def _await_screen(self, frame: Frame, drawn_ms: float) -> None:
        """The app went on by itself before the next input. Let it, but judge only steps."""
        app, expected = self.session.app, Step(0, "", {}, 0, 0, frame=frame)

        def has_arrived() -> bool:
            actual = replace(expected, frame=app.terminal.frame())
            return not self._compare_frames(expected, actual, self._last_restless).cells

        self._motion.forget_sightings()
        if app.wait(lambda: has_arrived() or app.ended, self._time_left(drawn_ms / 1000)):
            self.session.watcher.settle(self._margin)

    def _time_left(self, recorded: float) -> float:
        elapsed = time.monotonic() - self.session.watcher.memory.stimulus.at
        return max(min(recorded, LONGEST_WAIT) - elapsed, 0) + self._margin

    def _compare(self, cue: Cue, actual: Step) -> Pair:
        expected = cue.step
        assert expected.frame and expected.status and actual.status
        self._last_restless = around(expected.frame, cue.restless)
        # Nobody waited for idle at the end, and an app about to exit may already have.
        unsure = cue.ends_next if actual.status.ended else expected.tool == END
        status = actual.status if unsure and not expected.status.ended else expected.status
        pair = self._compare_frames(replace(expected, status=status), actual, self._last_restless)

        now = {error_signature(e, self._masks): e for e in actual.new_errors}
        new = (
            e for key, e in now.items() if self._recorded_errors.get(key, 1e18) > expected.number
        )
        logged = self._seen_errors | now.keys()
        gone = (e for e in expected.new_errors if error_signature(e, self._masks) not in logged)
        words = (*pair.differences, *error_changes(gone, new))
        return replace(pair, expected=expected, differences=words)

    def _compare_frames(self, expected: Step, actual: Step, restless: Restless) -> Pair:
        assert expected.frame and actual.frame
        pair = compare(expected, actual, self._masks, restless)
        if not pair.differences:
            return pair
        self._motion.see(actual.frame)
        restless |= self._motion.excuses(expected.frame, actual.frame, pair.cells, self._was_busy)
        # What moves takes the cursor with it, even at a moment when it looks as expected.
        for x, y in {expected.frame.cursor, actual.frame.cursor}:
            if not pair.cells - restless.cells:
                restless.cells |= {(x - 1, y)} & self._motion.moving_cells(y)
        return compare(expected, actual, self._masks, restless)

    def _redacted(self, step: Step) -> Step:
        secrets = self.session.recorder.secrets
        frame = step.frame and secrets.redact_frame(step.frame)
        return redact_step(replace(step, arguments={}, frame=frame), secrets, ())
