"""This module gives a Python program the order of sets that the tracer would have given it.

That order follows from 24 random bytes, which CPython draws before it runs any code.
PYTHONHASHSEED can't express them. So before the program begins, the interpreter starts itself again
with `hash_secret.c` preloaded, which supplies them. Where that fails,
PYTHONHASHSEED at least keeps the order the same from run to run.
"""
# ruff: noqa: PTH119, PTH123  (pathlib is slow to import)

from __future__ import annotations

import os
import sys

from .process_tree import VARIABLE, WHOLE, describe
from .seeded_random import SeededRandom
from .shared_folder import HASH_SEED, LIBRARY, load_library

PRELOAD = "DYLD_INSERT_LIBRARIES" if sys.platform == "darwin" else "LD_PRELOAD"
SECRET = "TEXTMCP_HASH_SECRET"
RESTARTED = "TEXTMCP_RESTARTED"  # It holds the PYTHONHASHSEED to put back.


def pin_hashes(random: SeededRandom, folder: str) -> None:
    """Start this Python again with the hash secret from `random`, unless that has been done.

    Raise an exception with the cause if it can't be done.
    """
    library = f"{folder}/{LIBRARY}"
    if RESTARTED in os.environ:
        return _finish_restart(random, library)
    hash_seed = os.environ.get("PYTHONHASHSEED") or "random"
    with open(f"{folder}/{HASH_SEED}", encoding="ascii") as ours:
        if hash_seed not in ("random", ours.read()):  # The user has chosen an order.
            return None
    if {" ", ":"} & set(library):
        raise OSError(f"a library can't be preloaded from {folder}")
    load_library(folder)  # If it can't be loaded, a preload would print an error or abort.
    return _restart(
        random,
        {
            SECRET: random.draw("getrandom 24 1", 24).hex(),
            PRELOAD: ":".join(filter(None, [os.environ.get(PRELOAD), library])),
            RESTARTED: hash_seed,
            "PYTHONHASHSEED": "random",
        },
    )


def _finish_restart(random: SeededRandom, library: str) -> None:
    """Put the environment back as it was, so that the program and its children see no change."""
    hash_seed = os.environ["PYTHONHASHSEED"] = os.environ.pop(RESTARTED)
    if others := os.environ.pop(PRELOAD, "").replace(library, "").rstrip(":"):
        os.environ[PRELOAD] = others
    if secret := os.environ.pop(SECRET, None):  # The library has not removed it.
        # The hashes are then random, so a third start goes back to PYTHONHASHSEED.
        if secret != "ignored":
            _restart(random, {RESTARTED: hash_seed, SECRET: "ignored"})
        raise OSError("it ignores a preloaded library")


def _restart(random: SeededRandom, variables: dict[str, str]) -> None:
    arguments = _command_line()
    if not (arguments and os.path.basename(arguments[0]).lower().startswith("python")):
        raise OSError("it is embedded in another program")
    if not _is_starting():
        raise OSError("it is running already")
    environment = {**os.environ, **variables, VARIABLE: describe(random, WHOLE)}
    os.execve(sys.executable, arguments, environment)


def _command_line() -> list[str]:
    """Return `sys.orig_argv`, which Python 3.9 has only in C."""
    import ctypes

    count, words = ctypes.c_int(), ctypes.POINTER(ctypes.c_wchar_p)()
    ctypes.pythonapi.Py_GetArgcArgv(ctypes.byref(count), ctypes.byref(words))
    return list(words[: count.value])


def _is_starting() -> bool:
    """Tell whether this is the process's first interpreter, and has run none of the program."""
    from ctypes import pythonapi

    is_first = pythonapi.PyInterpreterState_Get() == pythonapi.PyInterpreterState_Main()
    return bool(is_first) and not (sys.flags.no_site or sys.flags.ignore_environment)
