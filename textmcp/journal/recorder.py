"""Appending a running session to its journal.

Events wait in memory and are written at a commit, after their secrets are masked. A journal that
cannot be written never stops the session: `problem` says why it is no longer journaled.
"""

import codecs
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from textmcp.errors import TextmcpError
from textmcp.journal.cleaning import (
    RECENT_EVENTS,
    Lookout,
    clean,
    conceal_meta,
    redact_file,
    rewrite,
)
from textmcp.journal.concealing import conceal_log, conceal_step
from textmcp.journal.model import Event, Json, Kind, Step, StoredFile, encode
from textmcp.journal.playback import Playback
from textmcp.journal.provenance import provenance
from textmcp.journal.secrets import Secrets, beginnings_of, mask
from textmcp.journal.store import Store
from textmcp.journal.streams import Marks, Stream, Tail, add_marks, masked
from textmcp.journal.tables import MAX_STREAM_BYTES
from textmcp.journal.tracing import trace
from textmcp.terminal.frame import Frame

BULK_KINDS = (Kind.OUTPUT, Kind.INPUT, Kind.REPLY, Kind.LOG)  # dropped past the size limit
EVENT_OVERHEAD = 32  # bytes, so that tiny events count towards the limit too
MAX_KEY_BYTES = 64  # keys are kept even then, since they show which arguments are secret
MERGE_MS = 2  # output this close together is one event


class Recorder:
    def __init__(self, secrets: Secrets) -> None:
        self.secrets = secrets
        self.path: Path | None = None
        self.problem: str | None = None
        self.pending_bytes = 0
        self._store: Store | None = None
        self._began = time.monotonic()
        self._seq = self._size = self._dropped = 0
        self._pending: list[Event] = []
        self._partial = b""  # of a character, held back so that each event is whole text
        self._tails = {Kind.OUTPUT: Tail(), Kind.INPUT: Tail()}
        self._recent: deque[Event] = deque(maxlen=RECENT_EVENTS)
        self._inputs: list[Event] = []  # of the current call
        self._password = ""
        self._typing: tuple[int, Secrets] | None = None  # a declared secret, from that event on
        self._known = secrets.known
        self._lookout = Lookout(secrets)
        self._twin: Playback | None = None  # the redacted screen, once it differs from the real one

    def open(self, path: Path, meta: Json, files: Iterable[StoredFile] = ()) -> None:
        try:
            self._store = Store(path, conceal_meta(meta | provenance(), self.secrets))
            self.path = path
            with self._store.transaction():
                self._store.put_files(redact_file(file, self.secrets) for file in files)
        except TextmcpError as error:
            self._give_up(error)

    def update_launch(self, launch: Json) -> None:
        try:
            if self._store:
                with self._store.transaction():
                    self._store.put_meta(conceal_meta({"launch": launch}, self.secrets))
        except TextmcpError as error:
            self._give_up(error)

    @property
    def now(self) -> float:
        """Milliseconds since the session began."""
        return (time.monotonic() - self._began) * 1000

    @property
    def has_pending(self) -> bool:
        return bool(self._pending or self._dropped)

    @property
    def is_full(self) -> bool:
        return self._size > MAX_STREAM_BYTES

    def add(self, kind: Kind, content: bytes | Json) -> None:
        if self._store is None:
            return
        data = content if isinstance(content, bytes) else encode(content)
        if kind in BULK_KINDS:
            self._size += len(data) + EVENT_OVERHEAD
            if self.is_full and (kind != Kind.INPUT or len(data) > MAX_KEY_BYTES):
                self._dropped += len(data)
                return
        self.pending_bytes += len(data) + EVENT_OVERHEAD
        if kind == Kind.OUTPUT:
            data = self._partial + data
            _, whole = codecs.utf_8_decode(data, "surrogateescape", False)
            data, self._partial = data[:whole], data[whole:]
            last = self._pending[-1] if self._pending else None
            if last and last.kind == kind and self.now - last.at < MERGE_MS:
                self._pending[-1] = last._replace(data=last.data + data)
                return
        self._seq += 1
        self._pending.append(Event(self._seq, self.now, kind, data))

    def add_input(self, data: bytes, secret: str | None = None, *, at_prompt: bool = False) -> None:
        """Input, of which only the width is kept if it stands for the text `secret`."""
        if secret is not None and at_prompt:
            self._password += secret
        else:
            self._learn_password()
        self.add(Kind.INPUT, data if secret is None else encode(mask(secret)))

    def begin(self, number: int, arguments: Json) -> None:
        """A call begins. Its arguments may declare secrets."""
        text, name = arguments.get("text"), arguments.get("secret")
        self._typing = None
        if name and isinstance(text, str):
            self.secrets.learn(text.rstrip("\r\n"), str(name), typed=True)
            self._typing = (self._seq, beginnings_of(text))
        if isinstance(headers := arguments.get("headers"), dict):
            self.secrets.learn_headers(headers)
        self.add(Kind.CALL, {"step": number})

    def end_line(self, frame: Frame) -> None:
        """Call before Enter, which may clear a field: what was echoed there must be seen first."""
        self._learn_password()
        self.commit(frame)

    def commit(self, frame: Frame, step: Step | None = None) -> Step | None:
        """Write what is pending, up to the screen `frame`. Returns `step` as it was stored."""
        if self._store is None or not (step or self.has_pending):
            return step
        if step:
            self._learn_password()
        if self._dropped:
            self.add(Kind.DROPPED, {"bytes": self._dropped})
        events, self._pending, self.pending_bytes, self._dropped = self._pending, [], 0, 0
        try:
            with self._store.transaction():
                rewritten = self._write_events(self._store, events, frame)
                if step:
                    step = self._write_step(self._store, step)
            if rewritten:
                self._store.purge()
        except TextmcpError as error:
            self._give_up(error)
        return step

    def close(self) -> None:
        if self._store:
            self._store.close()
            self._store = None

    def _write_events(self, store: Store, events: list[Event], frame: Frame) -> bool:
        """Returns whether something that was already stored had to change."""
        marks: Marks = {}
        for kind, tail in self._tails.items():
            marks |= tail.extend([event for event in events if event.kind == kind], self.secrets)
        if self._typing:
            first, beginnings = self._typing
            echo = [event for event in events if event.kind == Kind.OUTPUT and event.seq > first]
            add_marks(marks, Stream(echo).secret_marks(beginnings))
        stored = [conceal_log(masked(event, marks), self.secrets) for event in events]
        store.put_events(stored)
        self._recent += (event for event in stored if len(event.data) < 2**16)
        for event in stored:
            if event.kind == Kind.CALL:
                self._inputs = []
            elif event.kind == Kind.INPUT:
                self._inputs.append(event)

        rewritten = False
        if self.secrets.known != self._known:
            self._known = self.secrets.known
            rewritten = bool(clean(store, self.secrets))
        if marks and min(marks) < events[0].seq:
            rewritten |= bool(rewrite(store, self.secrets, marks))
        if self._twin and not rewritten:
            for event in stored:
                self._twin.apply(event)
        elif rewritten or marks or self.secrets.on_screen(frame):
            self._twin = Playback.of(store.events())

        if self._twin and self._twin.complete:
            redacted = self._twin.terminal.frame()
            if cells := self._lookout.exposed(frame, redacted, self._recent):
                rewritten |= bool(rewrite(store, self.secrets, trace(list(store.events()), cells)))
                self._twin = Playback.of(store.events())
        if rewritten and self._inputs:
            since_call = store.events(after=self._inputs[0].seq - 1)
            self._inputs = [event for event in since_call if event.kind == Kind.INPUT]
        return rewritten

    def _write_step(self, store: Store, step: Step) -> Step:
        step = conceal_step(replace(step, seq=self._seq), self.secrets, self._inputs)
        if step.frame and self._twin:
            frame = self._twin.terminal.frame() if self._twin.complete else step.frame
            step = replace(step, frame=self.secrets.redact_frame(frame))
        store.put_step(step)
        return step

    def _learn_password(self) -> None:
        if self._password:
            self.secrets.learn_password(self._password)
            self._password = ""

    def _give_up(self, error: TextmcpError) -> None:
        self.problem = error.message
        self._pending.clear()
        self.pending_bytes = 0
        with suppress(TextmcpError):
            self.close()
