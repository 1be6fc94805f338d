"""The part of a running session's redaction that takes the journal's past."""

import time
from collections import deque
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from textmcp.core.frame import Frame
from textmcp.journal.events import Event, Kind
from textmcp.journal.playback import Playback
from textmcp.journal.store import Store
from textmcp.redaction.in_screens import RECENT_EVENTS, ScreenCheck, drawn_by
from textmcp.redaction.in_streams import Hits, add_hits
from textmcp.redaction.pausable_work import Work, gather
from textmcp.redaction.scrub import Scrubber
from textmcp.redaction.secrets import Secrets
from textmcp.redaction.unfinished_journal import UNFINISHED

MAX_RECENT_BYTES = 2**16  # a larger event is no echo


class Snapshot(NamedTuple):
    """The real screen at a commit."""

    seq: int
    frame: Frame
    step: int | None  # that was stored with it


class Backlog:
    def __init__(self, store: Store, secrets: Secrets) -> None:
        self._store, self._secrets = store, secrets
        self._scrubber = Scrubber(store, secrets)
        self._searched = secrets.known  # so many values, for which the past has been searched
        self._hits: Hits = {}
        self._snapshots: deque[Snapshot] = deque()
        self._work: Iterator[None] | None = None
        self._is_announced = False
        self._check = ScreenCheck(secrets)
        self._recent: deque[Event] = deque(maxlen=RECENT_EVENTS)
        # The screen that the stored events leave, as far as it has been drawn.
        self._twin, self._twin_seq, self._twin_edits = Playback(), 0, 0

    @property
    def is_empty(self) -> bool:
        is_new = self._searched != self._secrets.known
        return not (self._work or is_new or self._hits or self._snapshots)

    @property
    def follows_screen(self) -> bool:
        """Once the stored output may draw another screen than the real one, at every commit."""
        return bool(self._snapshots or self._twin_seq or self._scrubber.output_edits)

    def add_hits(self, hits: Hits) -> None:
        add_hits(self._hits, hits)

    def add_snapshot(self, snapshot: Snapshot) -> None:
        self._snapshots.append(snapshot)

    def work(self, seconds: float) -> None:
        """Go on for about so long."""
        store, scrubber, end = self._store, self._scrubber, time.monotonic() + seconds
        if self.is_empty:
            return
        with store.transaction():
            self._work = self._work or self._everything()
            if not any(time.monotonic() > end for _ in self._work):
                self._work = None
            if not (self.is_empty or self._is_announced):
                self._announce(True)
        if scrubber.has_leftovers:
            scrubber.has_leftovers = False
            store.purge()
        if self.is_empty and self._is_announced:
            with store.transaction():
                self._announce(False)

    def _announce(self, is_unfinished: bool) -> None:
        self._is_announced = is_unfinished
        self._store.put_meta({UNFINISHED: is_unfinished})

    def _everything(self) -> Work[None]:
        while True:
            if self._hits:
                hits, self._hits = self._hits, {}
                yield from self._scrubber.remove(hits)
            elif self._searched != self._secrets.known:
                self._searched = self._secrets.known
                yield from self._scrubber.search()
            elif self._snapshots:
                yield from self._compare(self._snapshots[0])
                self._snapshots.popleft()
            else:
                return

    def _compare(self, snapshot: Snapshot) -> Work[None]:
        """Redact what the real screen shows of a secret, and the stored events draw as well."""
        yield from self._draw_twin(snapshot.seq)
        if not self._twin.complete:
            return
        if cells := self._check.exposed(snapshot.frame, self._twin.terminal.frame(), self._recent):
            events = yield from gather(self._events(0, snapshot.seq))
            if hits := (yield from drawn_by(events, cells)):
                yield from self._scrubber.remove(hits)
                yield from self._draw_twin(snapshot.seq)
        if snapshot.step is not None:
            self._scrubber.reframe(self._store.step(snapshot.step), self._twin)

    def _draw_twin(self, seq: int) -> Work[None]:
        if self._twin_edits != self._scrubber.output_edits:
            self._twin_edits = self._scrubber.output_edits
            self._twin, self._twin_seq = Playback(), 0
            self._recent.clear()
        for event in self._events(self._twin_seq, seq):
            self._twin.apply(event)
            if event.kind == Kind.OUTPUT and len(event.data) < MAX_RECENT_BYTES:
                self._recent.append(event)
            yield
        self._twin_seq = seq

    def _events(self, after: int, last: int) -> Iterator[Event]:
        return takewhile(lambda event: event.seq <= last, self._store.events(after))
