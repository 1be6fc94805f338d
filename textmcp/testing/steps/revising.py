"""Rewriting some lines of a `.steps` file. Every other byte stays as its author left it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from textmcp.compare.masks import Cell
from textmcp.core.errors import Code, TextmcpError
from textmcp.core.json_objects import Json
from textmcp.core.output_files import writing
from textmcp.core.step import LAUNCH, Step
from textmcp.testing.assertions import Lines
from textmcp.testing.model import TestStep
from textmcp.testing.outcome import Pair
from textmcp.testing.screen_lines import moving_lines
from textmcp.testing.stated_facts import FACTS
from textmcp.testing.step_checker import accepted, all_assertions
from textmcp.testing.steps.parser import BOM, StepsFile
from textmcp.testing.steps.syntax import STRING, write_call
from textmcp.testing.steps.writer import expecting

REMARK = re.compile(rf'(?:{STRING}|[^"#])*?(\s+#.*)')  # a comment at the end of a call

Edits = dict[int, list[str]]  # what takes the place of a line, by its number


def updated(
    file: StepsFile, judged: Iterable[tuple[TestStep, Pair]], moving: Mapping[int, set[Cell]]
) -> str:
    """Return the text that expects a run. `moving` has the cells that moved, by the run's steps."""
    edits: Edits = {}
    before, ending = None, []
    for step, pair in judged:
        assert pair.actual
        new, moved = accepted(step, pair, before), moving.get(pair.actual.number, set())
        if pair.found and step.asks_for_a_frame:
            edits[step.source[0].number] = expecting(new := pair.actual, None, moved)
        elif pair.found and step.is_end:  # The app has done something after the last call.
            lines = _new_lines(step, pair, new, before, set()).values()
            ending = ["", "read_frame", *(line for group in lines for line in group)]
        elif pair.found:
            lines_of_step = _new_lines(step, pair, new, before, moved)
            edits |= _replacing(file, file.steps[step.call.number], lines_of_step)
        before = new if new.frame else before
    return _edited(file, edits, ending)


def with_settings(file: StepsFile, settings: Json) -> str:
    """Return the text with these on its `launch` line, but for those that are empty."""
    launch = file.steps[0]
    merged = (launch.call.arguments | settings).items()
    call = write_call(LAUNCH, {key: value for key, value in merged if value or key not in settings})
    if launch.line:
        remark = REMARK.fullmatch(_line(file, launch.line).rstrip())
        return _edited(file, {launch.line: [call + (remark[1] if remark else "")]})
    if call == LAUNCH:
        return file.text
    return _edited(file, {(first := _first_line(file)): [call, _line(file, first)]})


def with_moving(file: StepsFile, moving: Mapping[int, set[Cell]]) -> str:
    """Return the text in which the steps with these numbers have these cells as moving."""
    edits: Edits = {}
    for step in file.steps:
        if (cells := moving.get(step.call.number, step.moving)) != step.moving:
            edits |= _replacing(file, step, {"moving": moving_lines(cells)})
    return _edited(file, edits)


def rewrite(file: StepsFile, text: str) -> None:
    with writing(file.path, over="itself") as draft:
        if file.path.read_bytes() != file.text.encode():
            message = f"{file.path} was edited while it ran, so it was left alone."
            raise TextmcpError(Code.CANNOT_WRITE, message)
        draft.write_bytes(text.encode())


def _new_lines(
    step: TestStep, pair: Pair, new: Step, before: Step | None, moved: set[Cell]
) -> Lines:
    """Return lines for what differs, as each of the step's assertions writes them."""
    subjects, lines = pair.subjects, Lines()
    if step.is_busy and "state" in subjects:  # It has ended, so nothing is on its way any more.
        subjects |= {"text", "lines above"}
        lines["moving"] = moving_lines(moved)
    if subjects & {"text", "style"}:
        subjects |= {"text", "style"}
        if pair.expected and FACTS["cursor"].of(new) != FACTS["cursor"].of(pair.expected):
            subjects.add("cursor")  # It had moved with a masked value, whose row is now new.
        if new.is_busy:  # The next run will be caught at another frame.
            lines["moving"] = moving_lines(step.moving | moved)
    for assertion in all_assertions(step, before):
        rewritten = assertion.rewrite(new, before) if new.frame or not assertion.needs_frame else {}
        lines |= {subject: rewritten[subject] for subject in rewritten if subject in subjects}
    return lines


def _replacing(file: StepsFile, step: TestStep, lines: Lines) -> Edits:
    """New lines take the places of the old, so comments among them stay where they were."""
    if not step.source:
        added = [line for group in lines.values() for line in group]
        if step.line:
            return {step.line: [_line(file, step.line), *added]}
        return {(first := _first_line(file)): [LAUNCH, *added, "", _line(file, first)]}
    texts = {line: [line.text] for line in step.source}
    for subject, new in lines.items():
        if old := [line for line in step.source if line.subject == subject]:
            texts |= {line: new[index : index + 1] for index, line in enumerate(old)}
            texts[old[-1]] = new[len(old) - 1 :]
    stated = {line.subject for line in step.source}
    for subject in (subject for subject in lines if subject not in stated):
        if subject == "lines above" or step.is_complete:
            neighbour = step.source[0 if subject == "lines above" else -1]
            texts[neighbour] = lines[subject] + texts[neighbour]
        else:
            texts[step.source[-1]] += lines[subject]
    touched = {line.number for line in step.source if texts[line] != [line.text]}
    edits: Edits = defaultdict(list)
    for line in step.source:
        if line.number in touched:
            edits[line.number] += texts[line]
    return edits


def _line(file: StepsFile, number: int) -> str:
    return file.lines[number - 1].rstrip("\r\n")


def _first_line(file: StepsFile) -> int:
    """Return the first that is no comment, in a file without a `launch` line."""
    launch, *calls = file.steps
    return launch.source[0].number if launch.source else calls[0].line or 1


def _edited(file: StepsFile, edits: Edits, ending: Iterable[str] = ()) -> str:
    end = "\r\n" if "\r\n" in file.text else "\n"
    lines = (
        "".join(new + end for new in edits[number]) if number in edits else line
        for number, line in enumerate(file.lines, 1)
    )
    text = BOM * file.text.startswith(BOM) + "".join(lines)
    added = "".join(line + end for line in ending)
    return text + end * bool(added and not text.endswith(("\n", "\r"))) + added
