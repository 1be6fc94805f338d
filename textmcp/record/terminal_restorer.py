"""This module restores the person's terminal if textmcp is killed while that is in raw mode."""

import marshal
import os
import subprocess
import sys

from textmcp.host.own_terminal import LineSettings
from textmcp.terminal.resets import RESET_ALL

# This program's input ends when textmcp dies. The shell may be quicker to set the terminal up for
# its prompt, and those settings must stay.
PROGRAM = """
import marshal, os, sys, termios
raw, original, resets = marshal.loads(sys.stdin.buffer.read())
if termios.tcgetattr(1) == raw:
    termios.tcsetattr(1, termios.TCSANOW, original)
os.write(1, resets)
"""


class RestoreGuard:
    """A `RestoreGuard` runs a small process that resets the terminal if textmcp dies.

    `raw` holds the terminal's current termios settings, and `original` the settings to put back.
    """

    def __init__(self, terminal: int, raw: LineSettings, original: LineSettings) -> None:
        read_end, self._write_end = os.pipe()
        os.write(self._write_end, marshal.dumps((raw, original, RESET_ALL.encode())))
        # In a session of its own, it outlives `kill -9 %1` and is not subject to job control.
        with os.fdopen(read_end, "rb") as pipe:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", PROGRAM],
                stdin=pipe,
                stdout=terminal,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    def dismiss(self) -> None:
        """End the guard's process without letting it touch the terminal."""
        self._process.kill()
        self._process.wait()
        os.close(self._write_end)
