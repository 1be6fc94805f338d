"""This module reads and edits the file in which an MCP client lists a project's servers."""

import os
from pathlib import Path
from typing import Any

from textmcp.core.output_files import writing
from textmcp.onboarding.clients.catalog import NAME, Client
from textmcp.onboarding.clients.editor import Object, UnsafeEdit

BOM = "\ufeff"


class ProjectFile:
    """A `ProjectFile` holds the text of the file in which an MCP client lists a project's servers,
    such as .mcp.json.

    It reads and updates textmcp's entry there.
    """

    def __init__(self, client: Client, text: str = "") -> None:
        self._client, self.text = client, text
        document = client.editor.parse(text.removeprefix(BOM))
        section = _object_at(document, [client.section])
        self._path = [client.section, NAME]
        if client.subsection and client.subsection in section and NAME not in section:
            self._path.insert(1, client.subsection)
        self._entry = _object_at(document, self._path)
        if self._entry.keys() & {"url", "httpUrl"}:
            raise UnsafeEdit(f"its {NAME} entry is a remote server")

    @classmethod
    def read(cls, client: Client, path: Path) -> "ProjectFile":
        try:
            if path.exists() and not path.is_file():  # Reading a pipe would wait for ever.
                raise UnsafeEdit("it is not a regular file")
            return cls(client, path.read_bytes().decode())
        except FileNotFoundError:
            return cls(client)
        except OSError as error:
            raise UnsafeEdit(f"it cannot be read ({error.strerror})") from None
        except UnicodeDecodeError:
            raise UnsafeEdit("it is not UTF-8") from None

    @property
    def serve_arguments(self) -> list[str] | None:
        """Return the words after `serve` in the command of the file's textmcp entry, or None if the
        file has no such entry.
        """
        words = self._entry.get("args" if self._client.separate_args else "command", [])
        if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
            raise UnsafeEdit(f"the arguments of its {NAME} entry are not a list of strings")
        return words[words.index("serve") + 1 :] if "serve" in words else None

    def with_command(self, command: list[str]) -> str:
        """Return the file's text with textmcp's entry added or changed so that it runs `command`.

        The rest of the text is unchanged.
        """
        client, text = self._client, self.text.removeprefix(BOM)
        entry: Object = {"type": client.transport} if client.transport else {}
        if client.separate_args:
            entry |= {"command": command[0], "args": command[1:]}
        else:
            entry |= {"command": command}
        entry |= {key: self._entry.get(key, value) for key, value in client.defaults.items()}
        for key, value in entry.items():
            if self._entry.get(key) != value:
                text = client.editor.assign(text, [*self._path, key], value)
        if _object_at(client.editor.parse(text), self._path) != self._entry | entry:
            raise UnsafeEdit("its layout leaves no safe place for the entry")
        return BOM * self.text.startswith(BOM) + text


def write_project_file(path: Path, text: str) -> None:
    if path.exists() and not os.access(path, os.W_OK):
        raise UnsafeEdit("it is read-only")
    with writing(path, over="itself") as draft:
        draft.write_bytes(text.encode())


def _object_at(value: Any, path: list[str], name: str = "its content") -> Object:
    """Return the dict under the nested keys `path` in `value`, or an empty one if a key
    is missing.
    """
    if not isinstance(value, dict):
        raise UnsafeEdit(f"{name} is not a table of keys and values")
    return _object_at(value.get(path[0], {}), path[1:], f'"{path[0]}"') if path else value
