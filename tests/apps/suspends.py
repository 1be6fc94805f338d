"""Runs a Textual app that suspends itself on ctrl+z, and shows the last key."""

from typing import ClassVar

from textual.app import App
from textual.widgets import Static


class Suspends(App):
    BINDINGS: ClassVar = [("ctrl+z", "suspend_process")]

    def compose(self):
        yield Static("textual is up")

    def on_key(self, event):
        if event.key == "q":
            self.exit()
        elif event.is_printable:
            self.query_one(Static).update(f"textual is up, and got {event.key}")


Suspends().run()
