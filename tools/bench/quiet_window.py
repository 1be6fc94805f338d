"""Drives an app as a baseline: it sends a key, and reads until there are 50 ms of silence."""

import fcntl
import os
import select
import termios
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from textmcp import Terminal
from tools.bench.harness import COLS, ROWS
from tools.bench.processes import started

WINDOW = 0.05
LONGEST_WAIT = 1.5  # This is the server's default settleMs.
TERMINAL = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8"}


class QuietWindow:
    """Sends keys to a pty, and takes the screen as final once the output pauses."""

    def __init__(self, master: int) -> None:
        self._master = master
        self._terminal = Terminal(COLS, ROWS)
        self.output_at = 0.0

    def press(self, key: str) -> str:
        os.write(self._master, key.encode())
        return self.settle()

    def settle(self) -> str:
        deadline = time.monotonic() + LONGEST_WAIT
        while self._read(WINDOW) and time.monotonic() < deadline:
            pass
        return self._terminal.frame().text

    def wait_for(self, text: str) -> None:
        deadline = time.monotonic() + 30
        while text not in self._terminal.frame().text:
            if time.monotonic() > deadline:
                raise TimeoutError(f"{text!r} never appeared in:\n{self._terminal.frame().text}")
            self._read(WINDOW)

    def drain(self, key: str, until: bytes) -> None:
        """Send a key, and read without drawing until those bytes come."""
        os.write(self._master, key.encode())
        recent = b""
        while until not in recent:
            if not select.select([self._master], [], [], 30)[0]:
                raise TimeoutError(f"{until!r} never came")
            recent = recent[-len(until) :] + os.read(self._master, 2**16)

    def _read(self, timeout: float) -> bool:
        if not select.select([self._master], [], [], timeout)[0]:
            return False
        self.output_at = time.monotonic()
        if replies := self._terminal.feed(os.read(self._master, 2**16)):
            os.write(self._master, replies)
        return True


@contextmanager
def quiet_window(command: list[str], ready: str) -> Iterator[QuietWindow]:
    """Start an app on a new pty, and yield its driver once the screen shows `ready`."""
    with ExitStack() as cleanup:
        master, slave = os.openpty()
        cleanup.callback(os.close, master)
        cleanup.callback(os.close, slave)
        termios.tcsetwinsize(master, (ROWS, COLS))
        process = started(
            command,
            env={"PATH": os.environ["PATH"], **TERMINAL},
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        cleanup.enter_context(process)
        driver = QuietWindow(master)
        driver.wait_for(ready)
        driver.settle()
        yield driver
