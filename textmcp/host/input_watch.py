"""This module detects when a program reads its terminal's input, and when it changes the terminal's
modes, such as echo.

`read -s` turns echo off, reads a line that is waiting, and turns echo on again, all in a few
microseconds, so no look at the terminal's modes would catch it. Linux leaves a trace, though.
Setting the modes wakes whatever waits to write on the program's side of the terminal, and a read
wakes whatever waits to write on ours. An edge-triggered epoll keeps both, in the order in which
they first happened. The program's own writes wake its side too, but they name EPOLLOUT, and so
they pass by a watch for EPOLLWRNORM alone.

An epoll drops an event if the side is not writable when it is asked, as the program's is not during
one of its writes. So it is best asked when the program is quiet, and not after each output.
"""

import select
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

if sys.platform != "win32":
    import fcntl
    import termios

# The program set the terminal's modes, or it read. `unknown` stands for events that can't be told.
Act = Literal["modes", "read", "unknown"]

MAX_LOOKS = 100  # This bounds the looks at a program that goes on reading meanwhile.
WRITE_TIME = 5  # A write of the program's has this many milliseconds to end.


class InputWatch:
    """An `InputWatch` records the order in which a program reads from its terminal and changes the
    terminal's modes.

    That shows whether it read a line with echo off, as for a password.
    """

    def __init__(self, master: int, slave: int) -> None:
        self.is_closed = False
        self._master, self._slave = master, slave
        self._is_on = False
        self._acts: list[Act] = []
        if sys.platform == "linux":
            self._epoll: select.epoll | None = None

    def start(self) -> None:
        """Begin recording the program's reads and mode changes, and discard any earlier ones."""
        if sys.platform == "linux" and self._epoll is None:
            with suppress(OSError):  # Without a free descriptor, the acts are unknown.
                self._epoll = select.epoll()
                self._epoll.register(self._slave, select.EPOLLWRNORM | select.EPOLLET)
                self._epoll.register(self._master, select.EPOLLOUT | select.EPOLLET)
        self._new_acts()
        self._is_on, self._acts = True, []

    def stop(self) -> None:
        self._is_on = False

    @property
    def is_ready(self) -> bool:
        """Tell whether `take` can be called now without losing an event.

        Events can be lost while the program is in the middle of writing to its terminal.
        """
        if self.is_closed:
            return False
        return sys.platform != "linux" or self._poll(select.POLLOUT, WRITE_TIME)

    def take(self) -> tuple[list[Act], int]:
        """Return the program's reads and mode changes since the last call, in order, and the number
        of input bytes that it has not read yet.

        While the terminal is in line mode, only whole lines count as unread.
        """
        acts = self._acts + self._new_acts()
        self._acts = []
        for _ in range(MAX_LOOKS):
            unread, more = self._unread(), self._new_acts()
            acts += more
            if more in ([], ["unknown"]):
                break
        return acts, unread

    @contextmanager
    def writing(self, data: bytes) -> Iterator[None]:
        """Wrap textmcp's write of `data` to the terminal, so that it is not recorded as a read.

        The kernel raises the same epoll event for our write as for a read by the program.
        """
        if not self._is_on:
            yield
            return
        waiting = self._unread()
        self._acts += self._new_acts()
        yield
        acts, unread = self._new_acts(), self._unread()
        has_shrunk = unread < waiting
        if has_shrunk:
            acts += self._new_acts()  # The program may have set the modes just before it read.
        if has_shrunk and "modes" not in acts:
            self._acts += acts  # It has read an earlier line while we wrote.
        elif not data.endswith((b"\r", b"\n")) or unread:
            self._acts += [act for act in acts if act != "read"]
        elif "modes" in acts and "modes" not in self._acts:
            self._acts.append("unknown")  # The line has been read, and our write hides when.
        else:
            self._acts += acts

    def close(self) -> None:
        self.is_closed, self._is_on = True, False
        if sys.platform == "linux" and self._epoll:
            self._epoll.close()

    def _new_acts(self) -> list[Act]:
        if sys.platform == "linux" and self._epoll:
            self._poll(select.POLLOUT, WRITE_TIME)
            return ["modes" if side == self._slave else "read" for side, _ in self._epoll.poll(0)]
        return ["unknown"]

    def _unread(self) -> int:
        if sys.platform == "linux":  # A poll lets the kernel pass on what was just written.
            self._poll(select.POLLIN, 0)
        with suppress(OSError):
            return int(struct.unpack("i", fcntl.ioctl(self._slave, termios.FIONREAD, bytes(4)))[0])
        return 0

    def _poll(self, event: int, milliseconds: int) -> bool:
        poller = select.poll()
        poller.register(self._slave, event)
        return bool(poller.poll(milliseconds))
