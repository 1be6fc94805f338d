"""Making a test expect what the app does now.

An update cannot wait for each step to match, since some never will. It takes each frame once the
app is idle, and waits longer only where something shows that the expected frame may yet come.
"""

import difflib
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from textmcp.actions.registry import traits_of
from textmcp.errors import Code, TextmcpError
from textmcp.journal.archive import revising
from textmcp.journal.model import END, LAUNCH, Status, Step
from textmcp.journal.scratch import SCRATCH, ScratchStore
from textmcp.replay.live import MARGIN, Glance, LiveRun
from textmcp.replay.outcome import Outcome, Pair
from textmcp.replay.recording import Recording
from textmcp.replay.script import Cue, read_script
from textmcp.replay.steps import revising as steps
from textmcp.replay.steps.parser import StepsFile, parse_steps
from textmcp.replay.steps.writer import accepted
from textmcp.session.deadline import never
from textmcp.settle.thresholds import LONG_TIMER

# All in seconds.
HANG = 10.0  # an app that is busy for less may only be on a busy machine
TICK = 1.1  # a clock has shown itself within this long
LATENESS = 0.25  # of a timer

REFUSAL = "Not updated, because the app crashed, hung or failed a call that worked before."


def update(
    recording: Recording,
    *,
    keep_failure: Path | None = None,
    cancelled: Callable[[], bool] = never,
) -> Outcome:
    """A difference left in the outcome is why the update was refused."""
    if recording.meta.get("redacted") and not recording.launch.config.redact:
        message = f"{recording.path} was redacted by export, and an update would undo that."
        message += " Put those patterns in the config's redact."
        if recording.file:
            message += (
                " If the app shows no such text here, take redacted=true off its launch line."
            )
        raise TextmcpError(Code.BAD_CONFIG, message)
    run = UpdateRun(recording)
    outcome = run.play(cancelled)
    is_refused = not outcome.error and _is_breakdown(outcome.pairs[-1], recording)
    if outcome.error or is_refused:
        outcome.pairs[:-1] = map(_agreed, outcome.pairs[:-1])
        if is_refused:
            outcome.notes.append(REFUSAL)
        run.keep_journal(outcome, keep_failure)
        return outcome
    if outcome.differing or (recording.has_new_command and not recording.file):
        _store(recording, run.session.recorder.whole_scratch(), outcome)
    outcome.changed, outcome.pairs = outcome.differing, list(map(_agreed, outcome.pairs))
    return outcome


def _store(recording: Recording, journal: ScratchStore, outcome: Outcome) -> None:
    if (file := recording.file) is None:
        with revising(recording.path) as draft:
            journal.save(draft)
        return
    deferring = {pair.step.number for pair in outcome.pairs if pair.defers_lines_above()}
    text = steps.updated(file, outcome.pairs, list(read_script(journal, deferring)))
    outcome.patch = list(_patch(file, parse_steps(text, file.path)))
    steps.rewrite(file, text)


def _patch(old: StepsFile, new: StepsFile) -> Iterator[str]:
    """A diff for each call, so that like lines of different calls are never matched up."""
    calls = old.lines
    for blocks in zip(old.blocks, new.blocks, strict=True):
        before, after = ([each.text for each in block.assertions] for block in blocks)
        if before != after:
            line = blocks[0].line
            yield f"@@ line {line or 1}: {calls[line - 1].strip() if line else LAUNCH}"
            changes = list(difflib.unified_diff(before, after, n=0, lineterm=""))[2:]
            yield from (change for change in changes if not change.startswith("@@"))


def _agreed(pair: Pair) -> Pair:
    return Pair(pair.expected, pair.actual, line=pair.call_line, call_line=pair.call_line)


class UpdateRun(LiveRun):
    """It goes on past each difference that an update may accept."""

    def __init__(self, recording: Recording) -> None:
        super().__init__(recording, SCRATCH)
        self._has_changed = False  # so far
        self._has_watched = False  # for motion, and in vain

    def _stops_at(self, pair: Pair) -> bool:
        return _is_breakdown(pair, self._recording)

    def _basis(self, pair: Pair) -> Step:
        self._has_changed |= bool(pair.differences)
        return accepted(pair)

    def _await_screen(self, cue: Cue) -> None:
        self._await_frame(cue, self._until(cue.before_ms / 1000))

    def _await_match(self, cue: Cue, pair: Pair, glance: Glance) -> Pair:
        # A frame recorded as busy may be one still to come, in a test that may yet pass.
        if _is_busy(pair) and not (cue.step.is_busy and self._has_changed):
            seconds = HANG if _has_hung(pair) else MARGIN
            pair = self._keep_looking(pair, glance, seconds, lambda now: not _is_busy(now))
        if not traits_of(cue.step.tool).sends_input and cue.step.number:
            pair = self._keep_looking(pair, glance, self._until(cue.drawn_ms / 1000))
        if cue.may_be_late:
            pair = self._keep_looking(pair, glance, self._next_timer())
        if pair.differences and not self._has_watched and self._may_be_motion(pair):
            began = time.monotonic()

            def is_still(_: Pair) -> bool:
                return time.monotonic() - max(began, self._referee.motion.changed_at) > TICK

            pair = self._with_counters(self._keep_looking(pair, glance, MARGIN, is_still), glance)
            self._has_watched = bool(pair.differences)
        return pair

    def _until(self, recorded: float) -> float:
        """The seconds left of a time that the app took when it was recorded."""
        left = self._time_left(recorded)
        return left and left + LATENESS

    def _next_timer(self) -> float:
        """The seconds left of a timer that a passing run would wait out, but a call does not."""
        memory, now = self.session.watcher.memory, time.monotonic()
        lefts = (
            wait.deadline - now
            for wait in memory.foreground(memory.last)
            if (wait.timeout or 0) > LONG_TIMER and not memory.is_routine(wait)
        )
        return max((left + LATENESS for left in lefts if 0 < left < MARGIN), default=0)

    def _may_be_motion(self, pair: Pair) -> bool:
        """Whether the app has a quick timer, and some row differs as a clock or a spinner would."""
        threads, frames = self.session.watcher.memory.threads.values(), pair.frames
        if not frames or not any(wait.timeout and wait.timeout <= TICK for wait in threads):
            return False
        rows = {y: [frame.grid[y].cells(frame.cols) for frame in frames] for _, y in pair.cells}
        reworded = {y for x, y in pair.cells if _is_reworded(*(cells[x] for cells in rows[y]))}
        return len(reworded) < len(rows)


def _is_reworded(old: str, new: str) -> bool:
    return old != new and (old.isalpha() or new.isalpha())


def _is_breakdown(pair: Pair, recording: Recording) -> bool:
    """A crash, a hang or a failed call. A test that expected one would check nothing after it."""
    assert pair.actual
    # Only its author says which calls of a `.steps` file fail.
    has_failed = "call" in pair.subjects and bool(recording.file or pair.actual.error)
    return has_failed or pair.is_crash() or _has_hung(pair)


def _is_busy(pair: Pair) -> bool:
    return pair.actual is not None and pair.actual.is_busy


def _has_hung(pair: Pair) -> bool:
    was_idle = pair.step.status == Status("idle") and pair.step.tool != END
    return "state" in pair.subjects and was_idle and _is_busy(pair)
