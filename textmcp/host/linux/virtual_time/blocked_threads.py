"""This module finds out whether all of an app's threads are blocked at one moment.

Threads are looked at one by one, and any of them may wake another that was looked at before. That
takes CPU time, though. So a look is sound if no process used any between its start and its end.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from textmcp.host.linux.pinning.ptrace import IS_X86
from textmcp.host.linux.syscalls import cpu_time, read_file

# These are vfork, clone and clone3. In them, a thread that waits for its child is in the state D.
STARTS_CHILD = (b"58", b"56", b"435") if IS_X86 else (b"220", b"435")


class Thread(NamedTuple):
    """A `Thread` keeps two of a thread's files in /proc open. Each is -1 if it can't be read."""

    pid: int
    stat_file: int
    call_file: int


class BlockedThreads:
    """`BlockedThreads` keeps a list of the app's threads, and looks at what each is doing."""

    def __init__(self) -> None:
        self._threads: dict[int, Thread] = {}
        self._calls: dict[int, bytes] = {}  # Each thread was in this system call at the last look.
        self._suspect = 0  # This thread is the likeliest to be running, so it is looked at first.
        self._in_watched_call: set[int] = set()  # These can't go on without a stop for the tracer.

    @property
    def processes(self) -> set[int]:
        return {thread.pid for thread in self._threads.values()}

    def total_cpu_time(self) -> int:
        return sum(map(cpu_time, self.processes))

    def add(self, tid: int, pid: int) -> None:
        folder = f"/proc/{pid}/task/{tid}"
        self._threads[tid] = Thread(pid, _open(f"{folder}/stat"), _open(f"{folder}/syscall"))

    def note_resumed(self, tid: int, *, stops_at_return: bool) -> None:
        """Note that the tracer lets a thread go on, perhaps only until its system call returns."""
        self._suspect = tid
        self._calls.pop(tid, None)
        if stops_at_return:
            self._in_watched_call.add(tid)
        else:
            self._in_watched_call.discard(tid)

    def forget(self, tid: int) -> None:
        self._calls.pop(tid, None)
        self._in_watched_call.discard(tid)
        if thread := self._threads.pop(tid, None):
            for descriptor in {thread.stat_file, thread.call_file} - {-1}:
                os.close(descriptor)

    def close(self) -> None:
        for tid in list(self._threads):
            self.forget(tid)

    def find_running(self) -> int | None:
        """Return the id of a thread that runs or has just run, or None if all are blocked.

        A thread that has stopped for the tracer counts as blocked here.
        """
        if self._suspect in self._threads and self._is_running(self._suspect):
            return self._suspect
        used = {pid: cpu_time(pid) for pid in self.processes}
        running = next(filter(self._is_running, self._threads), None)
        running = running or next((pid for pid in used if cpu_time(pid) != used[pid]), None)
        self._suspect = running or 0
        return running

    def calls(self) -> Iterator[tuple[int, int, bytes]]:
        """Yield each thread's process, id and line of /proc's `syscall` file at the last look."""
        for tid, line in self._calls.items():
            yield self._threads[tid].pid, tid, line

    def _is_running(self, tid: int) -> bool:
        thread = self._threads[tid]
        # Only `stat` shows a thread that another processor is about to wake. Only `syscall` shows
        # one that has said that it will sleep, but has not left its processor yet.
        state = _read(thread.stat_file).rpartition(b") ")[2][:1]
        if state == b"R":
            return True
        if state != b"D" and tid in self._in_watched_call and tid in self._calls:
            return False
        if (line := _read(thread.call_file)) == b"running\n":
            return True
        self._calls[tid] = line
        # A thread that waits for the disk goes on by itself.
        return state == b"D" and line.partition(b" ")[0] not in STARTS_CHILD


def _open(path: str) -> int:
    try:
        return os.open(path, os.O_RDONLY)
    except OSError:
        return -1


def _read(descriptor: int) -> bytes:
    try:
        return os.pread(descriptor, 256, 0)
    except OSError:  # The thread has ended, or keeps its memory shut.
        return b""


def name_of(tid: int) -> str:
    """Return the name of the program that a thread belongs to."""
    with suppress(OSError):
        pid = int(read_file(f"/proc/{tid}/status").partition(b"Tgid:")[2].split()[0])
        return " ".join(read_file(f"/proc/{pid}/comm").decode(errors="replace").split())
    return "the app"
