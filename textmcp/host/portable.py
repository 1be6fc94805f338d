"""What any POSIX system tells, through psutil: which processes are the app's, and which run."""

import os
from collections.abc import Sequence
from contextlib import suppress

import psutil

from textmcp.host.probe import MARKER, Connection, Doing, Wait


class PortableProbe:
    def __init__(self, pid: int, master: int) -> None:
        self._pid = pid
        self._master = master

    def scan(self) -> tuple[Wait, ...]:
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
        return tuple(waits)

    def connections(self, waits: Sequence[Wait]) -> tuple[Connection, ...]:
        return ()


def members(app: int, marker: str, *, has_ended: bool) -> list[int]:
    """The app's living processes: its descendants, its session, and all that carry its marker."""
    # Once the leader is gone, a process with its number is somebody else's.
    session = None if has_ended and psutil.pid_exists(app) else app
    descendants, found = psutil.Process().children(recursive=True), []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            is_near = process in descendants or os.getsid(process.pid) == session
            is_member = is_near or process.environ().get(MARKER) == marker
            if is_member and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process.pid)
    return found
