"""This module names what textmcp shares with the hooks, in the folder that TEXTMCP_PINS names."""
# ruff: noqa: PTH110, PTH123  (pathlib is slow to import)

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ctypes import CDLL

CLOCK = "clock"
FAKETIME = "faketime"  # It takes the place of CLOCK if libfaketime is to read it.
HASH_SEED = "hash_seed"  # It holds the PYTHONHASHSEED that is textmcp's, and not the user's.
LIBRARY = "hooks.so"  # It is built from the C files here, if there is a compiler.
PROBLEMS = "problems"  # The hooks add a line for each thing that they could not do.


def load_library(folder: str) -> CDLL:
    if not os.path.exists(path := f"{folder}/{LIBRARY}"):
        raise OSError("there is no C compiler")
    from ctypes import CDLL

    return CDLL(path)


@contextmanager
def reporting(effect: str, folder: str) -> Iterator[None]:
    """Keep an exception from the program, and tell textmcp of it and its `effect`."""
    try:
        yield
    except Exception as cause:
        with suppress(OSError), open(f"{folder}/{PROBLEMS}", "ab") as problems:
            line = f"{effect} in Python {sys.version.split()[0]}: {cause}.\n"
            problems.write(line.encode(errors="replace"))
