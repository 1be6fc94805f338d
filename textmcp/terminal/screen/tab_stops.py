"""This module keeps the columns at which a tab stops."""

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
        """Return the column of the `count`th tab stop among the columns in the range `path`.

        If the range has fewer tab stops, return `path.stop`.
        """
        for column in path:
            if column in self.columns:
                count -= 1
                if not count:
                    return column
        return path.stop
