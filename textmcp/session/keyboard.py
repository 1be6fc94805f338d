"""Sending input at the pace at which the app takes it.

Apps tell typing from pasting, and Escape from Alt, by what arrives together, and a key may move the
focus for the next. So each waits until the app has done with the one before, as if it had a call
of its own. Only a long timer is not waited out, since it may be waiting for that very key.
"""

import time
from collections.abc import Callable, Sequence

from textmcp.errors import Code, TextmcpError
from textmcp.session.app import App
from textmcp.session.listener import Keystroke
from textmcp.session.watcher import Watcher
from textmcp.settle.judge import Stage
from textmcp.terminal.keys import Key, encode_key, encode_paste

# All in seconds.
PATIENCE = 1.5  # for an app to take one input, unless the call says otherwise
LEAST_PATIENCE = 0.25  # a call that does not wait for its frame still sends its keys one by one
LEISURE = 8.0  # a longer run of letters, or of one key, waits only until each has been read
ENTER_GAP = 0.035  # some apps take an Enter that follows text more closely for part of a paste
BRIEFLY = 0.05

ESCAPE = b"\x1b"
INTERRUPT_KEYS = ("ctrl+c", "ctrl+z", "ctrl+\\")
INTERRUPTS = (b"\x03", b"\x1a", b"\x1c")


class Keyboard:
    def __init__(self, app: App, watcher: Watcher) -> None:
        self._app, self._watcher = app, watcher
        self._last = Keystroke(b"")

    def press(
        self, keys: Sequence[Key], patience: float = PATIENCE, *, secret: bool = False
    ) -> None:
        app, began = self._app, time.monotonic()
        for key in set(keys):
            encode_key(key, app.terminal.modes)  # all are checked before any is sent
        memory = self._watcher.memory
        is_restless = memory.is_over_input(began) and not memory.at_rest

        def stroke(index: int) -> Keystroke:
            key = keys[index]
            data = encode_key(key, app.terminal.modes)
            return Keystroke(data, key.text, secret, is_enter=key.name == "enter")

        def awaited(index: int) -> Stage | None:
            last, key = keys[index - 1], keys[index]
            if str(key) in INTERRUPT_KEYS:  # meant for an app that is at work
                return None
            if last.name in ("enter", "escape"):  # the app may change course
                return Stage.IDLE
            is_run = bool(last.text and key.text) or last == key
            is_long = (time.monotonic() - began) * len(keys) > LEISURE * index
            if (is_run and is_long) or (last.text and (is_restless or not app.process.is_raw)):
                return Stage.UNREADY
            return Stage.WORKING if is_restless else Stage.UNSURE if is_run else Stage.TIMING

        self._pace(len(keys), stroke, awaited, patience)

    def report(self, reports: Sequence[bytes]) -> None:
        """Send input that is no key of ours, such as the mouse reports of a double click."""
        strokes = [Keystroke(data, is_enter=data == b"\r") for data in reports]
        self._pace(len(strokes), strokes.__getitem__, lambda _: Stage.WORKING, PATIENCE)

    def paste(self, text: str) -> None:
        self._await_last(PATIENCE)
        self.send(Keystroke(encode_paste(text, self._app.terminal.modes), text.rstrip("\r\n")))

    def send(self, stroke: Keystroke) -> None:
        """At once, as a person's own key is."""
        app = self._app
        self._watcher.expect_answer("escape" if stroke.data == ESCAPE else "input")
        self._last = stroke
        for listener in app.listeners:
            listener.on_input(stroke)
        if stroke.data in INTERRUPTS and not app.wait(self._is_read, BRIEFLY):
            app.process.discard_unread_input()  # a full queue would hold the interrupt back
        self._write(stroke.data)

    def _pace(
        self,
        count: int,
        stroke: Callable[[int], Keystroke],
        awaited: Callable[[int], Stage | None],
        patience: float,
    ) -> None:
        """Send inputs one by one. Once the app falls behind, the rest are type-ahead."""
        app, keeps_up, is_reading = self._app, True, True
        per_key = max(patience, LEAST_PATIENCE)
        self._await_last(per_key)
        for index in range(count):
            if index and is_reading:
                if (stage := awaited(index)) and keeps_up:
                    keeps_up = self._watcher.await_stage(stage, per_key).stage >= stage
                    is_reading = self._is_read()
                else:
                    is_reading = app.wait(self._is_read, BRIEFLY if stage is None else per_key)
            if not app.deadline.leaves(patience):
                message = f"Only {index} of {count} inputs were sent in the time of one call."
                raise TextmcpError(Code.TIMEOUT, f"{message} Send fewer in a call, or use paste.")
            if (next_stroke := stroke(index)).is_enter and is_reading:
                self._leave_gap(per_key if keeps_up else 0)
            self.send(next_stroke)

    def _await_last(self, patience: float) -> None:
        """An earlier call may not have waited for its input to be taken."""
        watcher = self._watcher
        if watcher.memory.is_over_input(time.monotonic()):
            return
        if self._last.data == ESCAPE:
            watcher.await_stage(Stage.IDLE, patience)
        elif self._last.text:
            watcher.await_stage(Stage.WORKING, LEAST_PATIENCE)

    def _leave_gap(self, patience: float) -> None:
        app, watcher = self._app, self._watcher
        is_after_text = self._last.text is not None or self._last.data[:1] >= b" "
        if not (is_after_text and app.process.is_raw):
            return
        if not watcher.memory.is_over_input(time.monotonic()):
            watcher.await_stage(Stage.WORKING, patience)
        taken = watcher.memory.first_ready
        app.wait(lambda: False, ENTER_GAP - (time.monotonic() - taken.at if taken else 0))

    def _write(self, data: bytes) -> None:
        app, sent = self._app, 0

        def has_moved() -> bool:
            nonlocal sent
            written = app.process.write(data[sent : sent + 2**16])
            sent += written
            return written > 0 or app.ended is not None

        has_moved()
        while sent < len(data) and not app.ended:
            if not (app.deadline.leaves(0) and app.wait(has_moved, PATIENCE)):
                message = (
                    f"The app is not reading its input: {sent} of {len(data)} bytes were sent."
                )
                raise TextmcpError(Code.TIMEOUT, f"{message} Press ctrl+c, or call reload.")

    def _is_read(self) -> bool:
        return not self._app.process.has_unread_input or self._app.ended is not None
