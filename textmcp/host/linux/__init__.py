"""What Linux tells about the threads and sockets of an app."""

import os
import socket
import struct

from textmcp.host.linux import syscalls
from textmcp.host.pins import CannotPin


def has_proc() -> bool:
    """Whether /proc tells all that we ask of it, and the user has not said to do without."""
    needed = (f"/proc/thread-self/{name}" for name in ("syscall", "schedstat", "children"))
    is_readable = all(os.access(path, os.R_OK) for path in needed)
    return is_readable and bool(syscalls.NAMES) and not os.environ.get("TEXTMCP_NO_PROC")


def require_tracing() -> None:
    if not has_proc():
        raise CannotPin("tracing needs Linux on x86-64 or arm64, with its /proc")


def peer_pid(connection: socket.socket) -> int:
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return int(struct.unpack("3i", credentials)[0])
