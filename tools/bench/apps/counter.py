"""This Textual app draws as little as it can for a key: one short line."""

from textual.app import App, ComposeResult
from textual.widgets import Static


class Counter(App[None]):
    BINDINGS = (("j", "count", "Count"),)
    keys = 0

    def compose(self) -> ComposeResult:
        yield Static("0 keys")

    def action_count(self) -> None:
        self.keys += 1
        self.query_one(Static).update(f"{self.keys} keys")


if __name__ == "__main__":
    Counter().run()
