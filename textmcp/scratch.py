"""Throw-away folders in the system's temporary folder."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Any such folder's path, on any machine.
SCRATCH_FOLDER = r"(?:(?:/[\w.+-]+)*/)?textmcp-[a-z0-9_]{8}\b"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a new, empty folder that only this user can enter, and remove it afterwards."""
    with tempfile.TemporaryDirectory(prefix="textmcp-", ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve()
