"""A journal's steps as calls, with lines that catch all that the journal would."""

from dataclasses import replace

from textmcp.actions.registry import traits_of
from textmcp.actions.runner import parse
from textmcp.actions.screen import ReadFrame
from textmcp.errors import Code, TextmcpError
from textmcp.journal.model import END, Json, Step
from textmcp.redaction.secrets import variable_name
from textmcp.redaction.stars import STAR_RUN
from textmcp.replay.compare import compare
from textmcp.replay.masks import Cell, Masks
from textmcp.replay.motion import moving_in
from textmcp.replay.outcome import Pair
from textmcp.replay.script import Cue
from textmcp.replay.steps.values import write_call
from textmcp.replay.steps.writer import accepted, expecting, screen_lines

NOTICEABLE_MS = 100
IRRELEVANT = ("view",)  # arguments that shape only a reply


def transcript(cues: list[Cue], launch: str, masks: Masks) -> str:
    names = [name for cue in cues for name in cue.step.secrets]
    writer = _Transcriber(masks)
    writer.add(launch, cues[0])
    for cue in cues[1:]:
        if cue.step.tool == END:
            writer.end(cue)
        elif call := _call(cue, names):
            writer.await_pause(cue)
            writer.add(call, cue)
    return "\n".join("\n".join(block) + "\n" for block in writer.blocks)


class _Transcriber:
    def __init__(self, masks: Masks) -> None:
        self.blocks: list[list[str]] = []
        self._masks = masks
        self._previous: Step | None = None  # as the lines so far have it
        self._moving: set[Cell] = set()
        self._is_watched = True  # a frame has followed the last call that may have drawn

    def add(self, call: str, cue: Cue) -> None:
        step, traits = cue.step, traits_of(cue.step.tool)
        if step.error_code == Code.CANCELLED:
            self.blocks.append([call])
            self._previous = None  # the keys that it sent have drawn something unknown
            return
        is_passive = not (traits.effect == "acts" or traits.asserts)
        after = _after(cue.drawn_ms) if is_passive and self._is_news(step, cue.moving) else []
        failure = [f"! {step.error_code}"] if step.error else []
        step = self._steadied(step, cue.moving)
        self.blocks.append([call, *failure, *expecting(step, self._previous, cue.moving), *after])
        if step.frame:
            self._previous, self._moving, self._is_watched = step, cue.moving, True
        elif traits.effect == "acts" and (cue.inputs or not step.error):
            self._is_watched = False

    def await_pause(self, cue: Cue) -> None:
        """The app may have gone on by itself before this call's input."""
        if not (cue.before and self._previous):
            return
        paused = replace(self._previous, frame=cue.before, lines_above=None, new_errors=())
        if self._is_news(paused, set()):
            screen = screen_lines(paused, self._previous, self._moving)
            # As in a busy step, what scrolls away meanwhile is left to the next call.
            state = [] if cue.step.lines_above == () else ["= state: busy"]
            self.blocks.append([ReadFrame.tool, *screen, *state, *_after(cue.before_ms)])
            self._previous = paused

    def end(self, cue: Cue) -> None:
        step, previous = cue.step, self._previous
        if not step.frame or (previous and self._is_watched and not self._is_news(step, set())):
            return
        if previous and previous.is_busy and not (step.status and step.status.ended):
            cue = replace(cue, step=replace(step, status=previous.status))  # nobody waited for idle
        self.add(ReadFrame.tool, cue)

    def _is_news(self, step: Step, moving: set[Cell]) -> bool:
        if not (pair := self._beside_previous(step, self._moving | moving)):
            return False
        has_ended = step.status and step.status.ended and step.status != pair.step.status
        return bool(pair.subjects - {"state"} or has_ended or step.lines_above or step.new_errors)

    def _steadied(self, step: Step, moving: set[Cell]) -> Step:
        """With the rows of the step before, where they differ only in what is not compared."""
        pair = None if step.is_busy else self._beside_previous(step, moving)
        return accepted(pair) if pair and "redacted" not in pair.excused else step

    def _beside_previous(self, step: Step, moving: set[Cell]) -> Pair | None:
        if not (self._previous and self._previous.frame and step.frame):
            return None
        screen = replace(self._previous, error=step.error, result=None, lines_above=None)
        return compare(screen, step, self._masks, moving_in(self._previous.frame, moving))


def _call(cue: Cue, all_secrets: list[str]) -> str | None:
    if cue.call is None:
        return None
    tool, given = cue.call
    action = traits_of(tool)
    try:
        parse(action, tool, given)
    except TextmcpError:
        return None  # it never reached the app
    arguments = {k: v for k, v in given.items() if v is not None and k not in IRRELEVANT}
    names = list(cue.step.secrets)
    if "secret" in action.model_fields and _is_one_secret(arguments, names, all_secrets):
        others = {k: v for k, v in arguments.items() if k not in ("text", "secret")}
        arguments = {"secret": names[0]} | others
    elif any(names):
        arguments["secrets"] = names
    return write_call(tool, arguments, action.first_argument())


def _is_one_secret(arguments: Json, names: list[str], all_secrets: list[str]) -> bool:
    """Whether its text is all of one value, and no piece of one that was typed in several calls."""
    match names:
        case [name] if name and name == variable_name(name):
            is_piece = any(other.startswith(f"{name}+") for other in all_secrets)
            return bool(STAR_RUN.fullmatch(arguments["text"])) and not is_piece
    return False


def _after(milliseconds: float) -> list[str]:
    seconds = min(milliseconds / 1000, 9999)
    return [f"= after: {seconds:.1f} s"] if milliseconds >= NOTICEABLE_MS else []
