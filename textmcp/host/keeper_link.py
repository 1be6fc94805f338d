"""Our side of a keeper: starting its process, and talking to it. keeper.py is the other side."""

import marshal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# Imported, since a script is compiled each time that it runs.
RUN_KEEPER = "import sys; sys.path += sys.argv[1:]; import keeper; keeper.main()"
COMMAND = [sys.executable, "-I", "-S", "-c", RUN_KEEPER, str(Path(__file__).parent)]


class KeeperLink:
    def __init__(self) -> None:
        self._channel, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                COMMAND, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, start_new_session=True
            )

    def fileno(self) -> int:
        """Readable once it has something to report."""
        return self._channel.fileno()

    def send_order(self, order: dict[str, object]) -> None:
        self._channel.sendall(marshal.dumps(order))

    def send_line(self, line: object) -> None:
        with suppress(OSError):  # it was killed, as its next report will say
            self._channel.sendall(f"{line}\n".encode())

    def read_report(self) -> tuple[str, str]:
        """A word and the rest of its line, both empty if the keeper is gone."""
        line = b""
        with suppress(OSError):  # byte by byte, so that none of a later line is taken
            while (byte := self._channel.recv(1)) not in (b"", b"\n"):
                line += byte
        word, _, rest = line.decode().partition(" ")
        return word, rest

    def dismiss(self) -> None:
        with self._channel, suppress(OSError):
            self._channel.shutdown(socket.SHUT_WR)  # a fork of ours may hold a copy
        self.process.wait()


_spares: list[KeeperLink] | None = None  # None unless keepers are reused


@contextmanager
def reusing_keepers() -> Iterator[None]:
    """Inside, a keeper goes on to another app, which saves starting a Python for each.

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
    with suppress(IndexError):  # there is no spare, or another thread has just taken it
        keeper = (_spares or []).pop()
        if keeper.process.poll() is None:
            return keeper
        keeper.dismiss()
    return KeeperLink()


def release_keeper(keeper: KeeperLink) -> None:
    """For one that has reported `ready`."""
    if _spares is None:
        keeper.dismiss()
    else:
        _spares.append(keeper)
