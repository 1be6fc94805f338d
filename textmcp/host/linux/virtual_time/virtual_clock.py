"""The virtual clock tells an app the schedule's time, on its wall clock and its monotonic clocks.

Each process has a copy of the time in its own memory, and its vDSO is patched to read that copy. So
telling the time costs no stop. The clocks that count CPU time stay real.
"""

from contextlib import suppress

from textmcp.host.linux.pinning.initial_stack import AT_VDSO, InitialStack
from textmcp.host.linux.pinning.ptrace import IS_X86, ProcessMemory, assemble, words
from textmcp.host.linux.pinning.vdso import Vdso
from textmcp.host.linux.pinning.wall_clock import WALL_CLOCKS
from textmcp.host.linux.virtual_time.schedule import Schedule
from textmcp.host.pins import SECOND

MONOTONIC_CLOCKS = (1, 4, 6, 7, 9)  # These are CLOCK_MONOTONIC, CLOCK_BOOTTIME and their forms.
VIRTUAL_CLOCKS = (*WALL_CLOCKS, *MONOTONIC_CLOCKS)
# Every run begins at this monotonic time. Some programs take a small value for "not set".
MONOTONIC_START = 100_000 * SECOND

# A process's copy holds the monotonic time, the wall-clock time and a countdown. Each read of the
# clock counts down, and at zero the thread reports to the tracer, which so notices a spinning loop.
COPY_SIZE, COUNTDOWN_AT = 32, 16
READS_PER_REPORT = 256

# The address of the process's copy follows this code, and r9 holds the offset of a time in it.
READ_COPY, _ = assemble("""
    4c 8b 05 19 00 00 00        mov r8, [the address]
    49 ff 48 10 7f 0e           dec [r8+16]; jg past the report
    b8 e4 00 00 00              mov eax, the number of clock_gettime
    bf 01 00 00 00              mov edi, CLOCK_MONOTONIC
    31 f6 0f 05                 xor esi, esi; syscall
    4b 8b 04 08 c3              mov rax, [r8+r9]; ret
""")


class VirtualClock:
    """A virtual clock converts the schedule's time to the app's clocks, and shows it to the app."""

    def __init__(self, schedule: Schedule, wall_start: int) -> None:
        self._schedule = schedule
        self._wall_start = wall_start
        self._copies: dict[int, tuple[ProcessMemory, int]] = {}  # Each process has an address.
        self._shown = b""

    def read(self, clock: int) -> int:
        """Return what the clock with the id `clock` shows now."""
        start = self._wall_start if clock in WALL_CLOCKS else MONOTONIC_START
        return start + self._schedule.now

    def due(self, clock: int, moment: int) -> int:
        """Return the schedule's time at which the clock with the id `clock` will show `moment`."""
        return self._schedule.now + moment - self.read(clock)

    def set_wall_clock(self, moment: int) -> None:
        self._wall_start = moment - self._schedule.now
        self.publish()

    def publish(self) -> None:
        """Write the time into every process's copy, if it has changed."""
        if (times := self._times()) != self._shown:
            self._shown = times
            for pid in self._copies:
                self._write(pid, 0, times)

    def is_in_vdso(self, pid: int) -> bool:
        """Tell whether a process can read this clock without a system call."""
        return pid in self._copies

    def set_countdown(self, pid: int, reads: int) -> None:
        """Let a process read the clock this many times before it reports again."""
        if pid in self._copies:
            self._write(pid, COUNTDOWN_AT, words(reads))

    def install(self, pid: int, stack: InitialStack, memory: ProcessMemory) -> None:
        """Make a process that has just exec'd read this clock.

        If its vDSO can't be patched, that is hidden, and each read of the clock is a system call.
        """
        if not (address := stack.value(AT_VDSO)):
            return
        if IS_X86:
            with suppress(OSError, KeyError):  # A kernel may keep code from being written.
                vdso, copy = Vdso(memory, address), stack.reserve(COPY_SIZE)
                vdso.install_clock(READ_COPY + words(copy), MONOTONIC_CLOCKS)
                self._add(pid, memory, copy)
                return
        stack.hide(AT_VDSO)

    def inherit(self, pid: int, parent: int, memory: ProcessMemory) -> None:
        """Keep up the copy of the time that a forked process has taken over from its parent."""
        if parent in self._copies:
            self._add(pid, memory, self._copies[parent][1])

    def forget(self, pid: int) -> None:
        self._copies.pop(pid, None)

    def _add(self, pid: int, memory: ProcessMemory, address: int) -> None:
        self._copies[pid] = memory, address
        self._write(pid, 0, self._times() + words(READS_PER_REPORT))

    def _times(self) -> bytes:
        return words(self.read(MONOTONIC_CLOCKS[0]), self.read(WALL_CLOCKS[0]))

    def _write(self, pid: int, offset: int, data: bytes) -> None:
        memory, address = self._copies[pid]
        with suppress(OSError):  # The process is ending.
            memory.write(address + offset, data)
