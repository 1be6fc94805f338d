"""Appending a running session to its journal.

Events wait in memory and are written at a commit, after their secrets are redacted. A journal that
cannot be written never stops the session: `problem` says why it is no longer journaled.
"""

import codecs
import time
from collections.abc import Iterable
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Protocol

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.frame import Frame
from textmcp.core.json_objects import Json
from textmcp.core.step import END, Step
from textmcp.core.stored_file import StoredFile
from textmcp.journal.events import Event, Kind, encode
from textmcp.journal.playback import Budget
from textmcp.journal.provenance import provenance
from textmcp.journal.scratch_store import SCRATCH, ScratchStore
from textmcp.journal.store import Store
from textmcp.journal.tables import MAX_STREAM_BYTES, Tables
from textmcp.project.recordings import prepare_folder
from textmcp.redaction.in_steps import redact_file, redact_meta
from textmcp.redaction.in_streams import Hits
from textmcp.redaction.redactor import Redactor
from textmcp.redaction.secrets import Secrets

BULK_KINDS = (Kind.OUTPUT, Kind.INPUT, Kind.REPLY, Kind.LOG)  # dropped past the size limit
EVENT_OVERHEAD = 32  # bytes, so that tiny events count towards the limit too
MAX_KEY_BYTES = 64  # keys are kept even then, since they show which arguments are secret
MACHINE_MARGIN = 3
MERGE_MS = 2  # output this close together is one event
SHORT_JOURNAL = 2**18  # bytes of events, whose past is redacted within the call that needs it
SLICE = 0.02  # seconds of a commit for the past of a longer one


class WholeCharacters:
    """Cuts output between characters, so that each event is text that can be searched."""

    def __init__(self) -> None:
        self.held = b""  # the beginning of a character
        self._passed = b""  # the last bytes that went out

    def take(self, data: bytes) -> bytes:
        data = self.held + data
        end = len(data) - _unfinished(data)
        # After a broken character, the next byte is what makes a terminal draw it as U+FFFD.
        if _unfinished(self._passed + data[:end][-3:]):
            end = len(data)
        self.held, self._passed = data[end:], (self._passed + data[:end][-3:])[-3:]
        return data[:end]


def _unfinished(data: bytes) -> int:
    """How many of the last bytes may yet become a character."""
    return len(data[-3:]) - codecs.utf_8_decode(data[-3:], "replace", False)[1]


class EarlyInput(Protocol):
    """Input that may turn out to be a password while nothing is typed or drawn."""

    @property
    def is_undecided(self) -> bool: ...

    def review(self, *, is_final: bool = False) -> None: ...


class Recorder:
    def __init__(self, secrets: Secrets) -> None:
        self.secrets = secrets
        self.path: Path | None = None
        self.problem: str | None = None
        self._notice: str | None = None
        self.scratch: ScratchStore | None = None  # which outlasts the session
        self.pending_bytes = 0
        self.step = 0  # the number of the latest call
        self._store: Store | None = None
        self._began = time.monotonic()
        self._seq = self._size = self._dropped = 0
        self._drawing, self._affordable, self._is_too_slow = 0.0, 0.0, False
        self._pending: list[Event] = []
        self._characters = WholeCharacters()
        self._redactor: Redactor  # once there is a store
        self._early_input: EarlyInput | None = None
        self._has_blamed_pattern = False

    def open(self, path: Path, meta: Json, files: Iterable[StoredFile] = ()) -> None:
        try:
            meta = redact_meta(meta | provenance(), self.secrets)
            self.scratch = ScratchStore(path, meta) if path is SCRATCH else None
            self._store = self.scratch or Store(path, meta)
            self.path, self._redactor = path, Redactor(self._store, self.secrets)
            with self._store.transaction():
                self._store.put_files(redact_file(file, self.secrets) for file in files)
        except TextmcpError as error:
            self._give_up(error)

    def update_meta(self, meta: Json) -> None:
        try:
            if self._store:
                self._keep_in_place(self._store)
                with self._store.transaction():
                    self._store.put_meta(redact_meta(meta, self.secrets))
        except TextmcpError as error:
            self._give_up(error)

    def written(self, frame: Frame) -> Tables:
        """The journal, with all up to the screen `frame` in it, and no secret left in its past."""
        self.commit(frame, thorough=True)
        if self._store is None:
            reason = self.problem or "It was started without one."
            raise TextmcpError(Code.CANNOT_WRITE, f"This session has no journal. {reason}")
        return self._store

    def whole_scratch(self) -> ScratchStore:
        """Of a session that has ended. Raises why, if a part of it could not be written."""
        if self.problem or not self.scratch:
            raise TextmcpError(Code.CANNOT_WRITE, self.problem or "It has no scratch journal.")
        return self.scratch

    def take_notice(self) -> str | None:
        """Return what the next reply should say about the journal, if anything, and forget it."""
        notice, self._notice = self._notice, None
        return notice

    @property
    def now(self) -> float:
        """Milliseconds since the session began."""
        return (time.monotonic() - self._began) * 1000

    @property
    def has_pending(self) -> bool:
        """Whether a commit is due."""
        if self._store is None:
            return False
        is_undecided = self._early_input and self._early_input.is_undecided
        has_news = self._pending or self._dropped or self._redactor.has_edits
        return bool(has_news or is_undecided) or self.is_redacting

    @property
    def is_redacting(self) -> bool:
        """Whether there is work left on the journal's past, which each commit goes on with."""
        return bool(self._store) and not self._redactor.backlog.is_empty

    @property
    def is_full(self) -> bool:
        return self._size > MAX_STREAM_BYTES or self._is_too_slow

    def note_drawing(self, seconds: float) -> None:
        """Output is kept only while a reader, on a slower machine too, could afford to draw it."""
        self._drawing += seconds
        if self._store and not self.is_full and self._drawing * MACHINE_MARGIN > self._affordable:
            self._affordable = Budget(self._store).seconds
            self._is_too_slow = self._drawing * MACHINE_MARGIN > self._affordable

    def add(self, kind: Kind, content: bytes | Json) -> Event | None:
        """Returns the event, if it is kept."""
        if self._store is None:
            return None
        data = content if isinstance(content, bytes) else encode(content)
        if kind in BULK_KINDS:
            self._size += len(data) + EVENT_OVERHEAD
            if self.is_full and (kind != Kind.INPUT or len(data) > MAX_KEY_BYTES):
                self._dropped += len(data)
                return None
        if kind == Kind.START:
            self._end_output()
        if kind == Kind.OUTPUT and not (data := self._characters.take(data)):
            return None
        self._append(kind, data)
        return self._pending[-1]

    def redact_input(self, event: Event, text: str) -> None:
        self._redactor.redact_input(event, text)

    def redact_output(self, hits: Hits) -> None:
        self._redactor.redact_output(hits)

    def follow(self, early_input: EarlyInput) -> None:
        """Review the input of an app that has just started before each commit."""
        if self._early_input:
            self._early_input.review(is_final=True)
        self._early_input = early_input

    def begin(self, number: int, arguments: Json) -> None:
        self.step = number
        if self._store:
            self._redactor.begin(arguments, self._seq)
        self.add(Kind.CALL, {"step": number})

    def commit(
        self, frame: Frame, step: Step | None = None, *, thorough: bool = False
    ) -> Step | None:
        """Write what is pending, up to the screen `frame`. Returns `step` as it was stored."""
        if self._store is None or not (step or self.has_pending):
            return step
        if is_last := bool(step and step.tool == END):
            self._end_output()
        if self._early_input:
            self._early_input.review(is_final=thorough or is_last)
        if self._dropped:
            self.add(Kind.DROPPED, {"bytes": self._dropped})
        events, self._pending, self.pending_bytes, self._dropped = self._pending, [], 0, 0
        try:
            self._keep_in_place(self._store)
            if events or step or self._redactor.has_edits:
                with self._store.transaction():
                    step = self._redactor.write(
                        events, frame, step and replace(step, seq=self._seq)
                    )
            is_thorough = thorough or is_last or self._size < SHORT_JOURNAL
            self._redactor.backlog.work(inf if is_thorough else SLICE)
        except TextmcpError as error:
            self._give_up(error)
        self._blame_slow_pattern()
        return step

    def close(self) -> None:
        store, self._store = self._store, None
        try:
            if store:
                store.close()
        except TextmcpError as error:
            self.problem = self.problem or error.message

    def _append(self, kind: Kind, data: bytes) -> None:
        self.pending_bytes += len(data) + EVENT_OVERHEAD
        last = self._pending[-1] if self._pending else None
        if last and last.kind == kind == Kind.OUTPUT and self.now - last.at < MERGE_MS:
            self._pending[-1] = last._replace(data=last.data + data)
        else:
            self._seq += 1
            self._pending.append(Event(self._seq, self.now, kind, data))

    def _end_output(self) -> None:
        """What an app left unfinished is its own, and no part of the next one's output."""
        if rest := self._characters.held:
            self._append(Kind.OUTPUT, rest)
        self._characters = WholeCharacters()

    def _keep_in_place(self, store: Store) -> None:
        if store.is_in_place:
            return
        try:
            prepare_folder(store.path)
            store.put_back()
        except TextmcpError as error:
            self._notice = f"its file was moved or removed, and save can keep it. {error.message}"
        else:
            self.path = store.path
            self._notice = f"its file was moved or removed, so it was written again as {store.path}"

    def _blame_slow_pattern(self) -> None:
        slow = next((pattern for pattern in self.secrets.patterns if pattern.was_too_slow), None)
        if slow and not self._has_blamed_pattern:
            self._has_blamed_pattern = True
            self._notice = f"the redact pattern {slow.text!r} is slow, so whole lines are redacted"

    def _give_up(self, error: TextmcpError) -> None:
        self.problem = error.message
        self._pending.clear()
        self.pending_bytes = 0
        store, self._store = self._store, None
        if store:
            store.abandon()
