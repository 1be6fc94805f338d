"""From the text of a `.steps` file to its calls, each with what is expected of it.

A line's first characters say what it is, so nothing that a screen shows can pass for syntax.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import NamedTuple

from textmcp.actions.registry import REPLAYED, traits_of
from textmcp.errors import Code, TextmcpError
from textmcp.journal.model import LAUNCH, Json
from textmcp.journal.values import CONTROLS
from textmcp.project.tables import unknown_name
from textmcp.render.changes import Shift
from textmcp.replay.steps.expectation import Expectation
from textmcp.replay.steps.facts import FACTS, STATE
from textmcp.replay.steps.values import (
    STRING,
    Mistake,
    read_arguments,
    read_cells,
    read_style,
    read_text,
)
from textmcp.terminal.frame import MAX_ROWS

MAX_BYTES = 32 * 2**20
BOM = "\ufeff"
UNCHANGED, NOTHING_ELSE = "unchanged", "nothing else"

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_MERGE_MARKER = re.compile(r"([<=>|])\1{6,}(?: |$)")
_ROW = re.compile(r"(?:([0-9]{1,9})\||\|(\^)?) ?(.*)", re.DOTALL)
_CALL = re.compile(r"([A-Za-z_]\w*)(?:\s+|$)(.*)", re.DOTALL)
_SCROLL = re.compile(r"scrolled (-?[0-9]{1,3})(?: \(rows ([0-9]{1,3})-([0-9]{1,3})\))?")
_SECONDS = re.compile(r"([0-9]{1,4}(?:\.[0-9]+)?) ?s")
# As in the header, two spaces part the facts of a line.
_STATEMENT = re.compile(rf'(?:{STRING}|:\s*|\S| (?! )| +(?=[\["(]))+')


class Assertion(NamedTuple):
    """One thing that a line expects."""

    line: int
    subject: str  # as `Change` names it
    text: str  # a line that says just this
    row: int | None = None


@dataclass
class Block:
    """A call, and the lines under it."""

    line: int
    tool: str
    arguments: Json
    code: str | None = None  # of the error that it fails with
    expectation: Expectation = field(default_factory=Expectation)
    assertions: list[Assertion] = field(default_factory=list)

    @property
    def asks_for_a_frame(self) -> bool:
        return [assertion.text for assertion in self.assertions] == ["|"]


@dataclass(frozen=True)
class StepsFile:
    path: Path
    text: str
    blocks: list[Block]  # the first is the launch, at line 0 if it is not written

    @property
    def lines(self) -> list[str]:
        """With their ends."""
        return _LINE.findall(self.text.removeprefix(BOM))


def mistake_at(path: Path, line: int, problem: object) -> TextmcpError:
    error = TextmcpError(Code.BAD_FILE, f"{path}:{max(line, 1)}: {problem}")
    error.line = max(line, 1)
    return error


def read_steps(path: Path) -> StepsFile:
    try:
        if not path.is_file() and path.exists():
            raise TextmcpError(Code.BAD_FILE, f"{path} is not a file.")
        if path.stat().st_size > MAX_BYTES:
            raise TextmcpError(Code.OVER_LIMIT, f"{path} is larger than {MAX_BYTES >> 20} MiB.")
        return parse_steps(path.read_bytes().decode(), path)
    except OSError as error:
        raise TextmcpError(Code.BAD_FILE, f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise mistake_at(path, line, "this is not UTF-8. Save the file as UTF-8.") from None


def parse_steps(text: str, path: Path) -> StepsFile:
    file = StepsFile(path, text, [Block(0, LAUNCH, {})])
    lines = [line.strip(" \t\r\n") for line in file.lines]
    # Markers come first, since the two sides of a conflict make many a lesser mistake.
    if marker := next((n for n, line in enumerate(lines, 1) if _MERGE_MARKER.match(line)), None):
        raise mistake_at(path, marker, "this is a merge marker. Resolve the conflict.")
    for number, line in enumerate(lines, 1):
        try:
            if line.strip() and not line.startswith("#"):
                _read_line(file.blocks, number, line)
        except Mistake as mistake:
            raise mistake_at(path, number, mistake) from None
    if not any(block.line or block.assertions for block in file.blocks):
        raise mistake_at(path, 1, "there is no call, so nothing would be tested.")
    return file


def _read_line(blocks: list[Block], number: int, line: str) -> None:
    block = blocks[-1]
    if row := _ROW.fullmatch(line):
        subject, y = _read_row(block.expectation, *row.groups())
        block.assertions.append(Assertion(number, subject, line, y))
    elif line.startswith("~"):
        _read_styles(block.expectation, line[1:].strip())
        block.assertions.append(Assertion(number, "style", line))
    elif line.startswith("=") or _SCROLL.fullmatch(line):
        block.assertions += (
            Assertion(number, *fact) for fact in _read_facts(block, line.lstrip("= \t"))
        )
    elif line.startswith("!"):
        code = line[1:].strip().partition(" ")[0].upper()  # its message may follow, for the reader
        if block.code or code not in set(Code):
            raise Mistake("a call fails with one code from docs/errors.md, as in ! TX007.")
        block.code = code
    elif not (call := _CALL.fullmatch(line)):
        raise Mistake("a line is a call, or starts with one of | 5| ~ = ! #.")
    elif (tool := call[1].lower()) == LAUNCH:
        if len(blocks) > 1 or block.line or block.assertions or block.code:
            raise Mistake("launch comes first, and once. To start the app again, call reload.")
        blocks[0] = Block(number, tool, read_arguments(call[2], "command"))
    elif tool in REPLAYED:
        blocks.append(Block(number, tool, read_arguments(call[2], REPLAYED[tool].first_argument())))
    else:
        raise Mistake(unknown_name("tool", tool, [LAUNCH, *REPLAYED]))


def _read_row(
    expected: Expectation, number: str | None, is_above: str | None, text: str
) -> tuple[str, int | None]:
    if CONTROLS.search(text):
        raise Mistake("a screen holds no tab or other control character. Write spaces.")
    if is_above:
        expected.lines_above.append(text)
        return "lines above", None
    if expected.rows is None:
        expected.rows, expected.is_whole_screen = {}, number is None
    elif expected.is_whole_screen != (number is None) or not (expected.rows or expected.scroll):
        raise Mistake("a call has the whole screen (|), or changed rows (5|), or = unchanged.")
    y = len(expected.rows) if number is None else int(number)
    if y in expected.rows or y >= MAX_ROWS:
        raise Mistake(f"row {y} is given twice." if y < MAX_ROWS else f"no screen has a row {y}.")
    expected.rows[y] = text
    return "text", y


def _read_styles(expected: Expectation, text: str) -> None:
    words, colon, cells = text.removeprefix("now ").partition(":")
    is_all = not text.startswith("now ") and text != UNCHANGED
    if expected.styles is None:
        expected.styles, expected.has_all_styles = [], is_all
    elif expected.has_all_styles != is_all or not (expected.styles and colon):
        raise Mistake("a call has all styles, or those that are ~ now, or ~ unchanged, or ~ none.")
    if colon:
        style = read_style(words)
        expected.styles += ((style, region) for region in read_cells(cells))
    elif text not in (UNCHANGED, "none"):
        raise Mistake("a style is like ~ inverse: 2:0-9, as read_frame lists it.")


def _read_facts(block: Block, text: str) -> Iterator[tuple[str, str]]:
    """Each fact's subject, and a line for it."""
    expected, parts = block.expectation, traits_of(block.tool).repeatable_parts("")
    for statement in map(str.strip, _STATEMENT.findall(text) or [""]):
        if statement == UNCHANGED or _SCROLL.fullmatch(statement):
            _read_movement(expected, _SCROLL.fullmatch(statement))
            yield "text", f"= {statement}"
            continue
        is_state = STATE.fullmatch(statement)
        name, _, value = (f"state:{statement}" if is_state else statement).partition(":")
        name, value = name.strip().lower(), value.strip()
        known = [*FACTS, *parts, "error", "moving", "after", UNCHANGED, NOTHING_ELSE]
        if name not in known:
            raise Mistake(unknown_name("fact", name, known))
        if name in expected.facts or name in expected.result:
            raise Mistake(f"{name} is given twice.")
        if name == UNCHANGED or bool(value) == (name == NOTHING_ELSE):
            raise Mistake(f"write = {name}{'' if value else ': VALUE'}.")
        _read_fact(expected, name, value)
        yield name, f"= {name}: {value}".removesuffix(": ")


def _read_fact(expected: Expectation, name: str, value: str) -> None:
    if name in FACTS:
        expected.facts[name] = FACTS[name].read(value)
    elif name == NOTHING_ELSE:
        expected.is_complete = True
    elif name == "error":
        expected.errors.append(read_text(value) or "")
    elif name == "moving":
        for x, y, width, height in read_cells(value):
            expected.moving.update(product(range(x, x + width), range(y, y + height)))
    elif name != "after":
        expected.result[name] = read_text(value) or ""
    elif seconds := _SECONDS.fullmatch(value):
        expected.seconds = float(seconds[1])
    else:
        raise Mistake("a time is like = after: 1.5 s.")


def _read_movement(expected: Expectation, scroll: re.Match[str] | None) -> None:
    if expected.rows is not None:
        raise Mistake("= unchanged stands alone, and = scrolled comes before the changed rows.")
    expected.rows = {}
    if scroll:
        top, bottom = int(scroll[2] or 0), int(scroll[3] or MAX_ROWS - 1)
        expected.scroll = Shift(int(scroll[1]), range(top, bottom + 1))
