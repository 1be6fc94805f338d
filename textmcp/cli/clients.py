"""Where each MCP client lists a project's servers, and how to add one without disturbing the rest.

The file is edited as text, not parsed and written again, so every other byte of it stays.
"""

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

NAME = "textmcp"
BOM = "\ufeff"
SEPARATORS = re.compile(r"[\s,:]*")
INDENT = re.compile(r"[ \t]*")

Object = dict[str, Any]


class UnsafeEdit(Exception):
    """Why a file is better left to its owner."""


class Client(NamedTuple):
    files: tuple[str, ...]  # the first is made if none exists
    section: str
    transport: str = "stdio"
    separate_args: bool = True
    subsection: str | None = None  # used if the file has it already

    def file_in(self, root: Path) -> Path:
        paths = [root / name for name in self.files]
        return next(filter(os.path.exists, paths), paths[0])

    def path_in(self, document: Any) -> list[str]:
        """The keys that lead to textmcp's entry."""
        section = _object_at(document, [self.section])
        if self.subsection is not None and self.subsection in section and NAME not in section:
            return [self.section, self.subsection, NAME]
        return [self.section, NAME]

    def entry(self, command: list[str]) -> Object:
        if self.separate_args:
            return {"type": self.transport, "command": command[0], "args": command[1:]}
        return {"type": self.transport, "command": command}

    def snippet(self, command: list[str]) -> str:
        return json.dumps({self.section: {NAME: self.entry(command)}}, indent=2, ensure_ascii=False)


CLIENTS = {
    "claude": Client((".mcp.json",), "mcpServers"),
    "cursor": Client((".cursor/mcp.json",), "mcpServers"),
    "vscode": Client((".vscode/mcp.json",), "servers"),
    # opencode 2 lists servers under mcp.servers, and also reads version 1's flat form.
    "opencode": Client(
        ("opencode.json", "opencode.jsonc"),
        "mcp",
        "local",
        separate_args=False,
        subsection="servers",
    ),
}


class ProjectFile:
    """The text of a client's file, and textmcp's entry in it."""

    def __init__(self, client: Client, text: str) -> None:
        self._client = client
        self._text = text if text.removeprefix(BOM).strip() else "{}\n"
        document = _parse(self._text.removeprefix(BOM))
        self._path = client.path_in(document)
        self._entry = _object_at(document, self._path)
        if "url" in self._entry:
            raise UnsafeEdit(f"its {NAME} entry is a remote server")

    @property
    def arguments(self) -> list[str]:
        """The words of the entry that is there now."""
        words = self._entry.get("args" if self._client.separate_args else "command", [])
        if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
            raise UnsafeEdit(f"the arguments of its {NAME} entry are not a list of strings")
        return words

    def with_command(self, command: list[str]) -> str:
        text = self._text
        layout = Layout.of(text)
        for key, value in self._client.entry(command).items():
            if self._entry.get(key) != value:
                text = _assign(text, text.index("{"), [*self._path, key], value, layout)
        return text


def _parse(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_duplicates)
    except json.JSONDecodeError as error:
        commented = text.startswith(("//", "/*"), error.pos)
        reason = "it has comments" if commented else "it is not valid JSON"
        raise UnsafeEdit(f"{reason} (line {error.lineno})") from None
    except (RecursionError, ValueError):
        raise UnsafeEdit("it holds a value that is too long or too deeply nested") from None


def _without_duplicates(pairs: list[tuple[str, Any]]) -> Object:
    members: Object = {}
    for key, value in pairs:
        if key in members:
            raise UnsafeEdit(f"it has the key {json.dumps(key)} twice")
        members[key] = value
    return members


def _object_at(value: Any, path: list[str], name: str = "its content") -> Object:
    """The object at the end of `path`, which is empty if a key on the way is missing."""
    if not isinstance(value, dict):
        raise UnsafeEdit(f"{name} is not a JSON object")
    return _object_at(value.get(path[0], {}), path[1:], f'"{path[0]}"') if path else value


class Layout(NamedTuple):
    """How a file breaks and indents its lines."""

    newline: str
    step: str

    @classmethod
    def of(cls, text: str) -> "Layout":
        indented = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
        return cls("\r\n" if "\r\n" in text else "\n", indented.group() if indented else "  ")

    def dump(self, value: Any, margin: str) -> str:
        """Objects take a line a member, and lists of words stay on one line."""
        if not isinstance(value, dict):
            return json.dumps(value, ensure_ascii=False)
        inner = margin + self.step
        members = ",".join(self.member(key, item, inner) for key, item in value.items())
        return f"{{{members}{self.newline}{margin}}}"

    def member(self, key: str, value: Any, margin: str) -> str:
        return f"{self.newline}{margin}{json.dumps(key)}: {self.dump(value, margin)}"


def _assign(text: str, start: int, path: list[str], value: Any, layout: Layout) -> str:
    """`text` with `value` at `path`, in the object whose opening brace is at `start`."""
    key, *deeper = path
    values, closing_brace = _locate_members(text, start)
    if key in values:
        old = values[key]
        if deeper:
            return _assign(text, old.start, deeper, value, layout)
        return text[: old.start] + layout.dump(value, _margin(text, old.start)) + text[old.stop :]
    for inner_key in reversed(deeper):
        value = {inner_key: value}
    margin = _margin(text, start)
    if not values:
        return text[:start] + layout.dump({key: value}, margin) + text[closing_brace + 1 :]
    last = list(values.values())[-1]
    if "\n" in text[start : last.start]:
        member = layout.member(key, value, _margin(text, last.start))
    else:
        member = " " + json.dumps({key: value}, ensure_ascii=False)[1:-1]
    return f"{text[: last.stop]},{member}{text[last.stop :]}"


def _locate_members(text: str, start: int) -> tuple[dict[str, range], int]:
    """Where each value of a valid object lies, and where its closing brace is."""
    decoder, values = json.JSONDecoder(), {}
    position = _skip(SEPARATORS, text, start + 1)
    while text[position] != "}":
        key, key_end = decoder.raw_decode(text, position)
        value_start = _skip(SEPARATORS, text, key_end)
        values[key] = range(value_start, decoder.raw_decode(text, value_start)[1])
        position = _skip(SEPARATORS, text, values[key].stop)
    return values, position


def _margin(text: str, position: int) -> str:
    """The indentation of the line that `position` is on."""
    line_start = text.rfind("\n", 0, position) + 1
    return text[line_start : _skip(INDENT, text, line_start)]


def _skip(filler: re.Pattern[str], text: str, position: int) -> int:
    found = filler.match(text, position)
    return found.end() if found else position
