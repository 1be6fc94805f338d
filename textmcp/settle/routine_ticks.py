"""This module decides when to wait for the next tick of a timer that an app repeats by itself.

The input did not set such a routine timer, but the app may handle a key, or draw a result, only on
its next tick. Also, the kernel shows only an event loop's nearest timer, so a tick may hide a timer
that the input did set.
"""

from collections.abc import Iterator

from textmcp.host.process_probe import ThreadState, Wait
from textmcp.settle import thresholds as limit
from textmcp.settle.input_timers import is_bridged_loop
from textmcp.settle.settling_state import Memory, is_tick, is_timer

ENDED = 0  # This stands for any thread or child that has ended.


def note_ticks(memory: Memory, *, has_work: bool) -> Memory:
    """Return `memory`, updated with which tick of the app's repeating timers to wait for.

    Call this after a snapshot has found the app ready for input. `has_work` says that a timer or a
    request from the last input is pending.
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
    """Yield the time of each coming timer tick on which the app may first react to the input."""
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
    """Yield the time of each coming timer tick on which the app may draw a background result.

    Timers longer than TICK seconds count only with `slow_ones`.
    """
    for wait in memory.ours:
        is_interface = wait.doing == ThreadState.TIMER or _takes_keys(memory, wait)
        is_worth_it = is_tick(wait) or (slow_ones and not _has_runtime_threads(memory, wait.pid))
        if is_interface and is_worth_it and _may_draw(memory, wait):
            yield wait.deadline


def _may_draw(memory: Memory, wait: Wait) -> bool:
    """Return whether a thread waits on a repeating timer, and might draw when that fires.

    It does not count if the app's framework would report the coming repaint anyway.
    """
    if not _is_soon(wait) or _has_framework_bridge(memory, wait):
        return False
    if memory.statement and is_bridged_loop(memory, wait):
        return memory.statement.has_routine
    return wait.tid in memory.event_loops or (is_timer(wait) and memory.is_routine(wait))


def _is_soon(wait: Wait) -> bool:
    return wait.timeout is not None and wait.timeout <= limit.LONG_TIMER


def _has_framework_bridge(memory: Memory, wait: Wait) -> bool:
    """Return whether a thread's process reports its pending repaints, as a Textual app does.

    The report comes from the bridge, the code that textmcp loads into the process.
    """
    speaker = memory.last.speaker
    return speaker is not None and speaker.draws and speaker.pid == wait.pid


def _has_runtime_threads(memory: Memory, pid: int) -> bool:
    """Return whether a process runs Go or Node, whose runtimes have threads of their own.

    Those threads wake so often that one waking says little about the app's work.
    """
    speaker = memory.last.speaker
    is_go = any(wait.doing == ThreadState.TIMER and wait.pid == pid for wait in memory.ours)
    return is_go or (speaker is not None and speaker.pools and speaker.pid == pid)


def _is_event_loop(memory: Memory, wait: Wait) -> bool:
    """Return whether a thread seems to be an event loop, whose timeout is its nearest timer.

    After an input wakes it, an event loop waits only for the rest of that timer, whereas a plain
    polling loop begins its whole timeout again.
    """
    before = memory.rest.threads.get(wait.tid)
    if before is None or before.timeout is None or wait.wakes == before.wakes:
        return False
    has_timer = any(is_timer(w) and w.tid == wait.tid for w in (before, *memory.periods))
    is_resumed = wait.timeout is not None and (wait.timeout != before.timeout or memory.last.ticks)
    return has_timer and wait.doing == ThreadState.POLLING and is_resumed


def _takes_keys(memory: Memory, wait: Wait) -> bool:
    """Return whether a thread is the one that reads the terminal.

    If no thread was blocked on the terminal before the input, the main thread is assumed to poll
    it.
    """
    return wait.listens or (wait.tid == wait.pid and not memory.rest.listens)


def _helpers(memory: Memory) -> Iterator[int]:
    """Yield an id for each thread that has worked since the input, but has written nothing.

    Such a thread has neither drawn its result nor woken another thread to do so. The id is the
    process's in Go or Node, and ENDED for a thread or child that has exited.
    """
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
