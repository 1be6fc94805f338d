"""What settling is told. Times are in seconds, on the monotonic clock."""

from typing import Literal, NamedTuple

from textmcp.host.probe import Connection, Wait


class Stimulus(NamedTuple):
    """Something that the app must answer."""

    at: float
    kind: Literal["start", "input", "escape"] = "input"


class Speaker(NamedTuple):
    """A process that can be asked, through its bridge, what its event loop has pending."""

    pid: int | None  # where the system tells
    draws: bool  # it knows the framework, and so when a repaint is due
    thread: int | None = None  # that runs the loop, if it says
    pools: bool = False  # threads that wait on a lock are its runtime's own, never the app's


class Statement(NamedTuple):
    """A speaker's answer."""

    busy: str | None = None
    timer: float | None = None  # the length of the shortest pending one that the input set
    repeats: bool = False  # the input has started a timer that goes on and on
    has_routine: bool = True  # the app may have timers of its own
    is_silent: bool = False  # no answer came


class Observation(NamedTuple):
    """One look at the app. The fields are read in this order, which the judge relies on."""

    statement: Statement | None = None  # if the last verdict asked for it
    has_unread_input: bool = False
    is_raw: bool = True
    connections: tuple[Connection, ...] = ()  # those that the look before saw threads waiting on
    waits: tuple[Wait, ...] = ()
    has_drawn: bool = False  # output was waiting, or a query of the app's is still unanswered
    is_synchronizing: bool = False  # in the middle of a synchronized update
    changed_at: float = 0.0  # when the screen last changed
    answered_at: float = 0.0  # and last did so outside the rows that tick
    progresses_until: float = 0.0  # by when it must show something new to be still progressing
    ticks: bool = False  # a few rows have been seen to change by themselves
    speaker: Speaker | None = None
    at: float = 0.0
