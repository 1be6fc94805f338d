"""A step is one call of a session, with its result and what the app showed after it."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from textmcp.core.frame import Frame, Span
from textmcp.core.json_objects import Json

MAX_HIGHLIGHTS = 4  # of a step

# Steps that no tool call made.
LAUNCH, END, OUTPUT = "launch", "end", "output"


class Status(NamedTuple):
    """Whether the app is idle or busy, or how it ended."""

    state: Literal["idle", "busy", "exited", "killed"] = "idle"
    detail: str = ""  # why it is busy, the exit code, or the signal's name

    @property
    def ended(self) -> bool:
        return self.state in ("exited", "killed")

    @property
    def failed(self) -> bool:
        """Whether it ended, and not with a clean exit."""
        return self.ended and self != CLEAN_EXIT

    @property
    def crashed(self) -> bool:
        """Whether it failed, and not by the user's ctrl+c."""
        return self.failed and self not in INTERRUPTED

    @property
    def code(self) -> int | None:
        """The one that it exited with."""
        number = self.detail.partition(" ")[0]
        return int(number) if self.state == "exited" and number.isdecimal() else None

    def __str__(self) -> str:
        if self.state == "busy":
            return f"busy ({self.detail})"
        return f"{self.state} {self.detail}".rstrip()


CLEAN_EXIT = Status("exited", "0")
INTERRUPTED = (Status("killed", "SIGINT"), Status("exited", "130"))
# Textual reports an exception, and then lets the program end as if all were well.
QUIET_CRASH = Status("exited", "0 (crashed)")


class Place(NamedTuple):
    """Where the user is in the app, as far as that is known."""

    href: str | None = None
    pattern: str | None = None
    title: str | None = None
    focus: str | None = None


@dataclass(frozen=True, slots=True)
class Step:
    """One call of a session, with its result and the frame after it."""

    number: int
    tool: str
    arguments: Json
    at: float  # milliseconds since the session began
    duration: float  # milliseconds
    seq: int = 0  # the last event before its frame
    error: str | None = None
    result: str | None = None  # what the reply said, apart from the frame
    frame: Frame | None = None
    status: Status | None = None
    place: Place = field(default_factory=Place)
    new_errors: tuple[str, ...] = ()  # error entries logged since the frame before
    secrets: tuple[str, ...] = ()  # a name for each redacted run in the arguments
    highlights: tuple[Span, ...] | None = None  # the selection; None if no session followed it
    modal: str = ""  # the name of the one that is open
    scrolled: int = 0  # rows pushed above the screen since the frame before
    # The lines among them that no frame showed. They are not stored, but drawn from the events.
    lines_above: tuple[str, ...] | None = None

    @property
    def is_busy(self) -> bool:
        return self.status is not None and self.status.state == "busy"

    @property
    def has_crashed(self) -> bool:
        return self.status is not None and self.status.crashed

    @property
    def error_code(self) -> str | None:
        """An error is stored as its code, a space and its message."""
        return self.error.partition(" ")[0] if self.error else None

    def to_dict(self) -> Json:
        return {
            "step": self.number,
            "tool": self.tool,
            "arguments": self.arguments,
            "at_ms": self.at,
            "duration_ms": self.duration,
            "error": self.error,
            "result": self.result,
            "status": str(self.status) if self.status else None,
            "route": self.place.href,
            "focus": self.place.focus,
            "modal": self.modal or None,
            "scrolled_off": self.scrolled,
            "new_errors": list(self.new_errors),
            "frame": self.frame.to_dict() if self.frame else None,
        }


def launch_arguments(settings: Json) -> Json:
    """What step 0 shows of the settings that the app was started with."""
    return {key: settings[key] for key in ("command", "cols", "rows") if key in settings}
