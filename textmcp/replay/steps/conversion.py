"""From a journal to a `.steps` file that catches all that the journal would."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from textmcp.actions.registry import traits_of
from textmcp.actions.runner import parse
from textmcp.actions.screen import ReadFrame
from textmcp.errors import Code, TextmcpError
from textmcp.files import Over, writing
from textmcp.journal.model import END, LAUNCH, Json, Step, StoredFile
from textmcp.journal.tables import Tables
from textmcp.project.fixture import read_fixture, unpack, within_limits
from textmcp.project.recordings import project_of
from textmcp.redaction.secrets import variable_name
from textmcp.redaction.stars import STAR_RUN, is_redacted
from textmcp.replay.compare import compare
from textmcp.replay.masks import Cell, Masks
from textmcp.replay.motion import around
from textmcp.replay.script import Cue, as_test
from textmcp.replay.steps.settings import beyond_config
from textmcp.replay.steps.values import as_json, write_call
from textmcp.replay.steps.writer import accepted, expecting, screen_lines

NOTICEABLE_MS = 100
IRRELEVANT = ("view",)  # arguments that shape only a reply


def write_steps(
    journal: Tables, root: Path, target: Path, over: Over, heading: str = ""
) -> list[str]:
    """Write the test for the project at `root`. Returns what its author should know."""
    cues, meta = as_test(journal)
    stored, notes = dict(meta["launch"]), []
    with writing(target, over) as draft:
        if "fixture" in stored and not _is_as_stored(
            root, stored["fixture"], files := within_limits(journal.files())
        ):
            folder = _write_fixture(files, target.with_suffix(".files"), stored["fixture"], over)
            stored["fixture"] = _relative(folder, root)
            notes.append(f"The files that the app started with are in {stored['fixture']}.")
        settings = beyond_config(stored, root, Masks.stored_in(meta))
        names = _names_kept(stored, settings, meta.get("secrets", []))
        settings |= {"redacted": True} if meta.get("redacted") else {}
        base = project_of(target)
        place = {"root": _relative(root, base)} if base and base in root.parents else {}
        launch = write_call(LAUNCH, place | settings | ({"secrets": names} if any(names) else {}))
        masks = Masks.for_journal(meta)
        blocks = ("\n".join(block) + "\n" for block in _blocks(cues, launch, masks))
        draft.write_bytes((heading + "\n".join(blocks)).encode(errors="replace"))
    return notes


def _blocks(cues: list[Cue], launch: str, masks: Masks) -> Iterator[list[str]]:
    previous: Step | None = None
    moving: set[Cell] = set()
    is_watched = True  # a frame has followed the last call that could change the screen
    for cue in cues:
        step, traits = cue.step, traits_of(cue.step.tool)
        call = (
            launch
            if step.tool == LAUNCH
            else ReadFrame.tool
            if step.tool == END
            else _call(cue, cues)
        )
        if call is None:
            continue
        if cue.before and previous:
            paused = replace(previous, frame=cue.before, lines_above=None)
            if _is_news(paused, previous, masks, moving):
                # As in a busy step, what scrolls away meanwhile is left to the next call.
                state = ["= state: busy"] * (step.lines_above != ())
                screen = screen_lines(paused, previous, moving)
                yield [ReadFrame.tool, *screen, *state, *_after(cue.before_ms)]
                previous = paused
        if step.error_code == Code.CANCELLED:
            previous = None  # the keys that it sent have drawn something unknown
            yield [call]
            continue
        is_news = not previous or _is_news(step, previous, masks, moving | cue.restless)
        if step.tool == END and (not step.frame or (is_watched and not is_news)):
            return
        if step.tool == END and step.status and not step.status.ended:
            step = replace(step, status=previous.status if previous else step.status)
        step = _steadied(step, previous, masks, cue.restless)
        is_passive = not (
            traits.sends_input or traits.restarts or traits.asserts or not step.number
        )
        yield [
            call,
            *([f"! {step.error_code}"] if step.error else []),
            *expecting(step, previous, cue.restless),
            *(_after(cue.drawn_ms) if step.frame and is_passive and is_news else []),
        ]
        is_refused = bool(step.error) and not cue.inputs
        is_watched = bool(step.frame) or (is_watched and (traits.effect != "acts" or is_refused))
        previous, moving = (step, cue.restless) if step.frame else (previous, moving)


def _call(cue: Cue, cues: list[Cue]) -> str | None:
    if (repeated := cue.call) is None:
        return None
    tool, given = repeated
    action, names = traits_of(tool), list(cue.step.secrets) if tool == cue.step.tool else []
    try:
        parse(action, tool, given)
    except TextmcpError:
        return None  # it never reached the app
    arguments = {k: v for k, v in given.items() if v is not None and k not in IRRELEVANT}
    in_pieces = any("+" in name for other in cues if names for name in other.step.secrets)
    is_one_secret = len(names) == 1 and STAR_RUN.fullmatch(str(given.get("text"))) and not in_pieces
    if (
        is_one_secret
        and "secret" in action.model_fields
        and variable_name(names[0]) == names[0] != ""
    ):
        arguments = {"secret": names[0]} | {
            k: v for k, v in arguments.items() if k not in ("text", "secret")
        }
    elif any(names):
        arguments["secrets"] = names
    return write_call(tool, arguments, action.first_argument())


def _is_news(step: Step, previous: Step, masks: Masks, moving: set[Cell]) -> bool:
    if not (step.frame and previous.frame):
        return False
    pair = compare(
        replace(previous, error=step.error, result=None, lines_above=None),
        step,
        masks,
        around(previous.frame, moving),
    )
    has_ended = bool(step.status and step.status.ended) and step.status != previous.status
    return bool(pair.subjects - {"state"} or has_ended or step.lines_above or step.new_errors)


def _steadied(step: Step, previous: Step | None, masks: Masks, moving: set[Cell]) -> Step:
    """With the rows of the step before, where they differ only in what is not compared."""
    if not (previous and previous.frame and step.frame) or step.status != previous.status:
        return step
    pair = compare(replace(previous, result=None), step, masks, around(previous.frame, moving))
    return step if "redacted" in pair.excused else accepted(pair)


def _after(milliseconds: float) -> list[str]:
    return [f"= after: {min(milliseconds / 1000, 9999):.1f} s"] * (milliseconds >= NOTICEABLE_MS)


def _names_kept(stored: Json, settings: Json, names: list[str]) -> list[str]:
    """The names of those redacted runs of `stored` that `settings` still has."""
    remaining, kept = iter(names), []
    for key, value in stored.items():
        for name, part in value.items() if key == "env" else [(key, value)]:
            own = [next(remaining, "") for _ in STAR_RUN.findall(as_json(part))]
            kept += own if name in (settings.get("env", {}) if key == "env" else settings) else []
    return kept


def _is_as_stored(root: Path, fixture: str, stored: list[StoredFile]) -> bool:
    try:
        now = read_fixture(root / fixture.replace("{root}", str(root)))
    except TextmcpError:
        return False
    return len(now) == len(stored) and all(
        a.path == b.path and (a.data == b.data or is_redacted(b.data.decode(errors="replace")))
        for a, b in zip(now, sorted(stored), strict=True)
    )


def _write_fixture(files: list[StoredFile], home: Path, original: str, over: Over) -> Path:
    """The folder keeps its name, which the app may show."""
    folder = home / (Path(original).name.strip(".") or "fixture")
    if os.path.lexists(folder) and over != "anything":
        raise TextmcpError(Code.CANNOT_WRITE, f"{folder} exists. Choose another name.")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    unpack(files, folder)
    return folder.resolve()


def _relative(path: Path, base: Path) -> str:
    return (path.relative_to(base) if path.is_relative_to(base) else path).as_posix()
