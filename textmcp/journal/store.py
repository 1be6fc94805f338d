"""Writing a journal's tables.

While it is open the file is in WAL mode, so a reader never stalls a write, and each commit is
checkpointed, so the .db alone is whole. Commits are not synced: they outlive the process, not a
power cut. Closing syncs the file and leaves it in rollback mode, with nothing beside it.
"""

import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from sqlite_utils import Database

from textmcp.errors import Code, TextmcpError
from textmcp.journal.model import Event, Json, Step, StoredFile
from textmcp.journal.schema import migrations
from textmcp.journal.tables import STEP_COLUMNS, Tables
from textmcp.terminal.frame import Frame, Row

COMPRESS_FROM = 200  # bytes


class Store(Tables):
    """A new journal. An existing file is never overwritten."""

    def __init__(self, path: Path, meta: Json) -> None:
        self.path = path
        with self._writing():
            path.parent.mkdir(parents=True, exist_ok=True)
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
            super().__init__(path, sqlite3.connect(path, timeout=0, check_same_thread=False))
            self._db = Database(self._connection, execute_plugins=False)
            self._connection.executescript(
                "PRAGMA synchronous = off; PRAGMA journal_mode = wal; PRAGMA secure_delete = on"
            )
        self._row_ids: dict[bytes, int] = {}  # by digest, which is smaller than the row
        self._recent_rows: dict[Row, int] = {}
        self._recent_frame: tuple[Frame, int] | None = None
        self._log_holds_secrets = False
        with self.transaction():
            migrations.apply(self._db)
            self.put_meta(meta)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._writing():
            with self._db.atomic():
                yield
            self._checkpoint()

    def put_meta(self, meta: Json) -> None:
        pairs = [(key, json.dumps(value)) for key, value in meta.items()]
        self._connection.executemany("REPLACE INTO meta VALUES (?, ?)", pairs)

    def put_events(self, events: Iterable[Event]) -> None:
        self._connection.executemany(
            "REPLACE INTO events VALUES (?, ?, ?, ?, ?)",
            (
                (seq, round(at, 1), kind, len(data), _deflate(data))
                for seq, at, kind, data in events
            ),
        )

    def put_files(self, files: Iterable[StoredFile]) -> None:
        self._connection.executemany("REPLACE INTO files VALUES (?, ?, ?)", files)

    def drop_files(self) -> None:
        self._connection.execute("DELETE FROM files")

    def put_step(self, step: Step) -> None:
        values = (
            step.number,
            step.tool,
            _compact(step.arguments),
            round(step.at, 1),
            round(step.duration, 1),
            step.seq,
            step.error,
            step.result,
            self._frame_id(step.frame) if step.frame else None,
            *(step.status or (None, None)),
            *step.place,
            _compact(step.new_errors) if step.new_errors else None,
            _compact(step.secrets) if step.secrets else None,
        )
        self._connection.execute(
            f"REPLACE INTO steps ({STEP_COLUMNS}) VALUES ({', '.join('?' * len(values))})",
            [_storable(value) if isinstance(value, str) else value for value in values],
        )

    def row_text(self) -> str:
        """Every distinct row, in the order of their first appearance."""
        rows = self._connection.execute("SELECT text, wrapped FROM rows ORDER BY id")
        return "".join(text if wrapped else f"{text}\n" for text, wrapped in rows)

    def step_text(self) -> str:
        """All that the steps say, apart from their rows."""
        steps = self._connection.execute(f"SELECT {STEP_COLUMNS} FROM steps")
        return "\n".join(value for step in steps for value in step if isinstance(value, str))

    def first_step_after(self, seq: int) -> int:
        query = "SELECT coalesce(max(step) + 1, 0) FROM steps WHERE seq < ?"
        return int(self._connection.execute(query, [seq]).fetchone()[0])

    def purge(self) -> None:
        """Leave no trace of what was replaced: in unused rows, free space or the log."""
        with self.transaction():
            self._connection.execute(
                "DELETE FROM frames WHERE id NOT IN"
                " (SELECT frame_id FROM steps WHERE frame_id NOT NULL)"
            )
            unused = self._connection.execute(
                "DELETE FROM rows WHERE id NOT IN"
                " (SELECT value FROM frames, json_each(frames.row_ids)) RETURNING id"
            )
            gone = {row_id for (row_id,) in unused}
        self._row_ids = {key: row_id for key, row_id in self._row_ids.items() if row_id not in gone}
        self._recent_rows, self._recent_frame = {}, None
        self._rows.clear()
        self._frame.cache_clear()
        with self._writing():
            self._connection.execute("VACUUM")
            self._log_holds_secrets = True
            self._checkpoint()

    def close(self) -> None:
        # An open reader keeps the file in WAL mode, which is still whole.
        with suppress(sqlite3.Error):
            self._connection.execute("PRAGMA synchronous = full")
            self._connection.execute("PRAGMA wal_checkpoint(truncate)")
            self._connection.execute("PRAGMA journal_mode = delete")
        self._connection.close()

    def _checkpoint(self) -> None:
        mode = "truncate" if self._log_holds_secrets else "passive"
        blocked, *_ = self._connection.execute(f"PRAGMA wal_checkpoint({mode})").fetchone()
        self._log_holds_secrets &= bool(blocked)

    def _frame_id(self, frame: Frame) -> int:
        if self._recent_frame is None or self._recent_frame[0] != frame:
            ids = [self._recent_rows.get(row) or self._row_id(row) for row in frame.grid]
            self._recent_rows = dict(zip(frame.grid, ids, strict=True))
            values = (frame.cols, _compact(ids), *frame.cursor, frame.cursor_visible)
            frame_id = self._insert("frames", (*values, frame.alt_screen, frame.title))
            self._recent_frame = (frame, frame_id)
        return self._recent_frame[1]

    def _row_id(self, row: Row) -> int:
        runs = [(start, end, str(style)) for start, end, style in row.runs]
        values = (row.text, _compact(runs) if runs else None, row.wrapped)
        key = hashlib.blake2b(repr(values).encode(), digest_size=16).digest()
        if key not in self._row_ids:
            self._row_ids[key] = self._insert("rows", values)
        return self._row_ids[key]

    def _insert(self, table: str, values: tuple[object, ...]) -> int:
        query = f"INSERT INTO {table} VALUES (NULL{', ?' * len(values)})"
        return self._connection.execute(query, values).lastrowid or 0

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise TextmcpError(Code.CANNOT_WRITE, f"Cannot write {self.path}: {reason}.") from error


def copy_journal(source: Tables, target: Store) -> None:
    """Copy value by value, so that nothing but a journal's own content comes along."""
    with target.transaction():
        target.put_events(source.events())
        target.put_files(source.files())
        for step in source.steps():
            target.put_step(step)


def _deflate(data: bytes) -> bytes:
    """As in an SQLite archive: compressed only where that is shorter."""
    return min(data, zlib.compress(data, 1), key=len) if len(data) >= COMPRESS_FROM else data


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()
