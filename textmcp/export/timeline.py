"""A journal as moving pictures: its stored frames, and those that the app drew between them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from textmcp.core.frame import Frame
from textmcp.core.step import OUTPUT, Step
from textmcp.export.lazy_playback import LazyPlayback
from textmcp.journal.events import Event, Kind
from textmcp.journal.playback import Playback, timeline
from textmcp.journal.reader import Journal

QUIET = 10.0  # ms without output, after which a redraw is taken to be whole
LONGEST_DRAWING = 100.0  # ms, after which output that never pauses is shown as it stands
SHORTEST_STEP = 400.0  # ms, so that the eye can follow calls that came from a script


class Shot(NamedTuple):
    at: float  # milliseconds, never less than the shot before
    frame: Frame | None  # None for a step that has no frame, or output too slow to draw
    step: Step | None = None  # the step that ends here


class _Drawing(NamedTuple):
    """When the first and the last of some output arrived."""

    began: float
    ended: float


def shots(
    journal: Journal,
    *,
    interval: float = 30.0,
    after_step: int = -1,
    playback: LazyPlayback | None = None,
) -> Iterator[Shot]:
    """A shot for each step, and one at most every `interval` ms between steps.

    Whenever a shot is yielded, `playback` stands at that moment.
    """
    playback = playback or LazyPlayback(journal)
    clock = taken_at = 0.0
    unshown: _Drawing | None = None
    skipping = after_step >= 0
    for item in timeline(journal):
        if isinstance(item, Step):
            playback.end_step(item)
            if not skipping:
                clock = max(clock, item.at + item.duration)
                # An unshown drawing is the step's frame, which was there before the app was idle.
                if item.frame and unshown and clock - unshown.ended >= interval:
                    yield Shot(unshown.ended, item.frame)
                yield Shot(clock, item.frame, item)
            skipping = item.number < after_step
            unshown = None if item.frame or not unshown else _Drawing(clock, clock)
            continue
        if unshown and _is_due(playback, item, unshown, taken_at + interval):
            yield Shot(unshown.ended, playback.frame())
            taken_at, unshown = unshown.ended, None
        playback.apply(item)
        clock = max(clock, item.at)
        if not playback.complete:
            unshown = None
        elif item.kind in Playback.KINDS and not skipping:
            unshown = _Drawing(unshown.began if unshown else clock, clock)
    if unshown:
        yield Shot(unshown.ended, playback.frame())


def _is_due(playback: Playback, coming: Event, unshown: _Drawing, earliest: float) -> bool:
    """Prefer a moment between two redraws, but do not wait long for one in a flood."""
    if coming.kind == Kind.LOG:  # the drawing may yet turn out to be a step's frame
        return False
    if coming.kind == Kind.START or coming.at - unshown.began >= LONGEST_DRAWING:
        return True
    whole = coming.at - unshown.ended >= QUIET and not playback.terminal.synchronizing
    return whole and coming.at >= earliest


def paced(film: Iterable[Shot], longest_pause: float) -> Iterator[Shot]:
    """The same shots, timed for watching: long pauses are cut, and hurried steps drawn out."""
    clock = not_before = 0.0
    previous: float | None = None
    for shot in film:
        pause = 0.0 if previous is None else min(shot.at - previous, longest_pause)
        clock, previous = max(clock + pause, not_before), shot.at
        if shot.step and shot.step.tool != OUTPUT:
            not_before = clock + SHORTEST_STEP
        yield Shot(clock, shot.frame, shot.step)
