"""What macOS tells of a process of the same user, through <libproc.h> and <sys/un.h>.

Its process status says "running" of all that are alive, and it shows nobody what a thread waits
for. So the probe is the portable one, on CPU time and the count of threads that could run.
"""

import socket
import struct

PROC_PIDTASKINFO = 4
SOL_LOCAL, LOCAL_PEERPID = 0, 2
TASK_INFO = struct.Struct("=88xi4x")  # pti_numrunning, of struct proc_taskinfo


def is_runnable(pid: int) -> bool:
    """Whether a thread of the process runs, or waits for a processor."""
    import ctypes

    info = ctypes.create_string_buffer(TASK_INFO.size)
    size = ctypes.CDLL(None).proc_pidinfo(
        pid, PROC_PIDTASKINFO, ctypes.c_uint64(0), info, TASK_INFO.size
    )
    return bool(size == TASK_INFO.size and TASK_INFO.unpack(info.raw)[0])


def peer_pid(connection: socket.socket) -> int:
    return connection.getsockopt(SOL_LOCAL, LOCAL_PEERPID)
