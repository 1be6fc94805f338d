"""What a run has seen of its app so far, against which each step is checked."""

from dataclasses import replace

from textmcp.analysis.crash import Crash
from textmcp.compare.cells import CellDifferences, Sightings
from textmcp.compare.logged_errors import unmatched_errors
from textmcp.core.errors import Code
from textmcp.core.step import Status, Step
from textmcp.journal.scrollback import ScrolledLines
from textmcp.redaction.in_steps import redact_step
from textmcp.session.listener import OutputListener
from textmcp.session.live_session import LiveSession
from textmcp.session.running_app import App
from textmcp.terminal.search import Pattern
from textmcp.testing import stand_ins
from textmcp.testing.assertions import LinesAbove
from textmcp.testing.model import Test, TestStep
from textmcp.testing.outcome import Pair
from textmcp.testing.rules import Leeway
from textmcp.testing.step_checker import accepted, all_assertions, check_step

NOT_STARTED = (Code.START_FAILED, Code.LOAD_FAILED)  # The call's own error is logged too.


class Observations:
    def __init__(self, test: Test, session: LiveSession) -> None:
        self.masks = test.masks
        self.before: Step | None = None  # the last step with a frame, as the test has it
        self._test, self._session = test, session
        self._scrolled = ScrolledLines()
        self._redacted_lines: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())
        self._seen = Sightings() if test.steps[0].is_busy else None
        self._errors = session.logs.inbox()  # that no step has taken yet
        self._crash: Crash | None = None  # of the running app
        self._reported: Status | None = None  # a state that a step has differed by already
        session.lifecycle.on_start(self._follow)

    @property
    def has_errors(self) -> bool:
        return bool(self._errors)

    def begin(self, step: TestStep | None) -> None:
        """A frame recorded as busy may be any of those on the way, so all are noted for it."""
        self._seen = (self._seen or Sightings()) if step and step.is_busy else None
        if self._seen and self._session.has_app:
            self._seen.see(self._session.app.terminal.frame())

    def check(self, step: TestStep, leeway: Leeway, done: Step) -> Pair:
        """`done` is how its call has ended. With a status, the app's frame is taken too."""
        session, secrets = self._session, self._session.recorder.secrets
        actual = done
        if done.status:
            now = session.steps.observe(done.status, done.tool, done.arguments)
            actual = replace(now, error=done.error, result=done.result)
        errors = [] if done.error_code in NOT_STARTED else self._errors_due(step, leeway)[0]
        lines = self._scrolled.lines() if self._compares_lines(step, leeway, actual) else None
        actual = replace(actual, new_errors=tuple(errors), lines_above=lines)
        self._crash = self._crash or Crash.of(replace(actual, new_errors=tuple(self._errors)))
        if self._reported:
            is_still_busy = step.is_end and self._reported.state == "busy"
            leeway = leeway._replace(
                may_end=leeway.may_end or self._reported.ended,
                must_settle=leeway.must_settle and not is_still_busy,
            )

        def checked(shown: Step) -> Pair:
            is_trace = bool(self._crash and self._crash.has_stack)
            arguments = (step, shown, self.masks, leeway, self.before, self._seen)
            return check_step(*arguments, is_stack_trace=is_trace)

        # Reports show the redacted step. But a test may have as plain text what is a secret here.
        redacted = replace(redact_step(actual, secrets), lines_above=lines and self._redact(lines))
        pair = checked(redacted)
        if pair.found and redacted != actual and not checked(actual).found:
            return replace(pair, found=(), cells=CellDifferences(), line=pair.call_line)
        return pair

    def conclude(self, step: TestStep, leeway: Leeway, pair: Pair) -> None:
        """The step has been judged, so what comes from now on belongs to the next."""
        actual = pair.actual
        assert actual
        has_started = actual.error_code not in NOT_STARTED
        self._errors[:] = self._errors_due(step, leeway)[1] if has_started else []
        if "state" in pair.subjects:
            self._reported = actual.status
        if actual.frame:
            self.before = accepted(step, pair, self.before)
            # How far a busy app has come is chance, so such a step leaves its lines to the next.
            is_busy = step.is_busy or (actual.is_busy and actual.lines_above is None)
            if not is_busy or "state" in pair.subjects:
                self._scrolled.pass_frame()

    def _follow(self, app: App) -> None:
        self._crash = self._reported = None
        self._scrolled.follow(app.terminal)
        self.masks = self._test.masks | stand_ins.for_ports(self._session.lifecycle.ports)

        def see(_: bytes = b"") -> None:
            if self._seen:
                self._seen.see(app.terminal.frame())

        app.add_listener(OutputListener(see))
        see()

    def _errors_due(self, step: TestStep, leeway: Leeway) -> tuple[list[str], list[str]]:
        """Return the errors that count for this step, and those that a later one lists."""
        due = list(self._errors)
        unlisted = unmatched_errors(step.errors, due, self.masks)[1]
        strangers = unmatched_errors(leeway.coming_errors, unlisted, self.masks)[1]
        awaited = [Pattern(text, regex=is_regex) for text, is_regex in leeway.awaited_logs if due]
        for entry in strangers:
            unlisted.remove(entry)
            if any(pattern.scan(entry) for pattern in awaited):
                due.remove(entry)
        for entry in unlisted:
            due.remove(entry)
        return due, unlisted

    def _compares_lines(self, step: TestStep, leeway: Leeway, actual: Step) -> bool:
        has_ended_instead = (
            step.is_busy and actual.status and actual.status.ended and not leeway.may_end
        )
        if not (actual.frame and (leeway.compares_scrolled or has_ended_instead)):
            return False
        assertions = all_assertions(step, self.before)
        return step.asks_for_a_frame or any(isinstance(each, LinesAbove) for each in assertions)

    def _redact(self, lines: tuple[str, ...]) -> tuple[str, ...]:
        """A step that differs is checked again and again, mostly with the same lines."""
        if lines is not self._redacted_lines[0]:
            text = self._session.recorder.secrets.redact("\n".join(lines))
            self._redacted_lines = lines, tuple(text.split("\n")) if lines else ()
        return self._redacted_lines[1]
