"""This module finds which of an app's pending timers the last input set, such as a debounce."""

from textmcp.host.process_probe import ThreadState, Wait
from textmcp.settle import thresholds as limit
from textmcp.settle.settling_state import Memory, is_tick


def input_timers(memory: Memory) -> list[float]:
    """Return the length in seconds of each pending timer that the last input set."""
    routine_from = memory.ready_at + limit.ROUTINE_AFTER
    lengths = [
        wait.timeout
        for wait in memory.ours
        if wait.timeout is not None and wait.deadline - wait.timeout < routine_from
        if is_input_timer(memory, wait)
    ]
    reported = memory.statement and memory.statement.timer
    return lengths if reported is None or reported > limit.LONG_TIMER else [*lengths, reported]


def is_input_timer(memory: Memory, wait: Wait) -> bool:
    """Return whether a thread's timed wait is a delay that the last input caused.

    A debounce is one. A timer that the app repeats anyway, or a long timeout, is not.
    """
    if wait.timeout is None or wait.timeout > _longest_delay(memory, wait):
        return False
    if wait.repeats and wait.timeout <= limit.WATCH:
        return False  # The watch sees what a quick Go ticker draws.
    if wait.timeout <= limit.SHORT_TIMER and not _has_begun_short_sleeps(memory, wait):
        return False
    return not (
        is_bridged_loop(memory, wait) or is_pool_thread(memory, wait) or memory.is_routine(wait)
    )


def is_bridged_loop(memory: Memory, wait: Wait) -> bool:
    """Return whether a thread runs an event loop whose timers are reported from inside the app.

    That report, from textmcp's bridge, is better than the one timeout that the kernel shows.
    """
    speaker, statement = memory.last.speaker, memory.statement
    if speaker is None or speaker.pid != wait.pid or (statement and statement.is_silent):
        return False
    return wait.doing == ThreadState.POLLING and speaker.thread in (None, wait.tid)


def is_pool_thread(memory: Memory, wait: Wait) -> bool:
    """Return whether a thread is an idle worker of the language runtime, as in Node's pool.

    The bridge, textmcp's code inside the process, says whether the runtime has such threads.
    """
    speaker = memory.last.speaker
    return wait.doing == ThreadState.LOCKED and bool(
        speaker and speaker.pools and speaker.pid == wait.pid
    )


def _longest_delay(memory: Memory, wait: Wait) -> float:
    """Return the most seconds that this thread's timer may last and still be waited for.

    A longer timer is taken for a timeout, which is not part of the app's reaction to the input.
    """
    if memory.is_starting and not memory.listeners:
        return limit.PATIENCE
    is_new_process = wait.pid not in memory.rest.threads and wait.pid not in memory.listeners
    is_child_asleep = is_new_process and wait.doing == ThreadState.SLEEPING
    return limit.CHILD_SLEEP if is_child_asleep else limit.LONG_TIMER


def _has_begun_short_sleeps(memory: Memory, wait: Wait) -> bool:
    """Return whether a thread is in a short sleep, and was not polling or running before the input.

    Such a thread is probably working on the input in steps, with a pause after each.
    """
    before = memory.rest.threads.get(wait.tid)
    was_ticking = before is not None and (is_tick(before) or before.doing == ThreadState.RUNNING)
    is_pause = wait.doing == ThreadState.SLEEPING and (wait.timeout or 0) > limit.SAME_TIME / 2
    return is_pause and wait.pid in memory.rest.threads and not was_ticking
