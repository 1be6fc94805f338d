"""What a thread of the app is doing, and the portable way to find out."""

import os
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple, Protocol


class Doing(StrEnum):
    """Each value reads on from "the program is"."""

    RUNNING = "running"
    STOPPED = "stopped"
    SLEEPING = "sleeping"
    POLLING = "waiting for an event"
    READING = "waiting for data"
    LOCKED = "waiting for a thread"
    BLOCKED = "waiting"
    UNKNOWN = "not running"


class Wait(NamedTuple):
    pid: int
    tid: int
    program: str
    doing: Doing
    wakes: int = 0  # changes whenever the thread has run
    busy_seconds: float = 0.0  # spent running, or ready to
    background: bool = False  # in a job that a shell has not given the terminal to
    listens: bool = False  # input from the terminal would wake it
    timeout: float | None = None  # seconds, as set
    deadline: float = 0.0  # when that timeout ends, on the monotonic clock
    connections: frozenset[int] = frozenset()  # the inodes of TCP sockets that would wake it
    sockets: frozenset[int] = frozenset()  # and of other sockets
    serves: bool = False  # it waits for a new client, or for a file to change


class Probe(Protocol):
    def scan(self) -> list[Wait]:
        """Every thread of the app."""

    def adopt(self) -> bool:
        """Look for processes of the app that have left its tree. Returns whether any is new."""


class PortableProbe:
    """Tells only whether a process runs, which is all that psutil can know on every system."""

    def __init__(self, pid: int, master: int) -> None:
        self._pid = pid
        self._master = master

    def scan(self) -> list[Wait]:
        import psutil

        states = {
            psutil.STATUS_RUNNING: Doing.RUNNING,
            psutil.STATUS_DISK_SLEEP: Doing.RUNNING,
            psutil.STATUS_STOPPED: Doing.STOPPED,
        }
        waits = []
        with suppress(psutil.Error, OSError):
            root, foreground = psutil.Process(self._pid), os.tcgetpgrp(self._master)
            for process in (root, *root.children(recursive=True)):
                with suppress(psutil.Error, OSError):
                    doing = states.get(process.status(), Doing.UNKNOWN)
                    background = process != root and os.getpgid(process.pid) != foreground
                    wait = Wait(process.pid, process.pid, process.name(), doing)
                    waits.append(wait._replace(background=background))
        return waits

    def adopt(self) -> bool:
        return False
