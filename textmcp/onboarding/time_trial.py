"""This module finds out quickly whether an app comes to rest in virtual time."""

import time
from math import inf

from textmcp.core.step import Status
from textmcp.host import linux
from textmcp.project.launch import Launch
from textmcp.session.listener import OutputListener
from textmcp.session.live_session import LiveSession

# An app gets this many seconds from its first output. A session would wait far longer for one that
# never blocks, or that keeps a request open.
PATIENCE = 4.0
POLL_INTERVAL = 0.01


def rests_in_virtual_time(launch: Launch) -> bool:
    """Start the app of `launch`, and tell whether it is soon idle in virtual time."""
    if not linux.has_proc():
        return False
    session, give_up_at = LiveSession(launch), inf

    def note_output(_: bytes) -> None:
        nonlocal give_up_at
        give_up_at = min(give_up_at, time.monotonic() + PATIENCE)

    session.lifecycle.on_start(lambda app: app.add_listener(OutputListener(note_output)))
    session.start()
    try:
        while session.state == "starting":
            if time.monotonic() > give_up_at:
                return False
            time.sleep(POLL_INTERVAL)
        with session.turn():
            is_idle = session.steps.first.status == Status("idle")
            return is_idle and not session.app.process.why_not_virtual
    finally:
        session.close()
