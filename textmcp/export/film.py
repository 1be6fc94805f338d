"""A journal as moving pictures: its stored frames, and those that the app drew between them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from textmcp.journal.model import OUTPUT, Event, Kind, Step
from textmcp.journal.playback import Budget, Playback, timeline
from textmcp.journal.reader import Journal
from textmcp.terminal.frame import Frame

DRAWING = (Kind.OUTPUT, Kind.RESIZE, Kind.START)
QUIET = 10.0  # ms without output, after which a redraw is taken to be whole
SHORTEST_STEP = 400.0  # ms, so that the eye can follow calls that came from a script


class Shot(NamedTuple):
    at: float  # milliseconds, never less than the shot before
    frame: Frame | None  # None for a step that has no frame
    step: Step | None = None  # the step that ends here


def shots(journal: Journal, *, interval: float = 30.0, after_step: int = -1) -> Iterator[Shot]:
    """A shot for each step, and one at most every `interval` ms between steps."""
    playback = Playback(Budget(journal))
    clock = taken_at = 0.0
    drawn_at: float | None = None  # when output that no shot shows yet arrived
    skipping = after_step >= 0
    for item in timeline(journal):
        if isinstance(item, Step):
            if not skipping:
                # An unshown drawing is the step's frame, which was there before the app was idle.
                if item.frame and drawn_at is not None:
                    yield Shot(drawn_at, item.frame)
                clock = max(clock, item.at + item.duration)
                yield Shot(clock, item.frame, item)
            skipping = item.number < after_step
            drawn_at = None if item.frame or drawn_at is None else clock
            continue
        if drawn_at is not None and _is_due(playback, item, drawn_at, taken_at + interval):
            yield Shot(drawn_at, playback.terminal.frame())
            taken_at, drawn_at = drawn_at, None
        playback.apply(item)
        clock = max(clock, item.at)
        if not playback.complete:
            drawn_at = None
        elif item.kind in DRAWING and not skipping:
            drawn_at = clock
    if drawn_at is not None:
        yield Shot(drawn_at, playback.terminal.frame())


def _is_due(playback: Playback, coming: Event, drawn_at: float, earliest: float) -> bool:
    """Prefer a moment between two redraws, but do not wait long for one in a flood."""
    whole = coming.at - drawn_at >= QUIET and not playback.terminal.synchronizing
    return coming.at >= earliest + (0 if whole else 10 * QUIET)


def paced(film: Iterable[Shot], longest_pause: float) -> Iterator[Shot]:
    """The same shots, timed for watching: long pauses are cut, and hurried steps drawn out."""
    clock = not_before = 0.0
    previous: float | None = None
    for shot in film:
        pause = 0.0 if previous is None else min(shot.at - previous, longest_pause)
        clock, previous = max(clock + pause, not_before), shot.at
        if shot.step and shot.step.tool != OUTPUT:
            not_before = clock + SHORTEST_STEP
        yield shot._replace(at=clock)
