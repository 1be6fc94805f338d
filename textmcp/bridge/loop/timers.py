"""The pending timers of an event loop, and which of them an input set."""

from __future__ import annotations

import sys
from asyncio import AbstractEventLoop, TimerHandle
from collections.abc import Callable
from functools import partial
from time import monotonic
from types import CodeType, FrameType
from typing import Any

from ..thresholds import LONGEST_TIMER, SLOWEST_STREAM

Site = tuple[CodeType, int]  # the line that sets a timer
BRIDGE = __name__.rsplit(".", 2)[0]


def _holds_half_a_key(app: Any) -> bool:
    return bool(app.input.vt100_parser._input_parser.gi_frame.f_locals["prefix"])


# prompt_toolkit sleeps in these functions after every key, and so do subclasses that copy them.
# Each has the module of its `self`'s class, and tells from that object whether the sleep matters.
MATTERS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "auto_flush_input": ("prompt_toolkit.application.application", _holds_half_a_key),
    "_poll_output_size": ("prompt_toolkit.application.application", lambda _: False),
    "wait": ("prompt_toolkit.key_binding.key_processor", lambda keys: bool(keys.key_buffer)),
}


def _known_condition(frame: FrameType) -> Callable[[], bool] | None:
    """What tells whether the sleep in `frame` matters, if it is one of those."""
    if frame.f_code.co_name not in MATTERS:
        return None
    (module, matters), owner = MATTERS[frame.f_code.co_name], frame.f_locals.get("self")
    is_known = any(kind.__module__ == module for kind in type(owner).__mro__)
    return partial(matters, owner) if is_known else None


class LoopTimer:
    def __init__(
        self, loop: AbstractEventLoop, handle: TimerHandle, cause: float, after: Site | None
    ) -> None:
        frame = _setter()
        self.loop, self.handle, self.cause = loop, handle, cause
        self.site = (frame.f_code, frame.f_lineno)
        self.set_at = monotonic()
        self.length = handle.when() - loop.time()
        self.is_repeat = after == self.site
        self.has_fired = False
        self._matters = _known_condition(frame)

    @property
    def is_pending(self) -> bool:
        return not (self.has_fired or self.handle.cancelled() or self.loop.is_closed())

    @property
    def is_early(self) -> bool:
        return max(self.length, self.set_at - self.cause) <= LONGEST_TIMER

    @property
    def matters(self) -> bool:
        try:
            return self._matters is None or self._matters()
        except (AttributeError, KeyError):  # another version, or another kind of input
            return True


class Timers:
    def __init__(self) -> None:
        self._timers: dict[int, LoopTimer] = {}  # by the id of the handle, which each keeps alive
        self._ticking: dict[Site, LoopTimer] = {}  # those that were going round at the input
        self._first_set: dict[Site, float] = {}  # but for those that were only part of an answer
        self._last: LoopTimer | None = None
        self._limit = 0

    def add(
        self, loop: AbstractEventLoop, handle: TimerHandle, cause: float, after: Site | None
    ) -> int:
        """Returns its key for `fire`."""
        # uvloop makes no timer of a delay under a millisecond.
        if not hasattr(handle, "when"):
            return id(handle)
        if handle.when() - loop.time() > LONGEST_TIMER and not self._is_next_word(handle, cause):
            return id(handle)
        if len(self._timers) > self._limit:
            self._timers = {key: timer for key, timer in self._timers.items() if timer.is_pending}
            self._limit = 2 * len(self._timers) + 16
        timer = self._last = self._timers[id(handle)] = LoopTimer(loop, handle, cause, after)
        self._first_set.setdefault(timer.site, timer.set_at)
        return id(handle)

    def fire(self, key: int) -> Site | None:
        if timer := self._timers.pop(key, None):
            timer.has_fired = True
        return timer.site if timer else None

    def note_input(self) -> None:
        timers = (timer for timer in self._timers.values() if timer.is_pending)
        self._ticking = {t.site: t for t in timers if t.is_repeat or self._is_restarted(t)}

    def any_matters(self, loop: object) -> bool:
        return any(t.is_pending and t.loop is loop and t.matters for t in self._timers.values())

    def pending(self, loop: object, since: float) -> tuple[float | None, bool]:
        """The length of the shortest that the input set, and whether any ends a long chain."""
        timers = [t for t in self._timers.values() if t.is_pending and t.loop is loop]
        self._adopt_newcomers(timers, since)
        timers = [
            timer
            for timer in timers
            if timer.cause >= since and timer.matters
            if not self._is_restarted(timer) and (since or not timer.is_repeat)
        ]
        early = [max(t.length, 0) for t in timers if t.is_early]
        return min(early, default=None), len(early) < len(timers)

    def _adopt_newcomers(self, timers: list[LoopTimer], since: float) -> None:
        """A game's loop picks keys up on its routine tick, so no cause leads to what they start.
        A line that had set no timer before the input is therefore taken to be answering it."""
        sites = {timer.site for timer in timers}
        self._first_set = {s: at for s, at in self._first_set.items() if at < since or s in sites}
        for timer in timers:
            if timer.cause < since <= self._first_set.get(timer.site, 0):
                timer.cause = since

    def _is_next_word(self, handle: TimerHandle, cause: float) -> bool:
        """A stream may be scheduled all at once, with each timer a little longer than the last."""
        if self._last is None or self._last.cause != cause:
            return False
        return 0 <= handle.when() - self._last.handle.when() < SLOWEST_STREAM

    def _is_restarted(self, timer: LoopTimer) -> bool:
        """Whether it takes the place of a routine one, as a blink does that each key resets."""
        before = self._ticking.get(timer.site)
        return before is not None and not (before.has_fired or before.is_pending)


def _setter() -> FrameType:
    """The innermost frame that is neither asyncio's nor ours."""
    frame = sys._getframe()
    while frame.f_back and str(frame.f_globals.get("__name__")).startswith(("asyncio.", BRIDGE)):
        frame = frame.f_back
    return frame
