"""Starts keeper processes, talks to them, and reuses them. keeper.py is the other side."""

import marshal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# The keeper is imported, since a script would be compiled each time that it runs.
RUN_KEEPER = "import sys; sys.path += sys.argv[1:]; import keeper; keeper.main()"
COMMAND = [sys.executable, "-I", "-S", "-c", RUN_KEEPER, str(Path(__file__).parent)]


class KeeperLink:
    """Starts a keeper process, and holds the socket over which it takes orders and reports."""

    def __init__(self) -> None:
        self._channel, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                COMMAND, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, start_new_session=True
            )

    def fileno(self) -> int:
        """Return a descriptor that is readable once the keeper has something to report."""
        return self._channel.fileno()

    def send_order(self, order: dict[str, object]) -> None:
        self._channel.sendall(marshal.dumps(order))

    def send_line(self, line: object) -> None:
        with suppress(OSError):  # It was killed, as its next report will say.
            self._channel.sendall(f"{line}\n".encode())

    def read_report(self) -> tuple[str, str]:
        """Wait for a report, and return its first word and the rest of its line.

        Both are empty if the keeper is gone.
        """
        line = b""
        with suppress(OSError):  # Reading byte by byte takes nothing of a later line.
            while (byte := self._channel.recv(1)) not in (b"", b"\n"):
                line += byte
        word, _, rest = line.decode().partition(" ")
        return word, rest

    def dismiss(self) -> None:
        """Tell the keeper to end its app and exit, and wait until it has."""
        with self._channel, suppress(OSError):
            self._channel.shutdown(socket.SHUT_WR)  # A fork of ours may hold a copy of the socket.
        self.process.wait()


_spares: list[KeeperLink] | None = None  # It is None unless keepers are reused.


@contextmanager
def reusing_keepers() -> Iterator[None]:
    """Let each keeper go on to another app within the block, which saves starting a Python.

    That is not the default, since a closed session should leave no process behind.
    """
    global _spares
    outer, _spares = _spares, []
    try:
        yield
    finally:
        spares, _spares = _spares, outer
        for keeper in spares or ():
            keeper.dismiss()


def take_keeper() -> KeeperLink:
    """Return a spare keeper if there is one, and otherwise start a new one."""
    with suppress(IndexError):  # There is no spare, or another thread has just taken it.
        keeper = (_spares or []).pop()
        if keeper.process.poll() is None:
            return keeper
        keeper.dismiss()
    return KeeperLink()


def release_keeper(keeper: KeeperLink) -> None:
    """Keep a keeper that has reported `ready` for another app, or dismiss it if none is reused."""
    if _spares is None:
        keeper.dismiss()
    else:
        _spares.append(keeper)
