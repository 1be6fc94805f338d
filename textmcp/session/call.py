"""A step in the making."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from textmcp.errors import Code, TextmcpError
from textmcp.journal.model import Json, Status, Step


@dataclass
class Call:
    tool: str
    arguments: Json
    result: str | None = None
    status: Status | None = None  # once this is set, the step gets the frame
    error: TextmcpError | None = None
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
        except TextmcpError as error:
            self.error = error
        except Exception as error:
            message = f"textmcp failed: {type(error).__name__}: {error}. Please report this."
            self.error = TextmcpError(Code.INTERNAL, message)
            self.error.__cause__ = error
        except KeyboardInterrupt:
            self.error = TextmcpError(Code.CANCELLED, "The call was interrupted.")
            raise
