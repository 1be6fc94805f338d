"""Asks macOS about a process of the same user, through <libproc.h> and <sys/un.h>.

macOS says "running" of every live process, and shows nobody what a thread waits for. So its probe
is the portable one in `psutil_probe`, which goes by CPU time. That asks `is_runnable` here about a
process that has had none. `process` asks `peer_pid` who has connected to a bridge's socket.
"""

import socket
import struct

PROC_PIDTASKINFO = 4
SOL_LOCAL, LOCAL_PEERPID = 0, 2
TASK_INFO = struct.Struct("=88xi4x")  # This reads pti_numrunning of struct proc_taskinfo.


def is_runnable(pid: int) -> bool:
    """Tell whether a thread of the process is running, or waiting for a processor."""
    import ctypes

    info = ctypes.create_string_buffer(TASK_INFO.size)
    size = ctypes.CDLL(None).proc_pidinfo(
        pid, PROC_PIDTASKINFO, ctypes.c_uint64(0), info, TASK_INFO.size
    )
    return bool(size == TASK_INFO.size and TASK_INFO.unpack(info.raw)[0])


def peer_pid(connection: socket.socket) -> int:
    return connection.getsockopt(SOL_LOCAL, LOCAL_PEERPID)
