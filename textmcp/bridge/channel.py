"""Connects the app to its session, with one JSON object a line over a Unix socket."""

from __future__ import annotations

import asyncio
import json
import os
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

Message = dict[str, Any]

PROTOCOL = 1
# A session that stops reading must not freeze the app.
SEND_TIMEOUT = 5.0
MAX_LOG_CHARS = 32_000


class RequestError(Exception):
    """Reports a request that cannot be met. `kind` is one of the protocol's error kinds."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class Channel:
    """Carries messages between the app and its session.

    It sends at once, from any thread, and never raises. With no session it does nothing.
    """

    def __init__(self) -> None:
        self._address = os.environ.get("TEXTMCP_BRIDGE")
        self._owner = os.getpid()
        self._socket: socket.socket | None = None
        self._loop: asyncio.AbstractEventLoop | None = None
        self._unread = b""
        self._sending = threading.RLock()

    @property
    def connected(self) -> bool:
        # A forked child inherits the socket, but not the right to use it.
        return self._socket is not None and os.getpid() == self._owner

    def connect(self) -> None:
        if not self._address or os.getpid() != self._owner:
            return
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(SEND_TIMEOUT)
        try:
            connection.connect(self._address)
        except OSError:
            connection.close()
        else:
            self._socket, self._unread = connection, b""

    def fileno(self) -> int:
        return self._socket.fileno() if self._socket else -1

    def greet_for_loop(self, framework: str, serves: list[str]) -> None:
        """Tell the session which requests the calling thread's event loop answers."""
        hello = {"event": "hello", "protocol": PROTOCOL, "framework": framework, "serves": serves}
        self.send({**hello, "thread": threading.get_native_id()})

    def listen(self, on_request: Callable[[Message], None]) -> None:
        """Call `on_request` on the running event loop for each message that arrives."""
        if self._socket and self.connected:
            self._loop = asyncio.get_running_loop()
            self._loop.add_reader(self._socket, self.receive, on_request)

    def receive(self, on_request: Callable[[Message], None]) -> None:
        """Read once from the socket, which must be ready, and pass on each whole request."""
        try:
            data = self._socket.recv(1 << 16) if self._socket else b""
        except OSError:
            data = b""
        if not data:
            self.close()
        *lines, self._unread = (self._unread + data).split(b"\n")
        for line in lines:
            on_request(json.loads(line))

    def stop_listening(self) -> None:
        loop, self._loop = self._loop, None
        if self._socket and self.connected and loop is not None and not loop.is_closed():
            loop.remove_reader(self._socket)

    def send(self, message: Message) -> None:
        connection = self._socket
        if connection is None or not self.connected:
            return
        text = json.dumps(message, ensure_ascii=False, separators=(",", ":"), default=str)
        with self._sending:
            try:
                connection.sendall(text.encode(errors="replace") + b"\n")
            except OSError:
                # Half a line may have gone out. Ending the stream makes `receive` clean up.
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

    def log(self, level: str, source: str, message: str) -> None:
        """Send a log entry to the session, without the middle of a very long message."""
        if len(message) > MAX_LOG_CHARS:
            # Keep both ends: a traceback names its cause last.
            keep, cut = MAX_LOG_CHARS // 2, len(message) - MAX_LOG_CHARS
            message = f"{message[:keep]}\n… {cut} characters left out …\n{message[-keep:]}"
        self.send({"event": "log", "level": level, "source": source, "message": message})

    def give_up(self, error: Exception) -> None:
        """Say why the bridge cannot go on, and leave the session to do without it."""
        self.log(
            "warning",
            "bridge",
            f"The bridge does not know this version of Textual ({type(error).__name__}: {error}). "
            "The app runs as any terminal program, without widgets, screens or logs.",
        )
        self.close()

    def close(self) -> None:
        connection = self._socket
        if connection is None or not self.connected:
            return
        self.stop_listening()
        self._socket = None
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)  # Closing alone leaves it open in forks.
        connection.close()
