"""This module starts, talks to and reuses keepers: the small parent processes that each start an
app and clean up after it.

Their code is in keeper.py.
"""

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
    """A `KeeperLink` starts a keeper, the helper process that will be an app's parent, and holds
    the socket over which textmcp talks to it.
    """

    def __init__(self) -> None:
        self._channel, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                COMMAND, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, start_new_session=True
            )

    def fileno(self) -> int:
        """Return the descriptor of the socket to the keeper process, which is readable when the
        keeper has sent a message, such as that the app has ended.
        """
        return self._channel.fileno()

    def send_order(self, order: dict[str, object]) -> None:
        self._channel.sendall(marshal.dumps(order))

    def send_line(self, line: object) -> None:
        with suppress(OSError):  # It was killed, as its next report will say.
            self._channel.sendall(f"{line}\n".encode())

    def read_report(self) -> tuple[str, str]:
        """Wait for the keeper process's next line, and return its first word and the rest.

        An example is `("started", "4242")`. Both strings are empty if the keeper is gone.
        """
        line = b""
        with suppress(OSError):  # Reading byte by byte takes nothing of a later line.
            while (byte := self._channel.recv(1)) not in (b"", b"\n"):
                line += byte
        word, _, rest = line.decode().partition(" ")
        return word, rest

    def dismiss(self) -> None:
        """Tell the keeper, the app's parent process, to end the app and exit.

        Wait until it has exited.
        """
        with self._channel, suppress(OSError):
            self._channel.shutdown(socket.SHUT_WR)  # A fork of ours may hold a copy of the socket.
        self.process.wait()


_spares: list[KeeperLink] | None = None  # It is None unless keepers are reused.


@contextmanager
def reusing_keepers() -> Iterator[None]:
    """Reuse keepers (the apps' parent processes) within the `with` block, which saves starting a
    new Python for each app.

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
    """Return a link to a keeper process that can start an app: an idle one, or else a new one."""
    with suppress(IndexError):  # There is no spare, or another thread has just taken it.
        keeper = (_spares or []).pop()
        if keeper.process.poll() is None:
            return keeper
        keeper.dismiss()
    return KeeperLink()


def release_keeper(keeper: KeeperLink) -> None:
    """Save a keeper process whose app has ended, so that it can start another app.

    Outside a `reusing_keepers` block, make it exit instead.
    """
    if _spares is None:
        keeper.dismiss()
    else:
        _spares.append(keeper)
