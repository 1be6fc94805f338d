"""A step in the making."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.json_objects import Json
from textmcp.core.step import Status, Step


@dataclass
class Call:
    tool: str
    arguments: Json
    result: str | None = None
    status: Status | None = None  # once this is set, the step gets the frame
    error: TextmcpError | None = None
    may_type: bool = False  # its arguments are meant as input, and so may hold a password
    step: Step = field(init=False)  # as it happened, once it has ended
    stored: Step = field(init=False)  # and as the journal has it

    @property
    def error_text(self) -> str | None:
        return str(self.error) if self.error else None

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Make any failure the call's error."""
        try:
            yield
        except Exception as error:
            self.error = as_textmcp_error(error)
        except KeyboardInterrupt:
            self.error = TextmcpError(Code.CANCELLED, "The call was interrupted.")
            raise


def as_textmcp_error(error: Exception) -> TextmcpError:
    if isinstance(error, TextmcpError):
        return error
    message = f"textmcp failed: {type(error).__name__}: {error}. Please report this."
    internal = TextmcpError(Code.INTERNAL, message)
    internal.__cause__ = error
    return internal
