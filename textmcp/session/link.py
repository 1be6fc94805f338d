"""The session's end of the bridge protocol, which docs/bridge.md describes."""

import json
import socket
import struct
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from textmcp.journal.model import Json

MAX_MESSAGE_BYTES = 16 * 2**20
MAX_FOLDER_LENGTH = 70  # a socket's whole path must fit in about 100 bytes
READ_LIMIT = 256 * 1024


class Peer:
    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        self.connection = connection
        self.pid = _peer_pid(connection)
        self.greeted = False
        self.unread = bytearray()
        self.unsent = b""


class Link:
    """A socket in a folder that only we can enter. The newest app to connect speaks for all."""

    def __init__(self, on_event: Callable[[Json], None]) -> None:
        self._on_event = on_event
        is_short = len(tempfile.gettempdir()) < MAX_FOLDER_LENGTH
        self._folder = tempfile.TemporaryDirectory(
            prefix="textmcp-", dir=None if is_short else "/tmp"
        )
        self.address = str(Path(self._folder.name, "bridge"))
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(self.address)
        self._listener.listen()
        self._listener.setblocking(False)
        self._peers: list[Peer] = []
        self._request_id = 0
        self.was_greeted = False
        self.answer: Json | None = None  # to the latest request

    @property
    def peer(self) -> Peer | None:
        return self._peers[-1] if self._peers else None

    @property
    def descriptors(self) -> list[int]:
        return [self._listener.fileno(), *(peer.connection.fileno() for peer in self._peers)]

    def request(self, op: str, **fields: Any) -> None:
        """Ask. `answer` is set once `exchange` has read the reply."""
        self._request_id += 1
        self.answer = None
        if peer := self.peer:
            peer.unsent += json.dumps({"id": self._request_id, "op": op, **fields}).encode() + b"\n"
            self.flush()

    def flush(self) -> None:
        if (peer := self.peer) and peer.unsent:
            with suppress(OSError):
                peer.unsent = peer.unsent[peer.connection.send(peer.unsent) :]

    def exchange(self) -> None:
        with suppress(BlockingIOError):
            self._peers.append(Peer(self._listener.accept()[0]))
        for peer in list(self._peers):
            try:
                data = peer.connection.recv(READ_LIMIT)
            except BlockingIOError:
                continue
            except OSError:
                data = b""
            peer.unread += data
            if b"\n" in data:
                *lines, peer.unread = peer.unread.split(b"\n")
                for line in lines:
                    self._receive(peer, line)
            if not data or len(peer.unread) > MAX_MESSAGE_BYTES:
                self._peers.remove(peer)
                peer.connection.close()

    def close(self) -> None:
        for peer in self._peers:
            peer.connection.close()
        self._listener.close()
        self._folder.cleanup()

    def _receive(self, peer: Peer, line: bytearray) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            message = None
        if not isinstance(message, dict):
            problem = "The app sent a line that is not a JSON object."
            message = {"event": "log", "level": "warning", "source": "bridge", "message": problem}
        if message.get("event") == "hello":
            peer.greeted = self.was_greeted = True
        elif "event" in message:
            self._on_event(message)
        elif message.get("id") == self._request_id:
            self.answer = message


def _peer_pid(connection: socket.socket) -> int | None:
    if not hasattr(socket, "SO_PEERCRED"):
        return None
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return int(struct.unpack("3i", credentials)[0])
