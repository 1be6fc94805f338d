"""This module replaces functions and methods that are written in C, as unnoticeably as it can."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable
from functools import update_wrapper
from operator import attrgetter
from types import ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Each class maps the names of its replaced methods to the originals. The interpreter's caches may
# still point at those.
_displaced: dict[type, dict[str, object]] = {}


class StandIn:
    """A `StandIn` takes the place of a built-in function, and passes each call to `handler`.

    Like the original, it pickles by its name, and takes no `self` when it is kept in a class.
    """

    __name__: str
    __wrapped__: Callable[..., Any]

    def __init__(self, original: Callable[..., Any], handler: Callable[..., Any]) -> None:
        update_wrapper(self, original)
        self._original, self._handler = original, handler

    def __call__(self, *given: Any, **named: Any) -> Any:
        return self._handler(self._original, *given, **named)

    def __reduce__(self) -> str:
        return self.__name__

    def __repr__(self) -> str:
        return repr(self._original)


class MethodStandIn:
    """A `MethodStandIn` takes the place of a built-in class method, and pickles by its name."""

    def __init__(self, kind: type, name: str, function: Callable[..., Any]) -> None:
        self.__name__, self._kind, self._function = name, kind, function

    def __call__(self, *given: Any, **named: Any) -> Any:
        return self._function(*given, **named)

    def __reduce__(self) -> tuple[object, ...]:
        return attrgetter(f"{self.__name__}.__func__"), (self._kind,)


class BeforeImport:
    """A `BeforeImport` is an import hook that calls `action` once, before a module is loaded."""

    def __init__(self, name: str, action: Callable[[], None]) -> None:
        self._actions = {name: action}

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if action := self._actions.pop(name, None):
            action()


def before_import(name: str, action: Callable[[], None]) -> None:
    """Call `action` when the module `name` is first imported, or now if it has been."""
    if name in sys.modules:
        action()
    else:
        sys.meta_path.insert(0, BeforeImport(name, action))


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


def restore_functions(module: ModuleType) -> None:
    """Give `module` its own functions back."""
    names = vars(module)
    names.update({name: each.__wrapped__ for name, each in names.items() if type(each) is StandIn})


def replace_methods(kind: type, **methods: object) -> None:
    """Replace methods of a built-in class, which refuses new attributes.

    A subclass in its place would break every check of a type.
    """
    attributes = gc.get_referents(vars(kind))[0]
    _displaced.setdefault(kind, {name: attributes[name] for name in methods if name in attributes})
    attributes.update(methods)
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()


def replace_class_methods(kind: type, **functions: Callable[..., Any]) -> None:
    stand_ins = (MethodStandIn(kind, name, function) for name, function in functions.items())
    replace_methods(kind, **{each.__name__: classmethod(each) for each in stand_ins})


def restore_methods(kind: type) -> None:
    replace_methods(kind, **_displaced.get(kind, {}))
