"""This module loads and runs an app/ directory, and sends what it prints to the session's logs."""

from __future__ import annotations

import io
import logging
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from textmcp.bridge.channel import Channel
from textmcp.bridge.log_capture import Logs
from textmcp.bridge.patches import Patches
from textmcp.bridge.textual_adapter.app_service import Service
from textmcp.bridge.textual_adapter.theme import apply_theme

from .route_files import AppDirectory, LoadError
from .router import Router


class LogStream(io.TextIOBase):
    """A `LogStream` replaces stdout or stderr, and sends what is written to the session's logs.

    A `logging` handler that the user's modules create on import writes to this stream too.
    """

    encoding = "utf-8"

    def __init__(self, logs: Logs, *, stderr: bool) -> None:
        self._logs = logs
        self._stderr = stderr

    def write(self, text: str) -> int:
        self._logs.write(text, stderr=self._stderr)
        return len(text)


def run(root: Path, path: str, channel: Channel) -> int:
    """Run the app/ directory under `root`, starting at the route `path`.

    Return the app's exit status, or raise `LoadError` if it cannot start.
    """
    logs = Logs(channel, root)
    with Patches() as patches:
        patches.enter_context(redirect_stdout(LogStream(logs, stderr=False)))
        patches.enter_context(redirect_stderr(LogStream(logs, stderr=True)))
        logs.watch_python(patches)
        logging.getLogger().setLevel(logging.INFO)
        try:
            router = Router(AppDirectory(root), path, logs)
        except LoadError as error:
            logs.exception(error.__cause__ or error, "The app failed to load")
            raise
        if channel.connected:
            Service(router.app, channel, logs, lambda: router).watch(patches)
        apply_theme(router.app)
        router.app.error_console.file = sys.__stderr__  # type: ignore[assignment]
        router.app.run()
    return router.app.return_code or 0
