"""What the editors of clients' files have in common."""

from typing import Any, Protocol

Object = dict[str, Any]


class UnsafeEdit(Exception):
    """Why a file is better left to its owner."""


class Editor(Protocol):
    """A file format. Its text is edited, so that comments and layout stay as they are."""

    def parse(self, text: str) -> Any:
        """Raises `UnsafeEdit`."""

    def assign(self, text: str, path: list[str], value: Any) -> str:
        """`text`, which parses, with `value` at the end of the keys in `path`."""
