"""The line that says why a program failed, among all that it printed.

A crash's log entry is the exit status and that line, as in `exited 1: KeyError: 'x'`, and then the
last lines of the screen.
"""

import re

MAX_LINE_CHARS = 1000  # bounds the search

_HEADING = re.compile(r"((?:exited|killed) [^:\n]+): (.+)")
# A report may begin in the middle of a line, wherever a full-screen app left the cursor.
_RUNTIME_REPORT = re.compile(
    r"""Traceback\ \(most\ recent\ call\ last\):\n (?:[ \t].*\n)+ (.+)   # Python, whatever the type
      | (thread\ '.*\ panicked\ at\ .*(?:(?<=:)\n.+)?)                   # Rust
      | ((?:panic|fatal\ error):\ .+)                                    # Go
      | ^[ \t]*\^+\n+ (\S.*)                                             # Node and Bun, likewise
      | ^[ ]*((?:Uncaught\ )?[\w.$]*(?:Error|Exception)(?:\ \[\w+\])?(?::.*)?)$  # Rich, Ink, Java
      | ^((?:Exception\ in\ thread|Unhandled\ exception).+)              # Java, .NET
      | ^(.+\ \([\w:]+Error\))$                                          # Ruby
      | ^(.*(?:Assertion\ .*failed|ERROR:\ \w+Sanitizer).*)              # C
      | ^(terminate\ called\ .+(?:\n\ +what.+)?)                         # C++
      | ^((?:free|malloc|realloc)\(\):\ .+|double\ free\ .+|\*\*\*\ .+:\ terminated)  # glibc
    """,
    re.MULTILINE | re.VERBOSE,
)
# These count only without such a report, since a launcher adds its own words after the app's.
_COMPLAINT = re.compile(
    r"""^(?!npm\ |make\b|error:\ script\ )
        ( [^\w\n]*+ (?:\S++\ ){0,3}? [^\w\n]*+
          (?:(?i:fatal|error|panic)[:\]]|FATAL|ERROR)\ .+                       # most commands
        | \S+:\ (?:line\ )?\d+:\ .+                                             # a shell
        | .+:\ (?i:no\ such\ file|permission\ denied|connection\ refused).*     # perror
        | .*Segmentation\ fault.*
        )""",
    re.MULTILINE | re.VERBOSE,
)


def cause_in(text: str) -> str | None:
    """The last line that reads as the report of an error."""
    if heading := _HEADING.match(text):
        return heading[2]
    lines = "\n".join(line[:MAX_LINE_CHARS].rstrip() for line in text.splitlines())
    causes = _RUNTIME_REPORT.findall(lines) or _COMPLAINT.findall(lines)
    return " ".join("".join(causes[-1]).split()) if causes else None


def error_line(message: str) -> str:
    """The line of a log entry that says what the error is."""
    return cause_in(message) or message.partition("\n")[0]


def headline(message: str) -> str:
    """The first line of a log entry, unless that only introduces the error or the exit status."""
    first = message.strip().partition("\n")[0]
    return error_line(message) if _HEADING.match(first) or first.endswith(":") else first


def without_cause(message: str) -> str:
    """A crash's log entry as the first release wrote it."""
    heading = _HEADING.match(message)
    return heading[1] + message[heading.end() :] if heading else message
