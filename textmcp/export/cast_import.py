"""An asciicast as a journal. It has no command, so nothing can ever run it."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from textmcp.analysis.crash import Crash
from textmcp.core.errors import Code, TextmcpError
from textmcp.core.formatting import one_line
from textmcp.core.json_objects import Json
from textmcp.core.output_files import check_target, writing
from textmcp.core.step import END, LAUNCH, OUTPUT, Status, Step
from textmcp.export.cast_reader import Cast, Exit, Happening, Marker, Output, Size
from textmcp.journal.archive import archiving
from textmcp.journal.events import Event, Kind, encode
from textmcp.journal.playback import start_fields
from textmcp.journal.provenance import provenance
from textmcp.journal.store import Store
from textmcp.journal.tables import MAX_STREAM_BYTES
from textmcp.redaction.in_streams import printed
from textmcp.redaction.scrub import scrub
from textmcp.redaction.secrets import Secrets
from textmcp.session.logbook import within_entry_limit
from textmcp.session.recent_output import LastWords
from textmcp.terminal.emulator import Terminal

PAUSE = 250.0  # ms without output that end a step
EVENT_BYTES = 2**20
MAX_NOTE_CHARS = 2000
TAIL_CHARS = 200


class Imported(NamedTuple):
    steps: int
    notes: list[str]


def import_cast(source: Path, target: Path, advance: Callable[[], None] = lambda: None) -> Imported:
    check_target(target, over="nothing")
    try:
        # Undecodable bytes are kept, so that the reader can name their line.
        file = source.open(encoding="utf-8-sig", errors="surrogateescape")
    except OSError as error:
        raise TextmcpError(Code.BAD_FILE, f"{source} cannot be read: {error.strerror}.") from error
    with file:
        cast = Cast(file, str(source))
        with (
            writing(target, over="nothing") as draft,
            archiving(draft) as journal,
            Store(journal, _meta(cast)) as store,
        ):
            return _transcribe(cast, store, advance)


def _transcribe(cast: Cast, store: Store, advance: Callable[[], None]) -> Imported:
    with store.transaction():
        transcript = _Transcript(store, cast.size)
        transcript.watch(cast.presentation.get("title", ""))
        for at, happening in cast:
            transcript.add(at, happening)
            advance()
        transcript.finish()
    notes = list(cast.notes)
    if transcript.dropped:
        limit = MAX_STREAM_BYTES // 2**20
        notes.append(f"Output past {limit} MiB was dropped. Every step has its frame.")
    if transcript.shows_token:  # cleaning draws every event again, so it is done only at need
        with store.transaction():
            scrub(store, Secrets())
        store.purge()
        notes.append("Text in the shape of an access token was redacted.")
    return Imported(transcript.steps, notes)


def _meta(cast: Cast) -> Json:
    meta = provenance() | {"launch": cast.size._asdict() | cast.presentation, "imported": True}
    with suppress(OSError, OverflowError, TypeError, ValueError):  # the timestamp is optional
        meta["created"] = datetime.fromtimestamp(cast.timestamp, UTC).isoformat(timespec="seconds")
    return meta


class _Transcript:
    """Writes a cast's events to a journal, and cuts them into steps."""

    def __init__(self, store: Store, size: Size) -> None:
        self.steps = 0
        self.dropped = self.shows_token = False
        self._tokens = Secrets()  # with nothing learned, it finds the well-known shapes
        self._tail = ""  # of the output, since a token may be split between events
        self._store, self._terminal = store, Terminal(*size, scrollback=0, widths="graphemes")
        self._seq = self._stored = self._scrolled = 0
        self._now = 0.0
        self._burst_began: float | None = None  # when the output that is in no step yet began
        self._status = Status()
        self._last_words = LastWords()
        self._new_errors: tuple[str, ...] = ()
        self._event(Kind.START, encode(start_fields(self._terminal)))
        self._step(LAUNCH, began=0.0)

    def add(self, at: float, happening: Happening) -> None:
        if at - self._now >= PAUSE or isinstance(happening, Marker):
            self._end_burst()
        self._now = at
        if isinstance(happening, Output | Size) and self._burst_began is None:
            self._burst_began = at
        match happening:
            case Output(text):
                self.watch(self._tail + text)
                self._tail = (self._tail + text)[-TAIL_CHARS:]
                if printed(text).strip():  # A pause before more text is the only sign of input.
                    self._last_words.note_input(self.steps)
                self._output(text.encode(errors="replace"))
            case Size(cols, rows):
                self._terminal.resize(cols, rows)
                self._event(Kind.RESIZE, encode(happening._asdict()))
            case Marker(label):
                self.watch(label)
                note = {"note": one_line(label, MAX_NOTE_CHARS)}
                self._put(Step(self.steps, "mark", note, at, 0.0, self._seq))
            case Exit(status):
                self._end_burst()
                self._exit(Status("exited", str(status)))

    def finish(self) -> None:
        self._end_burst()
        self._step(END, began=self._now)

    def _exit(self, status: Status) -> None:
        self._status = status
        self._event(Kind.EXIT, encode(status._asdict()))
        if status.failed:
            output = self._tokens.redact(self._last_words.text)
            screen = self._tokens.redact_frame(self._terminal.frame())
            entry = within_entry_limit(Crash.from_output(status, output, screen).entry)
            self._event(Kind.LOG, encode({"level": "error", "source": "process", "message": entry}))
            self._new_errors = (entry,)

    def _output(self, data: bytes) -> None:
        self._terminal.feed(data)
        self._last_words.add(data)
        if self.dropped or self._stored + len(data) > MAX_STREAM_BYTES:
            self._event(Kind.DROPPED, encode({"bytes": len(data)}))
            self.dropped = True
            return
        self._stored += len(data)
        for start in range(0, len(data), EVENT_BYTES):
            self._event(Kind.OUTPUT, data[start : start + EVENT_BYTES])

    def watch(self, text: str) -> None:
        self.shows_token = self.shows_token or bool(self._tokens.spans(text))

    def _end_burst(self) -> None:
        if self._burst_began is not None:
            self._step(OUTPUT, began=self._burst_began)
            self._burst_began = None

    def _event(self, kind: Kind, data: bytes) -> None:
        self._seq += 1
        self._store.put_events([Event(self._seq, self._now, kind, data)])

    def _step(self, tool: str, began: float) -> None:
        frame, duration = self._terminal.frame(), self._now - began
        self.shows_token = self.shows_token or bool(self._tokens.on_screen(frame))
        scrolled, self._scrolled = self._terminal.scrolled - self._scrolled, self._terminal.scrolled
        shown: Json = {"frame": frame, "status": self._status, "scrolled": scrolled}
        shown["new_errors"], self._new_errors = self._new_errors, ()
        self._put(Step(self.steps, tool, {}, began, duration, self._seq, **shown))

    def _put(self, step: Step) -> None:
        self._store.put_step(step)
        self.steps += 1
