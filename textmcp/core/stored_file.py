"""This module defines how a file of a fixture, the files that an app starts with, is stored."""

from typing import NamedTuple


class StoredFile(NamedTuple):
    """A `StoredFile` is one of the files, folders or symbolic links that an app is started with.

    For a link, `data` is the link's target.
    """

    path: str
    mode: int  # This is `st_mode`, so it includes the file's type.
    data: bytes
