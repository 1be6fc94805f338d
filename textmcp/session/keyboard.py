"""Sending input at the pace at which the app takes it.

Apps tell typing from pasting, and Escape from Alt, by what arrives together. So each key waits
until the one before it has been read.
"""

import time
from collections.abc import Callable, Sequence

from textmcp.errors import Code, TextmcpError
from textmcp.redaction.secrets import MIN_PASSWORD_LENGTH
from textmcp.session.app import App
from textmcp.session.prompts import asks_for_password, has_echoed_as_dots
from textmcp.terminal.keys import Key, encode_key, encode_paste

# All in seconds.
PATIENCE = 1.5  # for an app to take one input; after that the rest is sent as type-ahead
CALL_LIMIT = 45.0  # clients commonly give up at 60
ENTER_GAP = 0.035  # some apps take an Enter that follows text more closely for part of a paste
BRIEFLY = 0.05

MAX_RUN = 1000  # characters
INTERRUPT_KEYS = ("ctrl+c", "ctrl+z", "ctrl+\\")
INTERRUPTS = (b"\x03", b"\x1a", b"\x1c")


class Keyboard:
    def __init__(self, app: App) -> None:
        self._app = app
        self._last = b""
        self._burst = 0  # characters typed in a row
        self._line = self._run = ""  # the plain text since the last Enter, and since any other key
        self._is_in_dots = False
        self._at_prompt: bool | None = None  # as it was when this line's typing began

    def press(self, keys: Sequence[Key], *, typing: bool = False, secret: bool = False) -> None:
        app = self._app
        for key in set(keys):
            encode_key(key, app.terminal.modes)  # all are checked before any is sent
        self.forget_prompt()

        def send(index: int) -> None:
            key = keys[index]
            if key.name == "enter":
                self._before_enter()
            self.send(encode_key(key, app.terminal.modes), key.text, secret=secret)
            self._burst = self._burst + 1 if typing and key.text else 0

        def wait_before(index: int) -> bool:
            if str(keys[index]) in INTERRUPT_KEYS:  # meant for an app that is at work
                return app.wait(self._is_read, BRIEFLY)
            if keys[index - 1].name in ("enter", "escape"):  # the app may change course
                return app.settle(PATIENCE).state != "busy"
            return app.wait(self._is_read if typing else app.is_ready, PATIENCE)

        self._pace(len(keys), send, wait_before)

    def report(self, reports: Sequence[bytes]) -> None:
        """Send input that types nothing, such as mouse reports."""
        app = self._app
        self._pace(
            len(reports),
            lambda i: self.send(reports[i]),
            lambda _: app.wait(app.is_ready, PATIENCE),
        )

    def paste(self, text: str) -> None:
        self.forget_prompt()
        self.send(encode_paste(text, self._app.terminal.modes), text.rstrip("\r\n"))
        self._burst = len(text)

    def send(self, data: bytes, text: str | None = None, *, secret: bool = False) -> None:
        """Send one input. `text` is what it types, if anything."""
        app = self._app
        if self._last == b"\x1b" and not app.settler.at_rest:
            app.settle(PATIENCE)
        if text is None:
            self._end_run()
        app.stimulate(is_escape=data == b"\x1b")
        self._last = data
        self._journal(data, text, secret=secret)
        if data in INTERRUPTS and not app.wait(self._is_read, BRIEFLY):
            app.process.discard_unread_input()  # a full queue would hold the interrupt back
        self._write(data)

    def _journal(self, data: bytes, text: str | None, *, secret: bool = False) -> None:
        if text is None:
            self._at_prompt = None
        elif self._at_prompt is None:
            self._at_prompt = self.is_at_password_prompt()
        at_prompt = not secret and (bool(self._at_prompt) or self._app.process.hides_lines)
        hidden = text if secret or at_prompt else None
        if text is None:
            self._line = "" if data == b"\r" else self._line
        elif hidden is None:
            self._line, self._run = (self._line + text)[-MAX_RUN:], (self._run + text)[-MAX_RUN:]
        self._app.recorder.add_input(data, hidden, at_prompt=at_prompt)

    def _write(self, data: bytes) -> None:
        app, sent = self._app, 0

        def has_moved() -> bool:
            nonlocal sent
            written = app.process.write(data[sent : sent + 2**16])
            sent += written
            return written > 0 or app.ended is not None

        deadline = time.monotonic() + CALL_LIMIT
        has_moved()
        while sent < len(data) and not app.ended:
            if not app.wait(has_moved, PATIENCE) or time.monotonic() > deadline:
                message = (
                    f"The app is not reading its input: {sent} of {len(data)} bytes were sent."
                )
                raise TextmcpError(Code.TIMEOUT, f"{message} Press ctrl+c, or call reload.")

    def _pace(
        self, count: int, send: Callable[[int], None], wait_before: Callable[[int], bool]
    ) -> None:
        """Send inputs one by one, for as long as the app keeps up."""
        deadline, keeps_up = time.monotonic() + CALL_LIMIT, True
        for index in range(count):
            keeps_up = keeps_up and (index == 0 or wait_before(index))
            if time.monotonic() > deadline:
                message = f"Only {index} of {count} inputs were sent in {CALL_LIMIT:g} s."
                raise TextmcpError(Code.TIMEOUT, f"{message} Send fewer in a call, or use paste.")
            send(index)

    def _before_enter(self) -> None:
        app = self._app
        if self._burst > 1 and app.process.is_raw:
            app.wait(app.is_ready, PATIENCE)
            app.wait(lambda: False, app.settler.stimulus.at + ENTER_GAP - time.monotonic())
        self._end_run()
        app.pump()
        app.recorder.end_line(app.terminal.frame())

    def _is_read(self) -> bool:
        return not self._app.process.has_unread_input or self._app.ended is not None

    def forget_prompt(self) -> None:
        """Look for a password prompt anew at the next text."""
        self._at_prompt = None

    def is_at_password_prompt(self) -> bool:
        return self._is_in_dots or asks_for_password(self._app, self._line)

    def notice_dots(self) -> None:
        """A field that has echoed what it was given as dots is for a password, whatever it says."""
        if len(self._run) >= MIN_PASSWORD_LENGTH and has_echoed_as_dots(self._app, self._run):
            secrets = self._app.recorder.secrets
            secrets.learn(self._run, secrets.new_password_name(), typed=True)
            self._run, self._is_in_dots = "", True

    def _end_run(self) -> None:
        """The next key may take typed text off the screen, so the journal must see it first."""
        app = self._app
        if self._run:
            app.wait(lambda: app.is_ready() or app.is_interrupted(), BRIEFLY * 4)
            self.notice_dots()
            app.recorder.commit(app.terminal.frame())
        self._run, self._is_in_dots = "", False
