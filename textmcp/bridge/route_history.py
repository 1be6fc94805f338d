"""Keeps the routes that an app has visited, for going back and forward as in a browser."""

from __future__ import annotations

from .channel import RequestError


class RouteHistory:
    def __init__(self, start: str) -> None:
        self._entries = [start]
        self._index = 0

    @property
    def current(self) -> str:
        return self._entries[self._index]

    def visit(self, href: str, *, replace: bool = False) -> None:
        """Add an entry and drop those ahead of it, or with `replace` change the current one."""
        if replace:
            self._entries[self._index] = href
        elif href != self.current:
            self._index += 1
            self._entries[self._index :] = [href]

    def peek(self, steps: int) -> str | None:
        """Return the entry `steps` ahead, or behind if that is negative, if there is one."""
        index = self._index + steps
        return self._entries[index] if 0 <= index < len(self._entries) else None

    def move(self, steps: int) -> str:
        """Go `steps` entries ahead or behind, and return the entry there."""
        if self.peek(steps) is None:
            direction, end = ("back", "first") if steps < 0 else ("forward", "last")
            raise RequestError(
                "bad_argument",
                f"Cannot go {direction}: {self.current} is the {end} entry in the history. "
                "Navigate to a path instead.",
            )
        self._index += steps
        return self.current
