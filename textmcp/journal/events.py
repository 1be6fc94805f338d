"""The events that make up a session's ordered stream."""

import json
from enum import StrEnum
from typing import NamedTuple

from textmcp.core.json_objects import Json

RELOAD_MARK = "── reload"  # The log entry of a reload begins so.


class Kind(StrEnum):
    """What an event is, and so what its data holds."""

    OUTPUT = "output"  # bytes from the app
    INPUT = "input"  # bytes to the app: one key, paste or mouse report
    REPLY = "reply"  # bytes to the app: the terminal's answer to a query
    START = "start"  # {cols, rows}: a new process, on a new screen
    RESIZE = "resize"  # {cols, rows}
    CALL = "call"  # {step}: that step begins
    LOG = "log"  # {level, source, message}
    EXIT = "exit"  # {state, detail}
    DROPPED = "dropped"  # {bytes}: output that the size limit kept out


class Event(NamedTuple):
    """One entry in a session's ordered stream."""

    seq: int
    at: float  # milliseconds since the session began
    kind: Kind
    data: bytes

    @property
    def text(self) -> str:
        """The data as text that `encode` turns back into the same bytes."""
        return self.data.decode(errors="surrogateescape")

    @property
    def fields(self) -> Json:
        fields: Json = json.loads(self.data)
        return fields


def encode(content: str | Json) -> bytes:
    """The data of an event."""
    if isinstance(content, str):
        return content.encode(errors="surrogateescape")
    return json.dumps(content, separators=(",", ":")).encode()
