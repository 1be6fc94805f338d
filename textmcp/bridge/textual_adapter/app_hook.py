"""This module connects a Textual app to the session while it runs, with no change to its code."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..channel import Channel
from ..log_capture import Logs
from ..patches import Function, Patches
from .theme import apply_theme

OLDEST_TEXTUAL = (0, 48)
NEWEST_TEXTUAL = 8


def attach(textual_app: Any) -> None:
    """Wrap `App.run_async` in the module `textual.app`, so each app connects to the session."""
    Patches().around(textual_app.App, "run_async", _run_served)


async def _run_served(run: Function, app: Any, /, *args: Any, **options: Any) -> Any:
    _rich_traceback_omit = True
    channel = Channel()
    if not options.get("headless"):  # A headless app is not the one on the session's terminal.
        channel.connect()
    with Patches() as patches:
        patches.callback(channel.close)
        try:
            if channel.connected:
                _serve(app, channel, patches)
        except Exception as error:
            channel.give_up(error)
            patches.close()
        return await run(app, *args, **options)


def _serve(app: Any, channel: Channel, patches: Patches) -> None:
    # These imports reach into Textual, so on a version without those parts they fail.
    from textual import __version__

    from .app_service import Service
    from .screen_routes import ScreenRoutes

    logs = Logs(channel, Path.cwd())
    logs.watch_python(patches)
    Service(app, channel, logs, lambda: ScreenRoutes(app)).watch(patches)
    apply_theme(app)

    major, minor = map(int, __version__.split(".")[:2])
    if (major, minor) < OLDEST_TEXTUAL or major > NEWEST_TEXTUAL:
        channel.log(
            "warning",
            "bridge",
            f"The bridge does not know Textual {__version__}, so widgets and settling may be off. "
            "Set bridge = false in textmcp.toml to do without it.",
        )
