"""The kernel's counters for TCP sockets, which tell a request in flight from an idle connection.

They come from Linux's socket diagnostics, which `ss` also reads. No packet is sent.
"""

import socket
import struct
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

NETLINK_SOCK_DIAG, SOCK_DIAG_BY_FAMILY, DUMP_REQUEST = 4, 20, 0x301
ESTABLISHED, SYN_SENT, LISTEN = 1, 2, 10
INET_DIAG_INFO = 2

_HEADER = struct.Struct("=IHHII")
_REQUEST = struct.Struct("=BBBxI48x")
_MESSAGE = struct.Struct("=xB66xI")  # state and inode
_ATTRIBUTE = struct.Struct("=HH")
_TCP_INFO = struct.Struct("=44xI4xI64xQQ")


class Connection(NamedTuple):
    state: int = ESTABLISHED
    sent_ms_ago: int = 0
    received_ms_ago: int = 0
    sent: int = 0  # bytes; opening the connection counts as one
    received: int = 0

    def awaits_reply(self, before: "Connection", seconds: float) -> bool:
        """Whether it has sent something in the last `seconds`, and heard nothing since."""
        if self.state != ESTABLISHED:
            return self.state == SYN_SENT
        asked = self.sent > max(before.sent, 1) and self.sent_ms_ago <= seconds * 1000 + 10
        unanswered = self.received == before.received or self.received_ms_ago > self.sent_ms_ago
        return asked and unanswered


def read_connections(inodes: Collection[int]) -> dict[int, Connection]:
    found: dict[int, Connection] = {}
    for family in (socket.AF_INET, socket.AF_INET6):
        if len(found) < len(inodes):
            with suppress(OSError, struct.error):
                for message in _dump(family):
                    state, inode = _MESSAGE.unpack_from(message)
                    if inode in inodes:
                        found[inode] = Connection(state, *_counters(message))
    return found


def _dump(family: int) -> Iterator[bytes]:
    states = 1 << ESTABLISHED | 1 << SYN_SENT | 1 << LISTEN
    request = _REQUEST.pack(family, socket.IPPROTO_TCP, 1 << INET_DIAG_INFO - 1, states)
    header = _HEADER.pack(_HEADER.size + len(request), SOCK_DIAG_BY_FAMILY, DUMP_REQUEST, 0, 0)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, NETLINK_SOCK_DIAG) as kernel:
        kernel.settimeout(1)
        kernel.send(header + request)
        while True:
            data, offset = kernel.recv(2**16), 0
            while offset < len(data):
                length, kind, *_ = _HEADER.unpack_from(data, offset)
                if kind != SOCK_DIAG_BY_FAMILY:
                    return
                yield data[offset + _HEADER.size : offset + length]
                offset += _aligned(length)


def _counters(message: bytes) -> tuple[int, ...]:
    offset = _MESSAGE.size
    while offset < len(message):
        length, kind = _ATTRIBUTE.unpack_from(message, offset)
        if kind == INET_DIAG_INFO:
            return _TCP_INFO.unpack_from(message, offset + _ATTRIBUTE.size)
        offset += _aligned(length)
    return ()


def _aligned(length: int) -> int:
    return max((length + 3) & ~3, 4)
