"""Comparing text that is not on the screen: titles, results, and lines that scrolled off."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from textmcp.compare.masks import PLACEHOLDER, Masks
from textmcp.core.formatting import one_line, quoted
from textmcp.redaction.stars import STAR_RUN


def same_text(expected: str, actual: str, masks: Masks) -> bool:
    return expected == actual or fits(*masks.apply(expected, actual))


def fits(expected: str, actual: str) -> bool:
    """Tell whether they are equal, where a redacted run in `expected` stands for any text."""
    first, *others = STAR_RUN.split(expected)
    if not others or not actual.startswith(first):
        return actual == first
    position = len(first)
    for part in others[:-1]:
        if (position := actual.find(part, position)) < 0:
            return False
        position += len(part)
    return actual[position:].endswith(others[-1])


def unlike_lines(old: Sequence[str], new: Sequence[str], masks: Masks) -> Iterator[int]:
    """Yield the index of each line that differs, or that only one side has."""
    for index, (before, after) in enumerate(zip_longest(old, new)):
        if before is None or after is None:
            yield index
        elif before != after:
            before, after = masks.apply(before.rstrip(), after.rstrip())
            is_stretched = PLACEHOLDER in before and before.split() == after.split()
            if not (is_stretched or fits(before, after)):
                yield index


def quote_change(before: str | None, after: str | None) -> str:
    """Return `"before" → "after"`, from shortly before the place where they part."""
    pairs = enumerate(zip_longest(before or "", after or ""))
    start = max(next((index for index, (a, b) in pairs if a != b), 0) - 30, 0)
    return " → ".join(
        "none" if text is None else quoted(one_line(text[start:], 100)) for text in (before, after)
    )
