"""This module tells the session which timers an input has left pending in urwid's select loop.

urwid calls its timers alarms. They are the only pending work that this loop has.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..channel import Channel, Message
from ..patches import Function, Patches
from ..system_clock import monotonic
from ..time_limits import LONGEST_TIMER


class Answered(Exception):
    """`Answered` is raised after a reply to the session, to cut that pass of urwid's loop short.

    urwid would otherwise repaint the screen after every reply.
    """


class Alarm:
    """An `Alarm` wraps the callback of an urwid timer, and records when its chain of timers began.

    That time is its `cause`. A timer set by another timer's callback inherits that one's cause.
    """

    firing: Alarm | None = None

    def __init__(self, seconds: float, callback: Callable[[], object]) -> None:
        self.length = seconds
        self.set_at = monotonic()
        self._callback = callback
        self.cause: float = Alarm.firing.cause if Alarm.firing else self.set_at

    def __call__(self) -> None:
        outer, Alarm.firing = Alarm.firing, self
        try:
            self._callback()
        finally:
            Alarm.firing = outer


def _state(loop: Any, since: float) -> Message:
    alarms = [
        alarm
        for *_, alarm in loop._alarms
        if isinstance(alarm, Alarm) and alarm.cause >= since and alarm.length <= LONGEST_TIMER
        if since or alarm.cause == alarm.set_at  # Before any input, a chain is a routine.
    ]
    early = [alarm.length for alarm in alarms if alarm.set_at - alarm.cause < LONGEST_TIMER]
    return {
        "timer": min(early, default=None),
        "repeating": len(early) < len(alarms),
        "routine": bool(loop._alarms),
    }


def _set_alarm(alarm: Function, loop: object, seconds: float, callback: Function) -> object:
    return alarm(loop, seconds, Alarm(seconds, callback))


def _go_round(go_round: Function, loop: object) -> None:
    with suppress(Answered):
        go_round(loop)


def _run(run: Function, loop: Any) -> object:
    channel = Channel()
    Alarm.firing = None  # An alarm may open a dialog that has a loop of its own.

    def answer(request: Message) -> None:
        channel.send({"id": request["id"], "result": _state(loop, request["since"])})

    def read() -> None:
        channel.receive(answer)
        if not channel.connected:
            loop.remove_watch_file(watch)
        raise Answered

    if hasattr(loop, "_alarms"):  # On an urwid that we do not know, the session does without us.
        channel.connect()
    if not channel.connected:
        return run(loop)
    watch = loop.watch_file(channel.fileno(), read)
    channel.greet_for_loop("urwid", ["state"])
    try:
        return run(loop)
    finally:
        if channel.connected:
            loop.remove_watch_file(watch)
            channel.close()


def attach(module: Any) -> None:
    """Hook urwid's `SelectEventLoop`, so that a running loop reports its timers to the session."""
    loop, patches = module.SelectEventLoop, Patches()
    patches.around(loop, "_loop", _go_round)
    patches.around(loop, "alarm", _set_alarm)
    patches.around(loop, "run", _run)
