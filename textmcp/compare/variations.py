"""From the ways in which a line varies, to a mask for the values that it may take.

A mask covers a whole value, and is tied to the words beside it, so that it hides nothing else.
"""

import re
import tempfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from textmcp.compare.masks import Masks
from textmcp.compare.value_shapes import (
    DURATION,
    NUMBER,
    SHAPES,
    TIME,
    UUID,
    Shape,
    like_moment,
    literal,
    narrowest,
)

TOKEN = re.compile(rf"{DURATION}|{NUMBER}(?!\w)|\w+|\S")
NEARLY_NOW = 5  # minutes

Spans = Sequence[tuple[int, int]]


class LearnedMask(NamedTuple):
    kind: Shape
    pattern: str
    examples: tuple[str, ...]
    lines: tuple[str, ...] = ()  # the versions of the line that suggested it

    def adds_to(self, masks: Masks) -> bool:
        """Tell whether it covers anything in its lines that `masks` leave uncovered."""
        wider = masks | Masks((self.pattern,))
        return any(wider.without_values(line) != masks.without_values(line) for line in self.lines)

    def __str__(self) -> str:
        return f"Masked {self.kind} ({', '.join(map(repr, self.examples[:4]))}): {self.pattern}"


def as_masks(learned: Iterable[LearnedMask]) -> Masks:
    return Masks(tuple(mask.pattern for mask in learned))


class Gap(NamedTuple):
    """A place where the versions of a line differ."""

    start: int  # in the first
    end: int
    values: tuple[str, ...]  # in each; empty where it has nothing there


def of_the_moment(line: str, moments: Sequence[datetime], *others: str) -> Iterator[LearnedMask]:
    """Yield masks for today's date and the time of day, which no run today could show to vary.

    What differs in `others`, the line's other versions, is nothing to tie a mask to.
    """
    taken: set[int] = set()
    for kind, pattern in SHAPES:
        for found in re.finditer(pattern, line):
            is_now = _is_today if kind == Shape.DATE else _is_now
            if found.start() not in taken and any(is_now(found[0], at) for at in moments):
                mask = _shaped_as(kind, found, [gap[:2] for gap in gaps([line, *others])])
                yield mask._replace(lines=(line,))
            taken.update(range(*found.span()))


def variations(
    *runs: str, recorded: str | None = None, excusable: Collection[Shape] = ()
) -> Iterator[LearnedMask]:
    """Yield masks for what differs between runs of a line.

    Where only the `recorded` line differs there may be a regression, unless its kind is excusable.
    """
    line, places = runs[0], list(gaps([*runs] if recorded is None else [*runs, recorded]))
    varying = [(start, end) for start, end, _ in places]
    for start, end, values in places:
        if all(values):
            finding = _shaped(line, start, varying) or _temporary(line, start, values)
            if not finding:
                kind, pattern = narrowest(values)
                anchored = _anchored(pattern, line, start, end, varying)
                finding = LearnedMask(kind, anchored, tuple(dict.fromkeys(values)))
            if len(set(values[: len(runs)])) > 1 or finding.kind in excusable:
                yield finding._replace(lines=runs)


def gaps(lines: Sequence[str]) -> Iterator[Gap]:
    """Yield what lies between the words that all the lines share. Spaces don't count."""
    tokens = [list(TOKEN.finditer(line)) for line in lines]
    words = [[token[0] for token in line] for line in tokens]
    places = []  # of the first line's words, in each line
    for other in words:
        blocks = SequenceMatcher(None, words[0], other, autojunk=False).get_matching_blocks()
        places.append({i + k: j + k for i, j, size in blocks for k in range(size)})
    shared = [[each[i] for each in places] for i in places[0] if all(i in p for p in places)]
    for before, after in pairwise([[-1] * len(lines), *shared, list(map(len, tokens))]):
        between = [line[i + 1 : j] for line, i, j in zip(tokens, before, after, strict=True)]
        groups = [between]
        if len(set(map(len, between))) == 1:
            groups = [[[token] for token in column] for column in zip(*between, strict=True)]
        for group in groups:
            spans = [(part[0].start(), part[-1].end()) if part else (0, 0) for part in group]
            values = tuple(line[slice(*span)] for line, span in zip(lines, spans, strict=True))
            if len(set(values)) > 1:
                yield Gap(*spans[0], values)


def _shaped(line: str, at: int, varying: Spans) -> LearnedMask | None:
    for kind, pattern in SHAPES:
        for found in re.finditer(pattern, line):
            if found.start() <= at < found.end():
                return _shaped_as(kind, found, varying)
    return None


def _shaped_as(kind: Shape, found: re.Match[str], varying: Spans) -> LearnedMask:
    pattern = UUID if found.re.pattern == UUID else like_moment(found[0])
    return LearnedMask(kind, _anchored(pattern, found.string, *found.span(), varying), (found[0],))


def _temporary(line: str, start: int, values: tuple[str, ...]) -> LearnedMask | None:
    """Return a mask for a path under the temporary folder, as far as its part that varies."""
    roots = "|".join(map(re.escape, dict.fromkeys(["/tmp", tempfile.gettempdir()])))
    if not (found := re.search(rf"({roots})/\S*$", line[:start])):
        return None
    stem = "tmp" if all(value.startswith("tmp") for value in values) else ""
    return LearnedMask(
        Shape.TEMPORARY_PATH, rf"{literal(found[0])}{stem}[\w.+-]+", (found[0] + values[0],)
    )


def _anchored(pattern: str, line: str, start: int, end: int, varying: Spans) -> str:
    """Tie `pattern` to the word before its value, or failing that to what is on both sides."""
    shaped = [found.span() for _, shape in SHAPES for found in re.finditer(shape, line)]
    left = max((stop for _, stop in (*varying, *shaped) if stop <= start), default=0)
    right = min((begin for begin, _ in (*varying, *shaped) if begin >= end), default=len(line))
    if label := re.search(r"([^\W\d]{1,20}[^\w\s]{0,3})( *)$", line[left:start]):
        return f"(?<={re.escape(label[1])}{' +' * bool(label[2])}){pattern}"
    previous = re.search(r"(\S{1,12})( *)$", line[left:start])
    following = re.match(r"( *)(\S{1,12})", line[end:right])
    before = f"(?<={literal(previous[1])}{' +' * bool(previous[2])})" if previous else ""
    after = f"(?={' +' * bool(following[1])}{literal(following[2])})" if following else ""
    if not before and left == 0:
        before = "(?<=^ *)"
    elif not (before or after):  # after another value that varies, only its column tells it
        before = f"(?<=^.{{{start}}})"
    if not after and right == len(line):
        after = "(?= *$)"
    return f"{before}(?>{pattern}){after}"


def _is_today(text: str, moment: datetime) -> bool:
    date = re.sub(TIME, "", text)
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
