"""This module reads the sections and dynamic symbols of a 64-bit ELF executable."""

import struct
from collections.abc import Iterator
from mmap import ACCESS_READ, mmap
from typing import NamedTuple, Self

MAGIC = b"\x7fELF\x02"
SECTION_HEADER = struct.Struct("I12xQQQ24x")
SYMBOL = struct.Struct("I4xQQ")
AT_ENTRY = 9  # This key of the auxiliary vector gives the entry point's address in memory.


class Section(NamedTuple):
    address: int
    offset: int
    size: int


class Symbol(NamedTuple):
    offset: int  # Its entry in the symbol table lies here in the file.
    name: str
    address: int
    size: int


class Elf:
    """An `Elf` gives the sections and dynamic symbols of a 64-bit ELF executable.

    For any other file, or a damaged one, it finds none.
    """

    def __init__(self, data: bytes | mmap) -> None:
        self.data = data
        self.entry = self.table_offset = 0
        self.sections: dict[str, Section] = {}
        try:
            if data[: len(MAGIC)] == MAGIC:
                self._read_table()
        except (struct.error, IndexError, OverflowError):
            self.sections = {}

    @classmethod
    def of_file(cls, path: str) -> Self:
        with open(path, "rb") as file:  # noqa: PTH123
            return cls(mmap(file.fileno(), 0, access=ACCESS_READ))

    @property
    def is_go(self) -> bool:
        return ".go.buildinfo" in self.sections

    def symbols(self) -> Iterator[Symbol]:
        table, names = self.sections.get(".dynsym"), self.sections.get(".dynstr")
        if table and names:
            for offset in range(table.offset, table.offset + table.size, SYMBOL.size):
                name, address, size = SYMBOL.unpack_from(self.data, offset)
                yield Symbol(offset, self._string(names.offset + name), address, size)

    def mentions(self, symbol: str) -> bool:
        """Tell whether the name `symbol` occurs in the file's table of dynamic symbol names.

        This is far quicker than listing the symbols, but it also matches the end of a longer name.
        """
        _, offset, size = self.sections.get(".dynstr", (0, 0, 0))
        return self.data.find(f"{symbol}\0".encode(), offset, offset + size) >= 0

    def _string(self, offset: int) -> str:
        return self.data[offset : self.data.find(b"\0", offset)].decode(errors="replace")

    def _read_table(self) -> None:
        self.entry, self.table_offset, count, names = struct.unpack_from("24xQ8xQ12xHH", self.data)
        offsets = (self.table_offset + index * SECTION_HEADER.size for index in range(count))
        table = [SECTION_HEADER.unpack_from(self.data, offset) for offset in offsets]
        for name, *place in table:
            self.sections[self._string(table[names][2] + name)] = Section(*place)
