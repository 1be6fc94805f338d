"""An editor changes one value in a client's file, and leaves the rest of its text alone."""

from typing import Any, Protocol

Object = dict[str, Any]


class UnsafeEdit(Exception):
    """This is raised when a file can't be edited safely. Its message says why."""


class Editor(Protocol):
    """An editor handles one file format. It edits the text, so comments and layout stay."""

    def parse(self, text: str) -> Any:
        """Return the value that the text holds, or raise `UnsafeEdit` if it is not valid."""

    def assign(self, text: str, path: list[str], value: Any) -> str:
        """Return the valid `text`, with `value` set at the end of the keys in `path`."""
