"""This package asks macOS about a process, through <libproc.h> and <sys/un.h>.

macOS calls every live process "running", and never shows what a thread waits for. So `psutil_probe`
judges by CPU time whether an app is busy, and calls `is_runnable` for a process that has used none.
`peer_pid` tells which process has connected to a Unix socket.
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
