"""This module recognises the stack traces and error messages that runtimes and commands print."""

import re
from typing import NamedTuple

MAX_LINE_CHARS = 1000  # Longer lines are cut, which bounds the search.


class StackTrace(NamedTuple):
    """A `StackTrace` says where a stack trace starts and ends in a text, and what error it
    names.
    """

    start: int
    end: int
    cause: str
    may_be_handled: bool  # Programs also print this form for errors that they survive.


class _TraceFormat(NamedTuple):
    """A `_TraceFormat` matches the stack traces of one runtime.

    The pattern's groups, joined, are the cause.
    """

    pattern: re.Pattern[str]
    may_be_handled: bool


def _trace_format(pattern: str, *, may_be_handled: bool = False) -> _TraceFormat:
    return _TraceFormat(re.compile(pattern, re.MULTILINE | re.VERBOSE), may_be_handled)


_INDENTED = r"(?:\n[ \t].*+)"
_EXCEPTION = r"[\w.$]*(?:Error|Exception)(?:\ \[\w+\])?"
_THROWN = rf"(?:(?:Uncaught\ )?{_EXCEPTION}|error|Exception\ in\ thread|Unhandled\ exception)\b"
_CALLS = rf"""
    \n[ \t]+at\ .*(?::\d+\)?|:line\ \d+|\w\([^()\n]*+\)|\(<anonymous>\))(?:\ \{{)?$
    (?:{_INDENTED}|\n\}}$|\nCaused\ by:.*)*+
"""
# A report may begin in the middle of a line, wherever a full-screen app left the cursor.
_TRACE_FORMATS = (
    _trace_format(  # Python, for a group of exceptions
        rf"\+\ Exception\ Group\ Traceback\ .* (?:\n\ +\|\ \ .*)++ \n\ +\|\ (.+) {_INDENTED}*+",
        may_be_handled=True,
    ),
    _trace_format(  # Python, whatever the exception's type
        rf"""(?:Exception\ in\ thread\ .*:\n)?
             Traceback\ \(most\ recent\ call\ last\): {_INDENTED}++ \n(.+)""",
        may_be_handled=True,
    ),
    _trace_format(  # Python, on a screen that has lost the first lines or has not kept them in line
        rf"""File\ "[^"\n]++",\ line\ \d+,\ in\ .*+ {_INDENTED}{{0,40}}?
             \n[ ]*+({_EXCEPTION}(?::.*)?)$""",
        may_be_handled=True,
    ),
    _trace_format(  # Rich, which Textual uses
        r"╭─++\ Traceback\ .* (?:\n│.*)++ \n╰─++╯ \n(.+)", may_be_handled=True
    ),
    _trace_format(  # Node, which first points at the source
        rf"^.*:\d+ \n.*+ \n[ \t]*+\^++ \n++ (\S.*+) (?:\n.*+){{0,50}}? {_CALLS}"
    ),
    _trace_format(  # Node, Bun, Deno, Java and .NET
        rf"^[ ]*+({_THROWN}.*+) (?:\n(?!{_THROWN}).*+){{0,5}}? {_CALLS}", may_be_handled=True
    ),
    _trace_format(  # Ink
        r"^\ +(ERROR\ .++) \n\n\ +\S+:\d+:\d+ (?:\n(?:\ .*)?$){0,20}? (?:\n\ +-\ ?\S.*)++"
    ),
    _trace_format(r"^((?>.+?:\d+:in\ ).+\ \([\w:]+\))$ (?:\n[ \t]+from\ .+)++"),  # Ruby
    _trace_format(r"((?:panic|fatal\ error):\ .++) (?:\n.*+){0,20}? \ngoroutine\ \d+\ .*"),  # Go
    _trace_format(r"Caught\ panic: \n++ (.++) (?:\n.*+){0,50}? \ngoroutine\ \d+\ .*"),  # Bubble Tea
    _trace_format(r"(thread\ '[^'\n]*+'(?:\ \(\d+\))?\ panicked\ at\ .*(?:(?<=:)\n.+)?)"),  # Rust
    _trace_format(  # a panic under color-eyre
        r"""The\ application\ panicked\ \(crashed\)\. \nMessage:\ +(.++)
            (?:\n.*+){0,50}? \nLocation:.*"""
    ),
    _trace_format(  # an error under color-eyre, which numbers the outermost context 0
        r"""(Error:) \n\ +0:\ (.++) (?:\n.*+){0,50}?
            \n(?:Location:|Backtrace\ omitted|\ *━+\ (?:BACK|SPAN)TRACE).*"""
    ),
    _trace_format(  # an error under eyre or anyhow
        rf"""(Error:\ .++) (?:\n\nCaused\ by:{_INDENTED}++)?
             \n\n(?:Location:\n\ +\S+:\d+|Stack\ backtrace:).*"""
    ),
)
# Python prints this between two tracebacks of one chain, after the rest of the first's message.
_CHAIN_LINK = re.compile(
    r"""(?:\n.*+){0,50}?
        \n(?:During\ handling\ of\ the\ above|The\ above\ exception\ was\ the\ direct).*\s*""",
    re.VERBOSE,
)
# This matches a runtime's error that comes without a stack trace.
_MESSAGE = re.compile(
    rf"""((?:panic|fatal\ error):\ .+)                                   # Go
      | ^[ \t]*\^+\n+ (\S.*)                                             # Node, Python's syntax
      | ^[ ]*((?:Uncaught\ )?{_EXCEPTION}(?::.*)?)$                      # an exception
      | ^((?:Exception\ in\ thread|Unhandled\ exception).+)              # Java, .NET
      | ^(.+\ \([\w:]+Error\))$                                          # Ruby
      | ^(.*(?:Assertion\ .*failed|ERROR:\ \w+Sanitizer).*)              # C
      | ^(terminate\ called\ .+(?:\n\ +what.+)?)                         # C++
      | ^((?:free|malloc|realloc)\(\):\ .+|double\ free\ .+|\*\*\*\ .+:\ terminated)  # glibc
    """,
    re.MULTILINE | re.VERBOSE,
)
_LAUNCHER = r"npm\ |make\b|error:\ script\ "  # These add their own lines after the app's.
# This matches the one-line errors of ordinary commands.
_COMPLAINT = re.compile(
    rf"""^(?!{_LAUNCHER})
        ( [^\w\n]*+ (?:\S++\ ){{0,3}}? [^\w\n]*+
          (?:(?i:fatal|error|panic)[:\]]|FATAL|ERROR)\ .+                       # most commands
        | \S+:\ (?:line\ )?\d+:\ .+                                             # a shell
        | .+:\ (?i:no\ such\ file|permission\ denied|connection\ refused).*     # perror
        | .*Segmentation\ fault.*
        )""",
    re.MULTILINE | re.VERBOSE,
)
_APPS_LINE = re.compile(rf"^(?!{_LAUNCHER}).*\S", re.MULTILINE | re.VERBOSE)
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")


def as_lines(text: str) -> str:
    """Prepare a text to be searched for errors: drop control characters, and trim each line."""
    lines = re.sub(r"\r+\n", "\n", _CONTROLS.sub("", text)).splitlines()
    return "\n".join(
        line if len(line) <= MAX_LINE_CHARS else f"{line[:MAX_LINE_CHARS]}…"
        for line in map(str.rstrip, lines)
    )


def last_stack_trace(text: str) -> StackTrace | None:
    """Return the last stack trace in a text. A chain of Python tracebacks counts as one."""
    found = (
        StackTrace(*match.span(), _one_line(*match.groups()), form.may_be_handled)
        for form in _TRACE_FORMATS
        for match in form.pattern.finditer(text)
    )
    last = None
    for stack in sorted(found, key=lambda stack: stack.start):
        if last and stack.start < last.end:  # A looser form has matched a part of it.
            continue
        if last and _CHAIN_LINK.fullmatch(text, last.end, stack.start):
            stack = stack._replace(start=last.start)
        last = stack
    return last


def last_error(text: str) -> str | None:
    """Return the last error message in `text` as one line, or None if there is none.

    A language runtime's error, such as `KeyError: 7`, is preferred to an ordinary command's, such
    as `cat: x: No such file or directory`.
    """
    stack = last_stack_trace(text)
    if stack and not stack.may_be_handled:
        return stack.cause
    if messages := _MESSAGE.findall(text, stack.end if stack else 0):
        return _one_line(*messages[-1])
    if stack:
        return stack.cause
    complaints = _COMPLAINT.findall(text)
    return _one_line(complaints[-1]) if complaints else None


def goes_on_after(stack: StackTrace, text: str) -> bool:
    """Tell whether `text` has more of the app's output after the stack trace `stack`.

    This is never so for a form of trace that is always fatal, such as a Go panic.
    """
    return stack.may_be_handled and bool(_APPS_LINE.search(text, stack.end))


def _one_line(*parts: str) -> str:
    return " ".join(" ".join(parts).split())
