"""These functions look up a tool in `actions.registry`, which they import only when called.

The registry imports all that a running session needs, and that takes longer than the `show` and
`diff` commands take to run.
"""

from typing import TYPE_CHECKING

from textmcp.core.step import Step

if TYPE_CHECKING:
    from textmcp.actions.base import Action


def traits_of(tool: str) -> "type[Action]":
    """Return the class of the tool named `tool`, whose flags (like `sends_input`) describe it."""
    from textmcp.actions import registry

    return registry.traits_of(tool)


def is_replayed(tool: str) -> bool:
    """Tell whether recorded calls of `tool` are made again in a replay. `save`, for one, is not."""
    from textmcp.actions import registry

    return tool in registry.REPLAYED


def repeatable_parts(step: Step) -> dict[str, str]:
    """Return the parts of a call's result that a replay must match, keyed by name.

    For `fetch`, they are the status, the content type and the body.
    """
    return traits_of(step.tool).repeatable_parts(step.result or "")
