"""This module works out why an app failed, once, as it ends. Later the journal has the answer.

A crash is journaled as an error entry of the source `process`. Its first line is the status and the
cause, as in `exited 1: KeyError: 'x'`, and the rest is the report. A quiet crash, in which the app
exits with 0 after an exception, has no such entry, since the bridge has logged the exception.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

from textmcp.analysis.error_patterns import as_lines, goes_on_after, last_error, last_stack_trace
from textmcp.core.frame import Frame
from textmcp.core.step import QUIET_CRASH, Status, Step
from textmcp.terminal.search import JoinedRows

# Log entries of these sources may hold a crash: textmcp's own, the Python bridge's and Node's.
CRASH_SOURCES = ("process", "exception", "uncaught")
MAX_NEW_ERRORS = 100  # A step keeps no more than this.
LAST_LINES = 8  # So many lines of the screen are the report, if the runtime printed none.
UNCAUGHT = Status("exited", "1")  # Python, Node and Java end so on an exception.
# A shell reports a signal as 128 plus its number. These numbers are the same on every Unix.
SIGNALS = {"132": "SIGILL", "134": "SIGABRT", "136": "SIGFPE", "137": "SIGKILL", "139": "SIGSEGV"}

_HEADING = re.compile(r"(?P<status>exited \d+|killed [^\s:]+)(?:: (?P<cause>.+))?$", re.MULTILINE)


class Crash(NamedTuple):
    """A `Crash` holds the status with which an app failed, and what the app said about that."""

    status: Status
    cause: str = ""  # This is one line, or empty if the app gave no cause.
    report: str = ""  # This is the runtime's whole report, or else the app's last lines.

    @classmethod
    def from_output(cls, status: Status, output: str, screen: Frame) -> Self:
        """Work out a crash from what the app printed since its last input, and its last screen."""
        output = as_lines(output)
        # An app that went on after an exception, and ended in another way, had handled it.
        trace = last_stack_trace(output)
        if status != UNCAUGHT and trace and goes_on_after(trace, output):
            output = output[trace.end :]
            trace = last_stack_trace(output)
        cause = last_error(output) or ""
        report = _last_lines(screen)
        if trace:
            report = output[trace.start :].rstrip()
        elif cause in output and cause not in report:  # It has scrolled off.
            report = output[output.rindex(cause) :].rstrip()
        return cls(status, cause, report)

    @classmethod
    def from_errors(cls, status: Status, errors: Sequence[str]) -> Self:
        """Rebuild a crash from logged error entries. If none reports it, the crash has no cause."""
        if status == QUIET_CRASH and errors:
            entry = next(filter(stack_trace_in, reversed(errors)), errors[-1])
            return cls(status, error_line(entry), entry)
        for entry in reversed(errors):
            if (heading := _HEADING.match(entry)) and heading["status"] == str(status):
                return cls(status, heading["cause"] or "", entry[heading.end() + 1 :])
        return cls(status)

    @classmethod
    def of(cls, step: Step) -> Self | None:
        """Return the crash that a step's status shows, or None if the app has not crashed.

        Only the first step after a crash has its errors, so later steps give no cause or report.
        """
        if not (step.status and step.has_crashed):
            return None
        return cls.from_errors(step.status, step.new_errors)

    @property
    def entry(self) -> str:
        """Return the text of the error entry under which the crash is journaled."""
        if self.status == QUIET_CRASH:
            return self.report
        heading = f"{self.status}: {self.cause}" if self.cause else str(self.status)
        return f"{heading}\n{self.report}".rstrip()

    def is_reported_by(self, entry: str) -> bool:
        """Tell whether a log entry is this crash's, or a bridge's report of the same exception."""
        return entry == self.entry or bool(self.cause and error_line(entry) == self.cause)

    @property
    def has_stack(self) -> bool:
        """Tell whether the report is a runtime's stack trace, and not just the last lines."""
        return bool(self.cause and stack_trace_in(self.report))

    @property
    def ending(self) -> str:
        """Return the status for a report of the crash: `exited 0` or `exited 139 (SIGSEGV)`."""
        if self.status == QUIET_CRASH:
            return "exited 0"
        signal = SIGNALS.get(self.status.detail)
        return f"{self.status} ({signal})" if signal else str(self.status)

    @property
    def summary(self) -> str:
        """Return the status and the cause in one line, as in `exited 1: KeyError: 7`."""
        return f"{self.ending}: {self.cause}" if self.cause else self.ending


def stack_trace_in(text: str) -> str | None:
    """Return the cause that the last stack trace in `text` gives, or None if it has none."""
    trace = last_stack_trace(as_lines(text))
    return trace.cause if trace else None


def error_line(entry: str) -> str:
    """Return the line that says what a log entry's error is."""
    if heading := _HEADING.match(entry):
        return heading["cause"] or heading["status"]
    return last_error(as_lines(entry)) or entry.partition("\n")[0]


def headline(entry: str) -> str:
    """Return one line that sums up an error entry of the log.

    That is the first line, unless it ends in a colon or starts with the exit status. Then it is the
    line that names the error, such as `KeyError: 7`.
    """
    first = entry.strip().partition("\n")[0]
    return error_line(entry) if _HEADING.match(first) or first.endswith(":") else first


def _last_lines(screen: Frame) -> str:
    """Return the screen's last few lines of text, leaving out all up to the end of any stack
    trace.
    """
    text = as_lines(JoinedRows(screen.visible().grid, screen.cols).text)
    if old := last_stack_trace(text):
        text = text[old.end :]
    return "\n".join(text.strip("\n").split("\n")[-LAST_LINES:])


def add_error(errors: list[str], source: str, entry: str) -> None:
    """Append a log entry to a step's `errors`, up to `MAX_NEW_ERRORS`.

    Past that limit, an entry that may report a crash replaces the last one. Others are dropped.
    """
    if len(errors) < MAX_NEW_ERRORS:
        errors.append(entry)
    elif source in CRASH_SOURCES:
        errors[-1] = entry
