"""Whether an app crashed, and the text in which to look for why."""

from collections.abc import Iterable

from textmcp.journal.model import Status
from textmcp.terminal.frame import Row

INTERRUPTED = (Status("killed", "SIGINT"), Status("exited", "130"))  # by the user's ctrl+c
# A shell reports a signal as 128 plus its number. These numbers are the same on every Unix.
FAULTS = {"132": "SIGILL", "134": "SIGABRT", "136": "SIGFPE", "137": "SIGKILL", "139": "SIGSEGV"}


def is_crash(status: Status | None) -> bool:
    return status is not None and status.crashed and status not in INTERRUPTED


def ending_of(status: Status) -> str:
    """`exited 1`, `exited 139 (SIGSEGV)` or `killed SIGABRT`."""
    return f"{status} ({FAULTS[status.detail]})" if status.detail in FAULTS else str(status)


def unwrapped(rows: Iterable[Row], cols: int) -> str:
    """The visible text of `rows`, without the breaks of soft wraps."""
    shown = (row.visible(cols) for row in rows)
    return "".join("".join(row.cells(cols)) if row.wrapped else f"{row.text}\n" for row in shown)
