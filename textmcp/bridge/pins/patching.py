"""This module replaces functions and methods that are written in C, as unnoticeably as it can."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable
from functools import update_wrapper
from types import ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_displaced: list[object] = []  # The interpreter's caches may still point at these.


class StandIn:
    """A `StandIn` takes the place of a built-in function, and passes each call to `handler`.

    Like the original, it pickles by its name, and takes no `self` when it is kept in a class.
    """

    __name__: str

    def __init__(self, original: Callable[..., Any], handler: Callable[..., Any]) -> None:
        update_wrapper(self, original)
        self._original, self._handler = original, handler

    def __call__(self, *given: Any, **named: Any) -> Any:
        return self._handler(self._original, *given, **named)

    def __reduce__(self) -> str:
        return self.__name__

    def __repr__(self) -> str:
        return repr(self._original)


def replace_functions(module: ModuleType, **handlers: Callable[..., Any]) -> None:
    """Replace each named function that `module` has, there and in every module that imported it.

    A handler gets the original function, and then the arguments of the call.
    """
    originals = {name: getattr(module, name) for name in handlers if hasattr(module, name)}
    stand_ins = {id(each): StandIn(each, handlers[name]) for name, each in originals.items()}
    for loaded in list(sys.modules.values()):
        if type(loaded) is ModuleType:  # A look into a lazy module would load it.
            names = vars(loaded)
            names.update({n: stand_ins[id(v)] for n, v in names.items() if id(v) in stand_ins})


def replace_methods(kind: type, **methods: object) -> None:
    """Replace methods of a built-in class, which refuses new attributes.

    A subclass in its place would break every check of a type.
    """
    attributes = gc.get_referents(vars(kind))[0]
    _displaced.extend(attributes.get(name) for name in methods)
    attributes.update(methods)
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
