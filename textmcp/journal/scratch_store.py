"""A journal without a file, for a run of which at most a copy is kept."""

import sqlite3
import weakref
from contextlib import ExitStack
from pathlib import Path

from sqlite_utils import Database

from textmcp.journal.store import Store

SCRATCH = Path("the scratch journal")  # a session takes it in place of a journal's path


class ScratchStore(Store):
    """It can be read after it is closed, for as long as it is referred to.

    SQLite keeps it in memory, and past 2 MB in a temporary file that no crash can leave behind.
    """

    @property
    def is_in_place(self) -> bool:
        return True

    def save(self, path: Path) -> None:
        """As a new journal."""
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
