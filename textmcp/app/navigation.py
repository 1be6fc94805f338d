"""This module gives pages `navigate`, `back` and `forward`, and `fetch` to call a route.py."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    import httpx2

    from textmcp.core.route_patterns import Location

    from .route_handlers import Handlers


class Navigator(Protocol):
    """A `Navigator` is the interface through which pages use the running `Router`.

    It has the current location, the route.py handlers, and methods to go to another location.
    """

    current: Location
    handlers: Handlers

    def resolve(self, href: str) -> Location: ...
    def go(self, href: str, *, replace: bool) -> None: ...
    def step(self, steps: int) -> None: ...


# One process shows one app. A context variable would not reach the threads of its workers.
_router: Navigator | None = None


class NotFound(Exception):
    """A page raises `NotFound` to have the nearest not_found.py shown in its place."""


def navigate(href: str, *, replace: bool = False) -> None:
    """Show the page at `href`, a path that may be relative and may have a query string.

    With `replace`, or when called inside a `page()` function as a redirect, the new location
    replaces the current entry of the history.
    """
    running_router().go(href, replace=replace)


def back() -> None:
    """Go to the previous location, if there is one."""
    running_router().step(-1)


def forward() -> None:
    """Go to the location that `back` left, if there is one."""
    running_router().step(1)


async def fetch(
    path: str, method: str = "GET", *, timeout: float = 30.0, **options: Any
) -> httpx2.Response:
    """Run the route.py handler for `path` in this process, and return its HTTP response.

    `options` are as in httpx: `params`, `headers`, `json`, `content`, `data`, `files`.
    """
    router = running_router()
    return await router.handlers.fetch_for_page(router.resolve(path), method, timeout, options)


def set_router(router: Navigator) -> None:
    global _router
    _router = router


def find_router() -> Navigator | None:
    return _router


def running_router() -> Navigator:
    if _router is None:
        raise RuntimeError(
            "navigate and fetch work only in a running app/ directory. "
            "Call them from a page or a widget, not while a module is being imported."
        )
    return _router
