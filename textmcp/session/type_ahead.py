"""This module tracks text that is typed before the program reads it, since it may be a password.

A line is `open` while it is typed, and `queued` in the terminal from its Enter on. Once the program
has read or discarded the line, it becomes part of a `Reading`. That is checked for passwords when
the program has had a moment to draw.

In virtual time, keys may also be sent faster than the program draws. Such a line is kept here too,
until the program has had the time to echo it.
"""

import re
import time
from collections import deque

from textmcp.journal.events import Event
from textmcp.redaction.in_streams import BREAK
from textmcp.redaction.password_entry.password_prompts import (
    ECHO_SECONDS,
    InputContext,
    asks_for_password,
    has_echoed,
    is_unchanged,
)
from textmcp.redaction.password_entry.password_tracker import PasswordTracker, is_shown_as_dots
from textmcp.redaction.password_entry.typed_before_prompt import EDITING, Reading, passwords_in
from textmcp.redaction.password_entry.typed_line import ERASERS, MAX_FOLLOWED, Line, erased
from textmcp.session.echo_wait import app_seconds, await_echo, may_echo_later
from textmcp.session.keyboard import INTERRUPTS
from textmcp.session.listener import Keystroke
from textmcp.session.running_app import App

MAX_OUTPUT = 2**15  # At least so many characters of output are kept from before a look.
MAX_QUEUED = 100  # More lines than these are a pasted text.

_SEQUENCE = re.compile(BREAK)


class TypeAhead:
    """A `TypeAhead` tracks typed lines until the program reads them, and redacts any passwords."""

    def __init__(self, app: App, passwords: PasswordTracker) -> None:
        self._app = app
        self._passwords = passwords
        self._process = app.process
        self._watch = app.process.input_watch
        self._open: Line | None = None
        self._queued: deque[Line] = deque()
        self._readings: deque[Reading] = deque()
        self._batch: list[Line] = []  # These were queued with `_queued`, but have been read.
        self._is_watching = False  # Until then, the open line may be read as it is typed.
        self._acts: list[str] = []
        self._output = ""  # This was drawn since the batch's first key.
        self._unechoed: deque[tuple[str, Line]] = deque()  # These characters await their echo.
        # The last output event may still grow, so this says how much of it has been seen.
        self._seen_seq = 0
        self._seen_length = 0
        self._looked_at = 0.0  # This is on the app's own clock.
        # The program has not had the time to echo these. Each says if silence makes it a password.
        self._undrawn: dict[Line, bool] = {}

    @property
    def is_undecided(self) -> bool:
        """Tell whether some typed lines have yet to be checked for passwords by `review`."""
        return bool(
            self._undrawn or ((self._queued or self._readings) and not self._watch.is_closed)
        )

    def expect_echo(self, line: Line, *, must_show: bool) -> None:
        """Redact the password tracker's `line` if the app goes on to echo it as dots.

        With `must_show`, also redact it if the app does not echo it at all.
        """
        self._undrawn[line] = must_show

    def awaits_echo(self) -> bool:
        """Tell whether a line looks like a password, but more virtual time may bring its echo."""
        self._look()
        return any(
            self._may_be_drawn(reading) and passwords_in(reading, self._context())
            for reading in self._readings
        )

    def add_input(
        self, stroke: Keystroke, event: Event | None, step: int, context: InputContext
    ) -> None:
        """Update the tracked lines for a key or a paste that is about to be sent to the app.

        Pass the input to the `PasswordTracker` first.
        """
        self._looked_at = context.at
        is_echoed = not (self._process.is_raw or context.hides_lines)
        is_taken_at_once = not is_echoed and (context.frame.alt_screen or context.is_surely_secret)
        if stroke.data in INTERRUPTS:  # The terminal drops its waiting input at these.
            self._open = None
            self._queued.clear()
        elif is_taken_at_once and not (self._open and self._open.is_echoed):
            self._open = None
        elif stroke.data in ERASERS and self._open:
            self._open.text = erased(self._open.text, stroke.data)
        elif stroke.text is not None and not stroke.data.startswith(b"\x1b"):
            is_known = stroke.is_secret or self._passwords.is_midway
            self._type("" if is_known else stroke.text, event, step, context, is_echoed=is_echoed)
        if stroke.data.endswith((b"\r", b"\n")):
            self._enter(is_echoed=is_echoed)
        elif stroke.data == b"\t":  # In a form, it leads to the next field.
            self._enter(is_echoed=False)

    def add_output(self, data: bytes, event: Event | None) -> None:
        """Keep the app's output as evidence, and note where it echoes the typed lines.

        `event` is the journal's event that ends with `data`, or None if that was not journaled.
        """
        self._look_for_undrawn()
        if not (self._open or self._queued or self._readings):
            return
        start = self._seen_length if event and event.seq == self._seen_seq else 0
        text = event.text[start:] if event else data.decode(errors="replace")
        self._seen_seq = event.seq if event else 0
        self._seen_length = start + len(text) if event else 0
        echoes = self._find_echoes(text)
        for offset, line in echoes.items():
            if event and not text[offset].isspace():
                line.echo.setdefault(event.seq, set()).add(start + offset)
        if self._unechoed or echoes:
            # Keys that arrived just as an editor took over were echoed by it, not by the terminal.
            if self._watch.is_closed or self._process.is_raw or EDITING.search(text):
                self._unechoed.clear()
            else:
                text = "".join(char for offset, char in enumerate(text) if offset not in echoes)
        self._output += text
        for reading in self._readings:
            reading.output = (reading.output + text)[: 4 * MAX_OUTPUT]
        if len(self._output) > 2 * MAX_OUTPUT:
            self.review()
            self._output = self._output[-MAX_OUTPUT:]

    def review(self, *, is_final: bool = False) -> None:
        """Find out which typed lines the program has read, and redact those that were passwords.

        A line is judged only after the program has had time to echo it, or at once with `is_final`.
        """
        self._look()
        while self._readings:
            is_early = time.monotonic() <= self._readings[0].looked_at + ECHO_SECONDS
            if not is_final and (is_early or self._may_be_drawn(self._readings[0])):
                break
            self._judge(self._readings.popleft())
        self._review_undrawn(is_final=is_final)

    def conclude(self, *, is_typing_on: bool = True) -> None:
        """Redact any passwords among the typed lines that the program has read by now.

        Call this before a key is sent or a step is stored. If a line looks like a password, this
        waits a moment for the program to echo it, which would show that it is none. In virtual time
        the verdict is put off instead, unless `is_typing_on` says that the line may go on now.
        """
        if self._open and not self._is_watching:
            if self._process.has_unread_input:
                self._start_watching()
            else:
                self._open = None
                self._output = ""
        self.review()
        if self._readings:
            await_echo(self._app, self._is_cleared)
            is_unfinished = any(reading.is_unfinished for reading in self._readings)
            is_due = not any(map(self._may_be_drawn, self._readings))
            if (is_unfinished and is_typing_on) or (
                is_due and (is_unfinished or self._has_suspicion())
            ):
                self._judge_all()
        line = self._open
        if (
            line
            and line.is_echoed
            and not self._queued
            and asks_for_password(self._context(), line.text)
        ):
            self._adopt_open()

    def _may_be_drawn(self, reading: Reading) -> bool:
        return may_echo_later(self._app, reading.read_after)

    def _look_for_undrawn(self) -> None:
        for line in list(self._undrawn):
            context = self._context()
            assert line.first_context
            if line.name or has_echoed(line.first_context, context, line.text):
                del self._undrawn[line]
            elif line is not self._passwords.line and is_shown_as_dots(line, context):
                del self._undrawn[line]
                self._passwords.redact_unechoed(line, context)

    def _review_undrawn(self, *, is_final: bool) -> None:
        """Redact each line in `_undrawn` that the program has taken, and failed to echo in time."""
        for line in list(self._undrawn):
            first = line.first_context
            assert first
            if not is_final and may_echo_later(self._app, first.at):
                continue
            must_show, context = self._undrawn.pop(line), self._context()
            # If the typing is still in that field, the tracker judges whatever the app has drawn.
            is_answered = line is self._passwords.line and not is_unchanged(first, context)
            may_be_unread = not (is_final or self._watch.is_closed or first.focus == "unknown")
            is_unread = may_be_unread and self._process.has_unread_input
            if must_show and not (line.name or is_answered or is_unread):
                self._passwords.redact_unechoed(line, context)

    def _is_cleared(self) -> bool:
        """Tell whether no line looks like a password any more, or the app has ended."""
        return bool(self._app.ended) or not self._has_suspicion()

    def _has_suspicion(self) -> bool:
        return any(passwords_in(reading, self._context()) for reading in self._readings)

    def _type(
        self, text: str, event: Event | None, step: int, context: InputContext, *, is_echoed: bool
    ) -> None:
        parts = re.split(r"\r\n?|\n", text[:MAX_FOLLOWED])
        for index, part in enumerate(parts):
            if index:
                self._enter(is_echoed=is_echoed)
            line = self._open = self._open or Line(first_context=context)
            if part and len(line.text) < MAX_FOLLOWED:
                line.extend(part, step, context)
                # In a paste of several lines, a password is found by its value.
                if event and part == text:
                    line.unredacted_inputs.append((event, text))
                self._unechoed.extend((char, line) for char in part if is_echoed)
            line.is_echoed |= is_echoed
        if is_echoed:
            self._start_watching()

    def _enter(self, *, is_echoed: bool) -> None:
        """Move the line being typed to the queue of lines that the program has yet to read.

        An empty line is queued too if the terminal echoed it, since it also answers a prompt.
        """
        line = self._open or Line(is_echoed=is_echoed)
        self._open = None
        if (line.text or is_echoed) and len(self._queued) < MAX_QUEUED:
            self._queued.append(line)
            self._start_watching()

    def _start_watching(self) -> None:
        if not self._is_watching:
            self._watch.start()
            self._is_watching = True
            self._acts = []

    def _find_echoes(self, text: str) -> dict[int, Line]:
        """Find where the app's output `text` echoes typed characters, even among other output.

        Return a map from the offset of each echo to the line in which its character was typed.
        """
        if not self._unechoed:
            return {}
        drawn = _SEQUENCE.sub(lambda found: "\0" * len(found[0]), text)
        position = max(drawn.rfind("".join(char for char, _ in self._unechoed)), 0)
        echoes = {}
        while self._unechoed and (position := drawn.find(self._unechoed[0][0], position)) >= 0:
            echoes[position] = self._unechoed.popleft()[1]
            position += 1
        return echoes

    def _look(self) -> None:
        """Check which typed lines the program has read or discarded, and queue them for review."""
        read_after, self._looked_at = self._looked_at, app_seconds(self._app)
        if not (self._is_watching and self._watch.is_ready):
            return
        acts, unread = self._watch.take()
        is_raw, hides_lines = self._process.is_raw, self._process.hides_lines
        self._acts = list(dict.fromkeys([*self._acts, *acts]))
        taken = self._take_queued(unread, is_raw=is_raw)
        # Only a program that takes single keys can read a line that has had no Enter.
        has_taken_keys = is_raw or (self._acts == ["modes", "read"] and not taken)
        is_unfinished = False
        if self._open and has_taken_keys and not (self._queued or unread):
            taken.append(self._open)
            self._open = None
            is_unfinished = is_raw
        if taken:
            self._batch += taken
            now = time.monotonic()
            reading = Reading(
                taken, self._acts, self._batch, self._output, now, is_raw, is_unfinished, read_after
            )
            if reading.suspects:
                self._readings.append(reading)
        if self._batch and not self._queued:
            self._batch = []
            # The program may have begun to show the open line already.
            self._output = self._output.rpartition("\n")[2] if self._open else ""
        is_partly_read = unread < sum(map(_byte_size, self._queued)) and "read" in self._acts
        if taken or not is_partly_read:  # The next reading begins here.
            self._acts = ["modes"] if is_raw or hides_lines else []
        if hides_lines and self._open and not self._queued:
            self._adopt_open()
        if not (self._open or self._queued):
            self._is_watching = False
            self._watch.stop()
            if not self._readings:
                self._unechoed.clear()

    def _take_queued(self, unread: int, *, is_raw: bool) -> list[Line]:
        """Remove and return the queued lines that the program has read or discarded.

        `unread` is the number of bytes that are still in the terminal's input queue.
        """
        if not self._acts:
            return []
        waiting = sum(map(_byte_size, self._queued))
        if self._open and is_raw:
            waiting += len(self._open.text)
        taken = []
        while self._queued and waiting - _byte_size(self._queued[0]) >= unread:
            taken.append(self._queued.popleft())
            waiting -= _byte_size(taken[-1])
        return taken

    def _adopt_open(self) -> None:
        """Hand the half-typed line to the password tracker, as its prompt has now appeared."""
        line, self._open = self._open, None
        self._judge_all()  # Passwords are numbered in the order in which they were typed.
        if line and line.text:
            self._passwords.continue_early(line, self._context())

    def _judge_all(self) -> None:
        while self._readings:
            self._judge(self._readings.popleft())

    def _judge(self, reading: Reading) -> None:
        context = self._context()
        lines = passwords_in(reading, context)
        unfinished = lines.pop() if reading.is_unfinished and reading.lines[-1] in lines else None
        self._passwords.redact_early(lines, is_asked_again=reading.is_asked_again(context))
        if unfinished:
            self._passwords.continue_early(unfinished, context)

    def _context(self) -> InputContext:
        """Return the app's current screen and echo modes.

        The focused widget is left out, since the app can't be asked for it while its output is
        being read.
        """
        frame, process = self._app.terminal.frame(), self._process
        if self._watch.is_closed:
            return InputContext(frame)
        return InputContext(frame, process.hides_lines, process.hides_keys)


def _byte_size(line: Line) -> int:
    """Return the least number of bytes that a line and its Enter take up in the terminal's queue.

    Keys that type no text are not counted, so an unread line is never mistaken for one that was
    read.
    """
    return len(line.text.encode(errors="replace")) + 1
