"""What each thread of the app is doing, as Linux tells through /proc.

Processes come and go while they are read. One that vanishes is left out, and the next scan differs.
"""

import os
import signal
import struct
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from textmcp.host.linux import syscalls
from textmcp.host.linux.syscalls import Call, read_file
from textmcp.host.process import MARKER, Process
from textmcp.host.waits import Doing, Wait

MAX_THREADS = 2000
GONE = (FileNotFoundError, ProcessLookupError)


def is_available() -> bool:
    needed = (f"/proc/thread-self/{name}" for name in ("syscall", "schedstat", "children"))
    return bool(syscalls.NAMES) and all(os.access(path, os.R_OK) for path in needed)


class Stat(NamedTuple):
    program: str
    state: bytes
    group: int
    terminal: int
    foreground_group: int
    controls_jobs: bool

    @classmethod
    def read(cls, folder: str) -> "Stat":
        head, _, tail = read_file(f"{folder}/stat").rpartition(b") ")
        fields = tail.split()
        program = head.partition(b"(")[2].decode(errors="replace")
        ignores_ttou = bool(int(fields[30]) >> (signal.SIGTTOU - 1) & 1)  # as every shell does
        return cls(program, fields[0], int(fields[2]), int(fields[4]), int(fields[5]), ignores_ttou)


class Thread(NamedTuple):
    signature: bytes
    wait: Wait
    children: list[int]


class ProcProbe:
    def __init__(self, process: Process) -> None:
        self._roots = [process.pid]
        self._tty = process.tty
        self._device = os.stat(process.tty).st_rdev  # noqa: PTH116
        self._marker = f"{MARKER}={process.marker}".encode()
        self._threads: dict[int, Thread] = {}
        self._examined: set[str] = set()

    def scan(self) -> list[Wait]:
        threads: dict[int, Thread] = {}
        waits = []
        queue = [(pid, False, False) for pid in self._roots]
        while queue and len(threads) < MAX_THREADS:
            pid, in_background_job, under_shell = queue.pop()
            with suppress(*GONE, PermissionError):
                stat = Stat.read(f"/proc/{pid}")
                aside = stat.terminal == self._device and stat.group != stat.foreground_group
                job = in_background_job or (aside and under_shell and not stat.controls_jobs)
                for tid in map(int, os.listdir(f"/proc/{pid}/task")):  # noqa: PTH208
                    if tid not in threads and (thread := self._thread(pid, tid, stat)):
                        threads[tid] = thread
                        # A shell stands aside while its job has the terminal.
                        background = job or (aside and stat.controls_jobs)
                        waits.append(thread.wait._replace(background=background))
                        queue += [(child, job, stat.controls_jobs) for child in thread.children]
        self._threads = threads
        self._roots[1:] = [pid for pid in self._roots[1:] if pid in threads]
        return waits

    def adopt(self) -> bool:
        """A tmux server, for one, leaves the tree and then takes over the terminal."""
        names = {name for name in os.listdir("/proc") if name.isdigit()}  # noqa: PTH208
        strangers = {name for name in names if int(name) not in self._threads}
        count = len(self._roots)
        for name in strangers - self._examined:
            with suppress(OSError):
                if self._marker in read_file(f"/proc/{name}/environ", 2**18):
                    self._roots.append(int(name))
        self._examined = strangers
        return len(self._roots) > count

    def _thread(self, pid: int, tid: int, stat: Stat) -> Thread | None:
        folder = f"/proc/{pid}/task/{tid}"
        try:
            try:
                line = read_file(f"{folder}/syscall")
            except PermissionError:  # a set-uid program
                line = b"-1"
            schedule = read_file(f"{folder}/schedstat")
            signature = line + schedule + stat.state
            known = self._threads.get(tid)
            if known and known.signature == signature and line != b"-1":
                return known
            children = list(map(int, read_file(f"{folder}/children", 2**16).split()))
            if (call := self._call(pid, folder, line, stat)) is None:
                return None
        except GONE:
            return None
        ran, queued, wakes = map(int, schedule.split())
        wait = Wait(pid, tid, stat.program, call.doing, wakes, (ran + queued) / 1e9)
        return Thread(signature, self._with_sources(wait, call, stat), children)

    def _call(self, pid: int, folder: str, line: bytes, stat: Stat) -> Call | None:
        """None for a thread that has ended."""
        if line.startswith(b"running"):
            return Call(Doing.RUNNING)
        if stat.state == b"T":
            return Call(Doing.STOPPED)
        try:
            call = syscalls.decode(pid, line)
        except (OSError, OverflowError, struct.error):  # it has moved on, or keeps its memory shut
            call = Call(Doing.UNKNOWN)
        if call:
            return call
        state = Stat.read(folder).state
        if state in b"ZX":
            return None
        if state in b"RD":
            return Call(Doing.RUNNING)
        return Call(Doing.UNKNOWN if line.startswith(b"-1") else Doing.BLOCKED)

    def _with_sources(self, wait: Wait, call: Call, stat: Stat) -> Wait:
        """Add what the call's descriptors are open on."""
        terminals = (self._tty, "/dev/tty") if stat.terminal == self._device else (self._tty,)
        doing, listens, serves, timeouts = call.doing, False, call.accepts, [call.timeout]
        connections, sockets = set[int](), set[int]()
        watched = [(fd, True) for fd in call.reads] + [(fd, False) for fd in call.writes]
        with suppress(OSError):
            for descriptor, reading, target in _targets(wait.pid, watched):
                if target in terminals and reading:
                    listens = True
                elif target.startswith("socket:"):
                    path = f"/proc/{wait.pid}/fd/{descriptor}"
                    is_tcp = os.getxattr(path, "system.sockprotoname").startswith(b"TCP")
                    (connections if is_tcp else sockets).add(int(target[8:-1]))
                elif target == "anon_inode:[timerfd]":
                    timeouts.append(syscalls.timer_seconds(wait.pid, descriptor))
                elif target == "anon_inode:inotify":
                    serves = True
                elif doing != Doing.POLLING and (target in terminals or _is_on_disk(wait, target)):
                    doing = Doing.RUNNING  # it goes on as soon as we read, or the disk answers
        timeout = min((seconds for seconds in timeouts if seconds is not None), default=None)
        return wait._replace(
            doing=doing,
            listens=listens,
            timeout=timeout,
            deadline=0.0 if timeout is None else time.monotonic() + timeout,
            connections=frozenset(connections),
            sockets=frozenset(sockets),
            serves=serves,
        )


def _targets(pid: int, watched: list[tuple[int, bool]]) -> Iterator[tuple[int, bool, str]]:
    """What each descriptor is open on. An epoll stands for its members."""
    for descriptor, reading in watched:
        with suppress(FileNotFoundError):
            target = os.readlink(f"/proc/{pid}/fd/{descriptor}")  # noqa: PTH115
            if target != "anon_inode:[eventpoll]":
                yield descriptor, reading, target
            elif len(watched) < syscalls.MAX_WATCHED:
                watched += syscalls.epoll_members(pid, descriptor)


def _is_on_disk(wait: Wait, target: str) -> bool:
    return target.startswith("/") and Stat.read(f"/proc/{wait.pid}/task/{wait.tid}").state == b"D"
