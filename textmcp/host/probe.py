"""What a system can tell of the app's threads and sockets. Each platform has its own `Probe`."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol

MARKER = "TEXTMCP_SESSION"  # in the environment of all that the app starts, even of its daemons
ESTABLISHED, SYN_SENT, LISTEN = 1, 2, 10


class Doing(StrEnum):
    """Each value reads on from "the program is"."""

    RUNNING = "running"
    STOPPED = "stopped"
    SLEEPING = "sleeping"
    POLLING = "waiting for an event"
    READING = "waiting for data"
    LOCKED = "waiting for a thread"
    BLOCKED = "waiting"
    UNKNOWN = "not running"
    TIMER = "waiting for a timer"  # no thread, but one of the timers that Go's runtime keeps


class Wait(NamedTuple):
    """One thread, at one moment."""

    pid: int
    tid: int
    program: str
    doing: Doing
    wakes: int = 0  # changes whenever the thread has run
    busy_seconds: float = 0.0  # spent running, or ready to
    writes: int = 0  # calls that it has made to write anything
    departed: int = 0  # changes whenever a thread or a child of its process has ended
    background: bool = False  # in a shell's background job, or a daemon that has no say on screen
    listens: bool = False  # input from the terminal would wake it
    is_nested: bool = False  # input from another terminal would, as for a program inside tmux
    timeout: float | None = None  # seconds, as set
    deadline: float = 0.0  # when that timeout ends, on the monotonic clock
    repeats: bool = False  # it is a ticker, whose timeout is its period
    lock: int = 0  # the address of the one that it waits on
    connections: tuple[int, ...] = ()  # the inodes of TCP sockets that would wake it
    calls: tuple[int, ...] = ()  # and of Unix sockets that it has connected to a server
    serves: bool = False  # it waits for a new client, or for a file to change


class Connection(NamedTuple):
    """A TCP socket."""

    inode: int = 0
    state: int = ESTABLISHED
    sent_ms_ago: int = 0
    received_ms_ago: int = 0
    received: int = 0  # segments with data
    sent: int = 0


class Probe(Protocol):
    weakness: str  # why a thread may be known only as "not running"

    def scan(self) -> tuple[Wait, ...]:
        """Every thread of the app."""

    def connections(self, waits: Sequence[Wait]) -> tuple[Connection, ...]:
        """Those that these threads wait on, as they are now."""
