"""Queues the redaction that must read or change what a running session has already stored."""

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
    """A snapshot is the real, unredacted screen as a commit found it, after the event `seq`."""

    seq: int
    frame: Frame
    step: int | None  # This is the number of the step that the commit stored, if any.


class Backlog:
    """Removes secrets from a journal's past, in slices of time so that no call waits for long.

    It has three kinds of work: to redact known places in stored events, to search the journal for a
    value that was just learned, and to check the stored output against snapshots of the real
    screen.
    """

    def __init__(self, store: Store, secrets: Secrets) -> None:
        self._store = store
        self._secrets = secrets
        self._scrubber = Scrubber(store, secrets)
        self._searched_count = secrets.learned_count  # The past is free of so many values.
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
        """Tell whether every commit needs a snapshot.

        That is so from the moment when the stored output may draw another screen than the real one.
        """
        return bool(self._snapshots or self._drawn_seq or self._scrubber.output_edits)

    def add_hits(self, hits: Hits) -> None:
        add_hits(self._hits, hits)

    def add_snapshot(self, snapshot: Snapshot) -> None:
        self._snapshots.append(snapshot)

    def work(self, seconds: float) -> None:
        """Work for about `seconds`, and then purge what was replaced from the file's free space."""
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
        """Say in the journal whether work is left, so that an export in another process waits."""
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
        """Redact the stored output that still draws a secret of `snapshot`, and redraw its step."""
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
        """Draw the stored events up to `seq`, from the start if any output has been edited."""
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
