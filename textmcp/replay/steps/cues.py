"""A file's calls as the cues that live replay follows."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from textmcp.actions.registry import traits_of
from textmcp.actions.runner import parse
from textmcp.errors import TextmcpError
from textmcp.journal.model import CLEAN_EXIT, END, LAUNCH, QUIET_CRASH, Json, Status, Step
from textmcp.redaction.secrets import variable_name
from textmcp.redaction.stars import is_redacted, redact_all
from textmcp.replay.masks import Masks
from textmcp.replay.outcome import Pair
from textmcp.replay.script import Cue
from textmcp.replay.steps.expectation import Expectation
from textmcp.replay.steps.parser import Block, StepsFile, mistake_at


@dataclass
class WrittenCue(Cue):
    """Its step has no frame, since what is expected depends on the run so far."""

    block: Block = field(kw_only=True)
    may_crash: bool = False  # the test says so, here or nearby

    @property
    def needs_frame(self) -> bool:
        return self.block.expectation.needs_frame

    @property
    def ignores_styles(self) -> bool:
        return self.block.expectation.styles is None

    @property
    def may_be_late(self) -> bool:
        expected = self.block.expectation
        was_taken_when_idle = expected.is_complete or self.block.asks_for_a_frame
        return not was_taken_when_idle

    def compares_errors(self, actual: Step) -> bool:
        expected = self.block.expectation
        # `exited 0` passes for a quiet crash only beside the error.
        is_unforeseen = (self.step.status, actual.status) == (CLEAN_EXIT, QUIET_CRASH)
        is_stated = expected.is_complete or bool(expected.errors)
        return is_stated or is_unforeseen or self._is_crash(actual)

    def expected(self, previous: Step | None, actual: Step) -> Step:
        step = self.block.expectation.completed(previous, actual)
        status = step.status or (Status() if self._is_crash(actual) else None)
        return replace(
            self.step,
            frame=step.frame,
            status=status,
            place=step.place,
            lines_above=step.lines_above,
        )

    def concluded(self, pair: Pair, masks: Masks) -> Pair:
        assert pair.actual
        assertions = self.block.assertions
        stated = {assertion.subject: assertion.text.partition(": ")[2] for assertion in assertions}
        pair = pair.plus(self.block.expectation.unmet(pair.actual, masks, stated))
        rows = {y for _, y in pair.cells}
        at_fault = (
            assertion.line
            for assertion in assertions
            if assertion.subject in pair.subjects
            and (assertion.row is None or assertion.row in rows)
        )
        call_line = self.block.line or 1
        line = call_line if "call" in pair.subjects else next(at_fault, call_line)
        return replace(pair, call_line=call_line, line=line)

    def _is_crash(self, actual: Step) -> bool:
        return actual.has_crashed and not self.may_crash


def cues_of(file: StepsFile) -> list[Cue]:
    """The last cue, like a journal's, is the end: the app must not have crashed by then."""
    last = file.blocks[-1]
    end = Block(last.line, END, {}, expectation=Expectation(seconds=last.expectation.seconds))
    cues = [_cue(file, number, block) for number, block in enumerate([*file.blocks, end])]
    for run in _between_inputs(cues):
        # The key that ends an app may return before it has, or after.
        for cue in run:
            cue.ends_next = any(map(_states_an_end, run))
    has_ended = False
    for cue in cues:
        has_ended = cue.ends_next or (has_ended and not traits_of(cue.step.tool).restarts)
        cue.may_crash = has_ended
    return list(cues)


def _cue(file: StepsFile, number: int, block: Block) -> WrittenCue:
    expected, arguments = block.expectation, dict(block.arguments)
    names = arguments.pop("secrets", [])
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise mistake_at(file.path, block.line, 'secrets is a list of names, such as ["TOKEN"].')
    if isinstance(name := arguments.get("secret"), str) and "text" not in arguments:
        arguments, names = {"text": redact_all("?"), **arguments}, [variable_name(name)]
    if block.tool not in (LAUNCH, END):
        _check(file, block, arguments)
    step = Step(
        number,
        block.tool,
        arguments,
        at=0,
        duration=0,
        error=block.code,
        status=expected.facts.get("state"),
        new_errors=tuple(expected.errors),
        secrets=tuple(names),
    )
    return WrittenCue(step, drawn_ms=expected.seconds * 1000, moving=expected.moving, block=block)


def _check(file: StepsFile, block: Block, arguments: Json) -> None:
    """A call that can only fail is a mistake, unless the test expects just that failure."""
    try:
        action = parse(traits_of(block.tool), block.tool, arguments)
        if not is_redacted(str(arguments)):  # a secret is known only in a run
            action.check()
    except TextmcpError as error:
        if error.code != block.code:
            raise mistake_at(file.path, block.line, error.message) from None


def _between_inputs(cues: list[WrittenCue]) -> Iterator[list[WrittenCue]]:
    run: list[WrittenCue] = []
    for cue in cues:
        traits = traits_of(cue.step.tool)
        if traits.sends_input or traits.restarts:
            yield run
            run = []
        run.append(cue)
    yield run


def _states_an_end(cue: WrittenCue) -> bool:
    status = cue.step.status
    return bool(status and status.ended) or cue.step.arguments.get("exitCode") is not None
