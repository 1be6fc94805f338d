"""This module connects the code inside an app to the textmcp session that started the app.

They exchange JSON objects, one to a line, over a Unix socket.
"""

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
    """A `RequestError` tells the session why the app cannot carry out one of its requests.

    `kind` is a code for the failure, such as "unknown_route" or "bad_argument".
    """

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class Channel:
    """A `Channel` is the app's end of the socket to the textmcp session that started the app.

    It sends at once, from any thread, and ignores socket errors. With no session it does nothing.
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
        """Send the session a `hello` message for the event loop in the calling thread.

        `serves` lists the requests that the loop answers, such as ["state"], and is empty if the
        loop has stopped.
        """
        hello = {"event": "hello", "protocol": PROTOCOL, "framework": framework, "serves": serves}
        self.send({**hello, "thread": threading.get_native_id()})

    def listen(self, on_request: Callable[[Message], None]) -> None:
        """Call `on_request` on the running event loop for each message that arrives."""
        if self._socket and self.connected:
            self._loop = asyncio.get_running_loop()
            self._loop.add_reader(self._socket, self.receive, on_request)

    def receive(self, on_request: Callable[[Message], None]) -> None:
        """Read once from the socket, and call `on_request` with each complete JSON message.

        Call this only when the socket is readable. If the session has hung up, the channel closes.
        """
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
        """Send a log entry to the session. A message over MAX_LOG_CHARS has its middle cut out."""
        if len(message) > MAX_LOG_CHARS:
            # Keep both ends: a traceback names its cause last.
            keep, cut = MAX_LOG_CHARS // 2, len(message) - MAX_LOG_CHARS
            message = f"{message[:keep]}\n… {cut} characters left out …\n{message[-keep:]}"
        self.send({"event": "log", "level": level, "source": source, "message": message})

    def give_up(self, error: Exception) -> None:
        """Log a warning that this version of Textual caused `error`, and close the connection.

        The session then treats the app as a plain terminal program, without widgets or logs.
        """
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
