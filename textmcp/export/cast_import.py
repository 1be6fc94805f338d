"""This module converts an asciicast (an asciinema recording) into a journal.

The journal records no command, so it can be viewed but never run again.
"""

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
from textmcp.export.cast_reader import Cast, CastEvent, Exit, Marker, Output, Size
from textmcp.journal.archive import archiving
from textmcp.journal.events import Event, Kind, encode
from textmcp.journal.playback import start_fields
from textmcp.journal.provenance import provenance
from textmcp.journal.store import Store
from textmcp.journal.tables import MAX_STREAM_BYTES
from textmcp.redaction.in_streams import printed_text
from textmcp.redaction.scrub import scrub
from textmcp.redaction.secrets import Secrets
from textmcp.session.logbook import within_entry_limit
from textmcp.session.recent_output import RecentOutput
from textmcp.terminal.emulator import Terminal

STEP_PAUSE_MS = 250.0  # This long without output ends a step.
EVENT_BYTES = 2**20
MAX_NOTE_CHARS = 2000
TAIL_CHARS = 200


class Imported(NamedTuple):
    """An `Imported` is the result of importing an asciicast: a count of steps, and
    notes for the user.
    """

    steps: int
    notes: list[str]


def import_cast(source: Path, target: Path, advance: Callable[[], None] = lambda: None) -> Imported:
    """Convert the asciicast `source` into the new journal `target`, and return a step
    count and notes.

    `advance` is called for each event of the asciicast, to show progress.
    """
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
            return _write_steps(cast, store, advance)


def _write_steps(cast: Cast, store: Store, advance: Callable[[], None]) -> Imported:
    with store.transaction():
        writer = _StepWriter(store, cast.size)
        writer.look_for_token(cast.presentation.get("title", ""))
        for at, cast_event in cast:
            writer.add(at, cast_event)
            advance()
        writer.finish()
    notes = list(cast.notes)
    if writer.dropped:
        limit = MAX_STREAM_BYTES // 2**20
        notes.append(f"Output past {limit} MiB was dropped. Every step has its frame.")
    if writer.shows_token:  # Scrubbing draws every event again, so it is skipped otherwise.
        with store.transaction():
            scrub(store, Secrets())
        store.purge()
        notes.append("Text in the shape of an access token was redacted.")
    return Imported(writer.steps, notes)


def _meta(cast: Cast) -> Json:
    meta = provenance() | {"launch": cast.size._asdict() | cast.presentation, "imported": True}
    with suppress(OSError, OverflowError, TypeError, ValueError):  # The timestamp is optional.
        meta["created"] = datetime.fromtimestamp(cast.timestamp, UTC).isoformat(timespec="seconds")
    return meta


class _StepWriter:
    """A `_StepWriter` writes an asciicast's events to a journal, and groups them into steps.

    A step ends at a pause in the output, at a marker, or when the program exits.
    """

    def __init__(self, store: Store, size: Size) -> None:
        self.steps = 0
        self.dropped = self.shows_token = False
        self._tokens = Secrets()  # With nothing learned, it finds the well-known shapes.
        self._tail = ""  # The end of the output is kept, since a token may span two events.
        self._store = store
        self._terminal = Terminal(*size, scrollback=0, widths="graphemes")
        self._seq = self._stored_bytes = self._scrolled = 0
        self._now = 0.0
        self._output_began: float | None = None  # It is None while all output is in a step.
        self._status = Status()
        self._recent_output = RecentOutput()
        self._new_errors: tuple[str, ...] = ()
        self._event(Kind.START, encode(start_fields(self._terminal)))
        self._step(LAUNCH, began=0.0)

    def add(self, at: float, cast_event: CastEvent) -> None:
        if at - self._now >= STEP_PAUSE_MS or isinstance(cast_event, Marker):
            self._end_output_step()
        self._now = at
        if isinstance(cast_event, Output | Size) and self._output_began is None:
            self._output_began = at
        match cast_event:
            case Output(text):
                self.look_for_token(self._tail + text)
                self._tail = (self._tail + text)[-TAIL_CHARS:]
                if printed_text(
                    text
                ).strip():  # A pause before more text is the only sign of input.
                    self._recent_output.note_input(self.steps)
                self._output(text.encode(errors="replace"))
            case Size(cols, rows):
                self._terminal.resize(cols, rows)
                self._event(Kind.RESIZE, encode(cast_event._asdict()))
            case Marker(label):
                self.look_for_token(label)
                note = {"note": one_line(label, MAX_NOTE_CHARS)}
                self._put(Step(self.steps, "mark", note, at, 0.0, self._seq))
            case Exit(status):
                self._end_output_step()
                self._exit(Status("exited", str(status)))

    def finish(self) -> None:
        self._end_output_step()
        self._step(END, began=self._now)

    def _exit(self, status: Status) -> None:
        self._status = status
        self._event(Kind.EXIT, encode(status._asdict()))
        if status.failed:
            output = self._tokens.redact(self._recent_output.text)
            screen = self._tokens.redact_frame(self._terminal.frame())
            entry = within_entry_limit(Crash.from_output(status, output, screen).entry)
            self._event(Kind.LOG, encode({"level": "error", "source": "process", "message": entry}))
            self._new_errors = (entry,)

    def _output(self, data: bytes) -> None:
        self._terminal.feed(data)
        self._recent_output.add(data)
        if self.dropped or self._stored_bytes + len(data) > MAX_STREAM_BYTES:
            self._event(Kind.DROPPED, encode({"bytes": len(data)}))
            self.dropped = True
            return
        self._stored_bytes += len(data)
        for start in range(0, len(data), EVENT_BYTES):
            self._event(Kind.OUTPUT, data[start : start + EVENT_BYTES])

    def look_for_token(self, text: str) -> None:
        self.shows_token = self.shows_token or bool(self._tokens.spans(text))

    def _end_output_step(self) -> None:
        if self._output_began is not None:
            self._step(OUTPUT, began=self._output_began)
            self._output_began = None

    def _event(self, kind: Kind, data: bytes) -> None:
        self._seq += 1
        self._store.put_events([Event(self._seq, self._now, kind, data)])

    def _step(self, tool: str, began: float) -> None:
        frame = self._terminal.frame()
        self.shows_token = self.shows_token or bool(self._tokens.on_screen(frame))
        step = Step(
            number=self.steps,
            tool=tool,
            arguments={},
            at=began,
            duration=self._now - began,
            seq=self._seq,
            frame=frame,
            status=self._status,
            new_errors=self._new_errors,
            scrolled=self._terminal.scrolled - self._scrolled,
        )
        self._put(step)
        self._new_errors = ()
        self._scrolled = self._terminal.scrolled

    def _put(self, step: Step) -> None:
        self._store.put_step(step)
        self.steps += 1
