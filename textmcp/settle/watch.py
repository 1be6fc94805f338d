"""This module decides how long to watch an app that has no known work left.

An app that only input can wake is idle at once. One that wakes by itself can't be proven idle: any
of its ticks may draw the answer, and no rule tells that tick from a heartbeat. So it is watched
until its screen has stood still.
"""

from collections.abc import Iterator

from textmcp.host.process_probe import ThreadState, Wait
from textmcp.settle import thresholds as limit
from textmcp.settle.input_timers import is_bridged_loop, is_pool_thread
from textmcp.settle.settling_state import Memory, is_tick, is_timer

ENDED = 0  # This stands for any thread or child that has ended.


def is_watched(memory: Memory) -> bool:
    """Return whether the app might still draw by itself, and has not been watched long enough."""
    seen = memory.last
    ends = [memory.awaited_tick]
    if seen.is_slow and not memory.is_starting:
        ends += [memory.ready_at + limit.LONG_WATCH, seen.news_at + limit.WATCH]
    if _wakes_by_itself(memory):
        active_at = max(memory.ready_at, memory.worked_at, memory.stirred_at, seen.news_at)
        ends.append(active_at + limit.WATCH)
        if _has_drawn_nothing(memory):
            ends.append(memory.ready_at + limit.FIRST_DRAW)
    return seen.at < max(ends)


def awaits_next_round(memory: Memory) -> bool:
    """Return whether a polling loop has drawn nothing, and may take the key up on its next round.

    Unlike the rest of the watch, this holds back the next key of the same call.
    """
    seen = memory.last
    draws = seen.speaker is not None and seen.speaker.draws  # Its bridge reports a coming repaint.
    rounds = (w.timeout or 0 for w in memory.ours if is_tick(w) and not is_pool_thread(memory, w))
    longest = max(rounds, default=None)
    if draws or longest is None or not (_has_drawn_nothing(memory) and _wakes_by_itself(memory)):
        return False
    return seen.at < memory.ready_at + longest + limit.SAME_TIME


def note_helpers(memory: Memory) -> Memory:
    """Return `memory`, set to await the key reader's next tick if another thread has a result.

    That tick may be further off than the watch is long.
    """
    helpers = memory.helpers.union(_helpers(memory))
    if helpers == memory.helpers:
        return memory
    ticks = (
        wait.deadline + limit.SAME_TIME
        for wait in memory.ours
        if _takes_keys(memory, wait) and is_timer(wait) and not is_bridged_loop(memory, wait)
    )
    return memory._replace(helpers=helpers, awaited_tick=max(ticks, default=0.0))


def _has_drawn_nothing(memory: Memory) -> bool:
    return not memory.is_starting and memory.last.answered_at <= memory.stimulus.at


def _wakes_by_itself(memory: Memory) -> bool:
    """Return whether anything but input may soon wake the app, as far as can be seen."""
    if memory.statement and memory.statement.has_routine:
        return True
    if memory.has_woken_lately:
        return True
    return any(
        wait.doing == ThreadState.UNKNOWN or _ends_soon(wait, memory.last.at)
        for wait in memory.ours
        if not (is_bridged_loop(memory, wait) or is_pool_thread(memory, wait))
    )


def _ends_soon(wait: Wait, now: float) -> bool:
    return wait.timeout is not None and wait.deadline - now <= limit.LONG_TIMER


def _takes_keys(memory: Memory, wait: Wait) -> bool:
    """Return whether a thread reads the terminal. If none blocks on it, the main one polls it."""
    return wait.listens or (wait.tid == wait.pid and not memory.rest.listens)


def _helpers(memory: Memory) -> Iterator[int]:
    """Yield the id of each thread that has worked since the input, but has written nothing.

    Such a thread has neither drawn its result nor woken another thread to do so. The id is ENDED
    for a thread or child that has exited.
    """
    for wait in () if memory.is_starting else memory.ours:
        before = memory.rest.threads.get(wait.tid)
        if _takes_keys(memory, wait) and before and wait.departed != before.departed:
            yield ENDED
        elif _has_worked(memory, wait, before) and wait.writes == (before or wait).writes:
            yield wait.tid


def _has_worked(memory: Memory, wait: Wait, before: Wait | None) -> bool:
    """Return whether something other than a key or its own timeout has woken a thread."""
    if wait.listens:
        return False
    if before is None:
        return wait.timeout is None
    is_early = (
        wait.doing != ThreadState.SLEEPING and memory.last.at < before.deadline - limit.SAME_TIME
    )
    return wait.wakes != before.wakes and (wait.timeout is None or is_early)
