"""This module decides how long an app has to show typed text, before that passes for a password.

In real time, textmcp simply waits for the echo. In virtual time that would be in vain, since an app
may draw only at its next tick. Nor may time pass that the call has not asked for: a replay, which
may type another password, would not repeat it. So the verdict is put off until later calls have
given the app that time.
"""

import time
from collections.abc import Callable
from contextlib import suppress

from textmcp.core.errors import TextmcpError
from textmcp.redaction.password_entry.password_prompts import ECHO_SECONDS
from textmcp.session.running_app import App


def app_seconds(app: App) -> float:
    """Return the time on the app's own clock, counted from an arbitrary start."""
    return app.process.last_pause.at_ms / 1000 if app.is_in_virtual_time else time.monotonic()


def await_echo(app: App, has_come: Callable[[], bool]) -> None:
    """Wait a moment until `has_come()`, unless the app can do nothing until its time moves."""
    if not (app.is_in_virtual_time and app.process.last_pause.kind == "done"):
        with suppress(TextmcpError):  # A cancelled call has typed the text all the same.
            app.wait(has_come, ECHO_SECONDS)


def may_echo_later(app: App, since: float) -> bool:
    """Tell whether a virtual timer is due in time to echo what was typed at the time `since`."""
    if app.ended or not app.is_in_virtual_time:
        return False
    pause = app.process.last_pause
    return max(pause.due_ms, pause.at_ms + 1) <= round((since + ECHO_SECONDS) * 1000)
