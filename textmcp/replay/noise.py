"""From the ways in which a line varies, to a mask for all the values that it may take.

A mask covers a whole value, and is tied to the words beside it, so that it hides nothing else.
"""

import re
import tempfile
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from difflib import SequenceMatcher
from typing import NamedTuple

_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_WEEKDAY = "(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? +)?"
_TIME = (
    r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm]\b)?(?:Z|[+-]\d\d:?\d\d| [A-Z]{1,3}T\b| UTC)?"
)
_AND_TIME = rf"(?:(?:,? +|T){_TIME})?"
_YEAR = r"(?:,? \d{4}\b)?"

DATES = (
    rf"{_WEEKDAY}\b\d{{4}}[-/.]\d\d[-/.]\d\d{_AND_TIME}",
    rf"{_WEEKDAY}\b\d\d?[-/.](?:\d\d?|{_MONTH})[-/.]\d\d(?:\d\d)?\b{_AND_TIME}",
    rf"{_WEEKDAY}\b{_MONTH} +\d\d?(?:st|nd|rd|th)?\b{_YEAR}{_AND_TIME}{_YEAR}",
    rf"{_WEEKDAY}\b\d\d? {_MONTH}{_YEAR}{_AND_TIME}",
)
SHAPES = (
    *(("a date", pattern) for pattern in DATES),
    ("a time", rf"\b{_TIME}"),
    ("an id", r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"),
)
# Tried in turn on a value that has no shape of its own.
VALUES = (
    ("a duration", r"\d+(?:\.\d+)? ?(?:[nµm]?s|min|h)\b"),
    ("a number", r"\d+(?:[.,]\d+)*"),
    ("an id", r"(?:0x)?[0-9a-f]{6,}"),
    ("a word", r"\w+"),
    ("a spinner", r"[^\w\s]"),
    ("a value", r"\S+"),
)
TOKEN = re.compile(rf"{VALUES[0][1]}|{VALUES[1][1]}(?!\w)|\w+|\S")
NEARLY_NOW = 5  # minutes

Spans = Sequence[tuple[int, int]]


class Finding(NamedTuple):
    kind: str
    pattern: str
    examples: tuple[str, ...]

    def __str__(self) -> str:
        shown = self.pattern
        for kind, shape in SHAPES:  # each is several lines long
            shown = shown.replace(shape, f"<{kind}>")
        return f"Masked {self.kind} ({', '.join(map(repr, self.examples))}): {shown}"


def of_the_moment(line: str, moments: Sequence[datetime]) -> Iterator[Finding]:
    """Today's date and the time of day, which no run today could show to vary."""
    taken: set[int] = set()
    for kind, pattern in SHAPES:
        for found in re.finditer(pattern, line):
            is_now = _is_today if kind == "a date" else _is_now
            if found.start() not in taken and any(is_now(found[0], at) for at in moments):
                yield Finding(kind, _anchored(pattern, line, *found.span()), (found[0],))
            taken.update(range(*found.span()))


def variations(line: str, other: str, *, shapes_only: bool = False) -> Iterator[Finding]:
    """Masks for what differs between two versions of a line."""
    old, new = (list(TOKEN.finditer(text)) for text in (line, other))
    matcher = SequenceMatcher(None, [m[0] for m in old], [m[0] for m in new], autojunk=False)
    changes = [change for change in matcher.get_opcodes() if change[0] == "replace"]
    varying = [token.span() for _, i, i_end, *_ in changes for token in old[i:i_end]]
    for _, i, i_end, j, j_end in changes:
        pairs = [(old[i:i_end], new[j:j_end])]
        if i_end - i == j_end - j:
            pairs = [([a], [b]) for a, b in zip(old[i:i_end], new[j:j_end], strict=True)]
        for ours, theirs in pairs:
            start, end = ours[0].start(), ours[-1].end()
            values = (line[start:end], other[theirs[0].start() : theirs[-1].end()])
            if finding := _shaped(line, start, varying) or _temporary(line, start, values):
                yield finding
            elif not shapes_only:
                yield from _plain(line, start, end, values, varying)


def _shaped(line: str, at: int, varying: Spans) -> Finding | None:
    for kind, pattern in SHAPES:
        for found in re.finditer(pattern, line):
            if found.start() <= at < found.end():
                return Finding(kind, _anchored(pattern, line, *found.span(), varying), (found[0],))
    return None


def _temporary(line: str, start: int, values: tuple[str, str]) -> Finding | None:
    """A path under the temporary folder, as far as its part that varies."""
    roots = "|".join(map(re.escape, dict.fromkeys(["/tmp", tempfile.gettempdir()])))
    if not (found := re.search(rf"({roots})/\S*$", line[:start])):
        return None
    stem = "tmp" if all(value.startswith("tmp") for value in values) else ""
    return Finding(
        "a temporary path", rf"{_literal(found[0])}{stem}[\w.+-]+", (found[0] + values[0],)
    )


def _plain(
    line: str, start: int, end: int, values: tuple[str, str], varying: Spans
) -> Iterator[Finding]:
    for kind, pattern in VALUES:
        if all(re.fullmatch(pattern, value) for value in values):
            yield Finding(kind, _anchored(pattern, line, start, end, varying), values)
            return


def _anchored(pattern: str, line: str, start: int, end: int, varying: Spans = ()) -> str:
    """`pattern`, tied to the word before its value, or failing that to what is on both sides."""
    dates = [found.span() for date in DATES for found in re.finditer(date, line)]
    left = max((stop for _, stop in (*varying, *dates) if stop <= start), default=0)
    right = min((begin for begin, _ in (*varying, *dates) if begin >= end), default=len(line))
    if label := re.search(r"([^\W\d]{1,20}[^\w\s]{0,3})( *)$", line[left:start]):
        return f"(?<={re.escape(label[1])}{' +' * bool(label[2])}){pattern}"
    previous = re.search(r"(\S{1,12})( *)$", line[left:start])
    following = re.match(r"( *)(\S{1,12})", line[end:right])
    before = f"(?<={_literal(previous[1])}{' +' * bool(previous[2])})" if previous else ""
    after = f"(?={' +' * bool(following[1])}{_literal(following[2])})" if following else ""
    # Between two other values that vary, only its column is left to know it by.
    before = before or ("(?<=^ *)" if left == 0 else f"(?<=^.{{{start}}})" * (not after))
    return f"{before}(?>{pattern}){after or '(?= *$)' * (right == len(line))}"


def _literal(text: str) -> str:
    return re.sub(r"\d+", r"\\d+", re.escape(text))


def _is_today(text: str, moment: datetime) -> bool:
    date = re.sub(_TIME, "", text)
    numbers = [int(digits) for digits in re.findall(r"\d+", date)]
    wanted = [moment.day] if moment.strftime("%b") in date else [moment.day, moment.month]
    is_this_year = all(number == moment.year for number in numbers if number > 999)
    return is_this_year and all(numbers.count(n) >= wanted.count(n) for n in wanted)


def _is_now(text: str, moment: datetime) -> bool:
    if not (found := re.match(r"(\d\d?):(\d\d)", text)):
        return False
    times = (moment + timedelta(minutes=offset) for offset in range(-NEARLY_NOW, NEARLY_NOW + 1))
    hour, minute = int(found[1]), int(found[2])
    return any(hour in (at.hour, at.hour % 12 or 12) and minute == at.minute for at in times)
