"""This module finds the app's processes and tells which are computing, through psutil on any POSIX
system.
"""

import os
import sys
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

import psutil

from textmcp.host import darwin
from textmcp.host.process_probe import MARKER, Connection, ThreadState, Wait

# A process is busy if it has used LEAST_CPU_TIME in the last WINDOW seconds. WINDOW is shorter than
# the quiet time after which an app counts as idle, and a process that only polls uses far less.
WINDOW, LEAST_CPU_TIME = 0.04, 0.005


class CpuMeter:
    """A `CpuMeter` tells whether a process is busy, from how fast its CPU time has lately grown."""

    def __init__(self) -> None:
        self._readings: deque[tuple[float, float]] = deque()

    def is_computing(self, at: float, cpu_seconds: float) -> bool:
        readings = self._readings
        readings.append((at, cpu_seconds))
        # The last reading from before the window stays, or a slow pace of looks would blind it.
        while len(readings) > 2 and readings[1][0] <= at - WINDOW:
            readings.popleft()
        began, used_before = readings[0]
        return cpu_seconds - used_before >= LEAST_CPU_TIME * max((at - began) / WINDOW, 1)


class PortableProbe:
    """A `PortableProbe` uses psutil to tell whether each process of the app is running.

    It is for systems without Linux's /proc, and can't tell what an idle process waits for.
    """

    weakness = "this system does not show what the app waits for"

    def __init__(self, keeper: int, app: int, master: int) -> None:
        self._keeper = psutil.Process(keeper)
        self._app = app
        self._master = master
        self._meters: dict[int, CpuMeter] = {}
        self._is_status_usable = False

    def scan(self) -> tuple[Wait, ...]:
        waits = []
        with suppress(psutil.Error, OSError):
            # The keeper is nearly always asleep, so it shows whether a status means anything here.
            self._is_status_usable |= self._keeper.status() == psutil.STATUS_SLEEPING
            groups = (os.tcgetpgrp(self._master), self._app)
            for process in self._keeper.children(recursive=True):
                with suppress(psutil.Error, OSError):
                    pid = process.pid
                    background = os.getpgid(pid) not in groups
                    wait = Wait(pid, pid, process.name(), self._doing(process))
                    waits.append(wait._replace(background=background))
        self._meters = {wait.pid: self._meters[wait.pid] for wait in waits}
        return tuple(waits)

    def connections(self, waits: Sequence[Wait]) -> tuple[Connection, ...]:
        return ()

    def _doing(self, process: psutil.Process) -> ThreadState:
        meter = self._meters.setdefault(process.pid, CpuMeter())
        status = process.status()
        if status == psutil.STATUS_STOPPED:
            return ThreadState.STOPPED
        with suppress(psutil.AccessDenied):  # It is a set-uid program.
            if meter.is_computing(time.monotonic(), sum(process.cpu_times()[:2])):
                return ThreadState.RUNNING
        return (
            ThreadState.RUNNING if self._is_runnable(process.pid, status) else ThreadState.UNKNOWN
        )

    def _is_runnable(self, pid: int, status: str) -> bool:
        """Tell whether a process is running or waiting for a processor.

        On a loaded machine, such a process is busy even though its CPU time does not grow.
        """
        if sys.platform == "darwin":
            return darwin.is_runnable(pid)
        is_running = status in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
        return is_running and self._is_status_usable


def members(marker: str) -> list[int]:
    """Return the ids of the app's living processes. Call this only in the app's parent, the keeper.

    They are the caller's descendants, the other processes in its session, and every process whose
    TEXTMCP_SESSION variable equals `marker`.
    """
    keeper = psutil.Process()
    found = []
    descendants = keeper.children(recursive=True)
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            is_near = process in descendants or os.getsid(process.pid) == keeper.pid
            is_member = is_near or process.environ().get(MARKER) == marker
            if is_member and process != keeper and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process.pid)
    return found
