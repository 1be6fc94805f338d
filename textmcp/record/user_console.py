"""The person's own terminal: what they do in it, and the signals that reach us through it.

We hold the terminal only while we are the shell's foreground job. Otherwise the app draws in the
emulator alone, and the terminal is painted from there when we get it back.
"""

import os
import re
import select
import signal
import termios
import time
import tty
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from textmcp.actions.send_input import MAX_PASTE_CHARS
from textmcp.core.errors import Code, TextmcpError
from textmcp.core.frame import MAX_COLS, MAX_ROWS, MIN_COLS, MIN_ROWS
from textmcp.host import own_terminal
from textmcp.record import terminal_handover
from textmcp.record.restore_guard import Guard
from textmcp.terminal.emulator import Terminal
from textmcp.terminal.input.decoder import Input, InputDecoder, KeyInput, PasteInput, ReplyInput

STDIN, STDOUT = 0, 1
STOP_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)

# All in seconds.
ESCAPE_TIMEOUT = 0.01  # a lone Escape might be the start of a sequence
SEQUENCE_TIMEOUT = 0.1  # for the rest of one that has surely begun
ANSWER_TIMEOUT = 0.5  # some terminals never answer
FOREGROUND_CHECK = 0.02  # no signal tells a running job that `fg` has given it the terminal

STATUS_QUERY, STATUS_ANSWER = b"\x1b[5n", b"\x1b[0n"
CURSOR_QUERY, CURSOR_ANSWER = b"\x1b[6n", re.compile(rb"\x1b\[(\d+);(\d+)R")
# An app that does not ask for bracketed paste gets a paste as keys, but more than anyone types.
BARE_PASTE = re.compile(rb"[^\x00-\x08\x0a-\x0c\x0e-\x1f\x7f]{200,}")


@dataclass(frozen=True)
class Resized:
    """The window has a new size."""


Event = Input | Resized


class Console:
    def __init__(self, command: str = "record") -> None:
        if not (os.isatty(STDIN) and os.isatty(STDOUT)):
            raise TextmcpError(
                Code.BAD_ARGUMENT,
                f"{command} needs a terminal as its input and output. To drive an app from a"
                " script, use `textmcp serve` or `textmcp.Session`.",
            )
        self.events: deque[Event] = deque()
        self.decoder = InputDecoder()
        self.stop_signal: int | None = None
        self.is_asked_to_suspend = False  # by a SIGTSTP that was sent to us, not to the app
        self._flush_at: float | None = None  # when to stop waiting for the rest of a sequence
        self._mirrored: Terminal | None = None
        self._persons_settings: own_terminal.LineSettings | None = None  # while we hold it
        self._signals = -1
        self._is_gone = False
        self._paste = ""
        self._guard: Guard | None = None  # while we hold it
        self._unanswered = 0  # status queries
        self._cursor_queries = 0  # that are unanswered
        self._last_written = b""  # A query may be split between two writes.

    @property
    def size(self) -> tuple[int, int] | None:
        """The window's, within what a session can have. None if the terminal does not know."""
        with suppress(OSError):
            cols, rows = os.get_terminal_size(STDOUT)
            if cols and rows:
                return min(max(cols, MIN_COLS), MAX_COLS), min(max(rows, MIN_ROWS), MAX_ROWS)
        return None

    @property
    def descriptors(self) -> list[int]:
        return [STDIN, self._signals] if self._is_held else [self._signals]

    @property
    def next_poll(self) -> float | None:
        """When to call `poll` even if none of the descriptors is readable."""
        return self._flush_at if self._is_held else time.monotonic() + FOREGROUND_CHECK

    @property
    def _is_held(self) -> bool:
        return self._persons_settings is not None

    @contextmanager
    def taken_over(self) -> Iterator[None]:
        """Have every key and signal come to `poll`."""
        with ExitStack() as undo:
            caught = (signal.SIGWINCH, signal.SIGTSTP, signal.SIGCONT, *STOP_SIGNALS)
            self._signals = undo.enter_context(own_terminal.signals_as_bytes(*caught))
            # These would stop us halfway if the shell took the terminal while we were using it.
            for number in (signal.SIGTTIN, signal.SIGTTOU):
                undo.enter_context(own_terminal.handling(number, signal.SIG_IGN))
            undo.callback(self._give_back)
            self._take_if_foreground()
            yield

    def mirror(self, terminal: Terminal) -> None:
        """Clear the screen for the output that `terminal` draws, which is to come to `write`."""
        self._mirrored = terminal
        self.write(terminal_handover.opening(terminal.rows))
        self.events.append(Resized())  # the window may have changed while we loaded

    def suspend(self) -> None:
        """Return the person to their shell until it continues us. Without one, just go on."""
        self._give_back()
        self.is_asked_to_suspend = False
        # What was typed after ctrl+z was meant for the shell, and must not reach the app.
        self.events.clear()
        with own_terminal.handling(signal.SIGCONT, signal.SIG_DFL):
            own_terminal.suspend_to_shell(STDIN)
        self._take_if_foreground()

    def write(self, data: bytes) -> None:
        if not self._is_held:
            return
        written = self._last_written + data
        self._last_written = written[1 - len(STATUS_QUERY) :]
        self._unanswered += written.count(STATUS_QUERY)
        self._cursor_queries += written.count(CURSOR_QUERY)
        while data:
            try:
                data = data[os.write(STDOUT, data) :]
            except BlockingIOError:  # an earlier program has left the terminal so
                select.select([], [STDOUT], [])
            except OSError:
                self.stop_signal, self._is_gone = signal.SIGHUP, True
                return

    def poll(self) -> None:
        """Add to `events` what has happened since the last call."""
        ready = select.select(self.descriptors, [], [], 0)[0]
        for number in os.read(self._signals, 256) if self._signals in ready else b"":
            if number in STOP_SIGNALS:
                self.stop_signal = number
            elif number == signal.SIGWINCH:
                self.events.append(Resized())
            elif number == signal.SIGTSTP:
                self.is_asked_to_suspend = True
            elif number == signal.SIGCONT:  # After a SIGSTOP, the shell has used the terminal.
                self._give_back()
                ready = []
        if not self._is_held:
            self._take_if_foreground()
        elif STDIN in ready:
            self._read()
        elif self._flush_at and time.monotonic() >= self._flush_at:
            self._flush_at = None
            self._queue(self.decoder.flush())

    def _take_if_foreground(self) -> None:
        if not own_terminal.is_in_foreground(STDIN):
            return
        try:
            settings = termios.tcgetattr(STDIN)
            tty.setraw(STDIN, termios.TCSANOW)
            raw_settings = termios.tcgetattr(STDIN)
        except termios.error:
            self.stop_signal, self._is_gone = signal.SIGHUP, True
            return
        self._persons_settings = settings
        self._guard = Guard(STDOUT, raw_settings, settings)
        if terminal := self._mirrored:
            size = self.size or (terminal.cols, terminal.rows)
            self.write(terminal_handover.reopening(terminal, *size))
            if size != (terminal.cols, terminal.rows):  # Only the foreground job is told of that.
                self.events.append(Resized())

    def _give_back(self) -> None:
        if self._persons_settings is None:
            return
        if self._mirrored:
            self.write(terminal_handover.closing(self._mirrored))
        self._discard_answers()
        if own_terminal.is_in_foreground(STDIN):
            own_terminal.set_line_settings(STDIN, self._persons_settings)
        if self._guard:
            self._guard.dismiss()
        self._persons_settings = self._guard = None

    def _read(self) -> None:
        data = b""
        with suppress(OSError):
            data = os.read(STDIN, 2**16)
        if not data:
            if own_terminal.is_in_foreground(STDIN):
                self.stop_signal, self._is_gone = signal.SIGHUP, True
            else:  # The shell has taken the terminal, because a launcher of ours has stopped.
                self._give_back()
            return
        events = self.decoder.feed(data)
        are_keys = all(isinstance(event, KeyInput) for event in events)
        typed = b"".join(event.raw for event in events)
        if are_keys and not self.decoder.modes.bracketed_paste and BARE_PASTE.fullmatch(typed):
            events = [PasteInput(typed, typed.decode().replace("\r", "\n"))]
        self._queue(events)
        timeout = ESCAPE_TIMEOUT if data.endswith(b"\x1b") else SEQUENCE_TIMEOUT
        self._flush_at = time.monotonic() + timeout if self.decoder.pending else None

    def _queue(self, events: list[Input]) -> None:
        for event in events:
            if isinstance(event, ReplyInput):
                self._take_answer(event.raw)
            elif isinstance(event, PasteInput):
                self._paste += event.text
                while event.complete and (text := self._paste[:MAX_PASTE_CHARS]):
                    self._paste = self._paste[MAX_PASTE_CHARS:]
                    self.events.append(PasteInput(b"", text))
            else:
                self.events.append(event)

    def _take_answer(self, answer: bytes) -> None:
        """Count it off and drop it, since the app has had its answer from our emulator."""
        if answer == STATUS_ANSWER:
            self._unanswered = max(self._unanswered - 1, 0)
        elif position := CURSOR_ANSWER.fullmatch(answer):
            if self._cursor_queries:
                self._cursor_queries -= 1
            elif position[1] == b"1":  # Nobody has asked, so this is F3 with a modifier.
                self.events += InputDecoder().feed(b"\x1b[13;%b~" % position[2])

    def _discard_answers(self) -> None:
        """A terminal answers in order. After its answer to a last query, none is on its way."""
        if own_terminal.is_in_foreground(STDIN):
            self.write(STATUS_QUERY)
        deadline = time.monotonic() + ANSWER_TIMEOUT
        while self._unanswered and not self._is_gone and own_terminal.is_in_foreground(STDIN):
            if (left := deadline - time.monotonic()) <= 0:
                break
            if select.select([STDIN], [], [], left)[0]:
                self._read()
        self._unanswered = self._cursor_queries = 0
