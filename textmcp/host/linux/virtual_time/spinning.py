"""This module answers the system calls that tell the time, and ends loops that spin on the clock.

A loop such as `while now() < end` never blocks, so time would stand still for ever. Once a process
has read the clock far more often than ordinary work does, its reads begin to take time: it sleeps
for one tick after each real millisecond.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from time import CLOCK_REALTIME, monotonic_ns

from textmcp.host.linux.pinning.ptrace import words
from textmcp.host.linux.pinning.seccomp import Trap, equals
from textmcp.host.linux.pinning.trapped_call import TrappedCall
from textmcp.host.linux.syscalls import cpu_time
from textmcp.host.linux.virtual_time.schedule import TICK
from textmcp.host.linux.virtual_time.time_values import TIMESPEC, TIMEVAL, write_times
from textmcp.host.linux.virtual_time.timed_waits import INT_BITS, TimedWaits
from textmcp.host.linux.virtual_time.virtual_clock import (
    READS_PER_REPORT,
    VIRTUAL_CLOCKS,
    VirtualClock,
)
from textmcp.host.pins import SECOND

# A process spins once it has read the clock this often with no rest. A loop with more work in each
# round gets there too slowly, so reading it all through this much CPU time counts too.
SPINNING_READS = 250_000
SPINNING_CPU_TIME = 3 * SECOND
# A wait with a timeout of 0, or a read that passes the vDSO by, stops for the tracer. That is slow,
# so each counts as this many reads.
READS_PER_STOP = 50


@dataclass
class Reader:
    """A reader counts how one process has read the clock, since the app was last at rest."""

    cpu_time_before: int
    reads: int = 0
    reads_per_report: int = READS_PER_REPORT
    slept_at: int | None = None  # If it spins, its last sleep began at this real time.


class ClockReads:
    """`ClockReads` handles the calls that read the clock, and the reports of the patched vDSO."""

    def __init__(self, clock: VirtualClock, waits: TimedWaits) -> None:
        self.spinners: set[int] = set()  # These threads are asleep in the middle of such a loop.
        self._clock, self._waits = clock, waits
        self._readers: dict[int, Reader] = {}

    def traps(self) -> list[Trap]:
        read_clock = partial(self._read, self._clock_gettime)
        return [
            Trap("time", partial(self._read, self._time)),
            Trap("gettimeofday", partial(self._read, self._gettimeofday)),
            *(Trap("clock_gettime", read_clock, (equals(0, clock),)) for clock in VIRTUAL_CLOCKS),
        ]

    def note_rest(self) -> None:
        """Start counting afresh if the app has blocked by itself, and not only by our doing."""
        if not self.spinners:
            for pid in self._readers:
                self._clock.set_countdown(pid, READS_PER_REPORT)
            self._readers.clear()
            self._waits.polls.clear()

    def _read(self, tell_time: Callable[[TrappedCall], int], call: TrappedCall) -> None:
        used = cpu_time(call.pid)
        reader = self._readers.setdefault(call.pid, Reader(used))
        is_report = tell_time == self._clock_gettime and not call.arguments[1]
        if is_report:
            reader.reads += reader.reads_per_report
        else:
            reader.reads += READS_PER_STOP if self._clock.is_in_vdso(call.pid) else 1
        reader.reads += READS_PER_STOP * self._waits.polls.pop(call.pid, 0)
        must_sleep = self._must_sleep(reader, used)
        self._clock.set_countdown(call.pid, reader.reads_per_report)
        if not must_sleep:
            call.answer(tell_time(call))
            return

        def wake() -> int:
            self.spinners.discard(call.tid)
            return tell_time(call)

        tell_time(call)  # A bad address raises here, and is left to the kernel.
        self.spinners.add(call.tid)
        self._waits.pause(call, wake)

    def _must_sleep(self, reader: Reader, used: int) -> bool:
        """Tell whether a process that has `used` so much CPU time in all owes a tick of sleep."""
        if reader.slept_at is None:
            if reader.reads < SPINNING_READS and used - reader.cpu_time_before < SPINNING_CPU_TIME:
                return False
        elif monotonic_ns() - reader.slept_at < TICK:
            reader.reads_per_report = min(2 * reader.reads_per_report, SPINNING_READS)
            return False
        else:
            reader.reads_per_report = max(reader.reads_per_report // 2, 1)
        reader.slept_at = monotonic_ns()
        return True

    def _time(self, call: TrappedCall) -> int:
        seconds = self._clock.read(CLOCK_REALTIME) // SECOND
        if call.arguments[0]:
            call.memory.write(call.arguments[0], words(seconds))
        return seconds

    def _gettimeofday(self, call: TrappedCall) -> int:
        write_times(call, call.arguments[0], TIMEVAL, self._clock.read(CLOCK_REALTIME))
        if call.arguments[1]:
            call.memory.write(call.arguments[1], words(0))  # The zone is obsolete.
        return 0

    def _clock_gettime(self, call: TrappedCall) -> int:
        now = self._clock.read(call.arguments[0] & INT_BITS)
        write_times(call, call.arguments[1], TIMESPEC, now)
        return 0
