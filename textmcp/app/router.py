"""This module keeps an app's location and history, and shows the page for that location.

Where it can't show the page, it shows a loading, error or not-found page instead.

Each navigation is one asyncio task. A newer navigation cancels that task while it awaits an async
page, but never while it changes the widgets, so the screen is never left half built.
"""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Callable, Coroutine
from functools import partial
from pathlib import Path
from typing import Any

from rich.text import Text
from textual.widget import Widget
from textual.widgets import Static
from textual.worker import WorkerFailed

from textmcp.bridge.channel import Message, RequestError
from textmcp.bridge.log_capture import Logs
from textmcp.bridge.route_history import RouteHistory
from textmcp.core.route_patterns import Location, Params

from .flexible_calls import call, resolve
from .host_app import HostApp
from .navigation import NotFound, set_router
from .page_mounter import PageMounter, require_widget
from .route_files import AppDirectory, LoadError, RouteFile
from .route_handlers import Handlers

APP = Path("app")
MAX_REDIRECTS = 20


class Router:
    """A `Router` moves an app/ directory between locations, and shows the page for each.

    It implements `RouteSource`, through which the session lists routes, navigates and fetches.
    """

    _mounter: PageMounter
    _loop: asyncio.AbstractEventLoop

    def __init__(self, directory: AppDirectory, start: str, logs: Logs) -> None:
        try:
            self.current = Location.parse(start)
        except ValueError as error:
            raise LoadError(f"--path: {error}") from None
        self.app = HostApp(self._start, self._recover)
        self.handlers = Handlers(directory, logs)
        self._directory = directory
        self._logs = logs
        self._history = RouteHistory(str(self.current))
        self._page: RouteFile | None = None
        self._params: Params = {}
        self._title: str | None = None
        self._task: asyncio.Task[None] | None = None
        self._mounting: asyncio.Task[None] | None = None  # This subtask changes the widgets.
        self._redirects = 0
        # These error.py files are untried at this location. None stands for our own notice.
        self._error_pages: list[RouteFile | None] = []
        self._is_recovering = False

    # Pages call these, from any thread.

    def resolve(self, href: str) -> Location:
        return Location.parse(href, str(self.current))

    def go(self, href: str, *, replace: bool) -> None:
        self._on_loop(partial(self._visit, self.resolve(href), replace=replace))

    def step(self, steps: int) -> None:
        if self._history.peek(steps) is not None:
            self._on_loop(partial(self.travel, steps))

    # The bridge calls these.

    def busy(self) -> str | None:
        if self.handlers.in_flight:
            return f"fetch {self.handlers.in_flight[0]}"
        return f"loading {self.current.path}" if self._task and not self._task.done() else None

    def location(self) -> Message:
        pattern = str(self._page.pattern) if self._page else None
        return {"href": str(self.current), "pattern": pattern, "title": self._title}

    def describe(self) -> Message:
        def entry(file: RouteFile, **more: object) -> Message:
            return {"pattern": str(file.pattern), "file": str(file.path), **more}

        titles = {file: self._title_source(file) for file in self._directory.files("page")}
        return {
            "pages": [entry(f, title=t if isinstance(t, str) else None) for f, t in titles.items()],
            "handlers": [entry(f, methods=f.exports) for f in self._directory.files("route")],
        }

    def open(self, path: str, *, replace: bool) -> None:
        location = self._resolve_argument(path)
        is_page = self._directory.match("page", location)
        if is_page or self._directory.match("not_found", location):
            self._visit(location, replace=replace)
        if not is_page:
            raise RequestError("unknown_route", self._explain_missing(location))

    def travel(self, steps: int) -> None:
        self._enter(Location.parse(self._history.move(steps)))

    async def fetch(self, request: Message) -> Message:
        return await self.handlers.fetch_for_tool(self._resolve_argument(request["path"]), request)

    # These change the location.

    def _start(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._mounter = PageMounter(self.app)
        set_router(self)
        self._enter(self.current)

    def _on_loop(self, action: Callable[[], None]) -> None:
        if asyncio._get_running_loop() is self._loop:
            action()
        else:
            self._loop.call_soon_threadsafe(action)

    def _resolve_argument(self, path: str) -> Location:
        try:
            # To a tool, `settings` is /settings from anywhere; `./`, `../` and `?` are relative.
            return self.resolve(path) if path.startswith((".", "?")) else Location.parse(path)
        except ValueError as error:
            raise RequestError("bad_argument", str(error)) from None

    def _visit(self, location: Location, *, replace: bool) -> None:
        is_redirect = asyncio.current_task() in {self._task, self._mounting} - {None}
        self._redirects = self._redirects + 1 if is_redirect else 0
        if self._redirects > MAX_REDIRECTS:
            raise RuntimeError(f"Pages keep redirecting to one another, last to {location}.")
        # Going back to a page that redirects would only lead here again.
        self._history.visit(str(location), replace=replace or is_redirect)
        self._enter(location)

    def _enter(self, location: Location) -> None:
        self.current = location
        self._page, self._params = self._directory.match("page", location) or (None, {})
        self._error_pages = [None, *self._directory.above("error", self._folder)]
        self._is_recovering = False
        self._run(self._show_page)

    def _run(self, show: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Run `show`, which puts a page on screen, in a new task, and cancel the previous one."""

        async def in_app_context() -> None:
            await asyncio.sleep(0)  # An eager task would start before `_task` is set.
            with self.app._context():
                try:
                    await show()
                except Exception as error:
                    self._recover(error)
                    if self._task is asyncio.current_task():  # Not even our notice can be shown.
                        self.app.exit(return_code=1, message=Text(self._directory.explain(error)))

        if self._task is not None:
            self._task.cancel()
        self._task = self._loop.create_task(in_app_context())

    @property
    def _folder(self) -> Path:
        return self._page.path.parent if self._page else APP

    # These show a page, or what stands in for it.

    async def _show_page(self) -> None:
        try:
            if self._page is None:
                raise NotFound
            if inspect.iscoroutinefunction(self._page.module.page):
                for loading in self._directory.above("loading", self._folder)[-1:]:
                    await self._show_file(loading, self._params)
            await self._show_file(self._page, self._params)
        except NotFound:
            await self._show_not_found()

    async def _show_not_found(self) -> None:
        if self._page is None:
            found = self._directory.match("not_found", self.current)
            explanation = self._explain_missing(self.current)
        else:
            files = self._directory.above("not_found", self._folder)
            found = (files[-1], self._params) if files else None
            explanation = f"There is nothing at {self.current.path}."
        if found:
            await self._show_file(*found)
        else:
            await self._show_notice("Not found", explanation, self._directory.above("layout", APP))

    async def _show_error(self, error: Exception) -> None:
        await asyncio.shield(self._mounter.clear())  # The error may have stopped a layout's widget.
        self._is_recovering = False  # From here on, an error is the error page's own.
        if file := self._error_pages.pop():
            await self._show_file(file, self._params, error=error)
        else:
            await self._show_notice("Error", self._directory.explain(error), [])

    async def _show_file(self, file: RouteFile, params: Params, **more: object) -> None:
        offered = {**more, "params": dict(params), "query": self.current.query}
        offered["path"] = self.current.path
        widget = await resolve(call(file.module.page, **offered))
        await asyncio.sleep(0)  # If the page has redirected, this task ends here.
        title = self._title_source(file)
        if callable(title):
            title = await resolve(call(title, **offered))
        layouts = self._directory.above("layout", file.path.parent)
        await self._show(require_widget(widget, file.path), title, layouts, params)

    async def _show_notice(self, title: str, text: str, layouts: list[RouteFile]) -> None:
        notice = Static(f"{title}\n\n{text}\n\nalt+left goes back.", markup=False)
        notice.styles.padding = (1, 2)
        await self._show(notice, title, layouts, {})

    async def _show(
        self, widget: Widget, title: object, layouts: list[RouteFile], params: Params
    ) -> None:
        self._title = None if title is None else str(title)
        self.app.title = self._title or ""

        async def mount() -> None:
            self._mounting = asyncio.current_task()
            await self._mounter.show(widget, layouts, params, self.current)

        await asyncio.shield(mount())

    def _title_source(self, file: RouteFile) -> object:
        """Return the `title` that `file` defines, or else that of the nearest layout, or None.

        A title is a string, or a function that returns one.
        """
        files = [file, *reversed(self._directory.above("layout", file.path.parent))]
        return next((each.module.title for each in files if hasattr(each.module, "title")), None)

    def _explain_missing(self, location: Location) -> str:
        if self._directory.match("route", location):
            return f"{location.path} is a route handler, not a page. Call it with fetch."
        pages = ", ".join(str(file.pattern) for file in self._directory.files("page"))
        return f"No page matches {location.path}. The pages are {pages or 'yet to be written'}."

    def _recover(self, error: Exception) -> None:
        """Log an uncaught error, and show the nearest error.py not yet tried at this location.

        When all have been tried, a built-in error notice is shown.
        """
        if isinstance(error, WorkerFailed):  # The bridge has logged it, with the worker's name.
            error = error.error if isinstance(error.error, Exception) else error
        else:
            self._logs.exception(error)
        # Errors come in bursts, and the first is the cause.
        if self._error_pages and not self._is_recovering:
            self._is_recovering = True
            self._run(partial(self._show_error, error))
