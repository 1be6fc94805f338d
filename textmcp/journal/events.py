"""Defines the events that make up a session's ordered stream."""

import json
from enum import StrEnum
from typing import NamedTuple

from textmcp.core.json_objects import Json

RELOAD_MARK = "── reload"  # The log entry of a reload begins with this.


class Kind(StrEnum):
    """Says what an event is, and so what its data holds."""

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
    """Holds one entry of a session's ordered stream, such as some output, a key or a resize."""

    seq: int
    at: float  # It counts milliseconds since the session began.
    kind: Kind
    data: bytes

    @property
    def text(self) -> str:
        """Return the data as text that `encode` turns back into the same bytes."""
        return self.data.decode(errors="surrogateescape")

    @property
    def fields(self) -> Json:
        """Return the data as a JSON object, for the kinds of event that hold one."""
        fields: Json = json.loads(self.data)
        return fields


def encode(content: str | Json) -> bytes:
    """Turn text or a JSON object into the bytes that an event holds."""
    if isinstance(content, str):
        return content.encode(errors="surrogateescape")
    return json.dumps(content, separators=(",", ":")).encode()
