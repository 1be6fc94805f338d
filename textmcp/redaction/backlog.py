"""This module queues the work of removing secrets from what a session has already journaled."""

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

MAX_RECENT_BYTES = 2**16  # A larger event is no echo of a key.


class Snapshot(NamedTuple):
    """A `Snapshot` is the real, unredacted screen just after the journal's event number `seq`."""

    seq: int
    frame: Frame
    step: int | None  # This is the number of the step that the commit stored, if any.


class Backlog:
    """A `Backlog` removes secrets from stored events, a little at a time so no call waits long.

    It has three kinds of work: to redact given offsets in stored events, to search the journal for
    a secret that was just learned, and to check that the stored output draws none of the secrets
    that the real screen showed.
    """

    def __init__(self, store: Store, secrets: Secrets) -> None:
        self._store = store
        self._secrets = secrets
        self._scrubber = Scrubber(store, secrets)
        self._searched_count = secrets.learned_count  # So many secrets have been searched for.
        self._hits: Hits = {}
        self._snapshots: deque[Snapshot] = deque()
        self._work: Iterator[None] | None = None
        self._is_marked_unfinished = False
        self._check = ScreenCheck(secrets)
        self._recent: deque[Event] = deque(maxlen=RECENT_EVENTS)
        # This is the screen that the stored events leave, up to the event `_drawn_seq`.
        self._stored_screen = Playback()
        self._drawn_seq = 0
        self._drawn_edits = 0  # It is out of date once the scrubber has made more edits than these.

    @property
    def is_empty(self) -> bool:
        has_new_values = self._searched_count != self._secrets.learned_count
        return not (self._work or has_new_values or self._hits or self._snapshots)

    @property
    def follows_screen(self) -> bool:
        """Tell whether each write to the journal must add a `Snapshot` of the real screen.

        This is true once a secret may have been in the output, since the redacted output may then
        draw a screen that differs from the real one.
        """
        return bool(self._snapshots or self._drawn_seq or self._scrubber.output_edits)

    def add_hits(self, hits: Hits) -> None:
        add_hits(self._hits, hits)

    def add_snapshot(self, snapshot: Snapshot) -> None:
        self._snapshots.append(snapshot)

    def work(self, seconds: float) -> None:
        """Do queued redaction for about `seconds`, and leave the rest for later.

        Then wipe the replaced text from the free space in the journal's file.
        """
        if self.is_empty:
            return
        store, scrubber = self._store, self._scrubber
        end = time.monotonic() + seconds
        with store.transaction():
            self._work = self._work or self._all_work()
            for _ in self._work:
                if time.monotonic() > end:
                    break
            else:
                self._work = None
            if not (self.is_empty or self._is_marked_unfinished):
                self._mark_unfinished(True)
        if scrubber.has_leftovers:
            scrubber.has_leftovers = False
            store.purge()
        if self.is_empty and self._is_marked_unfinished:
            with store.transaction():
                self._mark_unfinished(False)

    def _mark_unfinished(self, is_unfinished: bool) -> None:
        """Store in the journal whether redaction is unfinished, so that an export knows to wait."""
        self._is_marked_unfinished = is_unfinished
        self._store.put_meta({UNFINISHED: is_unfinished})

    def _all_work(self) -> Work[None]:
        while True:
            if self._hits:
                hits, self._hits = self._hits, {}
                yield from self._scrubber.remove(hits)
            elif self._searched_count != self._secrets.learned_count:
                self._searched_count = self._secrets.learned_count
                yield from self._scrubber.search()
            elif self._snapshots:
                yield from self._compare(self._snapshots[0])
                self._snapshots.popleft()
            else:
                return

    def _compare(self, snapshot: Snapshot) -> Work[None]:
        """Redact any stored output that still draws a secret which the screen in `snapshot` shows.

        If a step was stored with the snapshot, replace its screen by what the redacted output
        draws.
        """
        yield from self._draw_stored(snapshot.seq)
        if not self._stored_screen.complete:
            return
        stored_frame = self._stored_screen.terminal.frame()
        if cells := self._check.exposed(snapshot.frame, stored_frame, self._recent):
            events = yield from gather(self._events(0, snapshot.seq))
            if hits := (yield from drawn_by(events, cells)):
                yield from self._scrubber.remove(hits)
                yield from self._draw_stored(snapshot.seq)
        if snapshot.step is not None:
            self._scrubber.reframe(self._store.step(snapshot.step), self._stored_screen)

    def _draw_stored(self, seq: int) -> Work[None]:
        """Bring `_stored_screen` up to event number `seq`, by playing the stored events on it.

        Start again from the first event if any stored output has been edited since the last time.
        """
        if self._drawn_edits != self._scrubber.output_edits:
            self._drawn_edits = self._scrubber.output_edits
            self._stored_screen = Playback()
            self._drawn_seq = 0
            self._recent.clear()
        for event in self._events(self._drawn_seq, seq):
            self._stored_screen.apply(event)
            if event.kind == Kind.OUTPUT and len(event.data) < MAX_RECENT_BYTES:
                self._recent.append(event)
            yield
        self._drawn_seq = seq

    def _events(self, after: int, last: int) -> Iterator[Event]:
        return takewhile(lambda event: event.seq <= last, self._store.events(after))
