"""This module answers the session's requests to a Textual app, such as `tree` and `navigate`."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

import textual
from textual.app import App

from ..channel import PROTOCOL, Channel, Message, RequestError
from ..log_capture import Logs
from ..patches import Function, Patches
from .pending_work import TextualTracker
from .widget_cursor import describe_selection
from .widget_tree import describe_focus, describe_modal, describe_tree

HISTORY_STEPS = {"back": -1, "forward": 1}


class RouteSource(Protocol):
    """A `RouteSource` lists an app's routes, such as /settings, and moves the app between them.

    `ScreenRoutes` is the one for a plain Textual app, and `Router` the one for an app/ directory.
    """

    def busy(self) -> str | None: ...
    def location(self) -> Message: ...
    def describe(self) -> Message: ...
    def open(self, path: str, *, replace: bool) -> None: ...
    def travel(self, steps: int) -> None: ...
    async def fetch(self, request: Message) -> Message: ...


class Service:
    _routes: RouteSource

    def __init__(
        self, app: App[Any], channel: Channel, logs: Logs, make_routes: Callable[[], RouteSource]
    ) -> None:
        self._app = app
        self._channel = channel
        self._logs = logs
        self._make_routes = make_routes
        self._tracker = TextualTracker(app)
        self._fetches: set[asyncio.Task[None]] = set()

    def watch(self, patches: Patches) -> None:
        """Hook Textual to capture the app's logs and pending work. Call this before the app runs.

        The session's requests are answered from the moment that Textual reports the app ready.
        """
        self._logs.watch_textual(patches)
        self._tracker.watch(patches)
        patches.after(App, "_ready", self._on_ready)
        if hasattr(App, "suspend"):
            patches.around(App, "suspend", self._suspend)

    def _on_ready(self, _: object, app: App[Any]) -> None:
        if app is self._app and app.screen_stack:  # It has none if it crashed while composing.
            with self._giving_up_on_error():
                self._routes = self._make_routes()
                self._greet()
                # Some versions of Textual leave the screen blank after ctrl+z and `fg`.
                if resumed := getattr(app, "app_resume_signal", None):
                    resumed.subscribe(app, lambda *_: app.refresh(layout=True))

    def _greet(self) -> None:
        self._channel.listen(self._on_request)
        framework = f"textual {textual.__version__}"
        self._channel.send({"event": "hello", "protocol": PROTOCOL, "framework": framework})

    @contextmanager
    def _suspend(self, suspend: Function, app: App[Any]) -> Iterator[None]:
        """Disconnect from the session during `App.suspend`, and reconnect afterwards.

        The app has then lent its terminal to another program, such as an editor.
        """
        was_connected = self._channel.connected
        self._channel.close()
        try:
            with suspend(app):
                yield
        finally:
            if was_connected:
                self._channel.connect()
                self._greet()

    @contextmanager
    def _giving_up_on_error(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._channel.give_up(error)

    def _on_request(self, request: Message) -> None:
        if request.get("op") == "state":
            # Every tool call waits on `state`. If that fails, the session does without the bridge.
            with self._giving_up_on_error():
                self._channel.send({"id": request["id"], "result": self._state(request["since"])})
            return
        if request.get("op") == "fetch":
            task = asyncio.create_task(self._fetch(request))
            self._fetches.add(task)
            task.add_done_callback(self._fetches.discard)
            return
        with self._answering(request) as answer:
            answer["result"] = self._perform(request)

    async def _fetch(self, request: Message) -> None:
        with self._answering(request) as answer:
            answer["result"] = await self._routes.fetch(request)

    @contextmanager
    def _answering(self, request: Message) -> Iterator[Message]:
        answer = {"id": request.get("id")}
        try:
            yield answer
        except RequestError as error:
            answer["error"] = {"kind": error.kind, "message": str(error)}
        except Exception as error:
            self._logs.exception(error, f"{request.get('op')} failed")
            message = f"{type(error).__name__}: {error}. Call logs for the traceback."
            answer["error"] = {"kind": "internal", "message": message}
        self._channel.send(answer)

    def _state(self, since: float) -> Message:
        self._logs.flush()
        pending = self._tracker.state(since)
        busy = self._routes.busy() or pending["busy"]
        return {
            **pending,
            "busy": busy,
            **self._routes.location(),
            "focus": describe_focus(self._app),
            "modal": describe_modal(self._app),
            # While it is busy, its cursor may be ahead of what it has drawn.
            "selection": None if busy else describe_selection(self._app),
        }

    def _perform(self, request: Message) -> Message | None:
        operation = request.get("op")
        if operation == "tree":
            return describe_tree(self._app, layout=bool(request.get("layout")))
        if operation == "routes":
            return self._routes.describe()
        if operation != "navigate":
            raise RequestError("unsupported", f"This bridge has no operation {operation!r}.")
        if request.get("history") in HISTORY_STEPS:
            self._routes.travel(HISTORY_STEPS[request["history"]])
        elif isinstance(request.get("path"), str):
            self._routes.open(request["path"], replace=bool(request.get("replace")))
        else:
            raise RequestError("bad_argument", 'Give a path, or history "back" or "forward".')
        return None
