"""Journals a run without a file, for when at most a copy of the journal will be kept."""

import sqlite3
import weakref
from contextlib import ExitStack
from pathlib import Path

from sqlite_utils import Database

from textmcp.journal.store import Store

SCRATCH = Path("the scratch journal")  # A session takes this in place of a journal's path.


class ScratchStore(Store):
    """Writes a journal to a temporary database, which `save` can copy to a file.

    It can still be read after it is closed, for as long as it is referred to. SQLite keeps it in
    memory, and past 2 MB in a temporary file that no crash can leave behind.
    """

    @property
    def is_in_place(self) -> bool:
        return True

    def save(self, path: Path) -> None:
        """Write a copy of the journal as the new file `path`."""
        with Store(path, {}) as copy, copy._writing():
            self._connection.backup(copy._connection)

    def close(self) -> None:
        pass

    def abandon(self) -> None:
        pass

    def _create(self, on_failure: ExitStack) -> sqlite3.Connection:
        connection = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, connection.close)
        connection.execute("PRAGMA secure_delete = on")
        self._db = Database(connection, execute_plugins=False)
        return connection
