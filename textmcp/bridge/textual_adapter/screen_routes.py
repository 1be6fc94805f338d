"""This module gives URL-like routes to a Textual app that has no app/ directory.

`/` is the screen that the app started on, and `/NAME` is an entry of its MODES or SCREENS.
"""

from __future__ import annotations

from typing import Any
from urllib.parse import unquote

from textual.app import App
from textual.screen import Screen

from ..channel import Message, RequestError
from ..route_history import RouteHistory


class ScreenRoutes:
    def __init__(self, app: App[Any]) -> None:
        self._app = app
        self._home_mode = app._current_mode
        self._home_screens = list(app.screen_stack)
        self._home_name = self._name_of(app.screen)
        self._history = RouteHistory(self._href())

    def busy(self) -> str | None:
        return None

    def location(self) -> Message:
        href = self._follow_app()
        screen_title = self._app.screen.title if self._app.screen_stack else None
        return {
            "href": href,
            "pattern": href,
            "title": str(screen_title or self._app.title) or None,
        }

    def describe(self) -> Message:
        sources = {"": None, **self._app._installed_screens, **self._modes}
        pages = [
            {"pattern": f"/{name}", "file": None, "title": getattr(source, "TITLE", None)}
            for name, source in sources.items()
        ]
        return {"pages": pages, "handlers": []}

    def open(self, path: str, *, replace: bool) -> None:
        self._follow_app()
        self._show(unquote(path.strip("/")), replace=replace)
        self._history.visit(self._href(), replace=replace)

    def travel(self, steps: int) -> None:
        self._follow_app()
        self._show(self._history.move(steps)[1:], replace=False)
        self._history.visit(self._href(), replace=True)

    async def fetch(self, request: Message) -> Message:
        raise RequestError(
            "fetch", "This app has no route handlers. Set base_url to call its server."
        )

    @property
    def _modes(self) -> dict[str, object]:
        return dict(getattr(self._app, "_modes", self._app.MODES))

    def _href(self) -> str:
        """Return the current route: /NAME for the topmost named screen or else the mode, or `/`.

        A screen without a name in the app's SCREENS, such as a dialog, does not change the route.
        """
        mode = self._app._current_mode
        in_mode = mode in self._modes
        screens = self._app.screen_stack[1:] if in_mode else self._app.screen_stack
        name = next(filter(None, map(self._name_of, reversed(screens))), None)
        return "/" + (name or (mode if in_mode else ""))

    def _name_of(self, screen: Screen[Any]) -> str | None:
        installed = self._app._installed_screens.items()
        names = [name for name, source in installed if source is screen]
        # An app may also push an instance of its own making.
        names += [name for name, source in installed if source is type(screen)]
        return names[0] if names else None

    def _follow_app(self) -> str:
        """Add any screen change that the app made to the history, and return the current route."""
        href = self._href()
        if href != self._history.current and href == self._history.peek(-1):
            self._history.move(-1)
        self._history.visit(href)
        return href

    def _show(self, name: str, *, replace: bool) -> None:
        app = self._app
        if not name:
            self._show_home()
        elif name in self._modes:
            self._switch_mode(name)
            self._pop_to(app.screen_stack[0])
        elif name in app._installed_screens:
            self._show_screen(name, replace=replace)
        else:
            routes = ", ".join(page["pattern"] for page in self.describe()["pages"])
            raise RequestError(
                "unknown_route",
                f"No route matches /{name}. The routes are {routes}; "
                "a screen gets one by having a name in the app's SCREENS or MODES.",
            )

    def _show_home(self) -> None:
        app = self._app
        self._switch_mode(self._home_mode)
        stack = app.screen_stack
        survivors = [screen for screen in stack if screen in self._home_screens]
        # Many apps leave Textual's default screen empty, under the one that they start with.
        candidates = [screen for screen in (*reversed(survivors), *stack) if screen.children]
        self._pop_to(candidates[0] if candidates else app.screen)
        if self._home_name and self._name_of(app.screen) != self._home_name:
            self._show_screen(self._home_name, replace=app.screen not in survivors)

    def _show_screen(self, name: str, *, replace: bool) -> None:
        app = self._app
        for screen in reversed(app.screen_stack):
            if self._name_of(screen) == name:
                self._pop_to(screen)
                return
        try:
            screen = app.get_screen(name)
        except Exception as error:
            raise RequestError(
                "bad_argument",
                f"The screen {name!r} cannot be opened by name ({type(error).__name__}: {error}). "
                "Reach it with the app's own keys.",
            ) from error
        if replace and len(app.screen_stack) > 1:
            app.switch_screen(screen)
        else:
            app.push_screen(screen)

    def _switch_mode(self, mode: str) -> None:
        if mode == self._app._current_mode:
            return
        if mode not in self._modes:
            raise RequestError(
                "bad_argument",
                "Textual cannot return to the screen that an app had before its first mode. "
                "Navigate to a mode, or reload.",
            )
        self._app.switch_mode(mode)

    def _pop_to(self, screen: Screen[Any]) -> None:
        while self._app.screen is not screen:
            self._app.pop_screen()
