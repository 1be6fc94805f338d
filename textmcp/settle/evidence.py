"""Defines what settling is told of an app. Times are in seconds, on the monotonic clock."""

from typing import Literal, NamedTuple

from textmcp.host.process_probe import Connection, Wait


class Stimulus(NamedTuple):
    """A `Stimulus` is something that the app must answer: its start, or an input."""

    at: float
    kind: Literal["start", "input", "escape"] = "input"


class Speaker(NamedTuple):
    """A `Speaker` is a process whose bridge can be asked what its event loop has pending."""

    pid: int | None  # Some systems do not tell it.
    draws: bool  # The bridge knows the framework, and so when a repaint is due.
    thread: int | None = None  # This thread runs the loop, if the bridge says.
    pools: bool = False  # Threads that wait on a lock are its runtime's own, never the app's.


class Statement(NamedTuple):
    """A `Statement` is a bridge's answer about what its event loop has pending."""

    busy: str | None = None
    timer: float | None = None  # This is the length of the input's shortest pending timer.
    repeats: bool = False  # The input has started a timer that keeps repeating.
    has_routine: bool = True  # The app may have timers of its own.
    is_silent: bool = False  # No answer came.


class Observation(NamedTuple):
    """Holds one look at the app. The fields are read in this order, which the judge relies on."""

    statement: Statement | None = None  # It is there if the last verdict asked for it.
    has_unread_input: bool = False
    is_raw: bool = True
    connections: tuple[Connection, ...] = ()  # The look before saw threads waiting on these.
    waits: tuple[Wait, ...] = ()
    has_drawn: bool = False  # Output was waiting, or a query of the app's is still unanswered.
    is_synchronizing: bool = False  # A synchronized update is open.
    changed_at: float = 0.0  # The screen last changed at this time.
    answered_at: float = 0.0  # It last changed outside the rows that tick at this time.
    progresses_until: float = 0.0  # It must show something new by then to be making progress.
    ticks: bool = False  # A few rows have been seen to change by themselves.
    speaker: Speaker | None = None
    at: float = 0.0
