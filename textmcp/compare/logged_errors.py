"""Whether two entries of the logs tell of the same error.

An error is known by its one telling line. Of that line, only what says when and where it happened
may differ: a time, an address, a process or thread id, and a source file's folder and line.
"""

import re
from collections.abc import Iterable, Sequence

from textmcp.analysis.crash import error_line
from textmcp.compare.masks import PLACEHOLDER, Masks
from textmcp.compare.off_screen_text import fits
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
    return _timeless(masks.without_values(error_line(entry)))


def is_masked(entry: str, masks: Masks) -> bool:
    """Tell whether masks cover all of its line, by which a test says that it may come or not."""
    line = WHEN.sub("", masks.without_values(error_line(entry)))
    return PLACEHOLDER in line and not any(map(str.isalnum, line))


def unmatched_errors(
    expected: Sequence[str], logged: Iterable[str], masks: Masks
) -> tuple[list[int], list[str]]:
    """Return the indexes of the expected errors that were not logged, and the others that were."""
    missing, others = list(range(len(expected))), []
    for entry in logged:
        found = next((n for n in missing if _are_alike(expected[n], entry, masks)), None)
        if found is not None:
            missing.remove(found)
        elif not is_masked(entry, masks):
            others.append(entry)
    return [index for index in missing if not is_masked(expected[index], masks)], others


def _are_alike(expected: str, logged: str, masks: Masks) -> bool:
    old, new = error_line(expected), error_line(logged)
    return old == new or fits(*map(_timeless, masks.apply(old, new)))


def _timeless(line: str) -> str:
    return WHEN.sub("", WHERE.sub("", SOURCE_LINE.sub(r"\1", line))).strip()
