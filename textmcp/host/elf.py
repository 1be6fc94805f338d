"""As much of a 64-bit ELF file as it takes to find its sections."""

import struct
from mmap import ACCESS_READ, mmap
from typing import NamedTuple, Self

MAGIC = b"\x7fELF\x02"
SECTION_HEADER = struct.Struct("I12xQQQ24x")


class Section(NamedTuple):
    address: int
    offset: int
    size: int


class Elf:
    """Any other file, or a damaged one, has no sections."""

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

    def string(self, offset: int) -> str:
        return self.data[offset : self.data.find(b"\0", offset)].decode(errors="replace")

    def _read_table(self) -> None:
        self.entry, self.table_offset, count, names = struct.unpack_from("24xQ8xQ12xHH", self.data)
        offsets = (self.table_offset + index * SECTION_HEADER.size for index in range(count))
        table = [SECTION_HEADER.unpack_from(self.data, offset) for offset in offsets]
        for name, *place in table:
            self.sections[self.string(table[names][2] + name)] = Section(*place)
