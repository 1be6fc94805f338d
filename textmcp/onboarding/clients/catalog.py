"""Where each MCP client lists a project's servers, and what an entry there looks like."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from textmcp.onboarding.clients import json_editor, toml_editor
from textmcp.onboarding.clients.editor import Editor, Object, UnsafeEdit

NAME = "textmcp"
BOM = "\ufeff"

# Codex starts a server with little more than PATH and HOME, and the app would inherit only those.
FORWARDED = [
    *("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "LC_CTYPE"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"),
    "TEXTMCP_DEBUG",
    *sorted(name for name in os.environ if name.startswith("TEXTMCP_SECRET_")),
]


class Client(NamedTuple):
    files: tuple[str, ...]  # the first is made if none exists
    section: str
    transport: str | None = "stdio"
    separate_args: bool = True
    subsection: str | None = None  # used if the file has it already
    root_variable: str | None = None  # what the client replaces with the project's folder
    defaults: Mapping[str, Any] = {}  # for keys that the user has not set
    editor: Editor = json_editor
    advice: str = "Restart the client, and approve the server if it asks."

    def file_in(self, root: Path) -> Path:
        paths = [root / name for name in self.files]
        return next(filter(os.path.exists, paths), paths[0])


CLIENTS = {
    "claude": Client((".mcp.json",), "mcpServers"),
    "codex": Client(
        (".codex/config.toml",),
        "mcp_servers",
        transport=None,
        defaults={
            "required": True,  # it would wait a second for us, and go on without the tools
            "startup_timeout_sec": 60,
            "tool_timeout_sec": 660,  # longer than the longest wait_for
            "env_vars": FORWARDED,
        },
        editor=toml_editor,
        advice="Codex reads this file once you trust the project. It asks before a tool acts, and"
        ' `codex exec` refuses,\nunless you add default_tools_approval_mode = "approve" to the'
        " entry.",
    ),
    "gemini": Client(
        (".gemini/settings.json",),
        "mcpServers",
        advice="Gemini CLI reads this file when you start it in this folder, and trust the folder.",
    ),
    "cursor": Client((".cursor/mcp.json",), "mcpServers", root_variable="${workspaceFolder}"),
    "vscode": Client((".vscode/mcp.json",), "servers", root_variable="${workspaceFolder}"),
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
            if path.exists() and not path.is_file():  # reading a pipe would wait for ever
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
        """What the entry passes to `serve`, if there is one."""
        words = self._entry.get("args" if self._client.separate_args else "command", [])
        if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
            raise UnsafeEdit(f"the arguments of its {NAME} entry are not a list of strings")
        return words[words.index("serve") + 1 :] if "serve" in words else None

    def with_command(self, command: list[str]) -> str:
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


def _object_at(value: Any, path: list[str], name: str = "its content") -> Object:
    """The object at the end of `path`, which is empty if a key on the way is missing."""
    if not isinstance(value, dict):
        raise UnsafeEdit(f"{name} is not a table of keys and values")
    return _object_at(value.get(path[0], {}), path[1:], f'"{path[0]}"') if path else value
