"""Defines how a file of a fixture is held in memory and in a journal."""

from typing import NamedTuple


class StoredFile(NamedTuple):
    """Holds one file, folder or symbolic link of a fixture. A link's data is its target."""

    path: str
    mode: int  # This is `st_mode`, so it includes the file's type.
    data: bytes
