"""This module defines `Link`, a focusable piece of text that leads to a route."""

from __future__ import annotations

from typing import ClassVar

from rich.console import RenderableType
from textual.binding import Binding, BindingType
from textual.widgets import Static

from textmcp.core.route_patterns import Location

from .navigation import find_router, navigate


class Link(Static, can_focus=True):
    """A `Link` is a piece of text that leads to a route when it gets Enter or a click.

    It has the CSS class `-active` while the app is at or below that route.
    """

    DEFAULT_CSS = """
    Link {
        width: auto;
        height: auto;
        color: $text-primary;
        text-style: underline;
        &:hover { color: $accent; }
        &.-active { text-style: bold; }
        &:focus { text-style: bold reverse; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "follow", "Open", show=False)]

    def __init__(
        self,
        label: RenderableType | None = None,
        href: str | None = None,
        *,
        replace: bool = False,
        name: str | None = None,
        id: str | None = None,
        classes: str | None = None,
        disabled: bool = False,
    ) -> None:
        if href is None:
            if not isinstance(label, str):
                raise TypeError('Link needs a destination, as in Link("Settings", "/settings").')
            href = label
        label = href if label is None else label
        super().__init__(label, markup=False, name=name, id=id, classes=classes, disabled=disabled)
        self.href = href
        self.replace = replace

    def on_mount(self) -> None:
        if router := find_router():
            self.mark_active(router.current)

    def on_click(self) -> None:
        self.action_follow()

    def action_follow(self) -> None:
        navigate(self.href, replace=self.replace)

    def mark_active(self, current: Location) -> None:
        try:
            parts = Location.parse(self.href, str(current)).parts
        except ValueError:
            return  # The link leads outside the app. Following it reports that error.
        # Everything is below the root, so a link to that is active only there.
        self.set_class(current.parts[: len(parts) or None] == parts, "-active")
