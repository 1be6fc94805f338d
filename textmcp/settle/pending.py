"""What the input has left pending in an app that is ready for more.

Each rule takes the memory, the latest look and its foreground threads, and says whether it holds.
"""

from collections.abc import Iterator

from textmcp.host.probe import ESTABLISHED, SYN_SENT, Connection, Doing, Wait
from textmcp.settle import thresholds as limit
from textmcp.settle.evidence import Observation, Speaker
from textmcp.settle.memory import Memory, is_tick, is_timer

# Their spare threads wait on a lock for more work, which from outside looks just like a timer.
POOLING_PROGRAMS = ("fish",)


def after_readiness(memory: Memory, seen: Observation, ours: list[Wait]) -> Memory:
    """Note what only a look at an app that is ready can show."""
    if memory.first_ready is None:
        loops = memory.event_loops.union(w.tid for w in ours if _keeps_timers(memory, seen, w))
        memory = memory._replace(first_ready=seen, event_loops=loops)
    if helpers := set(_helpers(memory, ours)) - memory.helpers:
        memory = memory._replace(helpers=memory.helpers | helpers, helped=seen)
    if calls := {wait.tid: wait.wakes for wait in ours if _has_new_call(memory, wait)}:
        memory = memory._replace(calls={**calls, **memory.calls})
    return memory


def has_short_timer(memory: Memory, seen: Observation, ours: list[Wait]) -> bool:
    return any(length < limit.CHORD for length in _timers(memory, seen, ours))


def has_timer(memory: Memory, seen: Observation, ours: list[Wait]) -> bool:
    return bool(_timers(memory, seen, ours))


def is_streaming(memory: Memory, seen: Observation, ours: list[Wait]) -> bool:
    """A timer that goes on and on is work for as long as it shows something new."""
    if memory.is_starting or memory.at_rest or seen.at > seen.progresses_until:
        return False
    if memory.statement and memory.statement.repeats:
        return True
    return any(_is_new_timer(memory, seen, wait) for wait in ours)


def awaits_tick(memory: Memory, seen: Observation, ours: list[Wait]) -> bool:
    """A routine timer may be what delivers the answer, or may hide a pending one."""
    first = memory.first_ready or seen
    ends = _first_ticks(memory, first)
    if helped := memory.helped:
        # A thread that was started for this input is worth a slower loop's round.
        is_new = any(tid not in memory.rest.threads for tid in memory.helpers)
        slowest = limit.LONG_TIMER if is_new and not helped.speaker else limit.TICK
        ends += [
            wait.deadline
            for wait in memory.foreground(helped)
            if _is_ticking_listener(memory, helped, wait) and (wait.timeout or 0) <= slowest
        ]
    return any(seen.at < end + limit.SAME_TIME / 3 for end in ends)


def is_loading(memory: Memory, seen: Observation, ours: list[Wait]) -> bool:
    """Before its first prompt, a program may sleep many times. It then draws nothing, or something
    in each round, unlike a server that has said its piece."""
    if not memory.is_starting or memory.listeners or seen.is_raw:
        return False
    is_blank = seen.changed_at < memory.stimulus.at
    return _age(memory, seen) < limit.LOADING and any(
        is_blank or seen.at - seen.changed_at < 2 * wait.timeout + limit.QUIET
        for wait in ours
        if wait.doing == Doing.SLEEPING and wait.timeout is not None
        if wait.timeout <= limit.LONG_TIMER
    )


def awaits_socket(memory: Memory, seen: Observation, ours: list[Wait]) -> bool:
    if _age(memory, seen) > limit.PATIENCE:
        return False
    before = {connection.inode: connection for connection in memory.rest.connections}
    seconds = seen.at - memory.stimulus.at
    return any(
        _awaits_reply(now, before.get(now.inode, Connection()), seconds) for now in seen.connections
    ) or any(
        # Unix sockets keep no counters, so a new one counts until its thread next wakes.
        memory.calls.get(wait.tid) == wait.wakes
        for wait in ours
    )


def may_yet_draw(memory: Memory, seen: Observation, ours: list[Wait]) -> bool:
    """Where the evidence is unclear, the screen must stand still for a moment."""
    # A bridge would tell of what a quick spinner hides.
    changed_at = seen.answered_at if seen.speaker else seen.changed_at
    if min(seen.at - max(memory.calm_since, changed_at), _age(memory, seen)) >= limit.QUIET:
        return False
    return not any(wait.listens for wait in ours) or any(
        wait.doing in (Doing.RUNNING, Doing.UNKNOWN)
        or (wait.timeout is not None and wait.timeout <= limit.SHORT_TIMER)
        for wait in seen.waits
        if not _is_pooled(seen, wait)
    )


def _age(memory: Memory, seen: Observation) -> float:
    """Seconds since it was first ready."""
    return seen.at - (memory.first_ready or seen).at


def _timers(memory: Memory, seen: Observation, ours: list[Wait]) -> list[float]:
    """The lengths of the pending timers that the input set."""
    routine_from = (memory.first_ready or seen).at + limit.ROUTINE_AFTER
    lengths = [
        wait.timeout
        for wait in ours
        if wait.timeout is not None and wait.deadline - wait.timeout < routine_from
        if _is_new_timer(memory, seen, wait)
    ]
    told = memory.statement and memory.statement.timer
    return lengths if told is None or told > limit.LONG_TIMER else [*lengths, told]


def _is_new_timer(memory: Memory, seen: Observation, wait: Wait) -> bool:
    if wait.timeout is None or _is_spoken_for(memory, seen, wait):
        return False
    if wait.timeout <= limit.SHORT_TIMER and not _has_begun_pacing(memory, wait):
        return False
    longest = limit.LONG_TIMER
    if memory.is_starting and not memory.listeners:
        longest = limit.PATIENCE
    elif wait.doing == Doing.SLEEPING and wait.pid not in {*memory.rest.threads, *memory.listeners}:
        longest = limit.CHILD_SLEEP
    return wait.timeout <= longest and not memory.is_routine(wait)


def _has_begun_pacing(memory: Memory, wait: Wait) -> bool:
    """Whether a thread that was not doing so before works in a series of short sleeps."""
    before = memory.rest.threads.get(wait.tid)
    was_ticking = before is not None and (is_tick(before) or before.doing == Doing.RUNNING)
    is_pause = wait.doing == Doing.SLEEPING and (wait.timeout or 0) > limit.SAME_TIME / 2
    return is_pause and wait.pid in memory.rest.threads and not was_ticking


def _is_spoken_for(memory: Memory, seen: Observation, wait: Wait) -> bool:
    """Whether a bridge tells this thread's timers better than the system can."""
    is_silent = memory.statement is not None and memory.statement.is_silent
    return _is_pooled(seen, wait) or (_is_loop_of(seen.speaker, wait) and not is_silent)


def _is_loop_of(speaker: Speaker | None, wait: Wait) -> bool:
    if speaker is None or speaker.pid != wait.pid:
        return False
    return wait.doing == Doing.POLLING and speaker.thread in (None, wait.tid)


def _is_pooled(seen: Observation, wait: Wait) -> bool:
    """Whether it has done its work, as a runtime's compiler may have, and lingers for more."""
    speaker = seen.speaker
    is_told = bool(speaker and speaker.pools and speaker.pid == wait.pid)
    is_known = wait.program in POOLING_PROGRAMS and wait.tid != wait.pid
    return wait.doing == Doing.LOCKED and (is_told or is_known)


def _draws_itself(seen: Observation, wait: Wait) -> bool:
    """Whether its bridge would tell of a repaint that is due."""
    return seen.speaker is not None and seen.speaker.pid == wait.pid and seen.speaker.draws


def _first_ticks(memory: Memory, first: Observation) -> list[float]:
    """When the routine timers end that the input met."""
    ours = memory.foreground(first)
    ticks = [wait for wait in ours if is_tick(wait)]
    if memory.stimulus.kind == "escape" and any(map(memory.is_routine, ticks)):
        return [first.at + limit.ESCAPE_DELAY]
    if first.answered_at > memory.stimulus.at:
        return []
    ends = [
        wait.deadline
        for wait in ticks
        if is_timer(wait) and not _draws_itself(first, wait)
        if memory.is_routine(wait) or _is_loop_of(first.speaker, wait)
    ]
    for wait in ours:
        is_loop = wait.tid in memory.event_loops and not _is_spoken_for(memory, first, wait)
        if is_loop and wait.timeout is not None and wait.timeout <= limit.LONG_TIMER:
            ends += [wait.deadline, first.at + limit.HIDDEN_TIMER]
    return ends


def _keeps_timers(memory: Memory, seen: Observation, wait: Wait) -> bool:
    """An event loop shows only its earliest timer. Woken by input, it waits out the rest of that
    one, whereas a plain loop would begin its whole timeout again."""
    before = memory.rest.threads.get(wait.tid)
    if before is None or before.timeout is None or wait.wakes == before.wakes:
        return False
    has_timer = any(is_timer(w) and w.tid == wait.tid for w in (before, *memory.periods))
    is_resumed = wait.timeout is not None and (wait.timeout != before.timeout or seen.ticks)
    return has_timer and wait.doing == Doing.POLLING and is_resumed


def _is_ticking_listener(memory: Memory, seen: Observation, wait: Wait) -> bool:
    is_ticking = is_timer(wait) and (memory.is_routine(wait) or wait.tid in memory.event_loops)
    return _takes_keys(memory, wait) and is_ticking and not _draws_itself(seen, wait)


def _takes_keys(memory: Memory, wait: Wait) -> bool:
    """Where no thread waits for the terminal, the main one looks at it between two naps."""
    return wait.listens or (wait.tid == wait.pid and not memory.rest.listens)


def _helpers(memory: Memory, ours: list[Wait]) -> Iterator[int]:
    """Threads that have worked since the input, and told nobody. Zero stands for any that ended.

    What they have left is drawn when the thread that listens next looks.
    """
    for wait in () if memory.is_starting else ours:
        before = memory.rest.threads.get(wait.tid)
        has_worked = wait.timeout is None and (before is None or before.wakes != wait.wakes)
        if _takes_keys(memory, wait) and before and wait.departed != before.departed:
            yield 0
        elif not wait.listens and has_worked and wait.writes == (before or wait).writes:
            yield wait.tid


def _has_new_call(memory: Memory, wait: Wait) -> bool:
    """Only in a program that was there before. A new program's calls are part of its set-up."""
    process = memory.rest.threads.get(wait.pid)
    if not wait.calls or process is None or process.program != wait.program:
        return False
    return bool(set(wait.calls).difference(*(w.calls for w in memory.rest.threads.values())))


def _awaits_reply(now: Connection, before: Connection, seconds: float) -> bool:
    """Whether it has sent something in the last `seconds`, and heard nothing after that."""
    if now.state != ESTABLISHED:
        return now.state == SYN_SENT
    is_one_way = before.sent > 0 and not now.received  # as a connection for logs is
    has_sent = now.sent > before.sent and now.sent_ms_ago / 1000 <= seconds + limit.SOCKET_SLACK
    is_silent = now.received == before.received or now.received_ms_ago > now.sent_ms_ago
    return has_sent and is_silent and not is_one_way
