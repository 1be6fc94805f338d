"""This module calls a user's function, such as `page()`, with just the arguments it declares."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any


def call(function: Callable[..., Any], **offered: object) -> Any:
    """Call `function` with the values in `offered` that it asks for, and return its result.

    A parameter gets the value of the same name. A required positional parameter that matches no
    name gets the first value left over, so `def GET(req)` receives `request`.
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
    """Return `result`, after awaiting it if it is awaitable, as an async function's result is."""
    return await result if inspect.isawaitable(result) else result
