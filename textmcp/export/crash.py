"""Whether an app crashed, and the text in which to look for why."""

from collections.abc import Iterable

from textmcp.journal.model import QUIET_CRASH, Status
from textmcp.terminal.frame import Row

INTERRUPTED = (Status("killed", "SIGINT"), Status("exited", "130"))  # by the user's ctrl+c
# A shell reports a signal as 128 plus its number. These numbers are the same on every Unix.
FAULTS = {"132": "SIGILL", "134": "SIGABRT", "136": "SIGFPE", "137": "SIGKILL", "139": "SIGSEGV"}
LINES_BEFORE_CAUSE, LINES_AFTER_CAUSE = 100, 12  # Node and Go give the stack after it


def is_crash(status: Status | None) -> bool:
    return status is not None and status.crashed and status not in INTERRUPTED


def ending_of(status: Status) -> str:
    """`exited 1`, `exited 139 (SIGSEGV)` or `killed SIGABRT`."""
    if status == QUIET_CRASH:  # whoever asks has said that it crashed
        return "exited 0"
    return f"{status} ({FAULTS[status.detail]})" if status.detail in FAULTS else str(status)


def traceback_of(cause: str, output: str) -> str:
    """The lines of `output` that lead up to the cause's, and a few after."""
    lines = output.strip("\n").split("\n") if cause else []
    end = max((n for n, line in enumerate(lines, 1) if cause in line), default=len(lines))
    return "\n".join(lines[max(end - LINES_BEFORE_CAUSE, 0) : end + LINES_AFTER_CAUSE])


def unwrapped(rows: Iterable[Row], cols: int) -> str:
    """The visible text of `rows`, without the breaks of soft wraps."""
    shown = (row.visible(cols) for row in rows)
    return "".join("".join(row.cells(cols)) if row.wrapped else f"{row.text}\n" for row in shown)
