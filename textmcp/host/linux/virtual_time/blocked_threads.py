"""This module finds out whether all of an app's threads are blocked at one moment.

Threads are looked at one by one, and any of them may wake another that was looked at before. That
takes CPU time, though. So a look is sound if no process used any between its start and its end.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from textmcp.host.linux.syscalls import cpu_time, read_file

MAX_OPEN_THREADS = 200  # The files of more threads are opened for each look, to spare descriptors.


class ProcFile:
    """A `ProcFile` reads the start of a thread's file in /proc again and again."""

    def __init__(self, path: str, *, keep_open: bool) -> None:
        self._path = path
        self._descriptor: int | None = None
        if keep_open:
            with suppress(OSError):
                self._descriptor = os.open(path, os.O_RDONLY)

    def read(self) -> bytes:
        try:
            if self._descriptor is None:
                return read_file(self._path, 256)
            return os.pread(self._descriptor, 256, 0)
        except OSError:
            return b""  # The thread has ended, or keeps its memory shut.

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)


class Thread(NamedTuple):
    pid: int
    stat_file: ProcFile
    call_file: ProcFile


class BlockedThreads:
    """`BlockedThreads` keeps a list of the app's threads, and looks at what each is doing."""

    def __init__(self) -> None:
        self._threads: dict[int, Thread] = {}
        self._calls: dict[int, bytes] = {}  # Each thread was in this system call at the last look.
        self._suspect = 0  # This thread is the likeliest to be running, so it is looked at first.
        self._in_watched_call: set[int] = set()  # These can't go on without a stop for the tracer.
        self._in_vfork: set[int] = set()  # These wait for a child to exec, in the state D.

    @property
    def processes(self) -> set[int]:
        return {thread.pid for thread in self._threads.values()}

    def total_cpu_time(self) -> int:
        return sum(map(cpu_time, self.processes))

    def add(self, tid: int, pid: int) -> None:
        folder = f"/proc/{pid}/task/{tid}"
        keep_open = len(self._threads) < MAX_OPEN_THREADS
        files = (ProcFile(f"{folder}/{name}", keep_open=keep_open) for name in ("stat", "syscall"))
        self._threads[tid] = Thread(pid, *files)

    def note_resumed(self, tid: int, *, stops_at_return: bool) -> None:
        """Note that the tracer lets a thread go on, perhaps only until its system call returns."""
        self._suspect = tid
        self._calls.pop(tid, None)
        if stops_at_return:
            self._in_watched_call.add(tid)
        else:
            self._in_watched_call.discard(tid)

    def note_vfork(self, tid: int, *, is_done: bool) -> None:
        (self._in_vfork.discard if is_done else self._in_vfork.add)(tid)

    def forget(self, tid: int) -> None:
        self._in_vfork.discard(tid)
        self._calls.pop(tid, None)
        self._in_watched_call.discard(tid)
        if thread := self._threads.pop(tid, None):
            thread.stat_file.close()
            thread.call_file.close()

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
        state = thread.stat_file.read().rpartition(b") ")[2][:1]
        if state == b"R":
            return True
        if state != b"D" and tid in self._in_watched_call and tid in self._calls:
            return False  # It would have stopped for the tracer before making another call.
        if (line := thread.call_file.read()) == b"running\n":
            return True
        self._calls[tid] = line
        # A thread that waits for the disk, or for a lock of the kernel's, goes on by itself.
        return state == b"D" and tid not in self._in_vfork


def name_of(tid: int) -> str:
    """Return the name of the program that a thread belongs to."""
    with suppress(OSError):
        pid = int(read_file(f"/proc/{tid}/status").partition(b"Tgid:")[2].split()[0])
        return " ".join(read_file(f"/proc/{pid}/comm").decode(errors="replace").split())
    return "the app"
