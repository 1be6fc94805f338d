"""This module records a session in a temporary database, for when its journal may not be kept."""

import sqlite3
import weakref
from contextlib import ExitStack
from pathlib import Path

from sqlite_utils import Database

from textmcp.journal.store import Store

SCRATCH = Path("the scratch journal")  # A session takes this in place of a journal's path.


class ScratchStore(Store):
    """A `ScratchStore` writes a journal to a temporary database, which `save` can copy to a file.

    The journal stays readable after `close`, until this object is garbage-collected. SQLite keeps
    the database in memory, and past 2 MB in a temporary file that no crash can leave behind.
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
