"""What to try when a test fails by noise. A fixed clock or seed is better than a mask."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from textmcp.compare.logged_errors import error_signature
from textmcp.compare.masks import Masks
from textmcp.compare.value_shapes import OF_THE_CLOCK, UUID, look_random
from textmcp.compare.variations import gaps
from textmcp.core.step import Step
from textmcp.redaction.stars import is_redacted
from textmcp.terminal.search import Page
from textmcp.testing.assertions import repeatable_parts
from textmcp.testing.model import Test
from textmcp.testing.outcome import Outcome, Pair
from textmcp.testing.stated_facts import title_of

MAX_LINE = 2000  # characters that are looked at
MAX_LINES = 200  # that differ, and are looked at
NO_VALUES = {"call", "state", "size", "error", "style"}  # subjects of a difference
PADDING = re.compile(r"[ ─━═]*")
SETTINGS = {
    "clock": ("times or dates", "--clock now", 'clock = "2030-01-02T03:04:05Z"'),
    "seed": ("ids", "--seed 1", "seed = 1"),
}
OTHER = "other"
FIXTURE_ADVICE = "If the session changed files that the app reads, record it with --fixture."
MOTION_ADVICE = "If that is a clock or an animation, run textmcp stabilize."
BUSY_ADVICE = "If the app is meant to be busy there, say so with = busy under the call."


def advice_on_failure(test: Test, outcome: Outcome) -> Iterator[str]:
    files, last = test.launch.files, outcome.pairs[-1]
    if names := [
        file.path for file in files or () if is_redacted(file.data.decode(errors="replace"))
    ]:
        yield f"Secrets were redacted in these fixture files: {', '.join(names[:10])}."
    if advice := advice_on([last], outcome.masks, test.launch.portable()):
        yield from advice
    elif files is None and not (test.file or last.step.number):
        yield from [FIXTURE_ADVICE] * ("text" in last.subjects and not last.subjects & NO_VALUES)
    if test.file and "state" in last.subjects and last.actual and last.actual.is_busy:
        yield from [BUSY_ADVICE] * (last.step.status is None)
    if "motion" in last.subjects:
        yield MOTION_ADVICE


def advice_on(pairs: Collection[Pair], masks: Masks, launch: Mapping[str, Any]) -> list[str]:
    """Advise if these steps differ only in what the settings of `launch` have left to chance."""
    causes = set()
    for cause in (cause for pair in pairs for cause in causes_of(pair, masks)):
        if cause not in unset(launch, [cause]):
            return []
        causes.add(cause)
    values = " and ".join(SETTINGS[cause][0] for cause in sorted(causes))
    return [f"Only {values} differ. {remedy(causes)}"] if causes else []


def unset(launch: Mapping[str, Any], causes: Collection[str]) -> list[str]:
    return [name for name in SETTINGS if name in causes and launch.get(name) is None]


def remedy(causes: Collection[str]) -> str:
    _, flags, keys = zip(*(SETTINGS[cause] for cause in sorted(causes)), strict=True)
    return (
        f"Fix the app's {' and '.join(sorted(causes))}: record the test anew with"
        f" {' '.join(flags)}, or with {' and '.join(keys)} in the config. That hides nothing."
    )


def causes_of(pair: Pair, masks: Masks) -> Iterator[str]:
    """Yield "clock", "seed" or OTHER for each value that differs."""
    if not (pair.expected and pair.actual) or pair.subjects & NO_VALUES:
        yield OTHER
    for expected, actual in differing_lines(pair)[:MAX_LINES]:
        old, new = masks.apply(expected, actual)
        for cause, shape in (("seed", UUID), ("clock", OF_THE_CLOCK)):
            if re.findall(shape, old) != re.findall(shape, new):
                yield cause
            old, new = (re.sub(shape, "\0", line) for line in (old, new))
        for _, _, values in gaps([old, new]):
            if not all(map(PADDING.fullmatch, values)):
                yield "seed" if look_random(values) else OTHER


def differing_lines(pair: Pair) -> list[tuple[str, ...]]:
    if not (pair.expected and pair.actual):
        return []
    return [
        lines for lines in versions_of([pair.expected, differing_part(pair)]) if len(set(lines)) > 1
    ]


def differing_part(pair: Pair) -> Step:
    """Return the actual step, with the expected rows and facts wherever those have passed."""
    old, new = pair.expected, pair.actual
    assert old and new
    if pair.subjects.isdisjoint(("title", "route")):
        new = replace(new, place=old.place)
    if "error" not in pair.subjects:
        new = replace(new, new_errors=old.new_errors)
    before, after = old.frame, new.frame
    if not (before and after and before.rows == after.rows):
        return new
    title = (after if "title" in pair.subjects else before).title
    grid = tuple((after if y in pair.cells.rows else before).grid[y] for y in range(after.rows))
    return replace(new, frame=replace(after, grid=grid, title=title))


def versions_of(steps: list[Step]) -> Iterator[tuple[str, ...]]:
    """Yield each line of text that a test compares, as each of these runs of a step has it."""
    for part in zip(*map(_texts, steps), strict=True):
        if all(lines is not None for lines in part):
            for versions in zip_longest(*(lines or () for lines in part), fillvalue=""):
                yield tuple(line[:MAX_LINE] for line in versions)


def _texts(step: Step) -> list[Collection[str] | None]:
    frame = step.frame
    return [
        [title_of(step) or "", step.place.href or ""],
        Page(frame.grid, frame.cols).text.split("\n") if frame else None,
        step.lines_above,
        "\n".join(repeatable_parts(step).values()).split("\n") if step.result else None,
        [error_signature(entry, Masks()) for entry in step.new_errors],
    ]
