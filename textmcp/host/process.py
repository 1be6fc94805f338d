"""A program on a pseudo-terminal.

Our copy of the terminal's app side stays open. That lets us ask whether input is still unread, and
keeps the last output readable. It also hides end of file, so a thread waits for the exit.
"""

import fcntl
import os
import secrets
import select
import signal
import subprocess
import termios
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from textmcp.errors import Code, TextmcpError
from textmcp.journal.model import Status

if TYPE_CHECKING:
    import psutil

MARKER = "TEXTMCP_SESSION"  # in the environment of all that the app starts, even of its daemons
GRACE = 0.5  # seconds from a request to end until SIGKILL
IUTF8 = getattr(termios, "IUTF8", 0x4000)
IFLAG, LFLAG = 0, 3


class Process:
    def __init__(
        self, command: Sequence[str], cwd: Path, env: dict[str, str], cols: int, rows: int
    ) -> None:
        self.marker = secrets.token_hex(8)
        self.master, self._slave = os.openpty()
        self.tty = os.ttyname(self._slave)
        os.set_blocking(self.master, False)
        self.resize(cols, rows)
        modes = termios.tcgetattr(self._slave)
        modes[IFLAG] |= IUTF8  # so that Backspace in a plain prompt erases a whole character
        termios.tcsetattr(self._slave, termios.TCSANOW, modes)
        try:
            self._child = subprocess.Popen(
                command,
                cwd=cwd,
                env=env | {MARKER: self.marker, "PWD": os.path.normpath(cwd)},
                stdin=self._slave,
                stdout=self._slave,
                stderr=self._slave,
                start_new_session=True,
                preexec_fn=_take_terminal,
            )
        except (OSError, ValueError, subprocess.SubprocessError) as error:
            os.close(self.master)
            os.close(self._slave)
            raise _start_failure(command, cwd, error) from error
        self.pid = self._child.pid
        self.exit_signal, notifier = os.pipe()  # readable once the process has ended
        threading.Thread(target=self._await_exit, args=[notifier], daemon=True).start()

    @property
    def status(self) -> Status | None:
        """How it ended, if it has."""
        code = self._child.returncode
        if code is None:
            return None
        if code >= 0:
            return Status("exited", str(code))
        names = {number.value: number.name for number in signal.Signals}
        return Status("killed", names.get(-code, f"signal {-code}"))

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
        termios.tcsetwinsize(self.master, (rows, cols))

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
        """End the process and all that it started, as closing a terminal would, but surely."""
        requests = (signal.SIGHUP, signal.SIGTERM, signal.SIGCONT)
        deadline = time.monotonic() + GRACE
        members = self._members()
        _send(members, requests)
        while any(map(_is_alive, members)) and time.monotonic() < deadline:
            self.read(2**16)  # an app cannot finish while its farewell is unread
            time.sleep(0.002)
        # A dying process may have started another.
        while members := list(filter(_is_alive, {*members, *self._members()})):
            _send(members, [signal.SIGKILL])
            if time.monotonic() > deadline + GRACE:
                break
            time.sleep(0.002)
        for descriptor in (self.master, self._slave, self.exit_signal):
            os.close(descriptor)

    def _members(self) -> list["psutil.Process"]:
        import psutil

        # Once the leader is gone, a process with its number is somebody else's.
        session = None if self.status and psutil.pid_exists(self.pid) else self.pid
        members = set()
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if os.getsid(pid) == session or process.environ().get(MARKER) == self.marker:
                    members.add(process)
        if not self.status:
            with suppress(psutil.Error):
                members.update(psutil.Process(self.pid).children(recursive=True))
        return list(members)

    def _local_modes(self) -> int:
        try:
            return int(termios.tcgetattr(self.master)[LFLAG])
        except termios.error:
            return termios.ICANON | termios.ECHO

    def _await_exit(self, notifier: int) -> None:
        self._child.wait()
        os.close(notifier)


def readable(descriptors: Sequence[int], timeout: float | None) -> list[int]:
    """Those that have data, or have been closed, within `timeout` seconds."""
    poller = select.poll()  # select fails in a process with over 1,024 open files
    for descriptor in descriptors:
        poller.register(descriptor, select.POLLIN)
    if timeout is not None and 0 < timeout < 0.001:  # poll counts in whole milliseconds
        time.sleep(timeout)
    milliseconds = None if timeout is None else max(int(timeout * 1000), 0)
    return [descriptor for descriptor, _ in poller.poll(milliseconds)]


def _take_terminal() -> None:
    """Runs in the child, between fork and exec."""
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    # A server started by nohup or with & would pass on that it ignores these.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGTSTP):
        signal.signal(number, signal.SIG_DFL)


def _send(processes: list["psutil.Process"], signals: Sequence[int]) -> None:
    import psutil

    for number in signals:
        for process in processes:
            with suppress(psutil.Error):
                process.send_signal(number)


def _is_alive(process: "psutil.Process") -> bool:
    import psutil

    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _start_failure(command: Sequence[str], cwd: Path, error: Exception) -> TextmcpError:
    if not cwd.is_dir():
        reason = f"the directory {cwd} does not exist"
    elif isinstance(error, FileNotFoundError):
        reason = "no such program. Check its name and PATH"
        if " " in command[0]:
            reason = "no such program. Give the command and each argument as separate words"
    else:
        reason = str(getattr(error, "strerror", None) or error)
    return TextmcpError(Code.START_FAILED, f"Cannot start {command[0]!r}: {reason}.")
