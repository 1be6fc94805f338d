"""What a running app tells those who follow it, in the order in which it happens."""

from collections.abc import Callable
from typing import NamedTuple

from textmcp.core.step import Status


class Keystroke(NamedTuple):
    """One key, paste or mouse report."""

    data: bytes
    text: str | None = None  # what it types, if anything
    is_secret: bool = False
    is_enter: bool = False


class Listener:
    def on_input(self, stroke: Keystroke) -> None:
        """It is about to be sent."""

    def on_output(self, data: bytes, seconds: float) -> None:
        """It has been drawn, which took so much of the processor's time."""

    def on_reply(self, data: bytes) -> None:
        """The terminal has answered a query."""

    def on_resize(self, cols: int, rows: int) -> None: ...

    def on_log(self, level: str, source: str, message: str) -> None: ...

    def on_exit(self, status: Status) -> None: ...


class OutputListener(Listener):
    def __init__(self, see: Callable[[bytes], None]) -> None:
        self._see = see

    def on_output(self, data: bytes, seconds: float) -> None:
        self._see(data)
