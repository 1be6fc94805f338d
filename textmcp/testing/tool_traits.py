"""These functions ask the registry about a tool, and import it only then.

The registry brings in all that a running session needs, which takes longer to load than `show` or
`diff` take to run.
"""

from typing import TYPE_CHECKING

from textmcp.core.step import Step

if TYPE_CHECKING:
    from textmcp.actions.base import Action


def traits_of(tool: str) -> "type[Action]":
    """Return the class that declares what a call of `tool` does."""
    from textmcp.actions import registry

    return registry.traits_of(tool)


def is_replayed(tool: str) -> bool:
    """Tell whether a test repeats the calls of `tool` that a journal has."""
    from textmcp.actions import registry

    return tool in registry.REPLAYED


def repeatable_parts(step: Step) -> dict[str, str]:
    """Return the parts of a step's result that another run must give again, by their names."""
    return traits_of(step.tool).repeatable_parts(step.result or "")
