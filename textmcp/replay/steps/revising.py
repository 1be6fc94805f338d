"""Rewriting some lines of a `.steps` file. Every other byte stays as its author left it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from textmcp.errors import Code, TextmcpError
from textmcp.files import writing
from textmcp.journal.model import LAUNCH, Json, Step
from textmcp.replay.masks import Cell
from textmcp.replay.outcome import Pair
from textmcp.replay.script import Cue
from textmcp.replay.steps.facts import FACTS
from textmcp.replay.steps.parser import BOM, NOTHING_ELSE, Assertion, Block, StepsFile
from textmcp.replay.steps.values import STRING, write_call
from textmcp.replay.steps.writer import (
    CARRIED,
    Lines,
    accepted,
    drawing_lines,
    expecting,
    fact_lines,
    moving_lines,
)

REMARK = re.compile(rf'(?:{STRING}|[^"#])*?(\s+#.*)')  # a comment at the end of a call
IMPLIED = {"state", "error", "lines above", "moving", *CARRIED}  # by "nothing else"

Edits = dict[int, list[str]]  # what takes the place of a line, by its number


def updated(file: StepsFile, pairs: Iterable[Pair], recorded: list[Cue]) -> str:
    """The text that expects the run whose journal has the `recorded` cues."""
    edits: Edits = {}
    previous = None
    for block, pair, cue in zip(file.blocks, pairs, recorded, strict=False):
        # The journal has the last word on what is secret.
        step = accepted(replace(pair, actual=cue.step))
        if pair.differences and block.asks_for_a_frame:
            edits[block.assertions[0].line] = expecting(cue.step, None, cue.moving)
        elif pair.differences:
            lines = _new_lines(block, pair, step, previous, cue.moving)
            edits |= _replacing(block.assertions, lines)
        previous = step if step.frame else previous
    return _edited(file, edits)


def with_settings(file: StepsFile, settings: Json) -> str:
    """The text with these on its `launch` line, but for those that are empty."""
    launch = file.blocks[0]
    merged = (launch.arguments | settings).items()
    call = write_call(LAUNCH, {key: value for key, value in merged if value or key not in settings})
    if launch.line:
        remark = REMARK.fullmatch(file.lines[launch.line - 1].rstrip())
        return _edited(file, {launch.line: [call + (remark[1] if remark else "")]})
    first = launch.assertions[0].line if launch.assertions else file.blocks[1].line
    return _edited(file, {first: [call, file.lines[first - 1].rstrip("\r\n")]})


def rewrite(file: StepsFile, text: str) -> None:
    with writing(file.path, over="itself") as draft:
        if file.path.read_bytes() != file.text.encode():
            message = f"{file.path} was edited while it ran, so it was left alone."
            raise TextmcpError(Code.CANNOT_WRITE, message)
        draft.write_bytes(text.encode())


def _new_lines(
    block: Block, pair: Pair, step: Step, previous: Step | None, moving: set[Cell]
) -> Lines:
    """For what differs, in the form that the call has. It gets no kind of line that it lacks."""
    expected, subjects = block.expectation, set(pair.subjects)
    stated = {assertion.subject for assertion in block.assertions}
    lines = {name: [f"= {name}: {FACTS[name].of(step)}"] for name in subjects & FACTS.keys()}
    lines |= fact_lines(step)
    if pair.has_ended_instead():
        subjects |= {"text", "lines above", "moving"}
        lines["moving"] = moving_lines(moving)
    if step.frame and subjects & {"text", "style", "size"}:
        subjects |= {"text", "style"}  # both lean on how far the screen has scrolled
        lines |= drawing_lines(
            step,
            previous,
            whole_screen=expected.is_whole_screen,
            all_styles=expected.has_all_styles,
            may_scroll=expected.rows is not None,
        )
        if pair.expected and FACTS["cursor"].of(step) != FACTS["cursor"].of(pair.expected):
            subjects.add("cursor")  # it had moved with a masked value, whose row is now new
        if step.is_busy:  # the next run will be caught at another frame
            subjects.add("moving")
            lines["moving"] = moving_lines(expected.moving | moving)
    allowed = stated | IMPLIED if NOTHING_ELSE in stated else stated
    return {key: lines[key] for key in lines if key in subjects & allowed}


def _replacing(assertions: list[Assertion], lines: Lines) -> Edits:
    """New lines take the places of the old, so comments among them stay where they were."""
    texts = {assertion: [assertion.text] for assertion in assertions}
    for subject, new in lines.items():
        if old := [assertion for assertion in assertions if assertion.subject == subject]:
            texts |= {assertion: new[index : index + 1] for index, assertion in enumerate(old)}
            texts[old[-1]] = new[len(old) - 1 :]
    for subject, new in lines.items():
        if subject not in {assertion.subject for assertion in assertions}:
            neighbour = assertions[0 if subject == "lines above" else -1]
            texts[neighbour] = new + texts[neighbour]
    touched = {assertion.line for assertion in assertions if texts[assertion] != [assertion.text]}
    edits: Edits = defaultdict(list)
    for assertion in assertions:
        if assertion.line in touched:
            edits[assertion.line] += texts[assertion]
    return edits


def _edited(file: StepsFile, edits: Edits) -> str:
    end = "\r\n" if "\r\n" in file.text else "\n"
    lines = (
        "".join(new + end for new in edits[number]) if number in edits else line
        for number, line in enumerate(file.lines, 1)
    )
    return BOM * file.text.startswith(BOM) + "".join(lines)
