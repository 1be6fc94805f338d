"""This module makes masks, regexes for text to ignore, from how several versions of a line differ.

A mask covers a whole value, and matches only beside the same words, so that it hides nothing else.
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
    classify_values,
    literal,
    pattern_like_date,
)

TOKEN = re.compile(rf"{DURATION}|{NUMBER}(?!\w)|\w+|\S")
NEARLY_NOW_MINUTES = 5

Spans = Sequence[tuple[int, int]]


class LearnedMask(NamedTuple):
    """A `LearnedMask` holds a regex for a value that varies, with the value's kind and examples
    of it.
    """

    kind: Shape
    pattern: str
    examples: tuple[str, ...]
    lines: tuple[str, ...] = ()  # These versions of a line suggested it.

    def adds_to(self, masks: Masks) -> bool:
        """Tell whether this mask hides anything that `masks` don't, in the lines it was learned
        from.
        """
        wider = masks | Masks((self.pattern,))
        return any(wider.without_values(line) != masks.without_values(line) for line in self.lines)

    def __str__(self) -> str:
        return f"Masked {self.kind} ({', '.join(map(repr, self.examples[:4]))}): {self.pattern}"


def as_masks(learned: Iterable[LearnedMask]) -> Masks:
    return Masks(tuple(mask.pattern for mask in learned))


class Gap(NamedTuple):
    """A `Gap` describes a place where the versions of a line differ."""

    start: int  # This and `end` are offsets in the first version.
    end: int
    values: tuple[str, ...]  # Each version has this text there, which may be empty.


def masks_for_current_time(
    line: str, moments: Sequence[datetime], *others: str
) -> Iterator[LearnedMask]:
    """Yield a mask for each date or time in `line` that agrees with one of the `moments`.

    Such a value will differ another day, though running the app again now would not show that.
    `others` are the line's other versions. A mask does not rely on any text that differs in them.
    """
    taken: set[int] = set()
    for kind, pattern in SHAPES:
        for found in re.finditer(pattern, line):
            is_now = _is_today if kind == Shape.DATE else _is_now
            if found.start() not in taken and any(is_now(found[0], at) for at in moments):
                varying = [(gap.start, gap.end) for gap in gaps([line, *others])]
                yield _date_or_uuid_mask(kind, found, varying)._replace(lines=(line,))
            taken.update(range(*found.span()))


def variations(
    *runs: str, recorded: str | None = None, excusable: Collection[Shape] = ()
) -> Iterator[LearnedMask]:
    """Yield a mask for each value that differs among `runs`, the texts of one line in several runs.

    If the runs agree and only the `recorded` line differs, that may be a regression. Such a value
    is masked only if its kind is in `excusable`.
    """
    line = runs[0]
    places = list(gaps(runs if recorded is None else [*runs, recorded]))
    varying = [(gap.start, gap.end) for gap in places]
    for gap in places:
        if all(gap.values):
            mask = _mask_for(gap, line, varying)
            varies_between_runs = len(set(gap.values[: len(runs)])) > 1
            if varies_between_runs or mask.kind in excusable:
                yield mask._replace(lines=runs)


def gaps(lines: Sequence[str]) -> Iterator[Gap]:
    """Yield each place where versions of a line differ, with the text that each has there.

    The lines are aligned by the words that they all share. Differences in spacing are ignored.
    """
    tokens = [list(TOKEN.finditer(line)) for line in lines]
    shared = _shared_words([[token[0] for token in line] for line in tokens])
    before_first, after_last = [-1] * len(lines), list(map(len, tokens))
    for before, after in pairwise([before_first, *shared, after_last]):
        between = [line[i + 1 : j] for line, i, j in zip(tokens, before, after, strict=True)]
        groups = [between]
        # Where every line has as many tokens there, each token is a value of its own.
        if len(set(map(len, between))) == 1:
            groups = [[[token] for token in column] for column in zip(*between, strict=True)]
        for group in groups:
            spans = [(part[0].start(), part[-1].end()) if part else (0, 0) for part in group]
            values = tuple(line[slice(*span)] for line, span in zip(lines, spans, strict=True))
            if len(set(values)) > 1:
                yield Gap(*spans[0], values)


def _shared_words(lines: list[list[str]]) -> list[list[int]]:
    """Return, for each word that all the lines share, its index in each line."""
    # Each of these maps the index of a word in the first line to its index in another line.
    alignments = []
    for other in lines:
        blocks = SequenceMatcher(None, lines[0], other, autojunk=False).get_matching_blocks()
        alignments.append({i + k: j + k for i, j, size in blocks for k in range(size)})
    in_all = (index for index in alignments[0] if all(index in each for each in alignments))
    return [[each[index] for each in alignments] for index in in_all]


def _mask_for(gap: Gap, line: str, varying: Spans) -> LearnedMask:
    start, end, values = gap
    mask = _date_or_uuid_mask_at(line, start, varying) or _temporary_path_mask(line, start, values)
    if mask:
        return mask
    kind, pattern = classify_values(values)
    anchored = _anchored(pattern, line, start, end, varying)
    return LearnedMask(kind, anchored, tuple(dict.fromkeys(values)))


def _date_or_uuid_mask_at(line: str, at: int, varying: Spans) -> LearnedMask | None:
    """Return a mask for the date, time or UUID that covers an offset of a line, if one does."""
    for kind, pattern in SHAPES:
        for found in re.finditer(pattern, line):
            if found.start() <= at < found.end():
                return _date_or_uuid_mask(kind, found, varying)
    return None


def _date_or_uuid_mask(kind: Shape, found: re.Match[str], varying: Spans) -> LearnedMask:
    pattern = UUID if found.re.pattern == UUID else pattern_like_date(found[0])
    return LearnedMask(kind, _anchored(pattern, found.string, *found.span(), varying), (found[0],))


def _temporary_path_mask(line: str, start: int, values: tuple[str, ...]) -> LearnedMask | None:
    """Return a mask for a temporary path whose name varies at offset `start` of `line`.

    Return None if that offset is not in a path under the temporary folder.
    """
    roots = "|".join(map(re.escape, dict.fromkeys(["/tmp", tempfile.gettempdir()])))
    if not (found := re.search(rf"({roots})/\S*$", line[:start])):
        return None
    stem = "tmp" if all(value.startswith("tmp") for value in values) else ""
    return LearnedMask(
        Shape.TEMPORARY_PATH, rf"{literal(found[0])}{stem}[\w.+-]+", (found[0] + values[0],)
    )


def _anchored(pattern: str, line: str, start: int, end: int, varying: Spans) -> str:
    """Return `pattern` with lookarounds, so that it matches only in the context of
    `line[start:end]`.

    The context is the word before the value, or else the text on both sides of it. Text that
    varies, and any date, time or UUID, is never used as context.
    """
    shaped = [found.span() for _, shape in SHAPES for found in re.finditer(shape, line)]
    unstable = [*varying, *shaped]
    left = max((stop for _, stop in unstable if stop <= start), default=0)
    right = min((begin for begin, _ in unstable if begin >= end), default=len(line))
    if label := re.search(r"([^\W\d]{1,20}[^\w\s]{0,3})( *)$", line[left:start]):
        return f"(?<={re.escape(label[1])}{_any_spaces(label[2])}){pattern}"
    previous = re.search(r"(\S{1,12})( *)$", line[left:start])
    following = re.match(r"( *)(\S{1,12})", line[end:right])
    before = f"(?<={literal(previous[1])}{_any_spaces(previous[2])})" if previous else ""
    after = f"(?={_any_spaces(following[1])}{literal(following[2])})" if following else ""
    if not before and left == 0:
        before = "(?<=^ *)"
    elif not (before or after):  # Right after another varying value, only its column is fixed.
        before = f"(?<=^.{{{start}}})"
    if not after and right == len(line):
        after = "(?= *$)"
    return f"{before}(?>{pattern}){after}"


def _any_spaces(spaces: str) -> str:
    return " +" if spaces else ""


def _is_today(text: str, moment: datetime) -> bool:
    date = re.sub(TIME, "", text)
    numbers = [int(digits) for digits in re.findall(r"\d+", date)]
    wanted = [moment.day] if moment.strftime("%b") in date else [moment.day, moment.month]
    is_this_year = all(number == moment.year for number in numbers if number > 999)
    return is_this_year and all(numbers.count(n) >= wanted.count(n) for n in wanted)


def _is_now(text: str, moment: datetime) -> bool:
    if not (found := re.match(r"(\d\d?):(\d\d)", text)):
        return False
    times = (
        moment + timedelta(minutes=offset)
        for offset in range(-NEARLY_NOW_MINUTES, NEARLY_NOW_MINUTES + 1)
    )
    hour, minute = int(found[1]), int(found[2])
    return any(hour in (at.hour, at.hour % 12 or 12) and minute == at.minute for at in times)
