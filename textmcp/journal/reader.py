"""This module opens a journal file for reading, safely even if the file is untrusted.

Only plain tables are read, never a view, trigger, virtual table or generated column, so no SQL
stored in the file can run. The file is not changed, and no other file is created beside it.
"""

import os
import shutil
import sqlite3
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Self

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.output_files import GZIP_MAGIC, SQLITE_MAGIC, ZIP_MAGIC, file_header
from textmcp.core.scratch_folders import scratch_folder
from textmcp.core.step import LAUNCH, Step, launch_arguments
from textmcp.journal.schema import APPLICATION_ID, FORMAT, TABLES, format_of, require_plain_table
from textmcp.journal.tables import MAX_STREAM_BYTES, JournalTables, Record, database_size
from textmcp.journal.upgrade import NoRoomError, needs_upgrade, upgrade
from textmcp.journal.value_checks import MAX_VALUE_BYTES

# The time allowed for playback grows with a journal's size. An upgraded copy counts as at most this
# many times the size of the original file, so a decompression bomb earns little extra time.
MAX_COUNTED_GROWTH = 4
# These are the places of some fields in SQLite's file header.
PAGE_SIZE_AT, MODE_AT = slice(16, 18), slice(18, 19)
PAGE_COUNT_AT, APPLICATION_ID_AT = slice(28, 32), slice(68, 72)
WAL_MODE = b"\2"


def is_journal(path: Path) -> bool:
    """Tell whether a file's SQLite header names textmcp as its application."""
    return path.is_file() and int.from_bytes(file_header(path)[APPLICATION_ID_AT]) == APPLICATION_ID


class Journal(JournalTables):
    """A `Journal` reads the steps, frames and events of a stored session, which may
    still be running.

    The file may be a .db, or a .zip or .gz that holds one. Close it, or use it in a `with` block.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        with ExitStack() as cleanup:
            try:
                uri = self._uri(cleanup)
            except OSError as error:
                raise self._refusal(f"cannot be read: {error.strerror}") from error
            with self._reading():
                connection = sqlite3.connect(uri, uri=True, check_same_thread=False)
                cleanup.callback(connection.close)
                self._check(connection)
                self._file = connection
                if needs_upgrade(connection):
                    self._read_upgraded_copy(cleanup)
                else:
                    super().__init__(self.path, connection)
                self.launch  # noqa: B018 (Reading the meta checks it.)
            self._cleanup = cleanup.pop_all()

    def close(self) -> None:
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def size(self) -> int:
        with self._reading():
            return min(super().size, MAX_COUNTED_GROWTH * database_size(self._file))

    def _read_upgraded_copy(self, cleanup: ExitStack) -> None:
        # SQLite keeps this in memory, and past 2 MB in a file that no crash can leave behind.
        copy = cleanup.enter_context(closing(sqlite3.connect("", check_same_thread=False)))
        super().__init__(self.path, copy)
        try:
            upgrade(self._file, copy, self)
        except NoRoomError as error:
            raise self._refusal(f"cannot be upgraded: {error}") from error

    def _steps(self, page: list[Record]) -> list[Step]:
        """Turn database records into `Step`s, and replace step 0's arguments with the
        launch settings.

        A replay starts the app from the settings in the journal's metadata, not from step 0.
        Without this, a forged journal could show one command and run another.
        """
        steps = super()._steps(page)
        if steps and steps[0].number == 0 and steps[0].tool == LAUNCH:
            steps[0] = replace(steps[0], arguments=launch_arguments(self.launch))
        return steps

    def _uri(self, cleanup: ExitStack) -> str:
        """Check the file's header, and return a URI with which SQLite reads the file
        without changing it.

        The URI may name a temporary copy, such as an unzipped one. `cleanup` removes that copy.
        """
        if self.path.exists() and not self.path.is_file():
            raise self._refusal("is not a file")
        path = Path(os.path.realpath(self.path))
        header = file_header(path)
        if header.startswith((ZIP_MAGIC, GZIP_MAGIC)):
            from textmcp.journal.archive import unpack  # zipfile is slow to import.

            path = cleanup.enter_context(scratch_folder()) / "journal.db"
            unpack(self.path, path)
            header = file_header(path)
        if not header:
            raise self._refusal("is empty")
        if not header.startswith(SQLITE_MAGIC) and self.path.suffix == ".steps":
            raise self._refusal("is a test, not a journal. Run it with textmcp test")
        if not header.startswith(SQLITE_MAGIC):
            raise self._refusal("is not a textmcp journal: it is not an SQLite file")
        log, index = Path(f"{path}-wal"), Path(f"{path}-shm")
        # A closed journal has no log. One that lies beside it is left from another of that name.
        if header[MODE_AT] != WAL_MODE or not log.exists():
            page_size = int.from_bytes(header[PAGE_SIZE_AT])
            pages = int.from_bytes(header[PAGE_COUNT_AT])
            if path.stat().st_size < page_size * pages:
                raise self._refusal("is damaged: its end is cut off")
            # Without this, SQLite makes side files for a copy taken from a running session.
            return f"{path.as_uri()}?immutable=1"
        if not index.exists():  # SQLite will make one, which must not be beside the file.
            folder = cleanup.enter_context(scratch_folder())
            shutil.copyfile(log, folder / log.name)
            path = shutil.copyfile(path, folder / path.name)
        return f"{path.as_uri()}?mode=ro"

    def _check(self, connection: sqlite3.Connection) -> None:
        """Raise an error unless the database is a textmcp journal that is safe to read.

        It is refused if its format is too new, if reading a table could run stored SQL, or if its
        events would decompress to more than the size limit.
        """
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 2 * MAX_VALUE_BYTES)
        connection.executescript("PRAGMA trusted_schema = off; PRAGMA cell_size_check = on")
        if connection.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
            raise self._refusal("is an SQLite file, but not a textmcp journal")
        if (number := format_of(connection)) > FORMAT:
            raise self._refusal(
                f"has format {number}, and this textmcp reads up to {FORMAT}. Upgrade textmcp"
            )
        for table in TABLES:
            require_plain_table(connection, table)
        query = "SELECT total(size) FROM events WHERE size > length(data)"
        if (inflated := connection.execute(query).fetchone()[0]) > 2 * MAX_STREAM_BYTES:
            raise self._refusal(f"unpacks to {inflated / 2**20:.0f} MiB, more than a journal can")

    def _refusal(self, reason: str) -> TextmcpError:
        return TextmcpError(Code.BAD_FILE, f"{self.path} {reason}.")
