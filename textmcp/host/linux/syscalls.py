"""This module decodes the system call that a thread is blocked in: what would wake it, and when."""

import os
import re
import select
import struct
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from textmcp.host.process_probe import ThreadState

# Each kind of call has its numbers on x86-64, and then on arm64, which lacks the older calls.
_NUMBERS = {
    "read": ((0, 17, 19, 45, 47), (63, 65, 67, 207, 212)),
    "write": ((1, 20), (64, 66)),
    "connect": ((42,), (203,)),
    "accept": ((43, 288), (202, 242)),
    "poll": ((7,), ()),
    "ppoll": ((271,), (73,)),
    "select": ((23,), ()),
    "pselect": ((270,), (72,)),
    "epoll_wait": ((232, 281), (22,)),
    "epoll_pwait2": ((441,), (441,)),
    "nanosleep": ((35,), (101,)),
    "clock_nanosleep": ((230,), (115,)),
    "futex": ((202,), (98,)),
    "sigtimedwait": ((128,), (137,)),
    "wait": ((34, 61, 130, 247), (95, 133, 260)),
    "restart": ((219,), (128,)),
    "opaque": ((426,), (426,)),  # io_uring_enter
}
# This maps the number of `pread`, which tells the two apart, to the kernel's machine and column.
_MACHINES = {17: ("x86_64", 0), 67: ("aarch64", 1)}


def _find_kernel() -> tuple[str | None, dict[int, str]]:
    """Return the kernel's machine and the names of its calls, if /proc shows a call of ours truly.

    `uname` can't be trusted. In a container for another processor it names the emulated one, while
    /proc shows the calls that the emulator makes. So we read our own `syscall` file, which must
    show that very read.
    """
    with suppress(OSError, ValueError, KeyError), open("/proc/thread-self/syscall", "rb") as file:  # noqa: PTH123
        number, descriptor, *_ = os.pread(file.fileno(), 256, 0).split()
        machine, column = _MACHINES[int(number)]
        if int(descriptor, 16) == file.fileno():
            return machine, {n: name for name, each in _NUMBERS.items() for n in each[column]}
    return None, {}


MACHINE, NAMES = _find_kernel()

MAX_WATCHED = 256
FUTEX_COMMAND, FUTEX_WAIT, FUTEX_WAIT_BITSET, FUTEX_CLOCK_REALTIME = 0x7F, 0, 9, 0x100
TIMER_ABSTIME, LAST_CLOCK = 1, 11
_EPOLL_ENTRY = re.compile(rb"^tfd:\s*(\d+) events:\s*(\w+)", re.MULTILINE)
_TIMER_VALUE = re.compile(rb"it_value: \((\d+), (\d+)\)")


class Syscall(NamedTuple):
    """A `Syscall` describes a blocked system call by the descriptors or timeout that end it."""

    doing: ThreadState
    reads: tuple[int, ...] = ()  # These and `writes` are descriptors.
    writes: tuple[int, ...] = ()
    timeout: float | None = None
    accepts: bool = False


def read_file(path: str, size: int = 4096, offset: int = 0) -> bytes:
    """Return up to `size` bytes of a file from `offset` on, in one read as /proc needs."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.pread(descriptor, size, offset)
    finally:
        os.close(descriptor)


def decode(pid: int, line: bytes, folder: str) -> Syscall | None:
    """Return what a blocked thread waits for, or None if its system call is not one that we know.

    `folder` is the thread's folder in /proc, and `line` is the text of the `syscall` file there.
    """
    number, *words = line.split()
    args = [int(word, 16) for word in words]
    memory = _Memory(pid)
    name = "opaque" if args and _is_32_bit(pid, stack=args[-2]) else NAMES.get(int(number))
    match _resumed(folder, args) if name == "restart" else name:
        case "read":
            return Syscall(ThreadState.READING, reads=(args[0],))
        case "write" | "connect":
            return Syscall(ThreadState.BLOCKED, writes=(args[0],))
        case "accept":
            return Syscall(ThreadState.BLOCKED, accepts=True)
        case "poll":
            return _polling(*memory.poll_set(*args[:2]), _milliseconds(args[2]))
        case "ppoll":
            return _polling(*memory.poll_set(*args[:2]), memory.seconds(args[2]))
        case "select" | "pselect" as name:
            timeout = memory.seconds(args[4], 1e6 if name == "select" else 1e9)
            reads, writes = (memory.select_set(address, args[0]) for address in args[1:3])
            return _polling(reads, writes, timeout)
        case "epoll_wait":
            return Syscall(ThreadState.POLLING, reads=(args[0],), timeout=_milliseconds(args[3]))
        case "epoll_pwait2":
            return Syscall(ThreadState.POLLING, reads=(args[0],), timeout=memory.seconds(args[3]))
        case "nanosleep":
            return Syscall(ThreadState.SLEEPING, timeout=memory.seconds(args[0]))
        case "clock_nanosleep":
            timeout = memory.seconds(args[2])
            absolute = args[1] & TIMER_ABSTIME
            return Syscall(
                ThreadState.SLEEPING, timeout=_until(timeout, args[0]) if absolute else timeout
            )
        case "futex":
            timeout = _futex_timeout(args[1], args[3], memory)
            return Syscall(ThreadState.LOCKED, timeout=timeout)
        case "sigtimedwait":
            return Syscall(ThreadState.BLOCKED, timeout=memory.seconds(args[2]))
        case "wait":
            return Syscall(ThreadState.BLOCKED)
        case "opaque":
            return Syscall(ThreadState.UNKNOWN)
    return None


def watched_files(pid: int, call: Syscall) -> Iterator[tuple[int, bool, str]]:
    """Yield `(descriptor, is_for_reading, file)` for each descriptor that a blocked call waits on.

    `file` is the target of its link in /proc. An epoll is replaced by the descriptors that it
    watches.
    """
    watched = [(fd, True) for fd in call.reads] + [(fd, False) for fd in call.writes]
    for descriptor, reading in watched:
        with suppress(FileNotFoundError):
            target = os.readlink(f"/proc/{pid}/fd/{descriptor}")  # noqa: PTH115
            if target != "anon_inode:[eventpoll]":
                yield descriptor, reading, target
            elif len(watched) < MAX_WATCHED:
                watched += epoll_members(pid, descriptor)


def cpu_time(pid: int) -> int:
    """Return the nanoseconds of CPU time that a process has used, ended threads included."""
    with suppress(OSError):
        return time.clock_gettime_ns(~pid << 3 | 2)  # clock_getcpuclockid names its clock so.
    return 0


def epoll_members(pid: int, descriptor: int) -> Iterator[tuple[int, bool]]:
    """Yield each descriptor that an epoll watches, and whether it watches for reading."""
    info = read_file(f"/proc/{pid}/fdinfo/{descriptor}", 128 * MAX_WATCHED)
    for member, events in _EPOLL_ENTRY.findall(info):
        yield int(member), bool(int(events, 16) & select.POLLIN)


def timer_seconds(pid: int, descriptor: int) -> float | None:
    """Return the seconds until a timerfd fires, or None if it is not set."""
    value = _TIMER_VALUE.search(read_file(f"/proc/{pid}/fdinfo/{descriptor}"))
    return (int(value[1]) + int(value[2]) / 1e9 or None) if value else None


class _Memory(NamedTuple):
    pid: int

    def read(self, address: int, size: int) -> bytes:
        return read_file(f"/proc/{self.pid}/mem", size, address) if address and size else b""

    def seconds(self, address: int, per_second: float = 1e9) -> float | None:
        if not address:
            return None
        whole, part = struct.unpack("qq", self.read(address, 16))
        return float(whole + part / per_second)

    def poll_set(self, address: int, count: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
        entries = list(struct.iter_unpack("ihh", self.read(address, 8 * min(count, MAX_WATCHED))))
        reads, writes = (
            tuple(fd for fd, events, _ in entries if fd >= 0 and events & wanted)
            for wanted in (select.POLLIN, select.POLLOUT)
        )
        return reads, writes

    def select_set(self, address: int, count: int) -> tuple[int, ...]:
        count = min(count & 0xFFFFFFFF, 1024)
        bits = int.from_bytes(self.read(address, (count + 7) // 8), "little")
        return tuple(fd for fd in range(min(count, bits.bit_length())) if bits >> fd & 1)


def _is_32_bit(pid: int, stack: int) -> bool:
    """Tell whether a process is a 32-bit one, whose calls have other numbers than ours."""
    return 0 < stack < 2**32 and read_file(f"/proc/{pid}/exe", 5) == b"\x7fELF\x01"


def _resumed(folder: str, args: list[int]) -> str:
    """Return the name of the system call that a thread in `restart_syscall` is continuing.

    After a signal, such a call keeps its arguments but loses its number. Only a poll, a futex wait
    or a sleep continues this way. It is common under tracing, where even an ignored signal
    interrupts a thread.
    """
    if (place := read_file(f"{folder}/wchan").decode()) == "0":
        return "opaque"
    sleep = "clock_nanosleep" if args[0] <= LAST_CLOCK else "nanosleep"
    return next((name for name in ("poll", "futex") if name in place), sleep)


def _polling(reads: tuple[int, ...], writes: tuple[int, ...], timeout: float | None) -> Syscall:
    return Syscall(
        ThreadState.POLLING if reads or writes else ThreadState.SLEEPING, reads, writes, timeout
    )


def _milliseconds(argument: int) -> float | None:
    return None if argument & 0x80000000 else (argument & 0xFFFFFFFF) / 1000


def _until(moment: float | None, clock: int) -> float | None:
    return None if moment is None else max(moment - time.clock_gettime(clock), 0.0)


def _futex_timeout(operation: int, address: int, memory: _Memory) -> float | None:
    if operation & FUTEX_COMMAND == FUTEX_WAIT:
        return memory.seconds(address)
    if operation & FUTEX_COMMAND == FUTEX_WAIT_BITSET:
        clock = time.CLOCK_REALTIME if operation & FUTEX_CLOCK_REALTIME else time.CLOCK_MONOTONIC
        return _until(memory.seconds(address), clock)
    return None
