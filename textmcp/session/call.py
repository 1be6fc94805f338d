"""This module defines `Call`, which collects the outcome of a tool call while the call runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.json_objects import Json
from textmcp.core.step import Status, Step


@dataclass
class Call:
    """A `Call` is one use of a tool.

    The tool's code sets the result, status or error, and `StepLog` then journals the call as a
    step.
    """

    tool: str
    arguments: Json
    result: str | None = None
    status: Status | None = None  # The step gets a frame only if this is set.
    error: TextmcpError | None = None
    may_type: bool = False  # The arguments are meant as input, so they may hold a password.
    step: Step = field(init=False)  # This is what happened. It is set when the step ends.
    stored: Step = field(init=False)  # This is the same step as journaled, with secrets redacted.

    @property
    def error_text(self) -> str | None:
        return str(self.error) if self.error else None

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Catch any exception that the `with` block raises, and store it as the call's `error`."""
        try:
            yield
        except Exception as error:
            self.error = as_textmcp_error(error)
        except KeyboardInterrupt:
            self.error = TextmcpError(Code.CANCELLED, "The call was interrupted.")
            raise


def as_textmcp_error(error: Exception) -> TextmcpError:
    """Return `error` if it is a `TextmcpError`, or wrap it in one that asks for a bug report."""
    if isinstance(error, TextmcpError):
        return error
    message = f"textmcp failed: {type(error).__name__}: {error}. Please report this."
    internal = TextmcpError(Code.INTERNAL, message)
    internal.__cause__ = error
    return internal
