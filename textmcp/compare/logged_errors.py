"""This module decides whether two log entries report the same error.

Only the line that says what went wrong is compared. In it, only what says when and where may
differ: a time, an address, a process or thread id, and a source file's folder and line.
"""

import re
from collections.abc import Iterable, Sequence

from textmcp.analysis.crash import error_line
from textmcp.compare.masks import PLACEHOLDER, Masks
from textmcp.compare.off_screen_text import matches_redacted
from textmcp.compare.value_shapes import DATES, TIME

SOURCE_FILE = r"[\w.+-]+\.(?:py|[cm]?[jt]sx?|rs|go|rb|[ch]|cc|[ch]pp|java|kt|cs|php|lua|pl|sh|so)\b"
WHEN = re.compile("|".join([*DATES, rf"\b{TIME}"]))
WHERE = re.compile(
    rf"""(?<![^\s"'(])(?!\w+://)[^\s"'(]*/(?={SOURCE_FILE})  # a source file's folder
       | 0x[0-9a-f]{{4,}}
       | \(\d+\)(?=\ panicked) | \[\d+\](?=:)                # Rust's thread, and syslog's process
       | (?<=\bline\ )\d+(?=:)                               # a shell script's line
    """,
    re.VERBOSE,
)
SOURCE_LINE = re.compile(rf"({SOURCE_FILE})(?::\d+)+")


def error_signature(entry: str, masks: Masks) -> str:
    """Return the line that names a log entry's error, without the parts that vary between runs.

    Those are masked values, times, addresses, process ids, and source folders and line numbers.
    """
    return _without_time_and_place(masks.without_values(error_line(entry)))


def is_masked(entry: str, masks: Masks) -> bool:
    """Tell whether masks cover an entry's whole error line, which makes the error optional."""
    line = WHEN.sub("", masks.without_values(error_line(entry)))
    return PLACEHOLDER in line and not any(map(str.isalnum, line))


def unmatched_errors(
    expected: Sequence[str], logged: Iterable[str], masks: Masks
) -> tuple[list[int], list[str]]:
    """Match the `logged` errors with the `expected` ones, and return those left over.

    The result is the indexes of the missing expected errors, and the texts of the unexpected ones.
    """
    missing = list(range(len(expected)))
    unexpected = []
    for entry in logged:
        found = next((n for n in missing if _are_alike(expected[n], entry, masks)), None)
        if found is not None:
            missing.remove(found)
        elif not is_masked(entry, masks):
            unexpected.append(entry)
    return [index for index in missing if not is_masked(expected[index], masks)], unexpected


def _are_alike(expected: str, logged: str, masks: Masks) -> bool:
    old, new = error_line(expected), error_line(logged)
    return old == new or matches_redacted(*map(_without_time_and_place, masks.apply(old, new)))


def _without_time_and_place(line: str) -> str:
    return WHEN.sub("", WHERE.sub("", SOURCE_LINE.sub(r"\1", line))).strip()
