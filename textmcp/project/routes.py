"""This module lets an ordinary terminal program be navigated by paths such as /settings.

The config's `routes` say which arguments and keys reach each screen, and how to recognise it.
"""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.frame import Frame
from textmcp.core.route_patterns import RoutePattern, SegmentKind
from textmcp.core.step import Place
from textmcp.project.settings import Route
from textmcp.terminal.sought_text import SoughtText


class Destination(NamedTuple):
    """A `Destination` holds the command-line arguments and keys that bring the app to the screen
    for one path, such as /users/7, and the route pattern that the path matched.
    """

    pattern: str
    args: list[str]
    keys: str | None


class Routes:
    """`Routes` maps paths such as /settings to the app's screens, by the config's `routes` table.

    It also keeps the history of visited paths, for going back and forward.
    """

    def __init__(self, routes: Mapping[str, Route], start: str) -> None:
        self._history = [start]
        self._position = 0
        self._last_seen = start
        self.configure(routes)

    def configure(self, routes: Mapping[str, Route]) -> None:
        """Replace the table of routes, as after the config is reloaded.

        The history of visits stays.
        """
        self._routes = dict(routes)
        self._shows = {p: SoughtText(r.shows, regex=True) for p, r in routes.items() if r.shows}

    @property
    def configured(self) -> list[str]:
        """Return the path pattern of each route in the config, such as `/settings`."""
        return list(self._routes)

    @property
    def visited(self) -> str:
        """Return the current path in the navigation history, such as `/settings`."""
        return self._history[self._position]

    @property
    def has_history(self) -> bool:
        return len(self._history) > 1

    @property
    def last_seen(self) -> str:
        """Return the path of the last screen that the app was known to show.

        A reload goes back to it.
        """
        return self._last_seen

    def mark_seen(self, href: str | None) -> None:
        """Record that the app is showing the screen with the path `href`.

        If `href` is None, because the screen was not recognised, keep the path recorded before.
        """
        self._last_seen = href or self._last_seen

    def visit(self, href: str, *, replace: bool = False) -> None:
        """Add the path `href` to the navigation history, or with `replace` overwrite the current
        entry.
        """
        if replace:
            self._history[self._position] = href
        else:
            self._position += 1
            self._history[self._position :] = [href]

    def travel(self, direction: Literal["back", "forward"]) -> str:
        """Move one entry back or forward in the navigation history, and return the path there."""
        position = self._position + (1 if direction == "forward" else -1)
        if position not in range(len(self._history)):
            raise TextmcpError(Code.BAD_ARGUMENT, f"There is no page to go {direction} to.")
        self._position = position
        return self.visited

    def resolve(self, href: str) -> Destination | None:
        """Return the arguments and keys that bring the app to the path `href`, by the most specific
        route that matches it.

        Return None if no route matches.
        """
        for pattern in sorted(self._routes, key=lambda pattern: _parse(pattern).rank):
            if (params := _match(pattern, _path(href))) is not None:
                route = self._routes[pattern]
                args = [_fill(arg, {"href": href} | params) for arg in route.args]
                return Destination(pattern, args, route.keys)
        return None

    def unknown(self, href: str) -> TextmcpError:
        """Return the error for a path that no route matches."""
        known = ", ".join(dict.fromkeys(["/", *self._routes]))
        return TextmcpError(
            Code.UNKNOWN_ROUTE,
            f"No route matches {href}. The routes are: {known}."
            ' Add one to textmcp.toml as [routes."/path"], with args or keys.',
        )

    def locate(self, frame: Frame) -> Place:
        """Return the path and route of the screen in `frame`, found by each route's `shows` regex.

        If no regex matches, assume the path that was last navigated to. But if that path's route
        has a `shows` regex, the app is clearly elsewhere, so return an empty `Place`.
        """
        if not self._routes:
            return Place()
        last = self.resolve(self.visited)
        expected = last.pattern if last else "/"
        grid = frame.visible().grid
        for pattern in sorted(self._shows, key=lambda pattern: pattern != expected):
            if not (matches := self._shows[pattern].search(grid, frame.cols)):
                continue
            shown = matches[0].groups
            if pattern != expected:
                return Place(_href(pattern, shown), pattern)
            visited = _match(pattern, _path(self.visited)) or {}
            agrees = shown.items() <= visited.items()
            return Place(self.visited if agrees else _href(pattern, visited | shown), pattern)
        return Place() if expected in self._shows else Place(self.visited, expected)


def is_root_path(href: str) -> bool:
    """Tell whether the path `href` is `/`, ignoring any `?query` or `#fragment`."""
    return not _path(href)


def _path(href: str) -> str:
    return re.split("[?#]", href)[0].rstrip("/")


def _parse(pattern: str) -> RoutePattern:
    return RoutePattern(filter(None, pattern.split("/")), in_folders=False)


def _match(pattern: str, path: str) -> dict[str, str] | None:
    params = _parse(pattern).match([unquote(part) for part in path.split("/") if part])
    return params and {k: v if isinstance(v, str) else "/".join(v) for k, v in params.items()}


def _href(pattern: str, params: Mapping[str, str]) -> str:
    """Return the path made by putting the values in `params` into a route's `pattern`."""
    parts = (
        quote(params[name], "" if kind == SegmentKind.DYNAMIC else "/")
        if kind != SegmentKind.STATIC and params.get(name)
        else text
        for kind, name, text in _parse(pattern).segments
    )
    return "/" + "/".join(parts)


def _fill(argument: str, params: Mapping[str, str]) -> str:
    """Return a route's command-line `argument` with each `{name}` replaced by its value in
    `params`.

    Raise an error if a value would make the argument look like an option, as `-rf` would.
    """
    filled = re.sub(r"\{([\w-]+)\}", lambda name: params.get(name[1], name[0]), argument)
    if "\0" in filled or (filled.startswith(("-", "+")) and filled[0] != argument[0]):
        message = f"{filled!r} cannot be a path parameter: the program would not read it as text."
        raise TextmcpError(Code.BAD_ARGUMENT, message)
    return filled
