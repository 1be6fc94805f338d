"""Playing a journal's events, to make a step of each call and of each screen between two calls."""

from dataclasses import replace
from itertools import groupby

from textmcp.analysis.crash import add_error
from textmcp.compare.motion import REPAINT, Motion, Sample
from textmcp.core.errors import Code
from textmcp.core.frame import Frame
from textmcp.core.json_objects import Json
from textmcp.core.step import END, Status, Step
from textmcp.journal.events import RELOAD_MARK, Event, Kind
from textmcp.journal.playback import Budget, Playback, timeline
from textmcp.journal.scrollback import ScrolledLines
from textmcp.journal.tables import Tables
from textmcp.redaction.stars import is_redacted
from textmcp.testing import rules
from textmcp.testing.assertions import Assertion, Errors, LinesAbove, State, traits_of
from textmcp.testing.model import TestStep
from textmcp.testing.screen_assertions import RecordedScreen
from textmcp.testing.step_checker import recorded_assertions

# In milliseconds.
LONGEST_REPAINT = 100.0  # An app that never stops drawing is looked at this often.
STILL_DRAWING = 300.0  # A busy app that has drawn this lately has not come to rest.


class JournalSteps:
    def __init__(self, journal: Tables, keeps_failed_waits: bool) -> None:
        self.steps: list[TestStep] = []
        self.motion = Motion()  # It knows the steps by their index.
        self.failed_waits: list[Step] = []
        self._keeps_failed_waits = keeps_failed_waits
        self._scrolled = ScrolledLines()
        self._playback = Playback(Budget(journal), self._scrolled.follow)
        self._tools = {step.number: step.tool for step in journal.steps()}
        self._framed: TestStep | None = None  # the last step with a frame, since the last input
        self._inputs: list[bytes] = []  # of the call at hand
        self._errors: list[str] = []  # since the last step with a frame
        self._ending: Status | None = None  # since the last step
        self._input_at = self._output_at = self._changed_at = self._sampled_at = 0.0
        self._rested_at = 0.0  # when the first step since the last input ended
        self._is_sampled = True
        for item in timeline(journal):
            if isinstance(item, Step):
                self._add_call(item)
            else:
                self._apply(item)

    def _apply(self, event: Event) -> None:
        if event.kind == Kind.OUTPUT:
            has_paused = event.at - self._output_at >= REPAINT
            if has_paused or event.at - self._sampled_at > LONGEST_REPAINT:
                self._sample()
            self._output_at, self._is_sampled = event.at, False
        elif event.kind == Kind.CALL:
            traits = traits_of(tool := self._tools.get(event.fields["step"], END))
            if traits.effect == "acts" and traits.is_replayed:
                self._end_stretch(event.at, reloads=tool == "reload")
        elif event.kind in (Kind.INPUT, Kind.RESIZE, Kind.START):
            self._end_stretch(event.at)
            self._ending = None if event.kind == Kind.START else self._ending
            self._inputs += [event.data] * (event.kind == Kind.INPUT)
        elif event.kind == Kind.LOG:
            self._note_log(event)
        elif event.kind == Kind.EXIT:
            self._ending = Status(event.fields["state"], event.fields["detail"])
            self._changed_at = event.at
        self._playback.apply(event)

    def _note_log(self, event: Event) -> None:
        level, source, message = (str(event.fields[key]) for key in ("level", "source", "message"))
        if level == "error":
            add_error(self._errors, source, message)
            self._changed_at = event.at
        elif source == "textmcp" and message.startswith(RELOAD_MARK):
            self._errors = []  # These came of ending the app.

    def _sample(self) -> None:
        """Note the frame that the output so far has left."""
        if not self._is_sampled:
            self._is_sampled, self._sampled_at = True, self._output_at
            is_following = self.motion.is_following and self._playback.complete
            if not is_following or self.motion.see(Sample(self._output_at, self._frame())):
                self._changed_at = max(self._changed_at, self._output_at)

    def _end_stretch(self, at: float, *, reloads: bool = False) -> None:
        """An input is about to come. What the app has done by itself since a step becomes one."""
        self._sample()
        if (last := self._framed) and self._playback.complete:
            if self._ending or self._frame() != last.call.frame:
                self._add_unprompted(last, at)
            if reloads and self._errors:  # No later step will have them.
                step = self.steps[-1]
                others = [each for each in step.assertions if not isinstance(each, Errors)]
                step.assertions = [*others, Errors([*step.errors, *self._errors])]
                step.call = replace(step.call, new_errors=tuple(step.errors))
                step.after, self._errors = self._seconds_to_draw(), []
        self._note_pause(at)
        self._framed, self._input_at, self._changed_at = None, at, at
        self.motion.see_input(at)

    def _note_pause(self, until: float) -> None:
        if last := self._framed:
            seconds = (until - self._rested_at) / 1000
            if seconds >= rules.SHORTEST_PAUSE and not (last.state and last.state.ended):
                self.steps[-1].pause = min(seconds, rules.LONGEST_PAUSE)

    def _add_unprompted(self, last: TestStep, at: float) -> None:
        is_drawing = last.is_busy and at - self._changed_at < STILL_DRAWING
        status = self._ending or (Status("busy") if is_drawing else Status())
        call = Step(last.call.number, "read_frame", {}, self._changed_at, 0, place=last.call.place)
        call = self._with_lines_above(replace(call, frame=self._frame(), status=status))
        assertions: list[Assertion] = [State(status), RecordedScreen(self._frame())]
        assertions += [LinesAbove([*call.lines_above])] if call.lines_above else []
        self.steps.append(TestStep(call, assertions, after=self._seconds_to_draw(), is_call=False))
        self.motion.see_step(len(self.steps) - 1, Sample(at, self._frame()), is_busy=call.is_busy)
        self._ending = None

    def _add_call(self, call: Step) -> None:
        self._sample()
        traits, inputs, self._inputs = traits_of(call.tool), self._inputs, []
        if call.error_code == Code.CANCELLED:  # Nothing is expected of the keys that it did send.
            sent = Step(
                call.number, "input", _as_arguments(inputs), call.at, 0, secrets=call.secrets
            )
            self.steps += [TestStep(sent)] * bool(inputs)
            return
        if self.steps and call.tool != END and not (traits.is_replayed and hasattr(traits, "tool")):
            return
        has_failed = traits.asserts and call.error_code in (Code.TIMEOUT, Code.EXITED)
        self.failed_waits += [call] * has_failed
        if has_failed and not self._keeps_failed_waits:
            call = replace(call, error=None, frame=None, status=None)
        if call.tool == END:
            self._note_pause(call.at)
            call = self._as_the_end(call)
        if self._playback.complete:  # A step repeats the errors that no header has announced yet.
            call = replace(call, new_errors=tuple(self._errors) if call.frame else ())
        call = self._with_lines_above(call)
        took = 0 if traits.asserts else call.duration / 1000
        step = TestStep(call, recorded_assertions(call), after=max(self._seconds_to_draw(), took))
        step.is_call = call.tool != END
        self.steps.append(step)
        if call.frame:
            sample = Sample(call.at + call.duration, call.frame)
            self._rested_at = self._rested_at if self._framed else sample.at
            self._framed, self._errors, self._ending = step, [], None
            self.motion.see_step(len(self.steps) - 1, sample, is_busy=call.is_busy)

    def _as_the_end(self, call: Step) -> Step:
        """Nobody waited for idle at the end, so an app that has done nothing may seem busy."""
        last = self._framed
        is_at_rest = last and not last.is_busy and last.call.frame == call.frame
        return replace(call, status=Status()) if call.is_busy and is_at_rest else call

    def _with_lines_above(self, call: Step) -> Step:
        """How far a busy app had come is chance, so such a step leaves its lines to the next."""
        if call.is_busy or not (call.frame and self._playback.complete):
            return call
        return self._scrolled.added_to(call)

    def _seconds_to_draw(self) -> float:
        return (self._changed_at - self._input_at) / 1000

    def _frame(self) -> Frame:
        return self._playback.terminal.frame()


def _as_arguments(inputs: list[bytes]) -> Json:
    """Return bytes as they are, or else as text, in which each secret is one run of stars."""
    texts = [data.decode(errors="replace") for data in inputs]
    if not any(map(is_redacted, texts)):
        return {"data": [data.decode("latin-1") for data in inputs]}
    sent: list[str] = []
    for is_secret, group in groupby(texts, is_redacted):
        run = list(group)
        sent += ["".join(run)] if is_secret else run
    return {"data": sent, "encoding": "utf-8"}
