"""The person's own terminal: what they do in it, and the signals that reach us through it."""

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

from textmcp.actions.input import MAX_PASTE_CHARS
from textmcp.errors import Code, TextmcpError
from textmcp.terminal.decode import Input, InputDecoder, KeyInput, PasteInput, ReplyInput
from textmcp.terminal.frame import MAX_COLS, MAX_ROWS, MIN_COLS, MIN_ROWS

STDIN, STDOUT = 0, 1
STOP_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)

# All in seconds.
ESCAPE_TIMEOUT = 0.01  # a lone Escape might be the start of a sequence
SEQUENCE_TIMEOUT = 0.1  # for the rest of one that has surely begun
ANSWER_TIMEOUT = 0.5  # some terminals never answer

STATUS_QUERY, STATUS_ANSWER = b"\x1b[5n", b"\x1b[0n"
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
        self.flush_at: float | None = None  # when to stop waiting for the rest of a sequence
        self._signals = -1
        self._is_gone = False
        self._paste = ""
        self._unanswered = 0  # status queries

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
        return [STDIN, self._signals]

    @contextmanager
    def taken_over(self) -> Iterator[None]:
        """Have every key and signal come to `poll`."""
        with ExitStack() as undo:
            self._signals, notifier = os.pipe()
            undo.callback(os.close, self._signals)
            undo.callback(os.close, notifier)
            os.set_blocking(notifier, False)
            undo.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(notifier))
            for number in (signal.SIGWINCH, *STOP_SIGNALS):
                undo.callback(signal.signal, number, signal.signal(number, lambda *_: None))
            undo.callback(_set_line_settings, termios.tcgetattr(STDIN))
            tty.setraw(STDIN, termios.TCSADRAIN)
            undo.callback(self._discard_answers)
            yield

    def write(self, data: bytes) -> None:
        self._unanswered += data.count(STATUS_QUERY)
        while data:
            try:
                data = data[os.write(STDOUT, data) :]
            except BlockingIOError:  # an earlier program has left the terminal so
                select.select([], [STDOUT], [])
            except OSError:
                self.stop_signal, self._is_gone = signal.SIGHUP, True
                return

    def poll(self, timeout: float = 0) -> None:
        """Add to `events` what happens within `timeout`."""
        ready = select.select(self.descriptors, [], [], max(timeout, 0))[0]
        for number in os.read(self._signals, 256) if self._signals in ready else b"":
            if number in STOP_SIGNALS:
                self.stop_signal = number
            elif number == signal.SIGWINCH:
                self.events.append(Resized())
        if STDIN in ready:
            self._read()
        elif self.flush_at and time.monotonic() >= self.flush_at:
            self.flush_at = None
            self._queue(self.decoder.flush())

    def _read(self) -> None:
        data = b""
        with suppress(OSError):
            data = os.read(STDIN, 2**16)
        if not data:
            self.stop_signal, self._is_gone = signal.SIGHUP, True
            return
        events = self.decoder.feed(data)
        are_keys = all(isinstance(event, KeyInput) for event in events)
        typed = b"".join(event.raw for event in events)
        if are_keys and not self.decoder.modes.bracketed_paste and BARE_PASTE.fullmatch(typed):
            events = [PasteInput(typed, typed.decode().replace("\r", "\n"))]
        self._queue(events)
        timeout = ESCAPE_TIMEOUT if data.endswith(b"\x1b") else SEQUENCE_TIMEOUT
        self.flush_at = time.monotonic() + timeout if self.decoder.pending else None

    def _queue(self, events: list[Input]) -> None:
        for event in events:
            if isinstance(event, ReplyInput):  # the app has had its answer from our emulator
                if event.raw == STATUS_ANSWER:
                    self._unanswered = max(self._unanswered - 1, 0)
            elif isinstance(event, PasteInput):
                self._paste += event.text
                while event.complete and (text := self._paste[:MAX_PASTE_CHARS]):
                    self._paste = self._paste[MAX_PASTE_CHARS:]
                    self.events.append(PasteInput(b"", text))
            else:
                self.events.append(event)

    def _discard_answers(self) -> None:
        """A terminal answers in order. After its answer to a last query, none is on its way."""
        self.write(STATUS_QUERY)
        deadline = time.monotonic() + ANSWER_TIMEOUT
        while self._unanswered and not self._is_gone:
            if (left := deadline - time.monotonic()) <= 0:
                break
            self.poll(left)


def _set_line_settings(settings: list[int | list[bytes | int]]) -> None:
    with suppress(termios.error):  # the terminal has gone
        termios.tcsetattr(STDIN, termios.TCSADRAIN, settings)
