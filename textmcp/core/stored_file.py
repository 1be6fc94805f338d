"""A file of a fixture, held in memory or in a journal."""

from typing import NamedTuple


class StoredFile(NamedTuple):
    """An entry of a fixture. The data of a symbolic link is its target."""

    path: str
    mode: int  # as stat gives it, with the file's type
    data: bytes
