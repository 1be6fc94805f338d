"""This module tells whether an app is ready for input: whether it would read a key right away."""

from textmcp.host.process_probe import LISTEN, ThreadState
from textmcp.settle.settling_state import Memory, is_tick


def why_unready(memory: Memory) -> str | None:
    """Return why the app would not read a key right away, such as "vim is running", or None."""
    seen, ours = memory.last, memory.ours
    for doing in (ThreadState.STOPPED, ThreadState.RUNNING):
        if wait := next((wait for wait in ours if wait.doing == doing), None):
            return f"{wait.program} is {doing}"
    if not ours:
        return "a process is ending"
    listens = any(wait.listens for wait in ours)
    need_not_listen = not listens and _need_not_listen(memory)
    if seen.has_unread_input and (seen.is_raw or not need_not_listen):
        return "input not read"
    if listens or need_not_listen or _polls_between_sleeps(memory):
        return None
    wait = min(ours, key=lambda wait: (wait.doing == ThreadState.BLOCKED, wait.tid != wait.pid))
    return f"{wait.program} is {wait.doing}"


def _need_not_listen(memory: Memory) -> bool:
    """Return whether the app can count as ready although no thread is seen to await the terminal.

    That is so if a thread can't be inspected, if the app has never read the terminal, or if a shell
    is running a job that won't end soon, such as a server.
    """
    seen, ours = memory.last, memory.ours
    if any(wait.doing == ThreadState.UNKNOWN for wait in ours):
        return True
    if any(wait.pid in memory.listeners for wait in ours):
        return False
    if not any(wait.pid in memory.listeners for wait in seen.waits):
        return True
    # It is a shell's job. One that has taken the keyboard, or is a server, is not about to end.
    return (
        seen.is_raw
        or any(wait.serves for wait in ours)
        or any(connection.state == LISTEN for connection in seen.connections)
    )


def _polls_between_sleeps(memory: Memory) -> bool:
    """Return whether the app polls the keyboard between short sleeps, instead of blocking on it."""
    return not memory.rest.listens and any(
        wait.doing == ThreadState.SLEEPING and is_tick(wait) and memory.is_routine(wait)
        for wait in memory.ours
    )
