"""Calls a project's functions with just the arguments that they ask for."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any


def call(function: Callable[..., Any], **offered: object) -> Any:
    """Call a function with those of the offered values that it has parameters for.

    Each parameter gets the value of its name, or else the first value that no name claims.
    """
    parameters = inspect.signature(function).parameters
    unclaimed = [name for name in offered if name not in parameters]
    args: list[object] = []
    kwargs: dict[str, object] = {}
    for name, parameter in parameters.items():
        if parameter.kind is parameter.VAR_POSITIONAL:
            args += [offered[each] for each in unclaimed]
            unclaimed = []
        elif parameter.kind is parameter.VAR_KEYWORD:
            kwargs.update({each: offered[each] for each in unclaimed})
        elif parameter.kind is parameter.KEYWORD_ONLY:
            if name in offered:
                kwargs[name] = offered[name]
        elif name in offered:
            args.append(offered[name])
        elif parameter.default is not parameter.empty:
            args.append(parameter.default)
        elif unclaimed:
            args.append(offered[unclaimed.pop(0)])
    return function(*args, **kwargs)


async def resolve(result: Any) -> Any:
    """Return a function's result, after awaiting it if the function is async."""
    return await result if inspect.isawaitable(result) else result
