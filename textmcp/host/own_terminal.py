"""This module controls the terminal that textmcp itself runs in, as opposed to the app's
pseudo-terminal.

It also suspends textmcp to the user's shell, as ctrl+z does.
"""

import os
import signal
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

LineSettings = list[Any]  # termios.tcgetattr returns these.


def is_in_foreground(terminal: int) -> bool:
    """Tell whether textmcp is the terminal's foreground job, and so may read it and set
    its modes.
    """
    try:
        return os.tcgetpgrp(terminal) == os.getpgrp()
    except OSError:  # It has gone or is not our controlling terminal, so no job control applies.
        return True


def has_job_control() -> bool:
    """Tell whether SIGTSTP, the signal of ctrl+z, would suspend textmcp's process group.

    The kernel drops that signal where no shell could continue the group, as under `ssh -t` or
    `docker run`, and a shell has it ignored inside `$(...)`. To find out, we fork a child that
    sends itself the signal.
    """
    if not (child := os.fork()):
        try:
            signal.raise_signal(signal.SIGTSTP)
        finally:
            os._exit(0)
    if has_stopped := os.WIFSTOPPED(os.waitpid(child, os.WUNTRACED)[1]):
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    return has_stopped


def suspend_to_shell(terminal: int) -> None:
    """Suspend textmcp until the shell continues it. Without job control, return at once.

    A shell takes the terminal back only when its own child stops, which may be a launcher of ours.
    So if we are the foreground job, all of that job is stopped, as ctrl+z would stop it. Otherwise
    our process group may be that of a test runner or an agent, and must get no signal.
    """
    try:
        foreground = os.tcgetpgrp(terminal)
    except OSError:  # It is not our controlling terminal, so no shell there could continue us.
        return
    if signal.getsignal(signal.SIGTSTP) == signal.SIG_IGN:
        return
    with handling(signal.SIGTSTP, signal.SIG_DFL):
        if foreground == os.getpgrp():
            os.killpg(foreground, signal.SIGTSTP)
        else:
            signal.raise_signal(signal.SIGTSTP)


def give_terminal(terminal: int, group: int) -> None:
    """Make the process group `group` the terminal's foreground job, even if textmcp is in the
    background.
    """
    with handling(signal.SIGTTOU, signal.SIG_IGN), suppress(OSError):
        os.tcsetpgrp(terminal, group)


def line_settings(terminal: int) -> LineSettings | None:
    with suppress(termios.error):  # The terminal has gone.
        return termios.tcgetattr(terminal)
    return None


def set_line_settings(terminal: int, settings: LineSettings) -> None:
    # To wait for the output to drain could be cut short by a signal, or never end after ctrl+s.
    with suppress(termios.error):  # The terminal has gone.
        termios.tcsetattr(terminal, termios.TCSANOW, settings)


@contextmanager
def handling(number: int, handler: Any) -> Iterator[None]:
    """Install `handler` for the signal `number` during the `with` block, then restore
    the old one.
    """
    previous = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, previous)


@contextmanager
def signals_as_bytes(*numbers: int) -> Iterator[int]:
    """Catch the signals `numbers`, and yield a pipe from which to read them, one byte per signal.

    A signal that textmcp already ignores stays ignored, as nohup and shells expect.
    """
    signals, notifier = os.pipe()
    os.set_blocking(notifier, False)
    previous_notifier = signal.set_wakeup_fd(notifier, warn_on_full_buffer=False)
    previous = {
        number: signal.signal(number, lambda *_: None)
        for number in numbers
        if number == signal.SIGCHLD or signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield signals
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        signal.set_wakeup_fd(previous_notifier)
        os.close(notifier)
        os.close(signals)
