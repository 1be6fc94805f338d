"""How two steps differ, in words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, zip_longest
from typing import TYPE_CHECKING

from textmcp.errors import Code
from textmcp.journal.model import Step
from textmcp.redaction.stars import STAR_RUN
from textmcp.render.crash import error_line
from textmcp.render.words import count, one_line, quoted
from textmcp.replay.cells import Difference, Moving, compare_cells, looks
from textmcp.replay.masks import PLACEHOLDER, Cell, Masks
from textmcp.replay.outcome import Change, Pair, at_one_size
from textmcp.replay.restyling import style_changes
from textmcp.terminal.frame import Frame

if TYPE_CHECKING:
    from textmcp.actions.base import Action

MAX_LINES_ABOVE = 3  # that are quoted


def compare(expected: Step, actual: Step, masks: Masks, moving: Moving | None = None) -> Pair:
    """Everything but the new errors, which may fall on either side of a step."""
    changes = list(_outcomes(expected, actual, masks))
    old, new, moving = expected.frame, actual.frame, moving or Moving()
    if old is None or new is None:
        return Pair(expected, actual).plus(changes)
    if (old.cols, old.rows) != (new.cols, new.rows):
        # Backgrounds and the cursor follow the size, so only the text has more to tell.
        changes.append(Change("size", f"size: {old.cols}×{old.rows} → {new.cols}×{new.rows}"))
        frames = at_one_size(old, new)
        retyped = compare_cells(*frames, masks | Masks(ignore_styles=True), moving).cells
        changes += _cell_changes(*frames, retyped)
        return Pair(expected, actual, (), frozenset(retyped)).plus(changes)
    difference = compare_cells(old, new, masks, moving)
    changes += _cell_changes(old, new, difference.cells)
    was, now = cursor_of(old), cursor_of(new)
    if was != now and not _cursor_is_free(old, new, masks, moving, difference):
        changes.append(Change("cursor", f"cursor: {was} → {now}"))
    for name, before, after in (
        ("title", title_of(expected), title_of(actual)),
        ("route", expected.place.href, actual.place.href),
    ):
        if not same_text(before or "", after or "", masks):
            changes.append(Change(name, f"{name}: {_shown(before)} → {_shown(after)}"))
    if expected.lines_above is not None and actual.lines_above is not None:
        changes += _changes_above(expected.lines_above, actual.lines_above, masks)
    cells, excused = frozenset(difference.cells), frozenset(difference.excused)
    return Pair(expected, actual, (), cells, excused).plus(changes)


def ended_alike(expected: Step, actual: Step) -> bool:
    """Whether both calls succeeded, or failed with one code."""
    codes = {expected.error_code, actual.error_code}
    if codes == {None, Code.EXITED} and expected.status and expected.status.ended:
        # Keys that follow the one that ends an app are in a race with its exit.
        return not _traits(expected).asserts
    return len(codes) == 1


def repeatable_parts(step: Step) -> dict[str, str]:
    return _traits(step).repeatable_parts(step.result or "")


def error_signature(message: str, masks: Masks) -> str:
    """What an error is, apart from its times, paths and line numbers."""
    return re.sub(r"\S*/\S+|0x[0-9a-f]+|\d+", "#", masks.apply(error_line(message))).strip()


def error_changes(gone: Iterable[str], new: Iterable[str]) -> Iterator[Change]:
    yield from (Change("error", f"new error: {_gist(message)}") for message in new)
    yield from (Change("error", f"error no longer logged: {_gist(message)}") for message in gone)


def result_changes(expected: dict[str, str], actual: Step, masks: Masks) -> Iterator[Change]:
    """`expected` has some of a result's repeatable parts."""
    now = repeatable_parts(actual)
    for name, before in expected.items():
        if not same_text(before, now[name], masks):
            yield Change(name, f"{actual.tool} {name}: {_where_they_part(before, now[name])}")


def title_of(step: Step) -> str | None:
    return step.place.title or (step.frame.title if step.frame else None)


def cursor_of(frame: Frame) -> str:
    return "{},{}".format(*frame.cursor) if frame.cursor_visible else "hidden"


def _traits(step: Step) -> "type[Action]":
    """The actions bring all of a running session with them, and take longer to load than a diff."""
    from textmcp.actions.registry import traits_of

    return traits_of(step.tool)


def _gist(message: str) -> str:
    first, cause = message.partition("\n")[0], error_line(message)
    return one_line(first if cause in first else f"{first} … {cause}")


def _outcomes(expected: Step, actual: Step, masks: Masks) -> Iterator[Change]:
    if not ended_alike(expected, actual):
        before, after = (one_line(step.error or "succeeded", 500) for step in (expected, actual))
        yield Change("call", f"call: {before} → {after}")
    old, new = expected.status, actual.status
    # A step recorded as busy may since have become quicker.
    if old and new and old != new and (old.state != "busy" or new.ended):
        yield Change("state", f"state: {old} → {new}")
    if expected.result and actual.result and expected.result != actual.result:
        yield from result_changes(repeatable_parts(expected), actual, masks)


def _changes_above(old: Sequence[str], new: Sequence[str], masks: Masks) -> Iterator[Change]:
    numbered = enumerate(zip_longest(old, new), 1)
    unlike = [(n, *lines) for n, lines in numbered if not _same_line(*lines, masks)]
    words = [
        f"scrolled off, line {number}: {_where_they_part(before, after)}"
        for number, before, after in unlike[: MAX_LINES_ABOVE if len(old) == len(new) else 1]
    ]
    if len(old) != len(new):
        words.append(f"scrolled off: {count(len(old), 'new line')} → {len(new)}")
    elif len(unlike) > len(words):
        words.append(f"and {count(len(unlike) - len(words), 'more line')} that scrolled off")
    return (Change("lines above", each) for each in words)


def _same_line(before: str | None, after: str | None, masks: Masks) -> bool:
    if before is None or after is None or before == after:
        return before == after
    old, new = masks.apply(before), masks.apply(after)
    is_stretched = PLACEHOLDER in old and old.split() == new.split()  # padding beside a value
    return is_stretched or same_text(before.rstrip(), after.rstrip(), masks)


def _where_they_part(before: str | None, after: str | None) -> str:
    pairs = enumerate(zip(before or "", after or "", strict=False))
    start = max(next((i for i, (a, b) in pairs if a != b), 0) - 30, 0)
    return " → ".join(
        "none" if text is None else quoted(one_line(text[start:], 100)) for text in (before, after)
    )


def same_text(before: str, after: str, masks: Masks) -> bool:
    """A redacted run stands for any text."""
    if before == after:
        return True
    (first, *others), text = STAR_RUN.split(masks.apply(before)), masks.apply(after)
    if not others or not text.startswith(first):
        return text == first
    position = len(first)
    for part in others[:-1]:
        if (position := text.find(part, position)) < 0:
            return False
        position += len(part)
    return text[position:].endswith(others[-1])


def _cell_changes(old: Frame, new: Frame, cells: set[Cell]) -> Iterator[Change]:
    retyped = []
    for y, row_cells in groupby(sorted(cells, key=lambda cell: cell[::-1]), lambda cell: cell[1]):
        before, after = looks(old.grid[y], old.cols), looks(new.grid[y], new.cols)
        if any(before[x].text != after[x].text or before[x] == after[x] for x, _ in row_cells):
            retyped.append(y)
    if retyped:
        rows = ", ".join(map(str, retyped[:12])) + ", …" * (len(retyped) > 12)
        yield Change("text", f"text: row{'s' * (len(retyped) > 1)} {rows}")
    restyled = (cell for cell in cells if cell[1] not in retyped)
    yield from (Change("style", words) for words in style_changes(old, new, restyled))


def _cursor_is_free(
    old: Frame, new: Frame, masks: Masks, moving: Moving, difference: Difference
) -> bool:
    """Whatever draws a masked or moving cell leaves the cursor beside it."""
    if old.cursor_visible != new.cursor_visible:
        return False
    if {old.cursor[1], new.cursor[1]} <= difference.shifted_rows:
        return True
    behind = [(max(x - 1, 0), y) for x, y in (old.cursor, new.cursor)]
    moving_rows = {y for _, y in moving.numbers}
    return all(map(masks.in_region, behind)) or any(
        cell in moving.cells or cell[1] in moving_rows for cell in behind
    )


def _shown(text: str | None) -> str:
    return quoted(one_line(text, 100)) if text else "none"
