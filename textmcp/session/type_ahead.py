"""Following text that is typed before the program reads it, since it may be a password.

A line is `open` while it is typed, and `queued` in the terminal from its Enter on. Once it has left
the terminal it is part of a `Reading`, which is judged when the program has had a moment to draw.
"""

import re
import time
from collections import deque
from contextlib import suppress

from textmcp.core.errors import TextmcpError
from textmcp.journal.events import Event
from textmcp.redaction.early_passwords import EDITING, Reading, passwords_in
from textmcp.redaction.in_streams import BREAK
from textmcp.redaction.password_prompts import ECHO_TIME, Scene, asks_for_password
from textmcp.redaction.passwords import PasswordTracker
from textmcp.redaction.typed_line import ERASERS, MAX_FOLLOWED, Line, erased
from textmcp.session.keyboard import INTERRUPTS
from textmcp.session.listener import Keystroke
from textmcp.session.running_app import App

MAX_OUTPUT = 2**15  # characters that are kept, at least, from before a look
MAX_QUEUED = 100  # lines; more than that are a pasted text

_SEQUENCE = re.compile(BREAK)


class TypeAhead:
    def __init__(self, app: App, passwords: PasswordTracker) -> None:
        self._app, self._passwords = app, passwords
        self._process, self._watch = app.process, app.process.input_watch
        self._open: Line | None = None
        self._queued: deque[Line] = deque()
        self._readings: deque[Reading] = deque()
        self._batch: list[Line] = []  # those that waited with the queued ones, and have left
        self._is_watching = False  # Until then, the open line may be read as it is typed.
        self._acts: list[str] = []
        self._output = ""  # since the batch's first key
        self._unechoed: deque[tuple[str, Line]] = deque()  # each character that awaits its echo
        self._seen = (0, 0)  # the last output event, and its length at the time

    @property
    def is_undecided(self) -> bool:
        """Whether a later review may find a password, even if nothing more is typed or drawn."""
        return bool(self._queued or self._readings) and not self._watch.is_closed

    def add_input(self, stroke: Keystroke, event: Event | None, step: int, scene: Scene) -> None:
        """Call just before the input is sent, once the tracker has seen it."""
        is_echoed = not (self._process.is_raw or scene.hides_lines)
        is_taken_at_once = not is_echoed and (scene.frame.alt_screen or scene.is_surely_secret)
        if stroke.data in INTERRUPTS:  # The terminal drops its waiting input at these.
            self._open = None
            self._queued.clear()
        elif is_taken_at_once and not (self._open and self._open.is_echoed):
            self._open = None
        elif stroke.data in ERASERS and self._open:
            self._open.text = erased(self._open.text, stroke.data)
        elif stroke.text is not None and not stroke.data.startswith(b"\x1b"):
            is_known = stroke.is_secret or self._passwords.is_midway
            self._type("" if is_known else stroke.text, event, step, scene, is_echoed=is_echoed)
        if stroke.data.endswith((b"\r", b"\n")):
            self._enter(is_echoed=is_echoed)
        elif stroke.data == b"\t":  # In a form, it leads to the next field.
            self._enter(is_echoed=False)

    def add_output(self, data: bytes, event: Event | None) -> None:
        """`event` ends with `data`, if the journal keeps that."""
        if not (self._open or self._queued or self._readings):
            return
        start = self._seen[1] if event and event.seq == self._seen[0] else 0
        text = event.text[start:] if event else data.decode(errors="replace")
        self._seen = (event.seq, start + len(text)) if event else (0, 0)
        echoes = self._find_echoes(text)
        for offset, line in echoes.items() if event else ():
            if not text[offset].isspace():
                line.echo.setdefault(self._seen[0], set()).add(start + offset)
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
        """Look at the terminal, and judge the readings that are old enough, or all of them."""
        self._look()
        while self._readings and (is_final or time.monotonic() > self._readings[0].at + ECHO_TIME):
            self._judge(self._readings.popleft())

    def conclude(self) -> None:
        """Decide what can be decided, before another key is sent or a step is stored."""
        if self._open and not self._is_watching:
            if self._process.has_unread_input:
                self._start_watching()
            else:
                self._open, self._output = None, ""
        self.review()
        if self._readings:
            with suppress(TextmcpError):  # A cancelled call has typed it all the same.
                self._app.wait(self._is_answered, ECHO_TIME)  # The program may yet show the line.
            if self._has_suspicion() or any(reading.is_unfinished for reading in self._readings):
                self._judge_all()
        line = self._open
        if (
            line
            and line.is_echoed
            and not self._queued
            and asks_for_password(self._scene(), line.text)
        ):
            self._adopt_open()

    def _is_answered(self) -> bool:
        return bool(self._app.ended) or not self._has_suspicion()

    def _has_suspicion(self) -> bool:
        return any(passwords_in(reading, self._scene()) for reading in self._readings)

    def _type(
        self, text: str, event: Event | None, step: int, scene: Scene, *, is_echoed: bool
    ) -> None:
        parts = re.split(r"\r\n?|\n", text[:MAX_FOLLOWED])
        for index, part in enumerate(parts):
            if index:
                self._enter(is_echoed=is_echoed)
            line = self._open = self._open or Line(first=scene)
            if part and len(line.text) < MAX_FOLLOWED:
                line.extend(part, step, scene)
                # In a paste of several lines, a password is found by its value.
                line.inputs += [(event, text)] if event and part == text else []
                self._unechoed.extend((char, line) for char in part if is_echoed)
            line.is_echoed |= is_echoed
        if is_echoed:
            self._start_watching()

    def _enter(self, *, is_echoed: bool) -> None:
        """An empty line is queued too, since it answers one prompt."""
        line, self._open = self._open or Line(is_echoed=is_echoed), None
        if (line.text or is_echoed) and len(self._queued) < MAX_QUEUED:
            self._queued.append(line)
            self._start_watching()

    def _start_watching(self) -> None:
        if not self._is_watching:
            self._watch.start()
            self._is_watching, self._acts = True, []

    def _find_echoes(self, text: str) -> dict[int, Line]:
        """Return where `text` has the terminal's echo. The program's output may come between."""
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
        """Find out which lines have left the terminal since the last look."""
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
            self._open, is_unfinished = None, is_raw
        if taken:
            self._batch += taken
            now = time.monotonic()
            reading = Reading(
                taken, self._acts, self._batch, self._output, now, is_raw, is_unfinished
            )
            self._readings += [reading] if reading.suspects else []
        if self._batch and not self._queued:
            # The program may have begun to show the open line already.
            self._batch, self._output = [], self._output.rpartition("\n")[2] if self._open else ""
        is_partly_read = unread < sum(map(_size, self._queued)) and "read" in self._acts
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
        """Remove the first lines of the queue, as far as the later ones account for `unread`."""
        sizes = list(map(_size, self._queued))
        left = sum(sizes) + (len(self._open.text) if self._open and is_raw else 0)
        taken = []
        for size in sizes if self._acts else ():
            if (left := left - size) < unread:
                break
            taken.append(self._queued.popleft())
        return taken

    def _adopt_open(self) -> None:
        """The prompt has come in the middle of the line, so the tracker takes the rest."""
        line, self._open = self._open, None
        self._judge_all()  # Passwords are numbered in the order in which they were typed.
        if line and line.text:
            self._passwords.continue_early(line, self._scene())

    def _judge_all(self) -> None:
        while self._readings:
            self._judge(self._readings.popleft())

    def _judge(self, reading: Reading) -> None:
        scene = self._scene()
        lines = passwords_in(reading, scene)
        unfinished = lines.pop() if reading.is_unfinished and reading.lines[-1] in lines else None
        self._passwords.redact_early(lines, is_asked_again=reading.is_asked_again(scene))
        if unfinished:
            self._passwords.continue_early(unfinished, scene)

    def _scene(self) -> Scene:
        """The bridge is not asked for the focus, since that can't be done while output is read."""
        frame, process = self._app.terminal.frame(), self._process
        if self._watch.is_closed:
            return Scene(frame)
        return Scene(frame, process.hides_lines, process.hides_keys)


def _size(line: Line) -> int:
    """It leaves out keys that type nothing, so no line is taken to have left too soon."""
    return len(line.text.encode(errors="replace")) + 1
