"""These functions read and write the structures in which system calls pass times."""

import struct

from textmcp.host.linux.pinning.ptrace import words
from textmcp.host.linux.pinning.trapped_call import TrappedCall
from textmcp.host.pins import SECOND

# A timespec counts the parts of a second in nanoseconds, and a timeval in microseconds.
TIMESPEC, TIMEVAL = 1, 1000
SIZE = 16
LONGEST = 2**62


def read_time(call: TrappedCall, address: int, unit: int = TIMESPEC) -> int:
    """Return the time at `address` in nanoseconds.

    A value that the kernel will refuse raises OverflowError, and the call then goes on unchanged.
    """
    seconds, parts = struct.unpack("qq", call.memory.read(address, SIZE))
    # Of all calls, only `select` takes more than a second's worth of parts. It has a timeval.
    if seconds < 0 or parts < 0 or (unit == TIMESPEC and parts >= SECOND):
        raise OverflowError
    return int(min(seconds * SECOND + parts * unit, LONGEST))


def write_times(call: TrappedCall, address: int, unit: int, *times: int) -> None:
    """Write times one after another at `address`, unless that is null."""
    if address:
        data = (words(time // SECOND, time % SECOND // unit) for time in times)
        call.memory.write(address, b"".join(data))
