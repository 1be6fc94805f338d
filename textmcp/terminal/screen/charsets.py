"""This module implements the VT100's character sets, with which curses draws boxes.

In the line-drawing set, for example, `q` shows as `─`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

ASCII = "B"
_LINE_DRAWING = "_`abcdefghijklmnopqrstuvwxyz{|}~", " ◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·"
_TABLES = {"0": dict(zip(*_LINE_DRAWING, strict=True)), "A": {"#": "£"}}


@dataclass(frozen=True, slots=True)
class Charsets:
    """A `Charsets` records the character set in each VT100 slot (G0 to G3), and the slot in use."""

    designated: str = ASCII * 4  # Each set is named by the final byte that chose it.
    locked: int = 0
    single: int | None = None  # This slot is used for the next character only.
    translates: bool = field(init=False)  # It is stored, as it is read for each piece of text.

    def __post_init__(self) -> None:
        translates = self.single is not None or self.designated[self.locked] in _TABLES
        object.__setattr__(self, "translates", translates)

    def designate(self, slot: int, name: str) -> "Charsets":
        if self.designated[slot] == name:  # curses often selects the set that it has already.
            return self
        designated = self.designated[:slot] + name + self.designated[slot + 1 :]
        return Charsets(designated, self.locked, self.single)

    def lock(self, slot: int) -> "Charsets":
        return Charsets(self.designated, slot, self.single)

    def shift_once(self, slot: int | None) -> "Charsets":
        return Charsets(self.designated, self.locked, slot)

    def translate(self, characters: Sequence[str]) -> list[str]:
        table = _TABLES.get(self.designated[self.locked], {})
        translated = list(map(table.get, characters, characters))
        if self.single is not None:
            first = characters[0]
            translated[0] = _TABLES.get(self.designated[self.single], {}).get(first, first)
        return translated
