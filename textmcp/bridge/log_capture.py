"""This module copies an app's prints, log records, warnings and exceptions to the session.

The app's own handlers still run, and its levels still apply. Each event is reported once: what a
logging handler or `showwarning` goes on to print is not reported again as a print.
"""

from __future__ import annotations

import io
import logging
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from .channel import MAX_LOG_CHARS, Channel
from .patches import Function, Patches

TEXTUAL_LEVELS = ("debug", "info", "warning", "error")


class Logs:
    def __init__(self, channel: Channel, project: Path) -> None:
        self._channel = channel
        self._project = project
        self._thread = threading.local()
        # A line without its end waits here, by its thread and by whether it is for stderr.
        self._unfinished: dict[tuple[int, bool], str] = {}

    def watch_python(self, patches: Patches) -> None:
        # A handler on the root logger would turn the app's `basicConfig` into a no-op.
        patches.around(logging.Logger, "callHandlers", self._on_record)
        patches.around(warnings, "showwarning", self._on_warning)
        patches.around(threading, "excepthook", self._on_thread_error)
        patches.callback(self.flush)

    def watch_textual(self, patches: Patches) -> None:
        from textual import Logger
        from textual.app import App
        from textual.worker import Worker, WorkerFailed, WorkerState

        def on_print(_: None, app: object, text: str, stderr: bool = False) -> None:
            self.write(text, stderr=stderr)

        def on_crash(_: None, app: object, error: Exception) -> None:
            if not isinstance(error, WorkerFailed):
                self.exception(error)
            self._channel.send({"event": "crashed"})

        async def run_worker(run: Function, worker: Worker[Any], *args: Any) -> None:
            await run(worker, *args)
            if worker.state is WorkerState.ERROR and worker.error is not None:
                self.exception(worker.error, f"Worker {worker.name} failed")

        patches.after(App, "_print", on_print)
        patches.after(App, "_handle_exception", on_crash)
        patches.around(Worker, "_run", run_worker)
        patches.around(Logger, "__call__", self._on_textual_log)

    def write(self, text: str, *, stderr: bool) -> None:
        """Send printed text to the session's log, holding it back until its line is complete.

        `print` writes a line in several pieces, which should make one log entry.
        """
        if getattr(self._thread, "muted", False):
            return
        stream = (threading.get_ident(), stderr)
        text = self._unfinished.pop(stream, "") + text
        if text.endswith("\n") or len(text) > MAX_LOG_CHARS:
            self._printed(text, stderr)
        else:
            self._unfinished[stream] = text

    def flush(self) -> None:
        """Send the session's log any printed text that is still waiting for its newline."""
        for stream in list(self._unfinished):
            self._printed(self._unfinished.pop(stream, ""), stderr=stream[1])

    def exception(self, error: BaseException, context: str = "") -> None:
        """Send an error and its traceback to the session's log.

        `context`, such as "A thread failed", goes in front of the error's type and message.
        """
        summary = f"{type(error).__name__}: {error_text(error)}"
        heading = f"{context}: {summary}" if context else summary
        trace = "".join(traceback.format_exception(type(error), error, error.__traceback__))
        self._report("error", "exception", f"{heading}\n{trace}")

    def _printed(self, text: str, stderr: bool) -> None:
        if text.strip():
            level, source = ("warning", "stderr") if stderr else ("info", "print")
            self._channel.log(level, source, text.rstrip("\n"))

    def _report(self, level: str, source: str, message: str) -> None:
        if not getattr(self._thread, "muted", False):
            message = message.replace(f'File "{self._project}/', 'File "')
            self._channel.log(level, source, message.rstrip("\n"))

    @contextmanager
    def _muted(self) -> Iterator[None]:
        before = getattr(self._thread, "muted", False)
        self._thread.muted = True
        try:
            yield
        finally:
            self._thread.muted = before

    def _on_record(self, handle: Function, logger: object, record: logging.LogRecord) -> None:
        with suppress(Exception):  # A bad format string is for the app's handlers to report.
            message = record.getMessage()
            if record.name != "root":
                message = f"{record.name}: {message}"
            if record.exc_info and record.exc_info[0]:
                message += "\n" + "".join(traceback.format_exception(*record.exc_info))
            self._report(_level_name(record.levelno), "logging", message)
        with self._muted():
            handle(logger, record)

    def _on_warning(
        self,
        show: Function,
        message: object,
        category: type[Warning],
        filename: str,
        lineno: int,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        place = f"{filename.removeprefix(f'{self._project}/')}:{lineno}"
        self._report("warning", "warnings", f"{place}: {category.__name__}: {message}")
        with self._muted():
            show(message, category, filename, lineno, *args, **kwargs)

    def _on_thread_error(self, hook: Function, failure: threading.ExceptHookArgs) -> None:
        if isinstance(failure.exc_value, Exception):
            self.exception(failure.exc_value, "A thread failed")
        with self._muted():
            hook(failure)

    def _on_textual_log(self, log: Function, logger: Any, /, *args: Any, **kwargs: Any) -> None:
        """Copy the app's calls of `self.log(...)` to the session, but not Textual's own calls."""
        with suppress(Exception):
            level = logger._group.name.lower()
            caller = sys._getframe(2).f_globals["__name__"]
            if level in TEXTUAL_LEVELS and caller.partition(".")[0] != "textual":
                words = [*map(str, args), *(f"{key}={value!r}" for key, value in kwargs.items())]
                self._report(level, "textual", " ".join(words))
        log(logger, *args, **kwargs)


def error_text(error: BaseException) -> str:
    """Return an error's message as plain text, or "" if that fails.

    An error that Rich can render is rendered, since Textual's CSS errors have no other message.
    """
    with suppress(Exception):
        if not hasattr(error, "__rich__"):
            return str(error)
        from rich.console import Console

        drawing = io.StringIO()
        Console(file=drawing, width=90, color_system=None).print(error)
        return drawing.getvalue().rstrip()
    return ""


def _level_name(number: int) -> str:
    if number >= logging.ERROR:
        return "error"
    if number >= logging.WARNING:
        return "warning"
    return "info" if number >= logging.INFO else "debug"
