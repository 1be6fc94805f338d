"""Two journals, step by step."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cache

from textmcp.errors import TextmcpError
from textmcp.journal.model import END, LAUNCH, Step
from textmcp.journal.scrollback import with_lines_above
from textmcp.journal.tables import Tables
from textmcp.project.config import load_config
from textmcp.project.root import root_of_test
from textmcp.replay.aftermath import aftermath_in
from textmcp.replay.causes import advice_on
from textmcp.replay.cells import Moving
from textmcp.replay.compare import compare, error_changes, error_signature
from textmcp.replay.masks import Masks
from textmcp.replay.motion import moving_by_step
from textmcp.replay.outcome import Outcome, Pair

MAX_ALIGNED = 4_000_000  # pairs of steps; past that, alignment takes too long

Aligned = Iterator[tuple[Step | None, Step | None]]


def diff(first: Tables, second: Tables, masks: Masks) -> Outcome:
    outcome = Outcome(f"{first.path} → {second.path}")
    masks |= Masks.for_journal(first.meta) | Masks.for_journal(second.meta)
    try:
        masks |= _masks_of_projects(first, second)
    except TextmcpError as error:
        outcome.notes.append(f"The config's masks were not used. {error.message}")
    outcome.masks, moving_steps = masks, cache(_moving_steps)
    before, after = (list(with_lines_above(journal)) for journal in (first, second))
    for old, new in _align(before, after, [_call_and_screen, _call]):
        if old is None or new is None:
            outcome.pairs.append(Pair(old, new, (f"only in {(first if old else second).path}",)))
            continue
        lenient = replace(new, status=old.status) if _both_run(old, new) else new
        pair = compare(old, lenient, masks)
        if pair.subjects & {"text", "style", "cursor"}:  # only then is it worth drawing all output
            moving = moving_steps(first)[old.number] | moving_steps(second)[new.number]
            pair = compare(old, lenient, masks, moving)
        was, now = ({error_signature(e, masks): e for e in step.new_errors} for step in (old, new))
        gone, added = ((a[key] for key in a if key not in b) for a, b in ((was, now), (now, was)))
        outcome.pairs.append(replace(pair, actual=new).plus(error_changes(gone, added)))
    outcome.note_excuses()
    outcome.notes += advice_on(outcome.differing, masks, second.launch)
    if culprit := outcome.culprit:
        outcome.aftermath = aftermath_in(second, culprit.actual.seq if culprit.actual else 0)
    return outcome


def _masks_of_projects(*journals: Tables) -> Masks:
    """Those that `test` would take from the config, as it is today."""
    roots = dict.fromkeys(root_of_test(journal.path, journal.meta) for journal in journals)
    return Masks(tuple(pattern for root in roots for pattern in load_config(root).masks))


def _moving_steps(journal: Tables) -> dict[int, Moving]:
    from textmcp.replay.script import read_script  # it loads the actions, and they the session

    moving: dict[int, Moving] = defaultdict(Moving)
    if not journal.meta.get("imported"):  # a cast has no input, so all of it would seem to move
        with suppress(TextmcpError):  # too much to draw
            moving |= moving_by_step(list(read_script(journal)))
    return moving


def _both_run(old: Step, new: Step) -> bool:
    """At the end nobody waits for idle, so busy or not is chance."""
    return old.tool == END and not any(step.status and step.status.ended for step in (old, new))


def _call(step: Step) -> Hashable:
    return step.tool, step.tool == LAUNCH or json.dumps(step.arguments, sort_keys=True)


def _call_and_screen(step: Step) -> Hashable:
    return _call(step), step.frame and hash(step.frame.grid)


def _align(
    old: Sequence[Step], new: Sequence[Step], keys: list[Callable[[Step], Hashable]]
) -> Aligned:
    """Pair the steps that agree on the first key, and those between them by the next."""
    if not keys:
        yield from ((step, None) for step in old)
        yield from ((None, step) for step in new)
        return
    a, b = ([keys[0](step) for step in steps] for steps in (old, new))
    start = _common(a, b)
    end = _common(a[start:][::-1], b[start:][::-1])
    yield from zip(old[:start], new[:start], strict=True)
    a, b = a[start : len(a) - end], b[start : len(b) - end]
    too_long = len(a) * len(b) > MAX_ALIGNED
    for tag, i, i_end, j, j_end in SequenceMatcher(None, a, b, autojunk=too_long).get_opcodes():
        parts = old[start + i : start + i_end], new[start + j : start + j_end]
        yield from zip(*parts, strict=True) if tag == "equal" else _align(*parts, keys[1:])
    yield from zip(old[len(old) - end :], new[len(new) - end :], strict=True)


def _common(a: Sequence[Hashable], b: Sequence[Hashable]) -> int:
    return next(
        (i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b))
    )
