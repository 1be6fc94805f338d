"""This module finds work left over from the last input, such as a request or a timer.

Its checks apply once the app is ready to read more input, and so might seem finished.
"""

from textmcp.host.process_probe import ESTABLISHED, SYN_SENT, Connection, ThreadState, Wait
from textmcp.settle import thresholds as limit
from textmcp.settle.input_timers import input_timers, is_input_timer, is_pool_thread
from textmcp.settle.settling_state import Memory


def is_loading(memory: Memory) -> bool:
    """Return whether a program is still starting up, in a loop of sleeps before its first prompt.

    Such a program has drawn nothing, or draws after each sleep. A server that printed its banner
    and then went quiet does not count.
    """
    seen = memory.last
    if not memory.is_starting or memory.listeners or seen.is_raw:
        return False
    is_blank = seen.changed_at < memory.stimulus.at
    return seen.at - memory.ready_at < limit.LOADING and any(
        is_blank or seen.at - seen.changed_at < 2 * wait.timeout + limit.QUIET
        for wait in memory.ours
        if wait.doing == ThreadState.SLEEPING and wait.timeout is not None
        if wait.timeout <= limit.LONG_TIMER
    )


def awaits_socket(memory: Memory) -> bool:
    """Return whether a request that the app sent since the input is still unanswered."""
    seen = memory.last
    if seen.at - memory.ready_at > limit.PATIENCE:
        return False
    before = {connection.inode: connection for connection in memory.rest.connections}
    seconds = seen.at - memory.stimulus.at
    return any(memory.unix_requests.get(wait.tid) == wait.wakes for wait in memory.ours) or any(
        _awaits_reply(now, before.get(now.inode, Connection()), seconds) for now in seen.connections
    )


def has_unknown_child(memory: Memory) -> bool:
    """Return whether the input started a process that can't be inspected, under a second ago."""
    seen = memory.last
    if memory.is_starting or seen.speaker or seen.at - memory.stimulus.at > limit.LONG_TIMER:
        return False
    return any(
        w.doing == ThreadState.UNKNOWN and w.pid not in memory.rest.threads for w in memory.ours
    )


def has_short_timer(memory: Memory) -> bool:
    """Return whether the last input set a timer shorter than CHORD seconds.

    A longer timer may only be waiting for the next key of a sequence, such as vim's `gg`.
    """
    return any(length < limit.CHORD for length in input_timers(memory))


def has_timer(memory: Memory) -> bool:
    return bool(input_timers(memory))


def is_streaming(memory: Memory) -> bool:
    """Return whether the last input started a repeating timer, and new text keeps appearing."""
    if memory.is_starting or memory.at_rest or memory.last.at > memory.last.progresses_until:
        return False
    if memory.statement and memory.statement.repeats:
        return True
    return any(is_input_timer(memory, wait) for wait in memory.ours)


def may_yet_draw(memory: Memory) -> bool:
    """Return whether to wait until the screen has stood still for QUIET seconds.

    That is needed when the threads don't show that the app is idle: none waits for the terminal, or
    one is running, can't be inspected or is about to wake.
    """
    seen = memory.last
    # Where all timers are known, a quick spinner hides nothing.
    knows_timers = seen.speaker or any(wait.doing == ThreadState.TIMER for wait in memory.ours)
    changed_at = seen.news_at if knows_timers else seen.changed_at
    if seen.at - max(memory.calm_since, changed_at, memory.ready_at) >= limit.QUIET:
        return False
    return not any(wait.listens for wait in memory.ours) or any(
        wait.doing in (ThreadState.RUNNING, ThreadState.UNKNOWN)
        or (wait.timeout is not None and wait.timeout <= limit.SHORT_TIMER)
        for wait in seen.waits
        if not is_pool_thread(memory, wait)
    )


def note_unix_requests(memory: Memory) -> Memory:
    """Return `memory` with each thread added that waits on a Unix socket opened since the input.

    A Unix socket has no byte counts to show that a reply came, so a new one counts as an unanswered
    request until its thread next wakes.
    """
    calls = {wait.tid: wait.wakes for wait in memory.ours if _has_new_unix_request(memory, wait)}
    return memory._replace(unix_requests={**calls, **memory.unix_requests}) if calls else memory


def _has_new_unix_request(memory: Memory, wait: Wait) -> bool:
    """Return whether a thread waits on a Unix socket that was opened since the last input.

    A program that started since the input does not count, as its connections are part of its
    set-up.
    """
    process = memory.rest.threads.get(wait.pid)
    if not wait.calls or process is None or process.program != wait.program:
        return False
    return bool(set(wait.calls).difference(*(w.calls for w in memory.rest.threads.values())))


def _awaits_reply(now: Connection, before: Connection, seconds: float) -> bool:
    """Return whether a TCP connection is still connecting, or awaits a reply to recent data.

    Data is recent if it was sent in the last `seconds`. `before` is the connection's state before
    the input.
    """
    if now.state != ESTABLISHED:
        return now.state == SYN_SENT
    is_one_way = before.sent > 0 and not now.received  # A connection for logs is like this.
    has_sent = now.sent > before.sent and now.sent_ms_ago / 1000 <= seconds + limit.SOCKET_SLACK
    is_silent = now.received == before.received or now.received_ms_ago > now.sent_ms_ago
    return has_sent and is_silent and not is_one_way
