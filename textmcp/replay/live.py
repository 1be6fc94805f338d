"""Running a test's calls again, and comparing each step.

No recorded pause is slept out. A step is over as soon as it matches, and fails only if it still
does not at its deadline: the time that the app took when recorded, plus a margin.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from textmcp.actions.base import SETTLE_MS
from textmcp.actions.registry import REPLAYED, traits_of
from textmcp.actions.runner import perform
from textmcp.errors import Code, TextmcpError
from textmcp.files import writing
from textmcp.journal.model import END, Json, Status, Step
from textmcp.journal.scratch import SCRATCH
from textmcp.project.recordings import make_ignored_folder
from textmcp.replay.aftermath import aftermath_in
from textmcp.replay.causes import advice_on
from textmcp.replay.compare import ended_alike
from textmcp.replay.outcome import Outcome, Pair
from textmcp.replay.recording import Recording
from textmcp.replay.referee import Referee
from textmcp.replay.script import Cue
from textmcp.replay.start import start_failure
from textmcp.session.call import Call
from textmcp.session.deadline import never
from textmcp.session.live import LiveSession

# All in seconds.
MARGIN = 3.0  # long enough to see a clock tick twice
BRIEF_MARGIN = 0.2  # when differences are expected
LONGEST_WAIT = 120.0
GLANCE = 0.01

FIXTURE_ADVICE = "If the session changed files that the app reads, record it with --fixture."
NOT_FROM_FILES = {"call", "state", "size", "error"}  # subjects of a difference

Glance = Callable[[float], Pair]  # lets the app settle for so long at most, and compares


def replay(
    recording: Recording,
    *,
    keep_failure: Path | None = None,
    cancelled: Callable[[], bool] = never,
) -> Outcome:
    """Stop at the first difference, since later keys would mean something else."""
    run = LiveRun(recording, SCRATCH)
    outcome = run.play(cancelled)
    if not outcome.same:
        run.keep_journal(outcome, keep_failure)
    return outcome


class LiveRun:
    """One run of a test. `to_the_end` goes on past each difference, after a brief wait."""

    def __init__(self, recording: Recording, journal: Path | None, *, to_the_end: bool = False):
        self._recording = recording
        self._referee = Referee(recording)
        self.session: LiveSession = recording.session(journal)
        self.session.on_app.append(self._referee.follow)
        self._to_the_end = to_the_end
        self._margin = BRIEF_MARGIN if to_the_end else MARGIN

    def play(self, cancelled: Callable[[], bool] = never) -> Outcome:
        recording, session, began = self._recording, self.session, time.monotonic()
        outcome = Outcome(str(recording.path), masks=recording.masks, is_live=True)
        if file := recording.file:
            outcome.source, outcome.error_line = file.lines, file.blocks[0].line or 1
        launch, *cues = recording.cues
        with self._running(cancelled):
            if not (failure := start_failure(session, launch.step)):
                outcome.pairs.append(self._judge_launch(launch))
                # An app may die while its first frame is awaited.
                failure = start_failure(session, launch.step) if outcome.differing else None
            if failure:
                outcome.error, outcome.could_not_start, outcome.pairs = failure, True, []
            while cues and not failure and not self._stops_at(outcome.pairs[-1]):
                if (cue := cues.pop(0)).step.tool == END:
                    outcome.pairs.append(self._judge_end(cue))
                elif call := recording.call_of(cue):
                    outcome.pairs.append(self._repeat(cue, *call))
        outcome.not_run = [cue.step for cue in cues if cue.call]
        outcome.note_excuses()
        if outcome.differing and self._stops_at(outcome.pairs[-1]):
            outcome.notes += self._advice(outcome)
        outcome.seconds = time.monotonic() - began
        if (journal := session.recorder.scratch) and not outcome.same:
            with suppress(TextmcpError):
                outcome.aftermath = aftermath_in(journal)
        return outcome

    def keep_journal(self, outcome: Outcome, place: Path | None) -> None:
        if place and (journal := self.session.recorder.scratch):
            with suppress(TextmcpError):  # the difference matters more than its journal
                make_ignored_folder(place.parent)
                with writing(place, over="anything") as draft:
                    journal.save(draft)
                outcome.kept = os.path.relpath(place)

    def _advice(self, outcome: Outcome) -> list[str]:
        recording, launch = self._recording, self._recording.launch
        advice = advice_on(outcome.differing, recording.masks, launch.portable())
        first, *later = outcome.pairs
        shows_other_data = "text" in first.subjects and not first.subjects & NOT_FROM_FILES
        is_unfixed_journal = launch.files is None and not recording.file
        if shows_other_data and is_unfixed_journal and not (later or advice):
            advice = [FIXTURE_ADVICE]
        return [*recording.advice, *advice]

    @contextmanager
    def _running(self, cancelled: Callable[[], bool]) -> Iterator[None]:
        self.session.start()
        try:
            with self.session.turn(cancelled):
                yield
        finally:
            self.session.close()

    def _judge_launch(self, cue: Cue) -> Pair:
        call = self.session.launched
        pair, stored = self._judge(cue, call.step, call), call.stored
        assert pair.actual
        timed = replace(pair.actual, at=stored.at, duration=stored.duration)
        return replace(pair, actual=replace(timed, arguments=stored.arguments))

    def _judge_end(self, cue: Cue) -> Pair:
        call = Call(END, {})
        with call.catching():
            call.status = self.session.watcher.settle(0)
        return self._judge(cue, Step(cue.step.number, END, {}, 0, 0), call)

    def _repeat(self, cue: Cue, tool: str, arguments: Json) -> Pair:
        session, step = self.session, cue.step
        arguments = self._recording.in_folders_of(session, arguments)
        if cue.before and session.state == "running":
            self._await_screen(cue)
        pair = None
        with session.step(tool, arguments) as call:
            self._referee.begin(cue)
            perform(session, call, REPLAYED)
            self._referee.note_errors(session.logs.stale_errors)  # 0.1 announced those
            done = Step(session.steps, tool, arguments, 0, 0, result=call.result)
            pair = self._judge(cue, replace(done, error=call.error_text), call)
        if call.error and (call.error.code == Code.CANCELLED or not pair):
            raise call.error
        assert pair
        if call.status and (step.frame or self._recording.file):
            session.logs.new_errors.clear()
        if tool != step.tool:  # it was cancelled, so nothing is expected of it
            return Pair(step, call.stored)
        above = pair.actual.lines_above if pair.actual else None
        took = max(call.stored.duration - pair.waited, 0)
        return replace(pair, actual=replace(call.stored, duration=took, lines_above=above))

    def _judge(self, cue: Cue, done: Step, call: Call) -> Pair:
        """Wait until the app is as the step has it, or time is up."""
        session, referee = self.session, self._referee
        has_app, is_written = session.state != "could not start", bool(self._recording.file)
        # In a `.steps` file any call may expect a frame, and none may crash the app unnoticed.
        if has_app and is_written and cue.needs_frame and not call.status:
            call.status = session.watcher.settle(SETTLE_MS / 1000)
        if not (has_app and call.status and (cue.needs_frame or is_written)):
            return referee.compare(cue, done, session.recorder.secrets)

        def look(status: Status) -> Pair:
            call.status = status
            now = session.observe(status, done.tool, done.arguments)
            actual = replace(now, error=done.error, result=done.result)
            return referee.compare(cue, actual, session.recorder.secrets)

        pair = look(call.status)
        if pair.differences and ended_alike(cue.step, done):
            began = session.recorder.now
            pair = self._await_match(cue, pair, lambda limit: look(session.watcher.settle(limit)))
            pair = replace(pair, waited=session.recorder.now - began) if pair.differences else pair
        referee.end(cue, pair, self._basis(pair), session.logs.new_errors)
        return pair

    # An update overrides the next four.

    def _stops_at(self, pair: Pair) -> bool:
        return bool(pair.differences) and not self._to_the_end

    def _basis(self, pair: Pair) -> Step:
        """What the next step's lines mean by "unchanged"."""
        return pair.step

    def _await_match(self, cue: Cue, pair: Pair, glance: Glance) -> Pair:
        took = 0 if traits_of(cue.step.tool).asserts else cue.step.duration
        seconds = self._time_left(max(cue.drawn_ms, took) / 1000) + self._margin
        return self._with_counters(self._keep_looking(pair, glance, seconds), glance)

    def _await_screen(self, cue: Cue) -> None:
        """The app went on by itself before the next input. Let it, but judge only steps."""
        self._await_frame(cue, self._time_left(cue.before_ms / 1000) + self._margin)

    def _await_frame(self, cue: Cue, seconds: float) -> None:
        app, frame = self.session.app, cue.before
        assert frame
        self._referee.motion.forget_sightings()
        if app.wait(lambda: self._referee.shows(frame) or app.ended, seconds):
            self.session.watcher.settle(self._margin)

    def _keep_looking(
        self,
        pair: Pair,
        glance: Glance,
        seconds: float,
        is_enough: Callable[[Pair], bool] = lambda _: False,
    ) -> Pair:
        app = self.session.app

        def is_over() -> bool:
            nonlocal pair
            pair = glance(GLANCE)
            return not pair.differences or app.ended is not None or is_enough(pair)

        if pair.differences and seconds > 0:
            app.wait(is_over, seconds)
        return pair

    def _with_counters(self, pair: Pair, glance: Glance) -> Pair:
        """When time is up, a number that is still changing is a clock."""
        if not (pair.differences and pair.frames) or self.session.app.ended:
            return pair
        self._referee.motion.learn_counters(pair.frames[1], pair.cells)
        return glance(self._margin / 10)

    def _time_left(self, recorded: float) -> float:
        """Of a time that began at the last input."""
        elapsed = time.monotonic() - self.session.watcher.memory.stimulus.at
        return max(min(recorded, LONGEST_WAIT) - elapsed, 0)
