"""Keeping secrets out of a journal as it is written. docs/architecture.md has the method.

What is new is redacted before it is stored. Whatever takes the journal's past, which may be long,
goes on a backlog that is worked off in slices.
"""

from textmcp.core.frame import Frame
from textmcp.core.json_objects import Json
from textmcp.core.step import Step
from textmcp.journal.events import Event, Kind, encode
from textmcp.journal.store import Store
from textmcp.redaction.backlog import Backlog, Snapshot
from textmcp.redaction.in_steps import redact_log, redact_step
from textmcp.redaction.in_streams import EventText, Hits, StreamTail, add_hits, redact_event
from textmcp.redaction.secrets import Secrets, beginnings_of
from textmcp.redaction.stars import redact_all


class Redactor:
    def __init__(self, store: Store, secrets: Secrets) -> None:
        self._store, self._secrets = store, secrets
        self._tails = {Kind.OUTPUT: StreamTail(), Kind.INPUT: StreamTail()}
        self._inputs: list[Event] = []  # of the current call
        self._starred: dict[int, Event] = {}  # to be stored in place of the input with that seq
        self._echoes: Hits = {}  # to be redacted at the next write
        self._beginnings: Secrets | None = None  # of the secrets that the current call types
        self._seq = self._call_seq = 0  # of the last event stored, and the last before the call
        self.backlog = Backlog(store, secrets)

    def begin(self, arguments: Json, seq: int) -> None:
        """A call begins after event `seq`. Its arguments may hold secrets."""
        text, name, typed = arguments.get("text"), arguments.get("secret"), []
        if isinstance(text, str | int | float) and name:
            typed = [str(text).rstrip("\r\n")]
            self._secrets.declare(typed[0], str(name), typed=True)
        elif isinstance(text, str):
            typed = self._secrets.learn_matches(text)
        self._beginnings, self._call_seq = beginnings_of(typed) if typed else None, seq
        if isinstance(headers := arguments.get("headers"), dict):
            self._secrets.learn_headers(headers)

    def redact_input(self, event: Event, text: str) -> None:
        """Keep only the width of the `text` that `event` typed, even if it is stored already."""
        self._starred[event.seq] = event._replace(data=encode(redact_all(text)))

    def redact_output(self, hits: Hits) -> None:
        """Redact these places in the output, even if it is stored already."""
        add_hits(self._echoes, hits)

    @property
    def has_edits(self) -> bool:
        """Whether a write is due although there may be no new event."""
        return bool(self._starred or self._echoes)

    def write(self, events: list[Event], frame: Frame, step: Step | None) -> Step | None:
        """Store `events`, which leave `frame`, and then `step`. Returns that as it was stored."""
        secrets, backlog = self._secrets, self.backlog
        events = [self._starred.pop(event.seq, event) for event in events]
        hits, late = self._hits(events), self._starred
        stored = [redact_log(redact_event(e, hits, secrets.widths), secrets) for e in events]
        self._store.put_events([*late.values(), *stored])
        self._starred = {}

        earlier = {seq: at for seq, at in hits.items() if seq <= self._seq}
        self._seq = events[-1].seq if events else self._seq
        backlog.add_hits({seq: set() for seq in late} | earlier)
        if late or earlier:
            self._inputs = [redact_event(late.get(e.seq, e), earlier) for e in self._inputs]
        for event in stored:
            if event.kind == Kind.CALL:
                self._inputs = []
            elif event.kind == Kind.INPUT:
                self._inputs.append(event)

        is_drawn = any(event.kind == Kind.OUTPUT and event.seq in hits for event in events)
        if is_drawn or backlog.follows_screen or secrets.on_screen(frame):
            backlog.add_snapshot(Snapshot(self._seq, frame, step.number if step else None))
        if step:
            step = redact_step(step, secrets, self._inputs, with_frame=backlog.follows_screen)
            self._store.put_step(step)
        return step

    def _hits(self, events: list[Event]) -> Hits:
        hits: Hits = {}
        for kind, tail in self._tails.items():
            hits |= tail.extend([event for event in events if event.kind == kind], self._secrets)
        add_hits(hits, self._echoes)
        self._echoes = {}
        if self._beginnings:
            echo = (e for e in events if e.kind == Kind.OUTPUT and e.seq > self._call_seq)
            add_hits(hits, EventText(echo).secret_hits(self._beginnings))
        return hits
