"""The VT100's character sets, which curses still uses to draw lines."""

from typing import NamedTuple

_TABLES = {
    "0": str.maketrans("_`abcdefghijklmnopqrstuvwxyz{|}~", " ◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·"),
    "A": str.maketrans("#", "£"),
}


class Charsets(NamedTuple):
    designated: str = "BBBB"  # the final bytes that chose G0 to G3
    locked: int = 0
    single: int | None = None  # in force for one character only

    def designate(self, slot: int, name: str) -> "Charsets":
        return self._replace(designated=self.designated[:slot] + name + self.designated[slot + 1 :])

    @property
    def translates(self) -> bool:
        return self.single is not None or self.designated[self.locked] in _TABLES

    def translate(self, text: str) -> str:
        table = _TABLES.get(self.designated[self.locked], {})
        first = table if self.single is None else _TABLES.get(self.designated[self.single], {})
        return text[0].translate(first) + text[1:].translate(table)
