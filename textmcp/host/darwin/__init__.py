"""This package asks macOS about a process, through <libproc.h> and <sys/un.h>.

macOS calls every live process "running", and never shows what a thread waits for. So `psutil_probe`
judges by CPU time whether an app is busy, and asks `scheduling` about a process that has used none.
`peer_pid` tells which process has connected to a Unix socket.
"""

import socket
import struct

PROC_PIDTASKINFO = 4
SOL_LOCAL, LOCAL_PEERPID = 0, 2
TASK_INFO = struct.Struct("=80xi4xi4x")  # It reads pti_csw and pti_numrunning of proc_taskinfo.


def scheduling(pid: int) -> tuple[int, bool]:
    """Return a process's count of context switches, and whether one of its threads is runnable.

    psutil has the count too, but its version 7.2 reads it with the wrong size.
    """
    import ctypes

    info = ctypes.create_string_buffer(TASK_INFO.size)
    size = ctypes.CDLL(None).proc_pidinfo(
        pid, PROC_PIDTASKINFO, ctypes.c_uint64(0), info, TASK_INFO.size
    )
    switches, runnable = TASK_INFO.unpack(info.raw) if size == TASK_INFO.size else (0, 0)
    return switches, runnable > 0


def peer_pid(connection: socket.socket) -> int:
    return connection.getsockopt(SOL_LOCAL, LOCAL_PEERPID)
