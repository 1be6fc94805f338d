"""Why an app failed. It is worked out once, as the app ends, and read from the journal after that.

A crash is journaled as an error entry of the source `process`. Its first line is the status and the
cause, as in `exited 1: KeyError: 'x'`, and the rest is the report. A quiet crash has no such entry,
since the bridge has logged the exception.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

from textmcp.analysis.runtime_reports import as_lines, goes_on_after, last_error, last_stack
from textmcp.core.frame import Frame
from textmcp.core.step import QUIET_CRASH, Status, Step
from textmcp.terminal.search import Page

# The sources of the log entries that may hold a crash: ours, the Python bridge's and Node's.
CRASH_SOURCES = ("process", "exception", "uncaught")
MAX_NEW_ERRORS = 100  # of one step
LAST_LINES = 8  # of the screen, which stand in for a runtime's report
UNCAUGHT = Status("exited", "1")  # how Python, Node and Java end on an exception
# A shell reports a signal as 128 plus its number. These numbers are the same on every Unix.
FAULTS = {"132": "SIGILL", "134": "SIGABRT", "136": "SIGFPE", "137": "SIGKILL", "139": "SIGSEGV"}

_HEADING = re.compile(r"(?P<status>exited \d+|killed [^\s:]+)(?:: (?P<cause>.+))?$", re.MULTILINE)


class Crash(NamedTuple):
    """How an app ended, and what it said of that."""

    status: Status
    cause: str = ""  # one line, if the app gave one
    report: str = ""  # the runtime's whole report, or else the app's last lines

    @classmethod
    def from_output(cls, status: Status, output: str, screen: Frame) -> Self:
        """Work it out from what the app printed since its last input, and from its last screen."""
        output = as_lines(output)
        # An app that went on after an exception, and ended in another way, had handled it.
        if status != UNCAUGHT and (old := last_stack(output)) and goes_on_after(old, output):
            output = output[old.end :]
        stack = last_stack(output)
        cause, report = last_error(output) or "", _last_lines(screen)
        if stack:
            report = output[stack.start :].rstrip()
        elif cause in output and cause not in report:  # It has scrolled off.
            report = output[output.rindex(cause) :].rstrip()
        return cls(status, cause, report)

    @classmethod
    def from_errors(cls, status: Status, errors: Sequence[str]) -> Self:
        """Read it from the error entries that were logged. Without its entry, it has no cause."""
        if status == QUIET_CRASH and errors:
            entry = next(filter(stack_trace_in, reversed(errors)), errors[-1])
            return cls(status, error_line(entry), entry)
        for entry in reversed(errors):
            if (heading := _HEADING.match(entry)) and heading["status"] == str(status):
                return cls(status, heading["cause"] or "", entry[heading.end() + 1 :])
        return cls(status)

    @classmethod
    def of(cls, step: Step) -> Self | None:
        """Return the step's crash. Only the step that announced it has the cause and the report."""
        if not (step.status and step.has_crashed):
            return None
        return cls.from_errors(step.status, step.new_errors)

    @property
    def entry(self) -> str:
        """The error entry that holds it."""
        if self.status == QUIET_CRASH:
            return self.report
        heading = f"{self.status}: {self.cause}" if self.cause else str(self.status)
        return f"{heading}\n{self.report}".rstrip()

    def is_told_by(self, entry: str) -> bool:
        """Tell whether `entry` is its own, or is a bridge's report of the same exception."""
        return entry == self.entry or bool(self.cause and error_line(entry) == self.cause)

    @property
    def has_stack(self) -> bool:
        """Whether the report is a runtime's."""
        return bool(self.cause and stack_trace_in(self.report))

    @property
    def ending(self) -> str:
        """The status as it follows the word "crashed": `exited 0` or `exited 139 (SIGSEGV)`."""
        if self.status == QUIET_CRASH:
            return "exited 0"
        signal = FAULTS.get(self.status.detail)
        return f"{self.status} ({signal})" if signal else str(self.status)

    @property
    def summary(self) -> str:
        """The ending and the cause, as in `exited 1: KeyError: 7`."""
        return f"{self.ending}: {self.cause}" if self.cause else self.ending


def stack_trace_in(text: str) -> str | None:
    """Return the cause's line if `text` holds a runtime's report with a stack."""
    stack = last_stack(as_lines(text))
    return stack.cause if stack else None


def error_line(entry: str) -> str:
    """Return the line that says what a log entry's error is."""
    if heading := _HEADING.match(entry):
        return heading["cause"] or heading["status"]
    return last_error(as_lines(entry)) or entry.partition("\n")[0]


def headline(entry: str) -> str:
    """Return an entry's first line, unless that only introduces the error or the exit status."""
    first = entry.strip().partition("\n")[0]
    return error_line(entry) if _HEADING.match(first) or first.endswith(":") else first


def _last_lines(screen: Frame) -> str:
    """Return the end of the screen, without the stack of an earlier error."""
    text = as_lines(Page(screen.visible().grid, screen.cols).text)
    if old := last_stack(text):
        text = text[old.end :]
    return "\n".join(text.strip("\n").split("\n")[-LAST_LINES:])


def add_error(errors: list[str], source: str, entry: str) -> None:
    """Add to the errors of one step. A flood of them is cut short, but must not hide a crash."""
    if len(errors) < MAX_NEW_ERRORS:
        errors.append(entry)
    elif source in CRASH_SOURCES:
        errors[-1] = entry
