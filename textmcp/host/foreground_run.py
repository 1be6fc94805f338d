"""This module runs an app directly in the user's terminal, and restores the terminal afterwards.

The app joins textmcp's process group, so that the user's shell treats both as one job. On ctrl+z
the app stops first, and then textmcp does. If no shell with job control started textmcp, the kernel
would drop the app's SIGTSTP and leave the app waiting for a SIGCONT. In that case the app gets a
separate group, which can be stopped, and textmcp resumes it at once. If the clock or random seed is
fixed, textmcp also traces the app.
"""

import os
import signal
import termios
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from textmcp.host import linux, own_terminal
from textmcp.host.foreground_job import ForegroundJob
from textmcp.host.keeper import spawn
from textmcp.host.own_terminal import LineSettings
from textmcp.host.pinning_hooks import PinningHooks, traced_environment
from textmcp.host.pins import CannotPin, Pins
from textmcp.host.process import LFLAG, make_probe, readable
from textmcp.terminal.resets import RESET_ALL

if TYPE_CHECKING:
    from textmcp.host.linux.pinning.tracer import Tracer

Warn = Callable[[str, str], None]  # It takes a level and a message.

KEYBOARD_SIGNALS = (signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP)  # These are for the app.
ACCESS_SIGNALS = (signal.SIGTTIN, signal.SIGTTOU)  # The job used the terminal from the background.
END_SIGNALS = (signal.SIGHUP, signal.SIGTERM)
GRACE = 1.0  # The app has this many seconds to end after one of END_SIGNALS.


def run_in_foreground(
    command: list[str], cwd: Path, env: dict[str, str], pins: Pins | None, warn: Warn
) -> int:
    """Run `command` in the user's terminal until it ends, and return its exit code.

    If a signal ended the app or told textmcp to end, return the negative of that signal's number.

    This raises OSError if the app cannot be started, and must be called on the main thread.
    """
    if not pins:
        return _run(command, cwd, env, None)
    try:
        linux.require_tracing()
        from textmcp.host.linux.pinning.tracer import Tracer

        return _run(command, cwd, traced_environment(env, pins), Tracer(pins, warn))
    except CannotPin as cause:
        with closing(PinningHooks(pins, str(cause), command, cwd, env)) as hooks:
            warn("warning", hooks.warning)
            code = _run(hooks.command, cwd, hooks.env, None)
            for problem in hooks.take_problems():
                warn("warning", problem)
            return code


def _run(command: list[str], cwd: Path, env: dict[str, str], tracer: "Tracer | None") -> int:
    with ExitStack() as cleanup:
        terminal = None
        with suppress(OSError):  # We may have no terminal, as in CI.
            terminal = cleanup.enter_context(closing(UserTerminal()))

        def prepare() -> None:
            for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these.
                signal.signal(number, signal.SIG_DFL)
            if terminal:
                terminal.enter_as_app()

        caught = (signal.SIGCHLD, *KEYBOARD_SIGNALS, *ACCESS_SIGNALS, *END_SIGNALS)
        signals = cleanup.enter_context(own_terminal.signals_as_bytes(*caught))
        app = spawn(command, str(cwd), env, prepare, tracer)
        return ForegroundApp(app, tracer, terminal).wait(signals)


class UserTerminal:
    """A `UserTerminal` lends the user's terminal to an app, and restores it when the app stops or
    ends.
    """

    def __init__(self) -> None:
        self.descriptor = os.open("/dev/tty", os.O_RDWR)
        self.name = next(map(os.ttyname, filter(os.isatty, range(3))), "/dev/tty")
        is_ours = own_terminal.is_in_foreground(self.descriptor)
        self.app_has_own_group = is_ours and not own_terminal.has_job_control()
        # Raw settings are not the user's, but those of the shell's line editor or of a pager that
        # we are piped to. To put them back later would spoil the terminal.
        settings = own_terminal.line_settings(self.descriptor)
        self._settings = settings if is_ours and not _is_raw(settings) else None
        self._is_shared = not os.isatty(1)

    def is_raw(self) -> bool:
        return _is_raw(own_terminal.line_settings(self.descriptor))

    def enter_as_app(self) -> None:
        """Move the calling process into a new foreground process group, if no shell provides job
        control.

        Call this in the app's process, between fork and exec.
        """
        if self.app_has_own_group:
            os.setpgid(0, 0)
            own_terminal.give_terminal(self.descriptor, os.getpgrp())
            for number in (signal.SIGTSTP, *ACCESS_SIGNALS):
                signal.signal(number, signal.SIG_DFL)

    def suspend(self) -> None:
        """Stop textmcp and return the terminal to the shell, until the shell continues the job."""
        apps_settings = self._restore_settings()
        own_terminal.suspend_to_shell(self.descriptor)
        # An app that was stopped without tidying up will not set the terminal up again either.
        is_ours = own_terminal.is_in_foreground(self.descriptor)
        if apps_settings and is_ours and not self.is_raw():
            own_terminal.set_line_settings(self.descriptor, apps_settings)

    def take_back(self, *, was_killed: bool) -> None:
        """Make textmcp the terminal's foreground again after the app has ended, and reset the
        terminal if the app left it in raw mode.
        """
        if self.app_has_own_group or self._is_abandoned():
            own_terminal.give_terminal(self.descriptor, os.getpgrp())
        if (was_killed or not self._is_shared) and self._restore_settings():
            with suppress(OSError):
                os.write(self.descriptor, RESET_ALL.encode())

    def close(self) -> None:
        if self.app_has_own_group:  # It took the terminal even if its exec then failed.
            own_terminal.give_terminal(self.descriptor, os.getpgrp())
        os.close(self.descriptor)

    def _restore_settings(self) -> LineSettings | None:
        """Restore the terminal's termios settings from before the app started.

        Return the settings that the app had left if those were raw mode, and otherwise None.
        """
        if not (self._settings and own_terminal.is_in_foreground(self.descriptor)):
            return None
        found = own_terminal.line_settings(self.descriptor)
        own_terminal.set_line_settings(self.descriptor, self._settings)
        return found if _is_raw(found) else None

    def _is_abandoned(self) -> bool:
        """Tell whether the terminal's foreground group has ended, as when a shell was killed."""
        try:
            os.killpg(os.tcgetpgrp(self.descriptor), 0)
        except OSError as error:
            return isinstance(error, ProcessLookupError)
        return False


class ForegroundApp:
    """A `ForegroundApp` watches over an app that runs in the user's terminal.

    It passes SIGHUP and SIGTERM on to the app, and suspends textmcp when the app is suspended.
    """

    def __init__(self, pid: int, tracer: "Tracer | None", terminal: UserTerminal | None) -> None:
        self._pid = pid
        self._tracer = tracer
        self._terminal = terminal
        self._job: ForegroundJob | None = None
        if terminal:
            probe = make_probe(os.getpid(), pid, terminal.name, terminal.descriptor, bool(tracer))
            self._job = ForegroundJob(pid, probe, terminal.is_raw)
        self._wants_terminal = False
        self._end_signal = 0  # This signal told us to end, if any has.
        self._kill_at: float | None = None

    def wait(self, signals: int) -> int:
        """Wait until the app ends. Return its exit code, or the negative of the number of the
        signal that ended it.

        `signals` is a descriptor that yields a byte for each signal that reaches us.
        """
        while (status := self._reap()) is None:
            due = self._kill_at or (self._job and self._job.next_look)
            if readable([signals], due - time.monotonic() if due else None):
                for number in os.read(signals, 4096):
                    self._take_signal(number)
            if self._kill_at:
                if time.monotonic() >= self._kill_at:
                    self._send(signal.SIGKILL)
                    self._kill_at += GRACE
            elif self._job and time.monotonic() >= self._job.next_look:
                self._follow_stop(self._job)
        if self._terminal:
            self._terminal.take_back(was_killed=status < 0)
        return -self._end_signal or status

    def _reap(self) -> int | None:
        """Handle each child process that has stopped or ended, without blocking.

        Return the app's exit code (negative for a signal), or None if the app has not ended.
        """
        changes = []  # All are collected first, since a traced thread may stop again at once.
        with suppress(ChildProcessError):
            awaited = -1 if self._tracer else self._pid
            while (change := os.waitpid(awaited, os.WNOHANG | os.WUNTRACED))[0]:
                changes.append(change)
        outcome = None
        for tid, status in changes:
            has_stopped = self._tracer.see(tid, status) if self._tracer else os.WIFSTOPPED(status)
            if tid == self._pid and not os.WIFSTOPPED(status):
                outcome = os.waitstatus_to_exitcode(status)
            elif has_stopped and self._job:
                self._job.look()
        return outcome

    def _take_signal(self, number: int) -> None:
        if number in ACCESS_SIGNALS:
            self._wants_terminal = True
        elif number in END_SIGNALS and not self._end_signal:
            self._end_signal, self._kill_at = number, time.monotonic() + GRACE
            self._send(number)
            self._send(signal.SIGCONT)

    def _follow_stop(self, job: ForegroundJob) -> None:
        job.look()
        terminal = self._terminal
        if not (job.is_suspended and terminal):
            return
        if terminal.app_has_own_group:
            with suppress(OSError):
                own_terminal.give_terminal(terminal.descriptor, os.getpgid(self._pid))
        # After `bg` the app stops for want of the terminal, which `fg` may have brought by now.
        elif not (self._wants_terminal and own_terminal.is_in_foreground(terminal.descriptor)):
            terminal.suspend()
        job.resume()
        self._wants_terminal = False

    def _send(self, number: int) -> None:
        with suppress(OSError):
            os.kill(self._pid, number)


def _is_raw(settings: LineSettings | None) -> bool:
    return bool(settings and not settings[LFLAG] & termios.ICANON)
