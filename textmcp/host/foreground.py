"""A pinned program in the user's own terminal, with this process as its tracer."""

import os
import signal
import subprocess
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from textmcp.host import linux
from textmcp.host.hooks import Untraced, traced_environment
from textmcp.host.pins import CannotPin, Pins

Warn = Callable[[str, str], None]  # takes a level and a message
JOB_CONTROL = (signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)


def call_pinned(command: list[str], cwd: Path, env: dict[str, str], pins: Pins, warn: Warn) -> int:
    """As subprocess.call."""
    try:
        linux.require_tracing()
        return _call_traced(command, cwd, traced_environment(env, pins), pins, warn)
    except CannotPin as cause:
        with closing(Untraced(pins, str(cause), command, cwd, env)) as untraced:
            warn("warning", untraced.warning)
            return subprocess.call(command, cwd=cwd, env=untraced.env)


def _call_traced(command: list[str], cwd: Path, env: dict[str, str], pins: Pins, warn: Warn) -> int:
    from textmcp.host.keeper import spawn
    from textmcp.host.linux.pinning.tracer import Tracer

    def restore_signals() -> None:
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # which Python ignores
            signal.signal(number, signal.SIG_DFL)

    tracer = Tracer(pins, warn)
    app = spawn(command, str(cwd), env, restore_signals, tracer)
    # The app can't take a signal while its tracer is stopped. So it stops first, and we follow.
    for number in (*JOB_CONTROL, signal.SIGQUIT):
        signal.signal(number, signal.SIG_IGN)
    while True:
        tid, status = os.waitpid(-1, 0)
        has_stopped = tracer.see(tid, status)
        if tid == app and not os.WIFSTOPPED(status):
            return os.waitstatus_to_exitcode(status)
        if tid == app and has_stopped:
            signal.raise_signal(signal.SIGSTOP)
