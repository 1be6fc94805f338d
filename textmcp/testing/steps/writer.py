"""Writing the steps of a journal as text, with lines that catch all that the journal would."""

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
from textmcp.redaction.stars import STAR_RUN
from textmcp.testing.assertions import Assertion, Errors, LinesAbove, Result, State
from textmcp.testing.model import TestStep
from textmcp.testing.outcome import Pair
from textmcp.testing.rules import Leeway
from textmcp.testing.screen_lines import moving_lines, screen_lines
from textmcp.testing.stated_facts import CARRIED, FACTS, StatedFact
from textmcp.testing.step_checker import accepted, check_step, recorded_assertions
from textmcp.testing.steps.syntax import NOTHING_ELSE, write_call

NOTICEABLE = 0.1  # seconds
LONGEST_TIME = 9999
IRRELEVANT = ("view",)  # arguments that shape only a reply


def write_test(steps: list[TestStep], launch: str, masks: Masks) -> str:
    names = [name for step in steps for name in step.call.secrets]
    writer = _Writer(masks)
    writer.add(launch, steps[0])
    for step in steps[1:]:
        if step.is_end:
            writer.end(step)
        elif call := _call(step.call, names):
            writer.add(call, step)
    return "\n".join("\n".join(block) + "\n" for block in writer.blocks)


def expecting(step: Step, previous: Step | None, moving: Collection[Cell] = ()) -> list[str]:
    """Return the lines for all that a journal's step expects."""
    results = [each for each in recorded_assertions(step) if isinstance(each, Result)]
    if not step.frame:
        return _lines(step, *results, Errors())
    usual = {name: FACTS[name].of(previous) for name in CARRIED} if previous else CARRIED
    facts = [fact for name in CARRIED if (fact := StatedFact.of(name, step)).text != usual[name]]
    others = _lines(step, *facts, *results, Errors())
    return [*_showing(step, previous, moving), *others, f"= {NOTHING_ELSE}"]


def _showing(step: Step, previous: Step | None, moving: Collection[Cell]) -> list[str]:
    state = _lines(step, State(None)) if step.status and step.status.state != "idle" else []
    return [
        *_lines(step, LinesAbove()),
        *screen_lines(step, previous),
        *moving_lines(moving),
        *state,
    ]


def _lines(step: Step, *assertions: Assertion) -> list[str]:
    groups = (lines for each in assertions for lines in each.rewrite(step, None).values())
    return [line for lines in groups for line in lines]


class _Writer:
    def __init__(self, masks: Masks) -> None:
        self.blocks: list[list[str]] = []
        self._masks = masks
        self._previous: Step | None = None  # as the lines so far have it
        self._is_watched = True  # A frame has followed the last call that may have drawn.
        self._has_paused = False  # after the last step

    def add(self, line: str, step: TestStep) -> None:
        call, traits = step.call, traits_of(step.call.tool)
        is_passive = not (step.is_input or traits.asserts)
        is_late = step.after >= NOTICEABLE and call.number and is_passive and self._is_news(step)
        call = self._steadied(step)
        if step.is_numbered:
            lines = expecting(call, self._previous, step.moving)
        else:  # Nothing but the screen is known of the time between two calls.
            lines = [*_showing(call, self._previous, step.moving), *_lines(call, Errors())]
        self.blocks.append([line, *([f"! {call.error_code}"] if call.error else []), *lines])
        if is_late or (not step.is_call and step.after >= NOTICEABLE):
            self.blocks[-1].append(f"= after: {min(step.after, LONGEST_TIME):.1f} s")
        self._has_paused = bool(step.pause)
        if step.pause:
            self.blocks[-1].append(f"= pause: {step.pause:.1f} s")
        if call.frame:
            self._previous, self._is_watched = call, True
        elif (step.is_input or traits.returns_frame) and not call.error:
            self._is_watched = False
            # A run takes a frame here, though the journal has none to write the next one against.
            self._previous = None if traits.returns_frame else self._previous

    def end(self, step: TestStep) -> None:
        """The last screen is stated unless it has just been. After a pause it must still hold."""
        is_stated = self._previous and self._is_watched and not self._has_paused
        if step.call.frame and not (is_stated and not self._is_news(step)):
            self.add("read_frame", step)

    def _is_news(self, step: TestStep) -> bool:
        if not (found := self._beside_previous(step)):
            return False
        pair, call = found[1], step.call
        has_settled = pair.step.is_busy and not call.is_busy
        return bool(pair.found or has_settled or call.lines_above or call.new_errors)

    def _steadied(self, step: TestStep) -> Step:
        """Return its call with the rows before, where they differ only in what is not compared."""
        found = None if step.is_busy else self._beside_previous(step)
        if not found or REDACTED in found[1].cells.ignored.values() or found[0].is_busy:
            return step.call
        return accepted(*found, None)

    def _beside_previous(self, step: TestStep) -> tuple[TestStep, Pair] | None:
        if not (self._previous and step.call.frame):
            return None
        screen = replace(
            self._previous, error=step.call.error, result=None, lines_above=None, new_errors=()
        )
        earlier = TestStep(screen, recorded_assertions(screen), step.moving)
        return earlier, check_step(earlier, step.call, self._masks, Leeway(not earlier.is_busy))


def _call(call: Step, all_secrets: list[str]) -> str | None:
    action = traits_of(call.tool)
    try:
        parse(action, call.tool, call.arguments)
    except TextmcpError:
        return None  # It never reached the app.
    arguments = {k: v for k, v in call.arguments.items() if v is not None and k not in IRRELEVANT}
    names = list(call.secrets)
    if "secret" in action.model_fields and _is_one_secret(arguments, names, all_secrets):
        others = {k: v for k, v in arguments.items() if k not in ("text", "secret")}
        arguments = {"secret": names[0]} | others
    elif any(names):
        arguments["secrets"] = names
    return write_call(call.tool, arguments, action.first_argument())


def _is_one_secret(arguments: Json, names: list[str], all_secrets: list[str]) -> bool:
    """Tell whether its text is all of one value, and no piece of one typed in several calls."""
    match names:
        case [name] if name and name == variable_name(name):
            is_piece = any(other.startswith(f"{name}+") for other in all_secrets)
            return bool(STAR_RUN.fullmatch(arguments["text"])) and not is_piece
    return False
