"""Whether an app crashed, and the line of its output that says why."""

import re
from collections.abc import Iterable

from textmcp.journal.model import Status
from textmcp.terminal.frame import Row

INTERRUPTED = (Status("killed", "SIGINT"), Status("exited", "130"))  # by the user's ctrl+c
# A shell reports a signal as 128 plus its number. These numbers are the same on every Unix.
FAULTS = {"132": "SIGILL", "134": "SIGABRT", "136": "SIGFPE", "137": "SIGKILL", "139": "SIGSEGV"}

_CAUSE = re.compile(
    r"""^Traceback\ .*\n (?:[ \t].*\n)+ (.+)                     # Python, whatever the type's name
      | ^(thread\ .*\ panicked\ at\ .*(?:(?<=:)\n.+)?)           # Rust
      | ^((?:Uncaught\ )?[\w.$]*(?:Error|Exception)(?:\ \[\w+\])?(?::.*)?)$  # Rich, Node, Java
      | ^((?i:panic|fatal\ error|fatal|error):\ .+)              # Go, Bun, and many commands
      | ^((?:Exception\ in\ thread|Unhandled\ exception).+)      # Java, .NET
      | ^(.+\ \([\w:]+Error\))$                                  # Ruby
      | ^(.*(?:Assertion\ .+\ failed|Segmentation\ fault).*)     # C, and its shell
    """,
    re.MULTILINE | re.VERBOSE,
)
MAX_LINE_CHARS = 1000  # bounds the search


def is_crash(status: Status | None) -> bool:
    return status is not None and status.crashed and status not in INTERRUPTED


def ending_of(status: Status) -> str:
    """`exited 1`, `exited 139 (SIGSEGV)` or `killed SIGABRT`."""
    return f"{status} ({FAULTS[status.detail]})" if status.detail in FAULTS else str(status)


def cause_in(text: str) -> str | None:
    """The last line that reads as a runtime's report of an error."""
    lines = "\n".join(line[:MAX_LINE_CHARS] for line in text.split("\n"))
    causes = ["".join(groups) for groups in _CAUSE.findall(lines)]
    return causes[-1].replace("\n", " ") if causes else None


def unwrapped(rows: Iterable[Row], cols: int) -> str:
    """The visible text of `rows`, without the breaks of soft wraps."""
    shown = (row.visible(cols) for row in rows)
    return "".join("".join(row.cells(cols)) if row.wrapped else f"{row.text}\n" for row in shown)
