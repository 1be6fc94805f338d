"""Drawing a journal's events again."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Self, TypeVar

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.json_objects import Json
from textmcp.core.step import Step
from textmcp.journal.events import Event, Kind
from textmcp.journal.tables import Tables
from textmcp.journal.value_checks import widths_of
from textmcp.terminal.emulator import Terminal

FREE_SECONDS, SECONDS_PER_MIB = 4.0, 6.0
SLICE_SECONDS = 0.05
MIN_SLICE, MAX_SLICE = 1024, 2**18
READ_AHEAD = 64

T = TypeVar("T")


class Budget:
    """The processor time that drawing a journal may take.

    A few compressed bytes can stand for hours of drawing. Real output costs far less for its size.
    """

    def __init__(self, journal: Tables) -> None:
        self._path = journal.path
        self.seconds = FREE_SECONDS + SECONDS_PER_MIB * journal.size / 2**20

    def spend(self, seconds: float) -> None:
        self.seconds -= seconds
        if self.seconds < 0:
            message = f"{self._path} takes far longer to draw than a journal of its size can."
            raise TextmcpError(Code.BAD_FILE, f"{message} show still reads its frames.")


class Playback:
    """The screen that the events so far leave."""

    KINDS = (Kind.OUTPUT, Kind.START, Kind.RESIZE)  # the events that change it

    def __init__(
        self, budget: Budget | None = None, follow: Callable[[Terminal], None] = lambda _: None
    ) -> None:
        """`follow` is called with each new terminal, before its output is drawn."""
        self._terminal, self._follow = Terminal(), follow
        follow(self._terminal)
        self.complete = True  # false once the size limit has cut the output short
        self._budget = budget

    @classmethod
    def of(cls, events: Iterable[Event], budget: Budget | None = None) -> Self:
        playback = cls(budget)
        for event in events:
            playback.apply(event)
        return playback

    @property
    def terminal(self) -> Terminal:
        """Reading a terminal draws the lines that it kept waiting. The next event pays for that."""
        began = time.thread_time()
        self._terminal.cursor  # noqa: B018
        if self._budget:
            self._budget.seconds -= time.thread_time() - began
        return self._terminal

    def apply(self, event: Event) -> None:
        began = time.thread_time()
        if event.kind == Kind.OUTPUT:
            start, size = 0, MIN_SLICE
            while piece := event.data[start : start + size]:
                self._terminal.feed(piece)
                took = self._charge(began)
                start, began = start + size, began + took
                size = min(2 * size, MAX_SLICE) if took < SLICE_SECONDS else MIN_SLICE
            return
        if event.kind == Kind.START:
            cols, rows = event.fields["cols"], event.fields["rows"]
            self._terminal = Terminal(cols, rows, widths=widths_of(event))
            self._follow(self._terminal)
        elif event.kind == Kind.RESIZE:
            self._terminal.resize(event.fields["cols"], event.fields["rows"])
        elif event.kind == Kind.DROPPED:
            self.complete = False
        self._charge(began)

    def _charge(self, began: float) -> float:
        seconds = time.thread_time() - began
        if self._budget:
            self._budget.spend(seconds)
        return seconds


def start_fields(terminal: Terminal) -> Json:
    """What a start event must say of a new terminal, for it to be drawn again."""
    return {"cols": terminal.cols, "rows": terminal.rows, "widths": terminal.widths}


def timeline(journal: Tables, first_step: int = 0) -> Iterator[Event | Step]:
    """Events and steps in one order: each step comes after the last event before its frame."""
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
    """Reading and drawing are quicker in batches than by turns, which upset each other's caches."""
    while batch := list(islice(items, READ_AHEAD)):
        yield from batch
