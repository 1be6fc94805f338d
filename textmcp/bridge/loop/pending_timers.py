"""This module records an event loop's pending timers, and tells which of them an input set."""

from __future__ import annotations

import sys
from asyncio import AbstractEventLoop, TimerHandle
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from types import CodeType, FrameType
from typing import Any

from ..channel import Message
from ..system_clock import monotonic
from ..time_limits import LONGEST_TIMER, SLOWEST_STREAM

# A timer's site is the line of code that sets it.
Site = tuple[CodeType, int]
BRIDGE_PACKAGE = __name__.rsplit(".", 2)[0]


def _holds_half_a_key(app: Any) -> bool:
    return bool(app.input.vt100_parser._input_parser.gi_frame.f_locals["prefix"])


# prompt_toolkit sleeps in these functions after every key, and so do subclasses that copy them.
# Each has the module of its `self`'s class, and tells from that object whether the sleep matters.
KNOWN_SLEEPS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "auto_flush_input": ("prompt_toolkit.application.application", _holds_half_a_key),
    "_poll_output_size": ("prompt_toolkit.application.application", lambda _: False),
    "wait": ("prompt_toolkit.key_binding.key_processor", lambda keys: bool(keys.key_buffer)),
}


@dataclass
class LoopTimer:
    """A `LoopTimer` records one timer: its length, the code that set it, and if it is pending.

    Its `cause` is the time of the input that led to the timer being set.
    """

    loop: AbstractEventLoop
    cause: float
    length: float
    # An early timer is awaited outright, and any other only while the screen shows progress.
    is_early: bool
    is_set: Callable[[], bool]
    site: Site | None = None
    is_repeat: bool = False  # The timer that led to it had the same site.
    condition: Callable[[], bool] | None = None  # It matters only while this holds.
    set_at: float = field(default_factory=monotonic)
    has_fired: bool = False

    @property
    def is_pending(self) -> bool:
        return not self.has_fired and self.is_set() and not self.loop.is_closed()

    @property
    def matters(self) -> bool:
        try:
            return self.condition is None or self.condition()
        except (AttributeError, KeyError):  # prompt_toolkit has another version or kind of input.
            return True


class Timers:
    def __init__(self) -> None:
        # The key is the id of the loop's or framework's own object, which `is_set` keeps alive.
        self._timers: dict[int, LoopTimer] = {}
        self._prune_at = 0
        self._repeating_at_input: dict[Site | None, LoopTimer] = {}
        # Each site maps to when it first set a timer. One that only served an input is dropped.
        self._first_set: dict[Site | None, float] = {}
        self._last_cause: float | None = None
        self._last_due = 0.0

    def add(self, handle: object, timer: LoopTimer) -> None:
        if len(self._timers) > self._prune_at:
            self._timers = {key: old for key, old in self._timers.items() if old.is_pending}
            self._prune_at = 2 * len(self._timers) + 16
        self._timers[id(handle)] = timer

    def add_from_stack(
        self, loop: AbstractEventLoop, handle: TimerHandle, cause: float, after: Site | None
    ) -> None:
        """Record a timer that is being set now, with the line of code that is setting it.

        `cause` is the time of the input behind it. `after` is the line that set the last timer to
        fire on the way here: if it is the same line, the timer is a repeat. A timer longer than
        LONGEST_TIMER is ignored, unless it continues a series.
        """
        length = handle.when() - loop.time()
        if length > LONGEST_TIMER and not self._continues_series(handle, cause):
            return
        frame = _calling_frame()
        site = (frame.f_code, frame.f_lineno)
        timer = LoopTimer(
            loop,
            cause,
            length,
            is_early=_is_early(length, monotonic() - cause),
            is_set=lambda: not handle.cancelled(),
            site=site,
            is_repeat=after == site,
            condition=_known_condition(frame),
        )
        self.add(handle, timer)
        self._first_set.setdefault(site, timer.set_at)
        self._last_cause = cause
        self._last_due = handle.when()

    def fire(self, handle_id: int) -> Site | None:
        """Mark a timer as fired, and return the line of code that set it, or None if unknown."""
        timer = self._timers.pop(handle_id, None)
        if timer is None:
            return None
        timer.has_fired = True
        return timer.site

    def note_input(self) -> None:
        """Record which timers are already repeating, such as a cursor's blink, as an input arrives.

        If the input only restarts one of them, that timer does not count as the input's work.
        """
        self._repeating_at_input = {
            timer.site: timer
            for timer in self._timers.values()
            if timer.is_pending and (timer.is_repeat or self._is_restarted(timer))
        }

    def any_matters(self, loop: object) -> bool:
        return any(timer.matters for timer in self._pending(loop))

    def state(self, loop: object, since: float) -> Message:
        """Return a dict that sums up the pending timers caused by the input sent at `since`.

        `timer` is the length of the shortest one set soon after the input, or None. `repeating`
        says whether there are others, such as an interval or the later timers of a chain.
        """
        timers = [
            timer
            for timer in self._pending(loop)
            if timer.cause >= since and timer.matters and not self._is_restarted(timer)
            if since or not timer.is_repeat  # Before any input, a chain of timers is a routine.
        ]
        early = [max(timer.length, 0) for timer in timers if timer.is_early]
        return {"timer": min(early, default=None), "repeating": len(early) < len(timers)}

    def adopt_new_sites(self, loop: object, since: float) -> None:
        """Attribute to the input at `since` each timer whose line of code had set none before.

        A game reads keys on its regular tick, so the timers that a key starts there can't be traced
        back to the key in any other way.
        """
        timers = self._pending(loop)
        sites = {timer.site for timer in timers}
        self._first_set = {
            site: at for site, at in self._first_set.items() if at < since or site in sites
        }
        for timer in timers:
            if timer.cause < since <= self._first_set.get(timer.site, 0):
                timer.cause = since
                timer.is_early = _is_early(timer.length, timer.set_at - since)

    def _pending(self, loop: object) -> list[LoopTimer]:
        return [
            timer for timer in [*self._timers.values()] if timer.loop is loop and timer.is_pending
        ]

    def _continues_series(self, handle: TimerHandle, cause: float) -> bool:
        """Return whether a new timer is due just after the last one that the same input set.

        An app may schedule a stream of output all at once, each timer a little later than the last.
        """
        return cause == self._last_cause and 0 <= handle.when() - self._last_due < SLOWEST_STREAM

    def _is_restarted(self, timer: LoopTimer) -> bool:
        """Return whether `timer` replaces a repeating timer that was cancelled after the input.

        For example, a key restarts the blink of a cursor.
        """
        before = self._repeating_at_input.get(timer.site)
        return before is not None and not (before.has_fired or before.is_pending)


def _is_early(length: float, seconds_after_cause: float) -> bool:
    return max(length, seconds_after_cause) <= LONGEST_TIMER


def _known_condition(frame: FrameType) -> Callable[[], bool] | None:
    """Return a function that says whether the sleep in `frame` is worth waiting for, or None.

    Only the prompt_toolkit sleeps in KNOWN_SLEEPS have one. For example, its pause after each key
    matters only while part of an escape sequence is buffered.
    """
    if frame.f_code.co_name not in KNOWN_SLEEPS:
        return None
    module, matters = KNOWN_SLEEPS[frame.f_code.co_name]
    owner = frame.f_locals.get("self")
    is_known = any(kind.__module__ == module for kind in type(owner).__mro__)
    return partial(matters, owner) if is_known else None


def _calling_frame() -> FrameType:
    """Return the innermost stack frame that belongs neither to asyncio nor to the bridge."""
    frame, skipped = sys._getframe(), ("asyncio.", BRIDGE_PACKAGE)
    while frame.f_back and str(frame.f_globals.get("__name__")).startswith(skipped):
        frame = frame.f_back
    return frame
