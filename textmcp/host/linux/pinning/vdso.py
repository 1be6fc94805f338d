"""This module patches the vDSO: the kernel's code that gives a process the time and random bytes
without a system call.

Intercepting a system call costs a thousand times what that code does, and programs read the clock
very often. So the vDSO is given code that returns the app's fixed time. If that fails, the vDSO is
hidden from the process, and the tracer intercepts every read of the clock.
"""

from collections.abc import Iterable

from textmcp.host.elf import Elf, Symbol
from textmcp.host.linux.pinning.initial_stack import AT_VDSO, PAGE, InitialStack
from textmcp.host.linux.pinning.ptrace import IS_X86, ProcessMemory, assemble, words
from textmcp.host.pins import Clock, Pins

SECTION_COUNT_AT = 60  # This is an offset in the file's header.
ADDRESS_AT = 8  # This is an offset in a symbol's entry, which begins with its name.

# These take the place of the kernel's functions. The code of a clock follows them, and returns the
# time in nanoseconds in rax. It is given 8 in r9 for a wall clock, and 0 for a monotonic one.
TIME_FUNCTIONS, LABELS = assemble("""
real:                           the kernel's clock_gettime
    00 00 00 00 00 00 00 00
monotonic:                      a bit for each monotonic clock that is replaced too
    00 00 00 00 00 00 00 00
clock_gettime:
    83 ff 0b 77 1e              cmp edi, 11; ja to the kernel's
    41 b9 08 00 00 00           mov r9d, 8
    b8 21 09 00 00              mov eax, a bit for each wall clock
    0f a3 f8 72 14              bt eax, edi; jc past the kernel's
    45 31 c9                    xor r9d, r9d
    8b 05 da ff ff ff           mov eax, [monotonic]
    0f a3 f8 72 06              bt eax, edi; jc past the kernel's
    ff 25 c7 ff ff ff           jmp [real]
    e8 45 00 00 00              call now
    48 89 06                    mov [rsi], rax
    48 89 56 08                 mov [rsi+8], rdx
    31 c0 c3                    xor eax, eax; ret
gettimeofday:
    e8 30 00 00 00              call wall_now
    48 85 ff 74 12              test rdi, rdi; jz to the zone
    48 89 07                    mov [rdi], rax
    48 69 d2 d3 4d 62 10        imul rdx, rdx, 2**38 / 1000
    48 c1 ea 26                 shr rdx, 38
    48 89 57 08                 mov [rdi+8], rdx
    31 c0                       xor eax, eax
    48 85 f6 74 03              test rsi, rsi; jz to the end
    48 89 06 c3                 mov [rsi], rax; ret
time:
    e8 09 00 00 00              call wall_now
    48 85 ff 74 03              test rdi, rdi; jz to the end
    48 89 07 c3                 mov [rdi], rax; ret
wall_now:
    41 b9 08 00 00 00           mov r9d, 8
now:                            gives seconds in rax, and nanoseconds in rdx
    57 56                       push rdi; push rsi
    e8 0e 00 00 00              call the clock
    31 d2                       xor edx, edx
    b9 00 ca 9a 3b              mov ecx, 10**9
    48 f7 f1                    div rcx
    5e 5f c3 90                 pop rsi; pop rdi; ret; padding
""")

# The words `base`, `runs` and `real` follow this code.
FIXED_CLOCK, _ = assemble("""
    48 83 ec 18                 sub rsp, 24
    bf 01 00 00 00              mov edi, CLOCK_MONOTONIC
    48 89 e6                    mov rsi, rsp
    ff 15 2e 00 00 00           call [real]
    58 5a 59                    pop rax; pop rdx; pop rcx
    48 69 c0 00 ca 9a 3b        imul rax, rax, 10**9
    48 01 d0                    add rax, rdx
    48 0f af 05 11 00 00 00     imul rax, [runs]
    48 03 05 02 00 00 00        add rax, [base]
    c3 90                       ret; padding
""")


def pin_vdso(stack: InitialStack, memory: ProcessMemory, pins: Pins) -> int | None:
    """Make a new process's vDSO obey the fixed clock and seed in `pins`, or else hide the vDSO.

    The vDSO is kernel code that gives the time and random bytes without a system call. Return the
    address in the process at which `Clock.base` is stored, or None if no clock was installed.
    """
    if not (address := stack.value(AT_VDSO)):
        return None
    try:
        vdso = Vdso(memory, address)
        if pins.seed is not None:
            vdso.remove("getrandom")  # The kernel would reseed it every minute.
        if pins.clock is None or pins.is_virtual:  # Virtual time installs a clock of its own.
            return None
        if IS_X86:
            return vdso.install_fixed_clock(pins.clock)
    except (OSError, KeyError):  # A kernel may be set to keep code from being written.
        pass
    stack.hide(AT_VDSO)
    return None


class Vdso:
    """A `Vdso` edits one process's vDSO, the kernel code that tells the time without a system call.

    It redirects or removes a function there by changing the function's symbol.
    """

    def __init__(self, memory: ProcessMemory, address: int) -> None:
        self._memory, self._address = memory, address
        self._elf = Elf(memory.read(address, 4 * PAGE))
        self._symbols: dict[str, list[Symbol]] = {}  # A function has two names.
        for symbol in self._elf.symbols():
            function = symbol.name.removeprefix("__vdso_").removeprefix("__kernel_")
            self._symbols.setdefault(function, []).append(symbol)
        self._real_clock = address + self._symbols["clock_gettime"][0].address

    def remove(self, function: str) -> None:
        for symbol in self._symbols.get(function, ()):
            self._write(symbol.offset, bytes(4))

    def install_fixed_clock(self, clock: Clock) -> int:
        """Make the wall clock show the time of `clock`. Return the address of its `base`."""
        return self.install_clock(FIXED_CLOCK + words(*clock, self._real_clock)) + len(FIXED_CLOCK)

    def install_clock(self, code: bytes, monotonic_clocks: Iterable[int] = ()) -> int:
        """Let `code` stand in for the wall clock and `monotonic_clocks`, and return its address.

        It overwrites the ELF section table, which no loader reads.
        """
        start = self._elf.table_offset
        data = words(self._real_clock, sum(1 << clock for clock in monotonic_clocks))
        self._write(SECTION_COUNT_AT, bytes(4))
        self._write(start, data + TIME_FUNCTIONS[len(data) :] + code)
        for function in ("clock_gettime", "gettimeofday", "time"):
            for symbol in self._symbols.get(function, ()):
                self._write(symbol.offset + ADDRESS_AT, words(start + LABELS[function]))
        return self._address + start + len(TIME_FUNCTIONS)

    def _write(self, offset: int, data: bytes) -> None:
        self._memory.write(self._address + offset, data)
