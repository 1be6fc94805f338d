"""Would the app take another key at once?"""

from textmcp.host.probe import LISTEN, Doing, Wait
from textmcp.settle.evidence import Observation
from textmcp.settle.memory import Memory, is_tick


def unready(memory: Memory, seen: Observation, ours: list[Wait]) -> str | None:
    """Why it would not."""
    for doing in (Doing.STOPPED, Doing.RUNNING):
        if wait := next((wait for wait in ours if wait.doing == doing), None):
            return f"{wait.program} is {doing}"
    if not ours:
        return "a process is ending"
    listens = any(wait.listens for wait in ours)
    is_deaf = not listens and _is_deaf(memory, seen, ours)
    if seen.has_unread_input and (seen.is_raw or not is_deaf):
        return "input not read"
    if listens or is_deaf or _naps(memory, ours):
        return None
    wait = min(ours, key=lambda wait: (wait.doing == Doing.BLOCKED, wait.tid != wait.pid))
    return f"{wait.program} is {wait.doing}"


def _is_deaf(memory: Memory, seen: Observation, ours: list[Wait]) -> bool:
    """Whether it says nothing that no thread waits for the terminal."""
    if any(wait.doing == Doing.UNKNOWN for wait in ours):
        return True
    if any(wait.pid in memory.listeners for wait in ours):
        return False
    if not any(wait.pid in memory.listeners for wait in seen.waits):
        return True
    # A shell's job: unlike a command that will end, it has taken the keyboard, or is a server.
    return (
        seen.is_raw
        or any(wait.serves for wait in ours)
        or any(connection.state == LISTEN for connection in seen.connections)
    )


def _naps(memory: Memory, ours: list[Wait]) -> bool:
    """Whether it sleeps between looks at the keyboard."""
    return not memory.rest.listens and any(
        wait.doing == Doing.SLEEPING and is_tick(wait) and memory.is_routine(wait) for wait in ours
    )
