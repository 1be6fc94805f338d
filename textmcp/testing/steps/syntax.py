"""These functions read and write the parts of a `.steps` line: calls, text, styles and cells."""

import json
import re
from itertools import product
from typing import Any, NoReturn

from textmcp.core.frame import FLAGS, MAX_COLS, MAX_ROWS, Region, Style
from textmcp.core.json_objects import Json

STRING = r'"(?:[^"\\]|\\.)*"'
NONE = "none"
UNCHANGED = "unchanged"
NOTHING_ELSE = "nothing else"

_NAME = re.compile(r"([A-Za-z_][\w-]*)\s*=\s*")
_GAP = re.compile(r"(?:\s+#.*|\s+|$)", re.DOTALL)
_BOX = re.compile(r"([0-9]{1,4})(?:-([0-9]{1,4}))?:([0-9]{1,4})(?:-([0-9]{1,4}))?")
_COLOUR = re.compile(r"([fb]g)=(?:(#[0-9a-f]{6})|([0-9]{1,3}))")
# An editor or a diff would hide these characters, or take them for the end of a line.
_UNSEEN = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


class Mistake(ValueError):
    """A `Mistake` is a syntax error in a `.steps` line. The parser adds the path and line."""


def as_json(value: object) -> str:
    """Return `value` as JSON on one line, with escapes for characters that would not show."""
    text = json.dumps(value, ensure_ascii=False)
    return _UNSEEN.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def write_call(tool: str, arguments: Json, first: str | None = None) -> str:
    """Return the line for a call. The argument called `first` is written without its name."""
    named = dict(arguments)
    words = [tool]
    if first and isinstance(named.get(first), str | list):
        words.append(as_json(named.pop(first)))
    words += (f"{name}={as_json(value)}" for name, value in named.items())
    return " ".join(words)


def read_arguments(text: str, first: str | None) -> Json:
    """Parse the arguments of a call. A leading value without a name is the argument `first`."""
    arguments: Json = {}
    position = 0
    while position < len(text) and text[position] != "#":
        named = _NAME.match(text, position)
        value, end = _read_json(text, named.end() if named else position)
        if named:
            name = named[1]
        elif first and not arguments:
            name = first
        else:
            raise Mistake(f"{text[position:end][:40]} needs a name, as in name=value.")
        if name in arguments:
            raise Mistake(f"{name} is given twice.")
        if not (gap := _GAP.match(text, end)):
            raise Mistake(f"a space should come before {text[end:][:40]}.")
        arguments[name], position = value, gap.end()
    return arguments


def read_text(text: str) -> str | None:
    """Parse the value in a line such as `= title: "Shop"`, quoted or bare. `none` gives None."""
    if not text.startswith('"'):
        return None if text == NONE else text
    value, end = _read_json(text, 0)
    if end < len(text):
        raise Mistake(f"nothing should follow the closing quote, but {text[end:][:40]} does.")
    return str(value)


def write_text(text: str | None) -> str:
    """Return `text` in quotes for a line such as `= title: "Shop"`, or `none` if it is empty."""
    return as_json(text) if text else NONE


def read_style(text: str) -> Style:
    """Parse a style such as `bold fg=2`, in the form that `str(style)` gives."""
    fields: Json = {}
    for word in text.lower().split():
        if (colour := _COLOUR.fullmatch(word)) and int(colour[3] or 0) < 256:
            fields[colour[1]] = colour[2] or int(colour[3])
        elif word in FLAGS:
            fields[word] = True
        elif word != "plain":
            known = ", ".join([*FLAGS, "plain", "fg=2", "bg=#102030"])
            raise Mistake(f"{word[:40]!r} is no style. The styles are: {known}.")
    return Style(**fields)


def read_cells(text: str) -> list[Region]:
    """Parse a list of boxes such as `2:0-9 2-4:7`, in which rows come before columns."""
    regions = []
    for word in text.split() or [""]:
        if not (box := _BOX.fullmatch(word)):
            raise Mistake(f"cells are rows:columns, such as 2:0-9 or 2-4:7, not {word[:40]!r}.")
        top, bottom, left, right = box[1], box[2] or box[1], box[3], box[4] or box[3]
        y, y_last, x, x_last = map(int, (top, bottom, left, right))
        if not (y <= y_last < MAX_ROWS and x <= x_last < MAX_COLS):
            raise Mistake(f"{word} runs backwards, or lies off every screen.")
        regions.append(Region(x, y, x_last - x + 1, y_last - y + 1))
    return regions


def cells_in(text: str) -> set[tuple[int, int]]:
    """Return every cell, as column and row, in a list of boxes such as `2:0-9 2-4:7`."""
    boxes = (product(range(x, x + w), range(y, y + h)) for x, y, w, h in read_cells(text))
    return {cell for box in boxes for cell in box}


def _read_json(text: str, start: int) -> tuple[Any, int]:
    try:
        return json.JSONDecoder(parse_constant=_refuse).raw_decode(text, start)
    except (ValueError, RecursionError):
        message = 'Values are JSON: "text" in double quotes, 12, true, ["a", "b"].'
        raise Mistake(f"cannot read the value {text[start:][:40]!r}. {message}") from None


def _refuse(constant: str) -> NoReturn:
    raise ValueError(constant)
