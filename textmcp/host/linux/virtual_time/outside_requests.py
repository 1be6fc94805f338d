"""This module tells whether the app is waiting for an answer from a program outside it.

Such a program lives in real time, so the app's time must stand still meanwhile, or its timeouts
would fire at once. A request is in flight from when the app sends on a connection until it has read
the answer. Plain HTTP says where an answer ends. Any other has ended when no more of it comes.
"""

import os
import socket
import struct
import time
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from math import inf

from textmcp.host.linux import syscalls
from textmcp.host.linux.pinning.seccomp import NUMBERS, Trap
from textmcp.host.linux.pinning.trapped_call import TrappedCall
from textmcp.host.linux.sockets import tcp_sockets
from textmcp.host.linux.virtual_time.blocked_threads import BlockedThreads
from textmcp.host.linux.virtual_time.http_answer import HttpAnswer
from textmcp.host.linux.virtual_time.timed_waits import INT_BITS
from textmcp.host.process_probe import ESTABLISHED, LISTEN, SYN_SENT

# These are seconds of real time. An answer has ended after this much silence, unless it has gone on
# after a pause already. Then it is a stream, and gets the longer silence.
ANSWER_SILENCE, STREAM_SILENCE = 0.3, 2.0
STREAM_PAUSE = 0.02
# These calls have a plain buffer as their second argument.
PLAIN_CALLS = {NUMBERS[name] for name in ("read", "recvfrom", "write", "sendto")}


@dataclass
class Connection:
    """A connection is a socket that the app has connected to a program outside it."""

    address: str
    holds_until: float  # Time stands still until then, if a thread waits for this socket.
    received_at: float | None = None  # The latest part of the answer came then.
    answer: HttpAnswer | None = None


class OutsideRequests:
    """`OutsideRequests` follows the connections that an app makes to programs outside it."""

    def __init__(self, threads: BlockedThreads, bridge: str | None) -> None:
        self._threads = threads
        self._connections: dict[int, Connection] = {}  # The keys are the inodes of the sockets.
        self._own_paths = {os.fsencode(bridge)} if bridge else set()

    @property
    def has_connections(self) -> bool:
        return bool(self._connections)

    def traps(self) -> list[Trap]:
        return [Trap("bind", self._bind), Trap("connect", self._connect)]

    def see_send(self, call: TrappedCall, inode: int) -> None:
        if connection := self._connections.get(inode):
            # The answer to HEAD states the length of a body that never comes.
            is_head = (
                call.number in PLAIN_CALLS and call.memory.read(call.arguments[1], 5) == b"HEAD "
            )
            connection.holds_until, connection.received_at = inf, None
            connection.answer = None if is_head else HttpAnswer()

    def see_receive(self, call: TrappedCall, inode: int) -> None:
        def note_result(size: int) -> int:
            if size == 0:
                self._connections.pop(inode, None)
            elif size > 0 and (connection := self._connections.get(inode)):
                _take_answer(connection, call, size)
            return size

        if inode in self._connections:
            call.replace({}, note_result)

    def find_unanswered(self) -> str | None:
        """Return the address from which a blocked thread awaits an answer, if there is one."""
        now = time.monotonic()
        holding = {inode for inode, each in self._connections.items() if each.holds_until > now}
        if not holding:
            return None
        awaited = holding & self._awaited_sockets()
        if not awaited:
            self._forget_closed()
            return None
        for found in tcp_sockets(ESTABLISHED, SYN_SENT):
            if found.inode in awaited and found.unread:  # It is the app that is taking its time.
                awaited.remove(found.inode)
            elif found.inode in awaited and found.state == SYN_SENT:
                connection = self._connections[found.inode]
                connection.holds_until = max(connection.holds_until, now + ANSWER_SILENCE)
        return self._connections[min(awaited)].address if awaited else None

    def _bind(self, call: TrappedCall) -> None:
        family, address = _read_address(call)
        if family == socket.AF_UNIX:
            self._own_paths.add(_path_in(call, address))

    def _connect(self, call: TrappedCall) -> None:
        if address := self._outside_address(call):
            if len(self._connections) > syscalls.MAX_WATCHED:
                self._forget_closed()
            inode = os.stat(f"/proc/{call.tid}/fd/{call.arguments[0] & INT_BITS}").st_ino  # noqa: PTH116
            # Some servers speak first.
            self._connections[inode] = Connection(address, time.monotonic() + ANSWER_SILENCE)

    def _outside_address(self, call: TrappedCall) -> str | None:
        """Return the address that a `connect` names, unless the app itself listens there."""
        family, address = _read_address(call)
        if family == socket.AF_UNIX:
            path = _path_in(call, address)
            return None if path in self._own_paths else "a Unix socket"
        if family not in (socket.AF_INET, socket.AF_INET6):
            return None
        (port,) = struct.unpack_from("!H", address)
        host = ip_address(address[2:6] if family == socket.AF_INET else address[6:22])
        host = getattr(host, "ipv4_mapped", None) or host
        if host.is_loopback or host.is_unspecified:
            listeners = {each.inode for each in tcp_sockets(LISTEN) if each.port == port}
            if listeners & self._open_sockets():
                return None
        return f"{host}:{port}" if host.version == 4 else f"[{host}]:{port}"

    def _awaited_sockets(self) -> set[int]:
        targets: list[str] = []
        for pid, tid, line in self._threads.calls():
            with suppress(OSError, ValueError, OverflowError, struct.error):
                if call := syscalls.decode(pid, line, f"/proc/{pid}/task/{tid}"):
                    targets += (target for _, _, target in syscalls.watched_files(pid, call))
        return _socket_inodes(targets)

    def _open_sockets(self) -> set[int]:
        targets = []
        for pid in self._threads.processes:
            with suppress(OSError):
                for entry in os.scandir(f"/proc/{pid}/fd"):
                    with suppress(OSError):
                        targets.append(os.readlink(entry.path))  # noqa: PTH115
        return _socket_inodes(targets)

    def _forget_closed(self) -> None:
        for inode in self._connections.keys() - self._open_sockets():
            del self._connections[inode]


def _take_answer(connection: Connection, call: TrappedCall, size: int) -> None:
    """Note that the app has read `size` bytes, and work out for how long more may follow."""
    now = time.monotonic()
    is_stream = connection.received_at is not None and now - connection.received_at > STREAM_PAUSE
    was_stream = now + ANSWER_SILENCE < connection.holds_until < inf
    connection.received_at = now
    is_complete = None
    if call.number not in PLAIN_CALLS:
        connection.answer = None
    elif connection.answer:
        connection.answer.add(call.memory.read(call.arguments[1], size))
        is_complete = connection.answer.is_complete
    if is_complete is None:
        connection.holds_until = now + (
            STREAM_SILENCE if is_stream or was_stream else ANSWER_SILENCE
        )
    else:
        connection.holds_until = now if is_complete else inf


def _read_address(call: TrappedCall) -> tuple[int, bytes]:
    """Return the family of the address that a `bind` or `connect` names, and its other bytes."""
    data = call.memory.read(call.arguments[1], min(call.arguments[2] & INT_BITS, 128))
    return struct.unpack_from("H", data)[0], data[2:].ljust(22, b"\0")


def _path_in(call: TrappedCall, address: bytes) -> bytes:
    """Return the path in a Unix socket's address in a form that is the same for every process."""
    if address.startswith(b"\0"):  # Such a name is no file.
        return address.rstrip(b"\0")
    return os.path.realpath(os.path.join(b"/proc/%d/cwd" % call.tid, address.partition(b"\0")[0]))  # noqa: PTH118


def _socket_inodes(targets: list[str]) -> set[int]:
    return {int(target[8:-1]) for target in targets if target.startswith("socket:")}
