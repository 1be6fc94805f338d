"""This module reads and edits the stack that the kernel gives a new program, with its auxiliary
vector.
"""

from itertools import count

from textmcp.host.elf import AT_ENTRY, Elf
from textmcp.host.linux.pinning.ptrace import LAYOUT, ProcessMemory, Registers, words

AT_IGNORE, AT_RANDOM, AT_VDSO = 1, 25, 33
PAGE = 4096


class InitialStack:
    """An `InitialStack` reads and edits the stack of a traced process that has just called exec.

    That stack holds the arguments, the environment and the kernel's auxiliary vector.
    """

    def __init__(self, registers: Registers, memory: ProcessMemory) -> None:
        self._registers, self._memory = registers, memory
        self._read()

    def value(self, kind: int) -> int:
        """Return the auxiliary vector's value for the key `kind`, or 0 if it has none."""
        return self._stack[self._places[kind] + 1] if kind in self._places else 0

    def shift(self, program: Elf) -> int:
        """Return what to add to an address in the program's file to get its address in memory."""
        return self.value(AT_ENTRY) - program.entry

    def hide(self, kind: int) -> None:
        """Hide the auxiliary vector's entry with the key `kind` from the program, by overwriting
        the key with AT_IGNORE.
        """
        self._memory.write(self._top + 8 * self._places[kind], words(AT_IGNORE))

    def reserve(self, size: int) -> int:
        """Move the stack down by `size` bytes, and return the address of the freed room."""
        self._registers[LAYOUT.stack] = self._top - size
        self._memory.write(self._top - size, words(*self._stack))
        self._read()
        return self._top + 8 * len(self._stack)

    def _read(self) -> None:
        self._top = self._registers[LAYOUT.stack]
        for size in (PAGE << doublings for doublings in count()):
            stack = memoryview(self._memory.read(self._top, size)).cast("q").tolist()
            if not stack:
                raise ProcessLookupError
            try:
                # The vector follows the arguments and the variables.
                vector = stack.index(0, stack[0] + 2) + 1
                end = vector + 2 * stack[vector::2].index(0)
            except ValueError:
                continue
            self._stack = [*stack[:end], 0, 0]
            self._places = {stack[place]: place for place in range(vector, end, 2)}
            return
