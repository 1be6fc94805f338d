"""Whether a fixed clock or seed would remove a difference, which is better than to mask it."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from textmcp.journal.model import Step
from textmcp.replay.compare import repeatable_parts
from textmcp.replay.masks import Masks
from textmcp.replay.noise import gaps
from textmcp.replay.outcome import Pair
from textmcp.replay.values import OF_THE_CLOCK, UUID, are_ids
from textmcp.terminal.search import Page

MAX_LINE = 2000  # characters that are looked at
NO_VALUES = {"call", "state", "size", "error", "style"}  # subjects of a difference
PADDING = re.compile(r"[ ─━═]*")
FRACTION = re.compile(r"0\.\d{4,}")
SETTINGS = {
    "clock": ("times or dates", "--clock now", 'clock = "2030-01-02T03:04:05Z"'),
    "seed": ("ids", "--seed 1", "seed = 1"),
}
OTHER = "other"


def advice_on(pairs: Collection[Pair], masks: Masks, launch: Mapping[str, Any]) -> list[str]:
    """If these steps differ only in what the settings of their `launch` have left to chance."""
    causes = {cause for pair in pairs for cause in causes_of(pair, masks)}
    if not causes or causes != set(unset(launch, causes)):
        return []
    values = " and ".join(SETTINGS[cause][0] for cause in sorted(causes))
    return [f"Only {values} differ. {remedy(causes)}"]


def unset(launch: Mapping[str, Any], causes: Collection[str]) -> list[str]:
    return [name for name in SETTINGS if name in causes and launch.get(name) is None]


def remedy(causes: Collection[str]) -> str:
    _, flags, keys = zip(*(SETTINGS[cause] for cause in sorted(causes)), strict=True)
    return (
        f"Fix the app's {' and '.join(sorted(causes))}: record the test anew with"
        f" {' '.join(flags)}, or with {' and '.join(keys)} in the config. That hides nothing."
    )


def causes_of(pair: Pair, masks: Masks) -> Iterator[str]:
    """For each value that differs: "clock", "seed", or OTHER."""
    if not (pair.expected and pair.actual) or pair.subjects & NO_VALUES:
        yield OTHER
    for lines in differing_lines(pair):
        old, new = map(masks.apply, lines)
        for cause, shape in (("seed", UUID), ("clock", OF_THE_CLOCK)):
            if re.findall(shape, old) != re.findall(shape, new):
                yield cause
            old, new = (re.sub(shape, "\0", line) for line in (old, new))
        for _, _, values in gaps([old, new]):
            if not all(map(PADDING.fullmatch, values)):
                yield "seed" if _look_random(values) else OTHER


def differing_lines(pair: Pair) -> list[tuple[str, ...]]:
    """Without the rows that were excused, such as a spinner's."""
    if not (pair.expected and (actual := pair.actual)):
        return []
    if pair.frames and pair.frames[0].rows == pair.frames[1].rows:
        rows, (old, new) = {y for _, y in pair.cells}, pair.frames
        grid = tuple((new if y in rows else old).grid[y] for y in range(new.rows))
        actual = replace(actual, frame=replace(new, grid=grid))
    return [lines for lines in versions_of([pair.expected, actual]) if len(set(lines)) > 1]


def versions_of(steps: list[Step]) -> Iterator[tuple[str, ...]]:
    """Each line of text that replay compares, as each of these runs of a step has it."""
    for part in zip(*map(_texts, steps), strict=True):
        if all(lines is not None for lines in part):
            for versions in zip_longest(*(lines or () for lines in part), fillvalue=""):
                yield tuple(line[:MAX_LINE] for line in versions)


def _texts(step: Step) -> list[Collection[str] | None]:
    frame = step.frame
    return [
        [step.place.title or (frame and frame.title) or "", step.place.href or ""],
        Page(frame.grid, frame.cols).text.split("\n") if frame else None,
        step.lines_above,
        "\n".join(repeatable_parts(step).values()).split("\n") if step.result else None,
    ]


def _look_random(values: tuple[str, ...]) -> bool:
    is_amount = any(re.search(r"\d[.,]\d", value) for value in values)
    return all(map(FRACTION.fullmatch, values)) or (are_ids(values) and not is_amount)
