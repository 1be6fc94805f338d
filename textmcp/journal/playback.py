"""This module rebuilds a recorded screen by feeding a journal's events to an emulated terminal.

The processor time that this takes can be limited, since a journal may be untrusted.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Self, TypeVar

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.json_objects import Json
from textmcp.core.step import Step
from textmcp.journal.events import Event, Kind
from textmcp.journal.tables import JournalTables
from textmcp.journal.value_checks import widths_of
from textmcp.terminal.emulator import Terminal

FREE_SECONDS, SECONDS_PER_MIB = 4.0, 6.0
SLICE_SECONDS = 0.05
MIN_SLICE, MAX_SLICE = 1024, 2**18
READ_AHEAD = 64

T = TypeVar("T")


class DrawingBudget:
    """A `DrawingBudget` limits the processor time for playing a journal's output on a terminal.

    A larger file gets more time. In a crafted journal, a few compressed bytes can stand for hours
    of drawing, while real output costs far less for its size.
    """

    def __init__(self, journal: JournalTables) -> None:
        self._path = journal.path
        self.seconds = FREE_SECONDS + SECONDS_PER_MIB * journal.size / 2**20

    def spend(self, seconds: float) -> None:
        """Subtract `seconds` from the remaining time, and raise the bad-file error
        TX115 if none is left.
        """
        self.seconds -= seconds
        if self.seconds < 0:
            message = f"{self._path} takes far longer to draw than a journal of its size can."
            raise TextmcpError(Code.BAD_FILE, f"{message} show still reads its frames.")


class Playback:
    """A `Playback` feeds a journal's events to an emulated terminal, to rebuild the
    recorded screen.
    """

    KINDS = (Kind.OUTPUT, Kind.START, Kind.RESIZE)  # Only these events change the screen.

    def __init__(
        self,
        budget: DrawingBudget | None = None,
        follow: Callable[[Terminal], None] = lambda _: None,
    ) -> None:
        """Begin with a blank screen.

        Each start of the app gets a new `Terminal`. `follow` is called with every terminal,
        including the first blank one, before anything is drawn on it.
        """
        self._terminal = Terminal()
        self._follow = follow
        follow(self._terminal)
        self.complete = True  # It turns false once the size limit has cut the output short.
        self._budget = budget

    @classmethod
    def of(cls, events: Iterable[Event], budget: DrawingBudget | None = None) -> Self:
        """Return a playback to which all of `events` have been applied."""
        playback = cls(budget)
        for event in events:
            playback.apply(event)
        return playback

    @property
    def terminal(self) -> Terminal:
        """Return the emulated terminal, with all output so far drawn.

        A terminal puts off drawing some lines until it is read. The time for drawing those is
        charged to the budget here. If that uses the budget up, the next `apply` raises the error.
        """
        began = time.thread_time()
        self._terminal.cursor  # noqa: B018
        if self._budget:
            self._budget.seconds -= time.thread_time() - began
        return self._terminal

    def apply(self, event: Event) -> None:
        if event.kind == Kind.OUTPUT:
            self._feed(event.data)
            return
        began = time.thread_time()
        if event.kind == Kind.START:
            cols, rows = event.fields["cols"], event.fields["rows"]
            self._terminal = Terminal(cols, rows, widths=widths_of(event))
            self._follow(self._terminal)
        elif event.kind == Kind.RESIZE:
            apply_resize(self._terminal, event.fields)
        elif event.kind == Kind.DROPPED:
            self.complete = False
        self._charge(began)

    def _feed(self, output: bytes) -> None:
        """Feed `output` to the terminal in slices, and check the time budget after each.

        The slices double in size for as long as each one is drawn quickly.
        """
        start, size = 0, MIN_SLICE
        while start < len(output):
            began = time.thread_time()
            self._terminal.feed(output[start : start + size])
            start += size
            was_quick = self._charge(began) < SLICE_SECONDS
            size = min(2 * size, MAX_SLICE) if was_quick else MIN_SLICE

    def _charge(self, began: float) -> float:
        """Charge the budget for the processor time used since `began`, and return
        that time in seconds.
        """
        seconds = time.thread_time() - began
        if self._budget:
            self._budget.spend(seconds)
        return seconds


def start_fields(terminal: Terminal) -> Json:
    """Return the fields to record in a `start` event: the terminal's size and character-width rule.

    A `Playback` needs them to make an identical terminal.
    """
    return {"cols": terminal.cols, "rows": terminal.rows, "widths": terminal.widths}


def apply_resize(terminal: Terminal, fields: Json) -> None:
    """Do what the fields of a `resize` event say, which may be to keep or put back the screen."""
    terminal.resize(fields["cols"], fields["rows"])
    if fields.get("keep"):
        terminal.keep()
    if "put_back" in fields:
        terminal.put_back(fields["put_back"], fields["shift"])


def events_and_steps(journal: JournalTables, first_step: int = 0) -> Iterator[Event | Step]:
    """Yield a journal's events and steps, merged in the order in which they happened.

    Each step comes after the events that produced its screen.

    Steps before number `first_step` are left out, but no events are.
    """
    steps = journal.steps(first_step)
    step = next(steps, None)
    for event in _read_ahead(journal.events()):
        while step and step.seq < event.seq:
            yield step
            step = next(steps, None)
        yield event
    if step:
        yield step
        yield from steps


def _read_ahead(items: Iterator[T]) -> Iterator[T]:
    """Yield the same items, but fetch them in batches, which is quicker than one at a time."""
    while batch := list(islice(items, READ_AHEAD)):
        yield from batch
