"""Decides when to await the next tick of a routine timer, which the input did not set.

A loop may take a key up, or draw a result, only on its next tick. And an event loop shows only its
nearest timer, so a tick may hide another.
"""

from collections.abc import Iterator

from textmcp.host.process_probe import ThreadState, Wait
from textmcp.settle import thresholds as limit
from textmcp.settle.input_timers import is_bridged_loop
from textmcp.settle.settling_state import Memory, is_tick, is_timer

ENDED = 0  # This stands for any thread or child that has ended.


def note_ticks(memory: Memory, *, has_work: bool) -> Memory:
    """Remember which routine tick to await, after a look that found the app ready.

    `has_work` says that a timer or a request is pending.
    """
    seen, awaited = memory.last, [memory.awaited_tick or 0.0]
    if memory.awaited_tick is None:
        loops = (wait.tid for wait in memory.ours if _is_event_loop(memory, wait))
        memory = memory._replace(event_loops=memory.event_loops.union(loops))
        awaited += _ticks_for_key(memory)
    helpers = memory.helpers.union(_helpers(memory))
    if helpers != memory.helpers:
        awaited += _ticks_for_result(memory, slow_ones=True)
    elif memory.pending_at and not has_work:
        # What was drawn since then is probably the result, unless a quick tick drew it.
        awaited += _ticks_for_result(memory, slow_ones=seen.answered_at < memory.pending_at)
    pending_at = seen.at if has_work else 0.0
    return memory._replace(awaited_tick=max(awaited), helpers=helpers, pending_at=pending_at)


def _ticks_for_key(memory: Memory) -> Iterator[float]:
    """Yield the time of each tick on which the app may yet begin its answer."""
    seen, ticks = memory.last, [wait for wait in memory.ours if is_tick(wait)]
    # The timer of a key parser is seen for what it is in Go, and by a framework's bridge.
    polls = (
        w for w in ticks if w.doing != ThreadState.TIMER and not _has_framework_bridge(memory, w)
    )
    if memory.stimulus.kind == "escape" and any(map(memory.is_routine, polls)):
        yield seen.at + limit.ESCAPE_DELAY
    elif seen.answered_at <= memory.stimulus.at:
        yield from (wait.deadline for wait in ticks if _may_draw(memory, wait))
        for wait in memory.ours:
            is_loop = wait.tid in memory.event_loops and not is_bridged_loop(memory, wait)
            if is_loop and _is_soon(wait):
                yield max(wait.deadline, seen.at + limit.HIDDEN_TIMER)


def _ticks_for_result(memory: Memory, *, slow_ones: bool) -> Iterator[float]:
    """Yield the time of each tick on which the app may draw the result of finished work."""
    for wait in memory.ours:
        is_interface = wait.doing == ThreadState.TIMER or _takes_keys(memory, wait)
        is_worth_it = is_tick(wait) or (slow_ones and not _has_runtime_threads(memory, wait.pid))
        if is_interface and is_worth_it and _may_draw(memory, wait):
            yield wait.deadline


def _may_draw(memory: Memory, wait: Wait) -> bool:
    """Return whether a thread waits for a routine tick, on which it might draw without warning."""
    if not _is_soon(wait) or _has_framework_bridge(memory, wait):
        return False
    if memory.statement and is_bridged_loop(memory, wait):
        return memory.statement.has_routine
    return wait.tid in memory.event_loops or (is_timer(wait) and memory.is_routine(wait))


def _is_soon(wait: Wait) -> bool:
    return wait.timeout is not None and wait.timeout <= limit.LONG_TIMER


def _has_framework_bridge(memory: Memory, wait: Wait) -> bool:
    """Return whether a thread's process has a bridge that would tell of a repaint that is due."""
    speaker = memory.last.speaker
    return speaker is not None and speaker.draws and speaker.pid == wait.pid


def _has_runtime_threads(memory: Memory, pid: int) -> bool:
    """Return whether a process is in Go or Node, whose threads wake for everything."""
    speaker = memory.last.speaker
    is_go = any(wait.doing == ThreadState.TIMER and wait.pid == pid for wait in memory.ours)
    return is_go or (speaker is not None and speaker.pools and speaker.pid == pid)


def _is_event_loop(memory: Memory, wait: Wait) -> bool:
    """Return whether a thread is an event loop, which keeps several timers and shows the nearest.

    Woken by input, an event loop waits out the rest of that timer, whereas a plain loop begins its
    whole timeout again.
    """
    before = memory.rest.threads.get(wait.tid)
    if before is None or before.timeout is None or wait.wakes == before.wakes:
        return False
    has_timer = any(is_timer(w) and w.tid == wait.tid for w in (before, *memory.periods))
    is_resumed = wait.timeout is not None and (wait.timeout != before.timeout or memory.last.ticks)
    return has_timer and wait.doing == ThreadState.POLLING and is_resumed


def _takes_keys(memory: Memory, wait: Wait) -> bool:
    """Return whether a thread is the one that reads the terminal.

    Where no thread waits for the terminal, the main one looks at it between two sleeps.
    """
    return wait.listens or (wait.tid == wait.pid and not memory.rest.listens)


def _helpers(memory: Memory) -> Iterator[int]:
    """Yield the threads that have worked since the input, and neither drawn nor woken another."""
    for wait in () if memory.is_starting else memory.ours:
        before = memory.rest.threads.get(wait.tid)
        if _takes_keys(memory, wait) and before and wait.departed != before.departed:
            yield ENDED
        elif _has_worked(memory, wait, before) and wait.writes == (before or wait).writes:
            yield wait.pid if _has_runtime_threads(memory, wait.pid) else wait.tid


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
