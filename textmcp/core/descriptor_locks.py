"""This module locks some bytes of a file for one descriptor, and not for its whole process.

Linux and macOS both have these "open file description" locks, but each has its own numbers for the
commands and its own layout of `struct flock`. Elsewhere, and on a file system without such locks,
nothing is ever locked.
"""

import os
import struct
import sys
from contextlib import suppress
from typing import Literal, NamedTuple


class Dialect(NamedTuple):
    """A `Dialect` says how one system's fcntl is asked for a lock."""

    commands: dict[str, int]  # Python names them only if it was built for a recent system.
    layout: str
    fields: tuple[str, ...]


DIALECTS = {
    "linux": Dialect({"get": 36, "set": 37}, "hhqqi0q", ("kind", "whence", "start", "size", "pid")),
    "darwin": Dialect({"get": 92, "set": 90}, "qqihh", ("start", "size", "pid", "kind", "whence")),
}


def lock_for_reading(descriptor: int, span: range) -> None:
    _ask(descriptor, "set", "F_RDLCK", span)


def unlock(descriptor: int, span: range) -> None:
    _ask(descriptor, "set", "F_UNLCK", span)


def is_locked(descriptor: int, byte: int) -> bool:
    """Tell whether anything but this descriptor holds a lock on a byte of its file."""
    return _ask(descriptor, "get", "F_WRLCK", range(byte, byte + 1))


def _ask(descriptor: int, command: Literal["get", "set"], kind: str, span: range) -> bool:
    """Run a lock command of fcntl, and return whether a lock was set or found."""
    if sys.platform not in DIALECTS:
        return False
    commands, layout, fields = DIALECTS[sys.platform]
    with suppress(ImportError, OSError):
        import fcntl

        place = {"whence": os.SEEK_SET, "start": span.start, "size": len(span)}
        lock = {"kind": getattr(fcntl, kind), "pid": 0, **place}
        request = struct.pack(layout, *(lock[field] for field in fields))
        answer = struct.unpack(layout, fcntl.fcntl(descriptor, commands[command], request))
        return bool(answer[fields.index("kind")] != fcntl.F_UNLCK)
    return False
