"""Keeps the columns at which a tab stops."""

from dataclasses import dataclass

from textmcp.core.frame import MAX_COLS

TAB_WIDTH = 8


@dataclass(slots=True)
class TabStops:
    columns: frozenset[int] = frozenset(range(TAB_WIDTH, MAX_COLS, TAB_WIDTH))

    def add(self, column: int) -> None:
        self.columns |= {column}

    def remove(self, column: int) -> None:
        self.columns -= {column}

    def clear(self) -> None:
        self.columns = frozenset()

    def find(self, path: range, count: int) -> int:
        """Return the column of the `count`th stop along `path`, or else the path's own `stop`."""
        for column in path:
            if column in self.columns:
                count -= 1
                if not count:
                    return column
        return path.stop
