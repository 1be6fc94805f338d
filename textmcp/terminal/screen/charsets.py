"""The VT100's character sets, which curses still uses to draw lines."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

_LINE_DRAWING = "_`abcdefghijklmnopqrstuvwxyz{|}~", " ◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·"
_TABLES = {"0": dict(zip(*_LINE_DRAWING, strict=True)), "A": {"#": "£"}}


class Charsets(NamedTuple):
    designated: str = "BBBB"  # the final bytes that chose G0 to G3
    locked: int = 0
    single: int | None = None  # in force for one character only

    @lru_cache(maxsize=64)  # noqa: B019 (curses switches to and fro for each piece of a border)
    def designate(self, slot: int, name: str) -> "Charsets":
        return self._replace(designated=self.designated[:slot] + name + self.designated[slot + 1 :])

    @property
    def translates(self) -> bool:
        return self.single is not None or self.designated[self.locked] in _TABLES

    def translate(self, characters: Sequence[str]) -> list[str]:
        table = _TABLES.get(self.designated[self.locked], {})
        translated = list(map(table.get, characters, characters))
        if self.single is not None:
            first = characters[0]
            translated[0] = _TABLES.get(self.designated[self.single], {}).get(first, first)
        return translated
