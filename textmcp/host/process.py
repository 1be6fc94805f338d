"""A program on a pseudo-terminal, under its keeper.

Our copy of the terminal's app side stays open. That lets us ask whether input is still unread, and
keeps the last output readable. It also hides end of file, so it is the keeper that tells the exit.
"""

import errno
import fcntl
import marshal
import os
import select
import signal
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from textmcp.errors import Code, TextmcpError
from textmcp.host import darwin, linux
from textmcp.host.linux.procfs import ProcProbe
from textmcp.host.probe import MARKER, Probe
from textmcp.journal.model import Status
from textmcp.terminal.modes import CELL_HEIGHT, CELL_WIDTH

if sys.platform != "win32":  # where reading a journal loads the actions, for their traits
    import termios

KEEPER = [sys.executable, "-I", "-S", str(Path(__file__).with_name("keeper.py"))]
IMPORT_ROOT = str(Path(__file__).parents[2])
IFLAG, LFLAG = 0, 3


class Process:
    def __init__(
        self, command: Sequence[str], cwd: Path, env: dict[str, str], cols: int, rows: int
    ) -> None:
        if "\0" in "".join([*command, *env, *env.values()]) or "=" in "".join(env):
            raise _start_failure(command, cwd, errno.EINVAL)
        marker, has_proc = os.urandom(8).hex(), linux.has_proc()
        with ExitStack() as resources:
            self._open_terminal(resources, cols, rows)
            self._start_keeper(resources)
            order = {
                "command": list(command),
                "cwd": str(cwd),
                "env": env | {MARKER: marker, "PWD": os.path.normpath(cwd)},
                "tty": self.tty,
                "marker": None if has_proc else marker,
                "path": [*map(str, sys.path), IMPORT_ROOT],
            }
            self._channel.sendall(marshal.dumps(order))
            outcome, self.pid = self._read_report()
            if outcome != "started":
                raise _start_failure(command, cwd, self.pid)
            self._resources = resources.pop_all()
        self.probe = self._probe(has_proc)

    @property
    def exit_signal(self) -> int:
        """A descriptor that is readable once the process has ended."""
        return self._channel.fileno()

    def await_exit(self) -> Status:
        outcome, code = self._read_report()
        if outcome != "ended":  # its keeper was killed, so nobody else would end it
            code = -signal.SIGKILL
            with suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)
        names = {number.value: number.name for number in signal.Signals}
        killed = Status("killed", names.get(-code, f"signal {-code}"))
        return killed if code < 0 else Status("exited", str(code))

    def read(self, limit: int) -> bytes:
        """The output that is waiting, up to `limit` bytes."""
        chunks, size = [], 0
        with suppress(OSError):
            while size < limit and (chunk := os.read(self.master, limit - size)):
                chunks.append(chunk)
                size += len(chunk)
        return b"".join(chunks)

    def write(self, data: bytes) -> int:
        """Write as much as the terminal has room for."""
        try:
            return os.write(self.master, data)
        except OSError:
            return 0

    def resize(self, cols: int, rows: int) -> None:
        pixels = cols * CELL_WIDTH, rows * CELL_HEIGHT  # as the emulator answers when asked
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, cols, *pixels))

    @property
    def has_unread_input(self) -> bool:
        # FIONREAD can miss what was just written. A poll first lets the kernel pass it on.
        return bool(readable([self._slave], 0))

    def discard_unread_input(self) -> None:
        with suppress(termios.error):
            termios.tcflush(self._slave, termios.TCIFLUSH)

    @property
    def is_raw(self) -> bool:
        """Whether the app takes keys one by one, rather than as lines."""
        return not self._local_modes() & termios.ICANON

    @property
    def hides_lines(self) -> bool:
        """Whether the app reads a line without echo, as password prompts do."""
        return self._local_modes() & (termios.ICANON | termios.ECHO) == termios.ICANON

    def end(self) -> None:
        """End the process and all that it started."""
        self._resources.close()

    def _open_terminal(self, resources: ExitStack, cols: int, rows: int) -> None:
        self.master, self._slave = os.openpty()
        resources.callback(os.close, self.master)
        resources.callback(os.close, self._slave)
        self.tty = os.ttyname(self._slave)
        os.set_blocking(self.master, False)
        self.resize(cols, rows)
        modes = termios.tcgetattr(self._slave)
        # So that Backspace in a plain prompt erases a whole character.
        modes[IFLAG] |= getattr(termios, "IUTF8", 0x4000)
        termios.tcsetattr(self._slave, termios.TCSANOW, modes)

    def _start_keeper(self, resources: ExitStack) -> None:
        self._channel, theirs = socket.socketpair()
        resources.enter_context(self._channel)
        with theirs:
            self._keeper = subprocess.Popen(
                KEEPER, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, start_new_session=True
            )
        resources.callback(self._dismiss_keeper)

    def _probe(self, has_proc: bool) -> Probe:
        if has_proc:
            return ProcProbe(self._keeper.pid, self.pid, self.tty)
        from textmcp.host.portable import PortableProbe  # psutil is slow to import

        return PortableProbe(self._keeper.pid, self.pid, self.master)

    def _dismiss_keeper(self) -> None:
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_WR)
        while True:
            self.read(2**16)  # an app cannot finish while its farewell is unread
            ready = readable([self.exit_signal, self.master], None)
            if self.exit_signal in ready and not self._read_report()[0]:
                break
        self._keeper.wait()

    def _read_report(self) -> tuple[str, int]:
        """The keeper's next line, byte by byte so that none of a later one is taken."""
        line = b""
        with suppress(OSError):
            while (byte := self._channel.recv(1)) not in (b"", b"\n"):
                line += byte
        word, _, number = line.decode().partition(" ")
        return word, int(number or errno.ECHILD)

    def _local_modes(self) -> int:
        try:
            return int(termios.tcgetattr(self.master)[LFLAG])
        except termios.error:
            return termios.ICANON | termios.ECHO


def readable(descriptors: Sequence[int], timeout: float | None) -> list[int]:
    """Those that have data, or have been closed, within `timeout` seconds."""
    poller = select.poll()  # select fails in a process with over 1,024 open files
    for descriptor in descriptors:
        poller.register(descriptor, select.POLLIN)
    if timeout is not None and 0 < timeout < 0.001:  # poll counts in whole milliseconds
        time.sleep(timeout)
    milliseconds = None if timeout is None else max(int(timeout * 1000), 0)
    return [descriptor for descriptor, _ in poller.poll(milliseconds)]


def peer_pid(connection: socket.socket) -> int | None:
    """The process at the other end of a Unix socket, where the system tells."""
    ask = {"linux": linux.peer_pid, "darwin": darwin.peer_pid}.get(sys.platform)
    with suppress(OSError):
        return ask(connection) if ask else None
    return None


def _start_failure(command: Sequence[str], cwd: Path, cause: int) -> TextmcpError:
    if not os.path.isdir(cwd):  # noqa: PTH112 (Path.is_dir raises on some names)
        reason = f"the directory {cwd} does not exist"
    elif cause == errno.EINVAL:
        reason = "its command or environment holds a null character, or a variable's name an ="
    elif cause != errno.ENOENT:
        reason = os.strerror(cause)
    elif " " in command[0]:
        reason = "no such program. Give the command and each argument as separate words"
    else:
        reason = "no such program. Check its name and PATH"
    return TextmcpError(Code.START_FAILED, f"Cannot start {command[0]!r}: {reason}.")
