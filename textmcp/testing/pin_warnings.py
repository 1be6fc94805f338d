"""This module keeps textmcp's warnings about what an app's fixed clock or seed does not reach.

They are in the logs of every run, but a failed test shows them, since they may be its cause.
"""

from textmcp.session.listener import Listener


class PinWarnings(Listener):
    """`PinWarnings` collects each such warning once, over all starts of the app."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def on_log(self, level: str, source: str, message: str) -> None:
        is_about_pins = "seed" in message or "clock" in message
        is_new = message not in self.messages
        if (level, source) == ("warning", "textmcp") and is_about_pins and is_new:
            self.messages.append(message)
