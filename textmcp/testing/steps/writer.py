"""This module writes a journal's steps as a `.steps` file that makes the same checks."""

from collections.abc import Collection
from dataclasses import replace

from textmcp.actions.dispatch import parse
from textmcp.actions.registry import traits_of
from textmcp.compare.cells import REDACTED
from textmcp.compare.masks import Cell, Masks
from textmcp.core.errors import TextmcpError
from textmcp.core.json_objects import Json
from textmcp.core.step import Step
from textmcp.redaction.secrets import variable_name
from textmcp.redaction.star_out import STAR_RUN
from textmcp.testing.assertions import Assertion, Errors, LinesAbove, Result, State
from textmcp.testing.fact_assertions import CARRIED, FACTS, StatedFact
from textmcp.testing.model import TestStep
from textmcp.testing.outcome import ComparedStep
from textmcp.testing.step_checker import baseline_after, check_step, recorded_assertions
from textmcp.testing.steps.screen_lines import moving_lines, screen_lines
from textmcp.testing.steps.syntax import NOTHING_ELSE, write_call
from textmcp.testing.verdict_rules import Allowances

SHORTEST_AFTER = 0.1  # `= after` is written only for this many seconds or more.
LONGEST_AFTER = 9999  # The parser reads no more digits than this has.
REPLY_ARGUMENTS = ("view",)  # These shape only a reply, so a test leaves them out.


def write_test(steps: list[TestStep], launch: str, masks: Masks) -> str:
    """Return the text of a `.steps` file for a journal's steps, with `launch` as its first line."""
    names = [name for step in steps for name in step.call.secrets]
    writer = _Writer(masks)
    writer.add(launch, steps[0])
    for step in steps[1:]:
        if step.is_end:
            writer.end(step)
        elif call := _call_line(step.call, names):
            writer.add(call, step)
    return "\n".join("\n".join(block) + "\n" for block in writer.blocks)


def expectation_lines(
    step: Step, previous: Step | None, moving: Collection[Cell] = ()
) -> list[str]:
    """Return the `.steps` lines that go under a call: its screen, state, result and errors.

    The screen, route, title and cursor are written as changes from the step `previous`.
    """
    results = [each for each in recorded_assertions(step) if isinstance(each, Result)]
    if not step.frame:
        return _lines(step, *results, Errors())
    usual = {name: FACTS[name].write(previous) for name in CARRIED} if previous else CARRIED
    facts = [fact for name in CARRIED if (fact := StatedFact.of(name, step)).text != usual[name]]
    others = _lines(step, *facts, *results, Errors())
    return [*_screen_and_state(step, previous, moving), *others, f"= {NOTHING_ELSE}"]


def _screen_and_state(step: Step, previous: Step | None, moving: Collection[Cell]) -> list[str]:
    state = _lines(step, State(None)) if step.status and step.status.state != "idle" else []
    return [
        *_lines(step, LinesAbove()),
        *screen_lines(step, previous),
        *moving_lines(moving),
        *state,
    ]


def _lines(step: Step, *assertions: Assertion) -> list[str]:
    """Return the `.steps` lines that each of `assertions` writes to describe `step`."""
    groups = (lines for each in assertions for lines in each.rewrite(step, None).values())
    return [line for lines in groups for line in lines]


class _Writer:
    """A `_Writer` builds a `.steps` file as one block of lines for each step.

    It remembers the last screen that it wrote, so that the next block lists only the changes.
    """

    def __init__(self, masks: Masks) -> None:
        self.blocks: list[list[str]] = []
        self._masks = masks
        self._previous: Step | None = None  # This is the last frame, as the lines so far have it.
        self._is_watched = True  # A frame has followed the last call that may have drawn.
        self._has_paused = False  # A pause follows the last step.

    def add(self, call_line: str, step: TestStep) -> None:
        """Add a block with the line of a call, and the lines for what its step expects."""
        call, traits = self._without_noise(step), traits_of(step.call.tool)
        block = [call_line]
        if call.error:
            block.append(f"! {call.error_code}")
        if step.is_numbered:
            block += expectation_lines(call, self._previous, step.moving)
        else:  # Nothing but the screen is known of the time between two calls.
            block += _screen_and_state(call, self._previous, step.moving) + _lines(call, Errors())
        if step.after >= SHORTEST_AFTER and self._comes_by_itself(step):
            block.append(f"= after: {min(step.after, LONGEST_AFTER):.1f} s")
        if step.pause:
            block.append(f"= pause: {step.pause:.1f} s")
        self.blocks.append(block)
        self._has_paused = bool(step.pause)
        if call.frame:
            self._previous = call
            self._is_watched = True
        elif (step.is_input or traits.returns_frame) and not call.error:
            self._is_watched = False
            # A run takes a frame here, though the journal has none to write the next one against.
            if traits.returns_frame:
                self._previous = None

    def end(self, step: TestStep) -> None:
        """Add a final `read_frame` call that checks the last screen, unless that was just done.

        After a pause it is added in any case, to check that the screen has stayed the same.
        """
        is_stated = self._previous and self._is_watched and not self._has_paused
        if step.call.frame and (not is_stated or self._shows_more(step)):
            self.add("read_frame", step)

    def _comes_by_itself(self, step: TestStep) -> bool:
        """Tell whether a step shows something new that its call neither caused nor waited for."""
        if not step.is_call:
            return True
        is_passive = not (step.is_input or traits_of(step.call.tool).asserts)
        return is_passive and step.call.number != 0 and self._shows_more(step)

    def _shows_more(self, step: TestStep) -> bool:
        """Tell whether a step shows anything that the previous frame did not."""
        if not (earlier := self._previous_as_expected(step)):
            return False
        compared, call = self._compare(earlier, step), step.call
        has_settled = compared.step.is_busy and not call.is_busy
        return bool(compared.differs or has_settled or call.lines_above or call.new_errors)

    def _without_noise(self, step: TestStep) -> Step:
        """Return the recorded step, with unimportant changes to its screen undone.

        A row in which only masked or animated cells changed keeps its previous text. That way a
        ticking clock or a spinner does not make its row appear in every block.
        """
        earlier = self._previous_as_expected(step)
        if not earlier or earlier.is_busy or step.is_busy:
            return step.call
        compared = self._compare(earlier, step)
        if REDACTED in compared.cells.ignored.values():
            return step.call
        return baseline_after(earlier, compared, None)

    def _previous_as_expected(self, step: TestStep) -> TestStep | None:
        """Return a test step that expects the last written screen, to compare `step` against.

        Return None if no screen has been written, or if `step` has none.
        """
        if not (self._previous and step.call.frame):
            return None
        screen = replace(
            self._previous, error=step.call.error, result=None, lines_above=None, new_errors=()
        )
        return TestStep(screen, recorded_assertions(screen), step.moving)

    def _compare(self, earlier: TestStep, step: TestStep) -> ComparedStep:
        return check_step(earlier, step.call, self._masks, Allowances(may_be_busy=earlier.is_busy))


def _call_line(call: Step, all_secrets: list[str]) -> str | None:
    """Return the `.steps` line for a recorded call, or None if the call had invalid arguments."""
    action = traits_of(call.tool)
    try:
        parse(action, call.tool, call.arguments)
    except TextmcpError:
        return None  # It never reached the app.
    arguments = {
        name: value
        for name, value in call.arguments.items()
        if value is not None and name not in REPLY_ARGUMENTS
    }
    names = list(call.secrets)
    if "secret" in action.model_fields and _is_one_secret(arguments, names, all_secrets):
        others = {k: v for k, v in arguments.items() if k not in ("text", "secret")}
        arguments = {"secret": names[0]} | others
    elif any(names):
        arguments["secrets"] = names
    return write_call(call.tool, arguments, action.first_argument())


def _is_one_secret(arguments: Json, names: list[str], all_secrets: list[str]) -> bool:
    """Tell whether a call's text is one whole secret, and not a piece of one typed in parts."""
    match names:
        case [name] if name and name == variable_name(name):
            is_piece = any(other.startswith(f"{name}+") for other in all_secrets)
            return bool(STAR_RUN.fullmatch(arguments["text"])) and not is_piece
    return False
