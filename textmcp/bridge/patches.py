"""This module monkey-patches the functions of libraries such as Textual, and can undo that."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import wraps
from typing import Any

Function = Callable[..., Any]


class Patches(ExitStack):
    """A `Patches` object installs wrappers around functions, and removes them when it is closed."""

    def around(self, owner: object, name: str, wrapper: Function) -> None:
        """Replace `owner.name` by `wrapper`, which gets the original as its first argument."""
        original = getattr(owner, name)

        @wraps(original)
        def patched(*args: Any, **kwargs: Any) -> Any:
            _rich_traceback_omit = True  # This keeps the frame out of Textual's crash report.
            return wrapper(original, *args, **kwargs)

        def undo() -> None:
            if getattr(owner, name) is patched:  # Otherwise somebody has wrapped ours.
                setattr(owner, name, original)

        setattr(owner, name, patched)
        self.callback(undo)

    def after(self, owner: object, name: str, observer: Function) -> None:
        """Call `observer(result, *arguments)` after each call of `owner.name`.

        The observer's errors never reach the app.
        """

        def observed(original: Function, /, *args: Any, **kwargs: Any) -> Any:
            _rich_traceback_omit = True
            result = original(*args, **kwargs)
            with suppress(Exception):
                observer(result, *args, **kwargs)
            return result

        self.around(owner, name, observed)
