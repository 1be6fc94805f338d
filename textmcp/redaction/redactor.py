"""Keeping secrets out of a journal as it is written. docs/architecture.md has the method."""

from collections import deque
from dataclasses import replace

from textmcp.journal.model import Event, Json, Kind, Step
from textmcp.journal.playback import Playback
from textmcp.journal.store import Store
from textmcp.redaction.screen import RECENT_EVENTS, ScreenCheck, drawn_by
from textmcp.redaction.scrub import catch_up, rewrite
from textmcp.redaction.secrets import MIN_PASSWORD_LENGTH, Secrets, beginnings_of
from textmcp.redaction.steps import redact_log, redact_step
from textmcp.redaction.streams import EventText, Hits, StreamTail, add_hits, redact_event
from textmcp.terminal.frame import Frame

MAX_RECENT_BYTES = 2**16  # a larger event is no echo
BACKSPACES, KILL_LINE = (b"\x7f", b"\x08"), b"\x15"


class PasswordLine:
    """What is being typed at a prompt, over any number of calls and with corrections."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._line = self._name = ""
        self._named = 0  # characters whose piece of the line has its name already

    def type(self, text: str) -> None:
        self._name = self._name or self._secrets.new_password_name()
        self._line += text

    def press(self, key: bytes) -> None:
        if key not in (*BACKSPACES, KILL_LINE):
            self.finish()
            return
        self.pause()
        self._line = self._line[:-1] if key in BACKSPACES else ""
        self._named = len(self._line)

    def pause(self) -> None:
        """Name what was typed since the last pause, by its place in the line."""
        if piece := self._line[self._named :]:
            self._secrets.expect(piece, f"{self._name}+{self._named}".removesuffix("+0"))
            self._learn(piece)
        self._named = len(self._line)

    def finish(self) -> None:
        self.pause()
        self._learn(self._line)
        self._line, self._name, self._named = "", "", 0

    def _learn(self, text: str) -> None:
        if len(text) >= MIN_PASSWORD_LENGTH:
            self._secrets.learn(text, self._name, typed=True)


class Redactor:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._known = secrets.known
        self._tails = {Kind.OUTPUT: StreamTail(), Kind.INPUT: StreamTail()}
        self._screen_check = ScreenCheck(secrets)
        self._recent: deque[Event] = deque(maxlen=RECENT_EVENTS)
        self._inputs: list[Event] = []  # of the current call
        self._beginnings: Secrets | None = None  # of the secrets that the current call types
        self._call_seq = 0
        self._twin: Playback | None = None  # the redacted screen, once it differs from the real one

    def begin(self, arguments: Json, seq: int) -> None:
        """A call begins after event `seq`. Its arguments may hold secrets."""
        text, name, typed = arguments.get("text"), arguments.get("secret"), []
        if isinstance(text, str) and name:
            typed = [text.rstrip("\r\n")]
            self._secrets.declare(typed[0], str(name), typed=True)
        elif isinstance(text, str):
            typed = self._secrets.learn_matches(text)
        self._beginnings, self._call_seq = beginnings_of(typed) if typed else None, seq
        if isinstance(headers := arguments.get("headers"), dict):
            self._secrets.learn_headers(headers)

    def write_events(self, store: Store, events: list[Event], frame: Frame) -> bool:
        """Store `events`, which leave `frame`. Returns whether anything stored had to change."""
        hits = self._hits(events)
        secrets = self._secrets
        stored = [
            redact_log(redact_event(event, hits, secrets.widths), secrets) for event in events
        ]
        store.put_events(stored)
        for event in stored:
            if event.kind == Kind.CALL:
                self._inputs = []
            elif event.kind == Kind.INPUT:
                self._inputs.append(event)
            elif len(event.data) < MAX_RECENT_BYTES:
                self._recent.append(event)
            if self._twin:
                self._twin.apply(event)

        changed = False
        if self._secrets.known != self._known:
            self._known = self._secrets.known
            if changed := catch_up(store, self._secrets):
                self._twin = None
        if earlier := {seq: at for seq, at in hits.items() if seq < events[0].seq}:
            _, self._twin = rewrite(store, self._secrets, earlier, since=min(earlier))
            changed = True
        if not self._twin and (changed or hits or self._secrets.on_screen(frame)):
            self._twin = Playback.of(store.events())
        changed |= self._hide_what_shows(store, frame)
        if changed and self._inputs:
            since_call = store.events(after=self._inputs[0].seq - 1)
            self._inputs = [event for event in since_call if event.kind == Kind.INPUT]
        return changed

    def redact_step(self, step: Step) -> Step:
        step = redact_step(step, self._secrets, self._inputs)
        if step.frame and self._twin:
            frame = self._twin.terminal.frame() if self._twin.complete else step.frame
            return replace(step, frame=self._secrets.redact_frame(frame))
        return step

    def _hits(self, events: list[Event]) -> Hits:
        hits: Hits = {}
        for kind, tail in self._tails.items():
            hits |= tail.extend([event for event in events if event.kind == kind], self._secrets)
        if self._beginnings:
            echo = (e for e in events if e.kind == Kind.OUTPUT and e.seq > self._call_seq)
            add_hits(hits, EventText(echo).secret_hits(self._beginnings))
        return hits

    def _hide_what_shows(self, store: Store, frame: Frame) -> bool:
        if not (self._twin and self._twin.complete):
            return False
        cells = self._screen_check.exposed(frame, self._twin.terminal.frame(), self._recent)
        if not (hits := drawn_by(list(store.events()), cells) if cells else {}):
            return False
        changed, self._twin = rewrite(store, self._secrets, hits, since=min(hits))
        return bool(changed)
