"""This module defines `Editor`, the interface for changing one value in an MCP client's JSON or
TOML config while leaving the rest of the text alone.
"""

from typing import Any, Protocol

Object = dict[str, Any]


class UnsafeEdit(Exception):
    """`UnsafeEdit` is raised when an MCP client's config can't be edited safely.

    Its message says why.
    """


class Editor(Protocol):
    """An `Editor` reads and changes config files of one format, JSON or TOML.

    It edits their text in place, so comments and layout are kept.
    """

    def parse(self, text: str) -> Any:
        """Return the data in a config file's `text`, or raise `UnsafeEdit` if its
        syntax is wrong.
        """

    def assign(self, text: str, path: list[str], value: Any) -> str:
        """Return a config file's `text` with `value` set under the nested keys in `path`.

        An example of `path` is `["mcpServers", "textmcp", "args"]`. `text` must have valid syntax.
        """
