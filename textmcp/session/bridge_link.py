"""This module is the session's end of the socket to the app's bridges.

A bridge is helper code inside the app that reports its state. docs/protocol.md has the protocol.
"""

import json
import socket
from collections.abc import Callable
from contextlib import suppress

from textmcp.core.json_objects import Json
from textmcp.core.scratch_folders import ScratchFolder, place_for_sockets
from textmcp.host.process import peer_pid

PROTOCOL = 1
OPERATIONS = ("state", "routes", "navigate", "tree", "fetch")
MAX_MESSAGE_BYTES = 16 * 2**20
READ_LIMIT = 256 * 1024


class Peer:
    """A `Peer` is the connection to one bridge: the helper code in one of the app's processes."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        self.connection = connection
        self.pid = peer_pid(connection)
        self.serves: frozenset[str] | None = None  # Its hello lists the operations.
        self.thread: int | None = None  # If this is set, the peer speaks for that thread alone.
        self.pools = False
        self.state: Json = {}  # This is its last answer to `state`.
        self.answer: Json | None = None  # `exchange` puts the latest request's answer here.
        self.request_id = 0
        self.unread = bytearray()
        self._unsent = b""

    def request(self, op: str, fields: Json) -> None:
        self.request_id, self.answer = self.request_id + 1, None
        self._unsent += json.dumps({"id": self.request_id, "op": op, **fields}).encode() + b"\n"
        self.flush()

    def flush(self) -> None:
        """Send as much of the pending requests as the socket takes without blocking."""
        if self._unsent:
            with suppress(OSError):
                self._unsent = self._unsent[self.connection.send(self._unsent) :]


class BridgeLink:
    """A `BridgeLink` accepts connections from bridges, the helper code in the app's processes.

    It listens on a Unix socket that only the current user can reach.
    """

    def __init__(self, on_event: Callable[[Json], None]) -> None:
        self._on_event = on_event
        self._folder = ScratchFolder(place_for_sockets())
        self.address = str(self._folder.path / "bridge")
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(self.address)
        self._listener.listen()
        self._listener.setblocking(False)
        self.peers: list[Peer] = []  # The newest comes first.
        self.has_served: set[str] = set()  # It includes the operations of peers that have gone.

    def peer_for(self, op: str) -> Peer | None:
        """Return the newest bridge that supports the operation `op`, such as `tree`, or None."""
        return next((peer for peer in self.peers if op in (peer.serves or ())), None)

    @property
    def descriptors(self) -> list[int]:
        return [self._listener.fileno(), *(peer.connection.fileno() for peer in self.peers)]

    def exchange(self) -> None:
        """Accept new connections from bridges, and handle their messages, without blocking."""
        with suppress(BlockingIOError):
            while True:
                self.peers.insert(0, Peer(self._listener.accept()[0]))
        for peer in self.peers[::-1]:
            try:
                data = peer.connection.recv(READ_LIMIT)
            except BlockingIOError:
                continue
            except OSError:
                data = b""
            peer.unread += data
            if not data or len(peer.unread) > MAX_MESSAGE_BYTES:
                self.peers.remove(peer)
                peer.connection.close()
            elif b"\n" in data:
                *lines, peer.unread = peer.unread.split(b"\n")
                for line in lines:
                    self._receive(peer, line)

    def close(self) -> None:
        for peer in self.peers:
            peer.connection.close()
        self._listener.close()
        self._folder.remove()

    def _receive(self, peer: Peer, line: bytearray) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            message = None
        if not isinstance(message, dict):
            self._warn("The app sent a line that is not a JSON object.")
        elif message.get("event") == "hello":
            self._greet(peer, message)
        elif "event" in message:
            self._on_event(message)
        elif message.get("id") == peer.request_id:
            peer.answer = message

    def _greet(self, peer: Peer, hello: Json) -> None:
        serves, protocol = hello.get("serves"), hello.get("protocol", PROTOCOL)
        if protocol != PROTOCOL:
            serves = []
            self._warn(
                f"The app's bridge speaks protocol {protocol!r}, and this textmcp {PROTOCOL}."
                " The app is served as any terminal program."
            )
        peer.serves = frozenset(map(str, serves) if isinstance(serves, list) else OPERATIONS)
        thread = hello.get("thread")
        peer.thread = thread if isinstance(thread, int) else None
        peer.pools = bool(hello.get("pools"))
        self.has_served |= peer.serves

    def _warn(self, message: str) -> None:
        self._on_event({"event": "log", "level": "warning", "source": "bridge", "message": message})
