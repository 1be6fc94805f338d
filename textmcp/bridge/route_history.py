"""This module keeps the routes that an app has visited, for a browser-like back and forward."""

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
        """Make `href` the current route, and forget the routes that going forward would reach.

        With `replace`, only overwrite the current entry. A visit to the current route does nothing.
        """
        if replace:
            self._entries[self._index] = href
        elif href != self.current:
            self._index += 1
            self._entries[self._index :] = [href]

    def peek(self, steps: int) -> str | None:
        """Return the route `steps` entries forward (back if negative), or None, without moving."""
        index = self._index + steps
        return self._entries[index] if 0 <= index < len(self._entries) else None

    def move(self, steps: int) -> str:
        """Go `steps` entries forward (back if negative), and return the route there.

        Raise `RequestError` if the history does not reach that far.
        """
        if self.peek(steps) is None:
            direction, end = ("back", "first") if steps < 0 else ("forward", "last")
            raise RequestError(
                "bad_argument",
                f"Cannot go {direction}: {self.current} is the {end} entry in the history. "
                "Navigate to a path instead.",
            )
        self._index += steps
        return self.current
