"""How two steps differ, in words."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from textmcp.actions.registry import traits_of
from textmcp.errors import Code
from textmcp.journal.model import Step
from textmcp.redaction.stars import STAR_RUN
from textmcp.render.words import one_line, quoted
from textmcp.replay.cells import Difference, Restless, compare_cells, looks
from textmcp.replay.masks import Cell, Masks
from textmcp.replay.outcome import Pair
from textmcp.terminal.frame import Frame

MAX_STYLE_CHANGES = 6
EXCEPTION_LINE = re.compile(r"^\W*([\w.]*(?:Error|Exception|panic)\b.*)", re.MULTILINE)


def compare(expected: Step, actual: Step, masks: Masks, restless: Restless | None = None) -> Pair:
    """Everything but the new errors, which may fall on either side of a step."""
    words = list(_outcomes(expected, actual, masks))
    old, new = expected.frame, actual.frame
    if old is None or new is None:
        return Pair(expected, actual, tuple(words))
    if (old.cols, old.rows) != (new.cols, new.rows):
        words.append(f"size: {old.cols}×{old.rows} → {new.cols}×{new.rows}")
        return Pair(expected, actual, tuple(words))
    restless = restless or Restless()
    difference = compare_cells(old, new, masks, restless)
    words += _cell_changes(old, new, difference.cells)
    if _cursor(old) != _cursor(new) and not _cursor_is_free(old, new, masks, restless, difference):
        words.append(f"cursor: {_cursor(old)} → {_cursor(new)}")
    for name, before, after in (
        ("title", expected.place.title or old.title, actual.place.title or new.title),
        ("route", expected.place.href, actual.place.href),
    ):
        if not _same_text(before or "", after or "", masks):
            words.append(f"{name}: {_shown(before)} → {_shown(after)}")
    cells, excused = frozenset(difference.cells), frozenset(difference.excused)
    return Pair(expected, actual, tuple(words), cells, excused)


def ended_alike(expected: Step, actual: Step) -> bool:
    """Whether both calls succeeded, or failed with one code."""
    codes = {(step.error or "").partition(" ")[0] for step in (expected, actual)}
    # Keys that follow the one that ends an app are in a race with its exit.
    is_race = expected.status and expected.status.ended and not traits_of(expected.tool).asserts
    return len(codes) == 1 or (bool(is_race) and codes == {"", Code.EXITED})


def error_signature(message: str, masks: Masks) -> str:
    """What an error is, apart from its times, paths and line numbers."""
    line = [message.partition("\n")[0], *EXCEPTION_LINE.findall(message)][-1]
    return re.sub(r"\S*/\S+|0x[0-9a-f]+|\d+", "#", masks.apply(line)).strip()


def error_changes(gone: Iterable[str], new: Iterable[str]) -> list[str]:
    return [f"new error: {_gist(message)}" for message in new] + [
        f"error no longer logged: {_gist(message)}" for message in gone
    ]


def _gist(message: str) -> str:
    lines = [message.partition("\n")[0], *EXCEPTION_LINE.findall(message)[-1:]]
    return one_line(" … ".join(dict.fromkeys(lines)))


def _outcomes(expected: Step, actual: Step, masks: Masks) -> Iterator[str]:
    if not ended_alike(expected, actual):
        before, after = (one_line(step.error or "succeeded") for step in (expected, actual))
        yield f"call: {before} → {after}"
    old, new = expected.status, actual.status
    # A step recorded as busy may since have become quicker.
    if old and new and old != new and (old.state != "busy" or new.ended):
        yield f"state: {old} → {new}"
    if expected.result and actual.result:
        parts = traits_of(expected.tool).repeatable_parts
        now = parts(actual.result)
        for name, before in parts(expected.result).items():
            if not _same_text(before, after := now[name], masks):
                pairs = enumerate(zip(before, after, strict=False))
                start = max(next((i for i, (a, b) in pairs if a != b), 0) - 30, 0)
                yield f"{expected.tool} {name}: {_shown(before[start:])} → {_shown(after[start:])}"


def _same_text(before: str, after: str, masks: Masks) -> bool:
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


def _cell_changes(old: Frame, new: Frame, cells: set[Cell]) -> Iterator[str]:
    retyped, restyled = set(), []
    for y, row_cells in groupby(sorted(cells, key=lambda cell: cell[::-1]), lambda cell: cell[1]):
        before, after = looks(old.grid[y], old.cols), looks(new.grid[y], new.cols)
        columns = [x for x, _ in row_cells]
        if any(before[x].text != after[x].text or before[x] == after[x] for x in columns):
            retyped.add(y)
            continue
        # A space may not show a change that the words around it do.
        inked = [x for x in range(old.cols) if x in columns or before[x].text != " "]
        for (was, now), group in groupby(inked, lambda x: (before[x].style, after[x].style)):  # noqa: B023
            if xs := [x for x in group if x in columns]:
                text = "".join(look.text for look in before[xs[0] : xs[-1] + 1]).strip()
                restyled.append(f"{one_line(text, 40) or '(blank)'}: {was} → {now} at {xs[0]},{y}")
    if retyped:
        rows = ", ".join(map(str, sorted(retyped)[:12])) + ", …" * (len(retyped) > 12)
        yield f"text: row{'s' * (len(retyped) > 1)} {rows}"
    yield from restyled[:MAX_STYLE_CHANGES]
    if len(restyled) > MAX_STYLE_CHANGES:
        yield f"and {len(restyled) - MAX_STYLE_CHANGES} more changes of style"


def _cursor(frame: Frame) -> str:
    return "{},{}".format(*frame.cursor) if frame.cursor_visible else "hidden"


def _cursor_is_free(
    old: Frame, new: Frame, masks: Masks, restless: Restless, difference: Difference
) -> bool:
    """Whatever draws a masked or restless cell leaves the cursor beside it."""
    if old.cursor_visible != new.cursor_visible:
        return False
    if {old.cursor[1], new.cursor[1]} <= difference.shifted_rows:
        return True
    behind = [(max(x - 1, 0), y) for x, y in (old.cursor, new.cursor)]
    restless_rows = {y for _, y in restless.numbers}
    return all(map(masks.in_region, behind)) or any(
        cell in restless.cells or cell[1] in restless_rows for cell in behind
    )


def _shown(text: str | None) -> str:
    return quoted(one_line(text, 100)) if text else "none"
