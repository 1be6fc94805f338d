"""The pieces that several pages share."""

from itertools import cycle

from rich.text import Text
from textual.containers import Vertical
from textual.widgets import Static

STATUS_MARKS = {
    "ready": ("●", "#4ebf71"),
    "building": ("◐", "#d99a2b"),
    "failed": ("✗", "#e5566d"),
    "canceled": ("○", "#8a8f98"),
}


def status_text(status: str) -> Text:
    mark, colour = STATUS_MARKS[status]
    return Text(f"{mark} {status}", colour)


class Panel(Vertical):
    """A box with a title."""

    DEFAULT_CSS = """
    Panel {
        height: auto;
        padding: 0 1;
        border: round $foreground 25%;
        border-title-color: $text-muted;
        &:focus-within { border: round $primary; border-title-color: $text-primary; }
        &.tall { height: 1fr; overflow-y: auto; }
    }
    """

    def __init__(self, title: str, *children, **options) -> None:
        super().__init__(*children, **options)
        self.border_title = Text(title)


class Spinner(Static):
    DEFAULT_CSS = "Spinner { color: $text-warning; }"

    def __init__(self, label: str) -> None:
        self._frames = cycle(Text(f"{dots} {label}") for dots in "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
        super().__init__(next(self._frames))

    def on_mount(self) -> None:
        self.set_interval(0.1, lambda: self.update(next(self._frames)))
