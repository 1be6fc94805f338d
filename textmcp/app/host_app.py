"""This module defines the Textual app that shows pages, and keeps running when one raises."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.message_pump import MessagePump
from textual.screen import Screen
from textual.widget import Widget

from .navigation import back, forward


class Outlet(Widget):
    """An `Outlet` is the container in which a layout shows the current page.

    A layout.py receives it as `child`. It stays mounted while the pages inside it are swapped.
    """

    DEFAULT_CSS = """
    Outlet { width: 1fr; height: 1fr; }
    Outlet.-snug { height: auto; }
    """

    async def show(self, widget: Widget) -> None:
        await self.remove_children()
        await self.mount(widget)
        self.fit()

    def fit(self) -> None:
        """Shrink the outlet to its content if that has a fixed or `auto` height.

        Otherwise the outlet fills the space that the layout gives it.
        """
        heights = [child.styles.height for child in self.children]
        self.set_class(all(h is not None and (h.is_auto or h.is_cells) for h in heights), "-snug")


class SurvivesErrors(MessagePump):
    """This mixin keeps a Textual app or screen running after a message handler has raised.

    Textual would stop the app or screen, and a page's actions can run on either.
    """

    async def _dispatch_message(self, message: Message) -> None:
        try:
            await super()._dispatch_message(message)
        except Exception as error:
            self.app._handle_exception(error)


class PageScreen(SurvivesErrors, Screen[None]):
    AUTO_FOCUS = ""  # The page gets the focus, rather than the first link of a layout.

    def __init__(self) -> None:
        super().__init__()
        self.outlet = Outlet()

    def compose(self) -> ComposeResult:
        yield self.outlet


class HostApp(SurvivesErrors, App[None]):
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("alt+left", "history_back", "Back", show=False),
        Binding("alt+right", "history_forward", "Forward", show=False),
    ]

    def __init__(self, start: Callable[[], None], recover: Callable[[Exception], None]) -> None:
        super().__init__()
        self._start_router = start
        self._recover = recover

    def get_default_screen(self) -> PageScreen:
        self.page_screen = PageScreen()
        return self.page_screen

    def on_mount(self) -> None:
        self._start_router()

    def action_history_back(self) -> None:
        back()

    def action_history_forward(self) -> None:
        forward()

    def _handle_exception(self, error: Exception) -> None:
        if self.is_running:
            self._recover(error)
        else:
            super()._handle_exception(error)
