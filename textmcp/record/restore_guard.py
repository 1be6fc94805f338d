"""A small process that restores the person's terminal if textmcp is killed while it holds it."""

import marshal
import os
import subprocess
import sys

from textmcp.host.own_terminal import LineSettings
from textmcp.terminal.resets import RESET_ALL

# Its input ends when we die. The shell may be quicker to set the terminal up for its prompt, and
# those settings must stay.
PROGRAM = """
import marshal, os, sys, termios
ours, persons, resets = marshal.loads(sys.stdin.buffer.read())
if termios.tcgetattr(1) == ours:
    termios.tcsetattr(1, termios.TCSANOW, persons)
os.write(1, resets)
"""


class Guard:
    def __init__(self, terminal: int, ours: LineSettings, persons: LineSettings) -> None:
        """`ours` are the terminal's present settings, and `persons` those to put back."""
        theirs, self._lifeline = os.pipe()
        os.write(self._lifeline, marshal.dumps((ours, persons, RESET_ALL.encode())))
        # In a session of its own, it outlives `kill -9 %1` and is not subject to job control.
        with os.fdopen(theirs, "rb") as order:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", PROGRAM],
                stdin=order,
                stdout=terminal,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    def dismiss(self) -> None:
        self._process.kill()
        self._process.wait()
        os.close(self._lifeline)
