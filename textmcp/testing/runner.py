"""Running a test: each call is made, and its step is checked until it passes or time is up."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from textmcp.actions.base import SETTLE_MS
from textmcp.actions.dispatch import perform
from textmcp.actions.registry import REPLAYED, traits_of
from textmcp.core.errors import Code, TextmcpError
from textmcp.core.output_files import writing
from textmcp.core.step import Status, Step
from textmcp.journal.scratch_store import SCRATCH
from textmcp.project.recordings import make_ignored_folder
from textmcp.session.call import Call
from textmcp.session.deadline import never
from textmcp.settle.thresholds import LONG_TIMER
from textmcp.testing import rules, timer_waits
from textmcp.testing.assertions import State
from textmcp.testing.failure_context import context_in
from textmcp.testing.model import Test, TestStep
from textmcp.testing.noise_advice import advice_on_failure
from textmcp.testing.observations import Observations
from textmcp.testing.outcome import Outcome, Pair
from textmcp.testing.rules import Change, Leeway, Policy
from textmcp.testing.run_session import arguments_for, session_for
from textmcp.testing.screen_assertions import Screen
from textmcp.testing.start_failure import start_failure

GLANCE = 0.01  # seconds that the app has to settle, at each look of a wait


class Judged(NamedTuple):
    step: TestStep
    pair: Pair


def run_test(
    test: Test, *, keep_failure: Path | None = None, cancelled: Callable[[], bool] = never
) -> Outcome:
    run = TestRun(test, rules.for_a_test())
    outcome = run.play(cancelled)
    if not outcome.same:
        run.keep_journal(outcome, keep_failure)
    return outcome


class TestRun:
    def __init__(
        self, test: Test, policy: Policy, journal: Path | None = SCRATCH, *, verbose: bool = False
    ) -> None:
        self.session = session_for(test, journal, verbose=verbose)
        self.judged: list[Judged] = []
        self.stopped_at: Change | None = None
        self._test, self._policy, self._patience = test, policy, policy.patience
        self._seen = Observations(test, self.session)
        self._studied_rows: set[int] = set()

    def play(self, cancelled: Callable[[], bool] = never) -> Outcome:
        """Start the app, take the steps, and end it."""
        began = time.monotonic()
        self.session.start()
        try:
            outcome = self.take_steps(cancelled)
        finally:
            self.session.close()
        outcome.seconds = time.monotonic() - began
        if (journal := self.session.recorder.scratch) and not outcome.same:
            with suppress(TextmcpError):
                outcome.context = context_in(journal)
        return outcome

    def take_steps(self, cancelled: Callable[[], bool] = never) -> Outcome:
        """Take the steps in a session that has been started, and leave the app running."""
        test, outcome = self._test, Outcome(str(self._test.path), is_live=True)
        if test.file:
            outcome.source, outcome.error_line = test.file.lines, test.steps[0].line
        with self.session.turn(cancelled):
            outcome.error = self._take_all()
            self._seen.begin(None)
        outcome.could_not_start, outcome.masks = bool(outcome.error), self._seen.masks
        # What the app does between two calls is no step of its own, unless it differs.
        shown = (each for each in self.judged if each.step.is_numbered or each.pair.found)
        outcome.pairs = [] if outcome.error else [each.pair for each in shown]
        outcome.not_run = [
            step.call for step in test.steps[len(self.judged) or 1 :] if step.is_call
        ]
        outcome.note_ignored_cells()
        if self.stopped_at:
            outcome.may_be_updated = not rules.refusal_of(self.stopped_at, forced=False)
            outcome.notes += advice_on_failure(test, outcome)
        return outcome

    def keep_journal(self, outcome: Outcome, place: Path | None) -> None:
        if place and (journal := self.session.recorder.scratch):
            with suppress(TextmcpError):  # The difference matters more than its journal.
                make_ignored_folder(place.parent)
                with writing(place, over="anything") as draft:
                    journal.save(draft)
                outcome.kept = os.path.relpath(place)

    def _take_all(self) -> str | None:
        """Returns why the app could not start, if it could not."""
        steps, previous = self._test.steps, None
        if failure := start_failure(self.session, steps[0]):
            return failure
        for step, leeway in zip(steps, rules.leeway_of(steps), strict=True):
            pair = self._take(step, leeway)
            # An app may die while its first frame is awaited.
            if step is steps[0] and pair.found and (failure := start_failure(self.session, step)):
                return failure
            change = Change(pair, previous, traits_of(step.call.tool).sends_input, self._seen.masks)
            if not self._policy.stops_at(change):
                change = change._replace(pair=self._linger(step, leeway, pair))
            self.judged.append(Judged(step, change.pair))
            if self._policy.stops_at(change):
                self.stopped_at = change
                break
            self._patience = self._policy.later_patience if change.pair.found else self._patience
            previous = pair if pair.actual and pair.actual.frame else previous
        return None

    def _take(self, step: TestStep, leeway: Leeway) -> Pair:
        session, tool = self.session, step.call.tool
        if step is self._test.steps[0]:
            return _timed(
                self._judge(step, leeway, session.steps.first), session.steps.first.stored
            )
        self._seen.begin(step)
        if not step.is_call:
            return self._judge(step, leeway, Call(tool, {}))
        pair = None
        with session.steps.step(tool, arguments_for(self._test, step, session)) as call:
            perform(session, call, REPLAYED)
            if call.error and call.error.code == Code.CANCELLED:
                raise call.error
            pair = self._judge(step, leeway, call)
        if not pair:
            raise call.error or TextmcpError(Code.CANCELLED, "The test was cancelled.")
        if call.status:
            session.logs.mark_errors_seen()  # as a reply would have announced them
        return _timed(pair, call.stored)

    def _judge(self, step: TestStep, leeway: Leeway, call: Call) -> Pair:
        session = self.session
        done = Step(
            session.steps.number, call.tool, {}, 0, 0, error=call.error_text, result=call.result
        )

        def look(patience: float) -> Pair:
            call.status = session.watcher.settle(patience)
            return self._seen.check(step, leeway, replace(done, status=call.status))

        has_app = session.has_app
        if has_app and not call.status and (step.needs_frame or step.is_end):
            pair = look(SETTLE_MS / 1000 if step.is_call else 0)
        else:
            pair = self._seen.check(
                step, leeway, replace(done, status=call.status if has_app else None)
            )
        if pair.found and has_app and call.status and "call" not in pair.subjects:
            pair = self._await_pass(step, pair, look)
        self._seen.conclude(step, leeway, pair)
        return pair

    def _await_pass(self, step: TestStep, pair: Pair, look: Callable[[float], Pair]) -> Pair:
        session, began = self.session, time.monotonic()
        recorded = min(step.after, rules.LONGEST_WAIT) * rules.SLOWER
        due = max(began, session.watcher.memory.stimulus.at + recorded)
        is_hand_written = step.line and not (step.is_complete or step.asks_for_a_frame)
        within = self._patience.for_timers if is_hand_written else 0
        was_idle_elsewhere = False

        def is_over() -> bool:
            nonlocal pair, due, was_idle_elsewhere
            was_idle = pair.actual and pair.actual.status == Status("idle")
            was_idle_elsewhere |= bool(was_idle and "text" in pair.subjects)
            pair, now = look(GLANCE), time.monotonic()
            is_busy = bool(pair.actual and pair.actual.is_busy)
            if within and not is_busy and now < began + within:
                left = timer_waits.time_to_last_timer(
                    session, began + within - now, longer_than=LONG_TIMER
                )
                due = max(due, now + left * rules.SLOWER) if left else due
            is_late = now > due + self._patience.with_app(step, is_busy=is_busy)
            return not pair.found or is_late or session.app.ended is not None

        session.app.wait(is_over, 2 * rules.LONGEST_WAIT)
        if pair.found:
            return replace(pair, waited=(time.monotonic() - began) * 1000)
        # An app that was idle on another frame draws by itself, and may only be passing this one.
        comes_by_itself = step.is_busy or (step.after and not step.is_input and step.call.number)
        if was_idle_elsewhere and not comes_by_itself:
            return pair.plus(timer_waits.restless_rows(session, self._seen.masks, step.moving))
        return pair

    def _linger(self, step: TestStep, leeway: Leeway, pair: Pair) -> Pair:
        """Stay after a step for as long as the rules say. What goes wrong then is that step's."""
        session = self.session
        if not session.has_app:
            return pair
        is_new = not pair.cells.rows <= self._studied_rows
        if self._policy.studies_motion and (is_new or step.is_end):
            self._studied_rows |= pair.cells.rows
            timer_waits.watch_motion(session, always=True)
        if step.pause:
            timer_waits.keep_pause(session, step.pause)
        if step.is_end and not session.app.ended:
            pair = self._watch_the_end(step, pair)
        session.catch_up()
        has_ended = session.app.ended and pair.actual and pair.actual.status != session.app.ended
        if not (step.is_end or has_ended or self._seen.has_errors):
            return pair
        # After its last step the app may quit, but it must not fail or hang.
        stated = None if step.is_end or step.is_busy else step.state
        later = TestStep(replace(step.call, frame=None, error=None), [State(stated)], is_call=False)
        later.line, is_settled = step.line, step.is_end and leeway.must_settle
        late = self._judge(later, leeway._replace(must_settle=is_settled), Call(step.call.tool, {}))
        if not (late.found and late.actual and pair.actual):
            return pair
        errors = pair.actual.new_errors + late.actual.new_errors
        actual = replace(pair.actual, status=late.actual.status, new_errors=errors)
        actual = actual if pair.found else replace(actual, frame=late.actual.frame)
        after = "" if step.is_end else ", after the call had returned"
        found = (
            each._replace(words=each.words + after * (each.subject == "state"))
            for each in late.found
        )
        return replace(pair, actual=actual).plus(found)

    def _watch_the_end(self, end: TestStep, pair: Pair) -> Pair:
        last = end if end.needs_frame else self._test.steps[-2]
        restless = timer_waits.restless_rows(self.session, self._seen.masks, last.moving)
        has_text = any(isinstance(each, Screen) and each.has_text for each in last.assertions)
        return pair.plus(restless) if has_text and not last.is_busy else pair


def _timed(pair: Pair, stored: Step) -> Pair:
    """Give the actual step its place in the run's journal. Its time leaves out a wait in vain."""
    assert pair.actual
    took = max(stored.duration - pair.waited, 0)
    placed = replace(pair.actual, number=stored.number, seq=stored.seq, arguments=stored.arguments)
    return replace(pair, actual=replace(placed, at=stored.at, duration=took))
