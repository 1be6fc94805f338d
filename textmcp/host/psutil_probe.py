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
# On macOS, psutil 7.2 raises SystemError for a process whose arguments the kernel withholds.
FAILURES = (psutil.Error, OSError, SystemError)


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
    """A `PortableProbe` uses psutil to tell whether each process of the app is running or has run.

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
        with suppress(*FAILURES):
            # The keeper is nearly always asleep, so it shows whether a status means anything here.
            self._is_status_usable |= self._keeper.status() == psutil.STATUS_SLEEPING
            groups = (os.tcgetpgrp(self._master), self._app)
            for process in self._keeper.children(recursive=True):
                with suppress(*FAILURES):
                    background = os.getpgid(process.pid) not in groups
                    waits.append(self._look_at(process)._replace(background=background))
        self._meters = {wait.pid: self._meters[wait.pid] for wait in waits}
        return tuple(waits)

    def connections(self, waits: Sequence[Wait]) -> tuple[Connection, ...]:
        return ()

    def _look_at(self, process: psutil.Process) -> Wait:
        meter = self._meters.setdefault(process.pid, CpuMeter())
        # On a loaded machine, a runnable process is busy even though its CPU time does not grow.
        switches, is_busy = self._scheduling(process)
        with suppress(psutil.AccessDenied):  # It is a set-uid program.
            is_busy |= meter.is_computing(time.monotonic(), sum(process.cpu_times()[:2]))
        doing = ThreadState.RUNNING if is_busy else ThreadState.UNKNOWN
        if process.status() == psutil.STATUS_STOPPED:
            doing = ThreadState.STOPPED
        return Wait(process.pid, process.pid, _name_of(process), doing, wakes=switches)

    def _scheduling(self, process: psutil.Process) -> tuple[int, bool]:
        """Return a process's count of context switches, and whether a thread of it is runnable."""
        if sys.platform == "darwin":
            return darwin.scheduling(process.pid)
        switches, is_runnable = 0, False
        for thread in _threads_of(process):
            with suppress(*FAILURES):
                is_runnable |= thread.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
                switches += sum(thread.num_ctx_switches())
        return switches, is_runnable and self._is_status_usable


def _threads_of(process: psutil.Process) -> list[psutil.Process]:
    """Return each thread as a process on Linux, where a process speaks only for its first one."""
    with suppress(*FAILURES):
        if sys.platform == "linux":
            return [psutil.Process(thread.id) for thread in process.threads()]
    return [process]


def _name_of(process: psutil.Process) -> str:
    with suppress(*FAILURES):  # psutil completes a long name from the arguments.
        return process.name()
    return "a process"


def members(marker: str) -> list[int]:
    """Return the ids of the app's living processes. Call this only in the app's parent, the keeper.

    They are the caller's descendants, the other processes in its session, and every process whose
    TEXTMCP_SESSION variable equals `marker`. This looks at every process of the machine, and no
    failure with one of them may keep the app from being ended.
    """
    keeper = psutil.Process()
    found, descendants = [], []
    with suppress(Exception):
        descendants = keeper.children(recursive=True)
    for process in psutil.process_iter():
        with suppress(Exception):
            is_near = process in descendants or os.getsid(process.pid) == keeper.pid
            is_member = is_near or process.environ().get(MARKER) == marker
            if is_member and process != keeper and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process.pid)
    return found
