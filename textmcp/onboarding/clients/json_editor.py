"""This module sets a value in a JSON file, keeping its layout, comments and trailing commas.

For parsing, comments and trailing commas are replaced by spaces. The standard parser then finds
each value at the same offset as in the original text.
"""

import json
import re
from typing import Any, NamedTuple

from textmcp.core.odd_characters import with_odd_character_at
from textmcp.onboarding.clients.editor import Object, UnsafeEdit

STRING = r'"(?:[^"\\\n]|\\.)*+"?'
COMMENTS = re.compile(rf"{STRING}|(?P<extra>//[^\r\n]*|/\*.*?\*/)|/\*.*", re.DOTALL)
TRAILING_COMMAS = re.compile(rf"{STRING}|(?P<extra>,)(?=\s*+[]}}])")
SEPARATORS = re.compile(r"[\s,:]*")
INDENT = re.compile(r"[ \t]*")


def parse(text: str) -> Any:
    try:
        return json.loads(_strict(text).rstrip() or "{}", object_pairs_hook=_without_duplicates)
    except json.JSONDecodeError as error:
        line = text.count("\n", 0, error.pos) + 1
        place = with_odd_character_at(f"line {line}", text, error.pos)
        raise UnsafeEdit(f"it is not valid JSON ({place})") from None
    except (RecursionError, ValueError):
        raise UnsafeEdit("it holds a value that is too long or too deeply nested") from None


def assign(text: str, path: list[str], value: Any) -> str:
    if not _strict(text).strip():
        text = f"{text.rstrip()}\n{{}}\n".lstrip()
    strict, layout = _strict(text), Indentation.of(text)
    span = range(strict.index("{"), len(text))
    for depth, key in enumerate(path):
        members, closing_brace = _locate_members(strict, span.start)
        if key not in members:
            for inner_key in reversed(path[depth + 1 :]):
                value = {inner_key: value}
            braces = range(span.start, closing_brace)
            return _add_member(text, braces, list(members.values()), {key: value}, layout)
        span = members[key]
    margin = _margin(text, span.start)
    comments = filter(None, COMMENTS.findall(text, span.start, span.stop))
    new = "".join(comment + layout.newline + margin + layout.step for comment in comments)
    return text[: span.start] + new + layout.dump(value, margin) + text[span.stop :]


class Indentation(NamedTuple):
    """An `Indentation` holds a JSON file's line ending and unit of indentation, so that added lines
    can match the others.
    """

    newline: str
    step: str

    @classmethod
    def of(cls, text: str) -> "Indentation":
        indented = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
        return cls("\r\n" if "\r\n" in text else "\n", indented.group() if indented else "  ")

    def dump(self, value: Any, margin: str) -> str:
        """Return `value` as JSON, with each key of an object on a new line, and each list on one
        line.

        `margin` is the indentation of the line on which the value starts.
        """
        if not isinstance(value, dict):
            return json.dumps(value, ensure_ascii=False)
        return f"{{{self.members(value, margin + self.step)}{self.newline}{margin}}}"

    def members(self, members: Object, margin: str) -> str:
        return ",".join(
            f"{self.newline}{margin}{json.dumps(key)}: {self.dump(value, margin)}"
            for key, value in members.items()
        )


def _add_member(
    text: str, braces: range, values: list[range], member: Object, layout: Indentation
) -> str:
    """Return the JSON `text` with the key and value in `member` added at the end of the object that
    spans `braces`, after any comments there.
    """
    end = len(text[: braces.stop].rstrip())
    is_one_line = "\n" not in text[braces.start : braces.stop]
    if not values:
        margin = _margin(text, braces.start)
        new = layout.members(member, margin + layout.step) + layout.newline + margin
        return text[:end] + new + text[braces.stop :]
    last = values[-1]
    if is_one_line:
        new = " " + json.dumps(member, ensure_ascii=False)[1:-1]
    else:
        new = layout.members(member, _margin(text, last.start))
    between = text[last.stop : end]
    if "," in COMMENTS.sub("", between):  # The file's style is to end with a comma.
        return f"{text[:end]}{new},{text[end:]}"
    return f"{text[: last.stop]},{between}{new}{text[end:]}"


def _strict(text: str) -> str:
    """Return the text with spaces in place of its comments and trailing commas."""

    def blank(found: re.Match[str]) -> str:
        return " " * len(found[0]) if found["extra"] else found[0]

    return TRAILING_COMMAS.sub(blank, COMMENTS.sub(blank, text))


def _without_duplicates(pairs: list[tuple[str, Any]]) -> Object:
    members: Object = {}
    for key, value in pairs:
        if key in members:
            raise UnsafeEdit(f"it has the key {json.dumps(key)} twice")
        members[key] = value
    return members


def _locate_members(text: str, start: int) -> tuple[dict[str, range], int]:
    """Return the range of offsets of each key's value in the JSON object that begins at `start`,
    and the offset of the object's closing brace.
    """
    decoder, values = json.JSONDecoder(), {}
    position = _skip(SEPARATORS, text, start + 1)
    while text[position] != "}":
        key, key_end = decoder.raw_decode(text, position)
        value_start = _skip(SEPARATORS, text, key_end)
        values[key] = range(value_start, decoder.raw_decode(text, value_start)[1])
        position = _skip(SEPARATORS, text, values[key].stop)
    return values, position


def _margin(text: str, position: int) -> str:
    """Return the indentation of the line that `position` is on."""
    line_start = text.rfind("\n", 0, position) + 1
    return text[line_start : _skip(INDENT, text, line_start)]


def _skip(filler: re.Pattern[str], text: str, position: int) -> int:
    found = filler.match(text, position)
    return found.end() if found else position
