"""Rows of the database as values.

A journal may come from a stranger, so every value is checked here, once. What leaves this module
has the right types and sizes, and a frame's text holds no control characters.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from textmcp.errors import Code, TextmcpError
from textmcp.journal.model import Event, Json, Kind, Place, Status, Step, StoredFile
from textmcp.journal.values import (
    CONTROLS,
    check_size,
    checked_event,
    inflate,
    milliseconds,
    optional_text,
    row_of,
    spans_of,
    strings,
    typed,
    widths_of,
    within,
)
from textmcp.terminal.frame import MAX_COLS, MAX_ROWS, Frame, Row
from textmcp.terminal.widths import Widths

APPLICATION_ID = int.from_bytes(b"TXMC")
FORMAT = 2

MAX_STREAM_BYTES = 64 * 2**20  # of input and output together, before compression
MAX_PACK_BYTES = 2**20
PACK_RATIO = 4  # about how much larger a pack's content is
CACHED_ROWS, CACHED_PACKS = 4096, 16

STEP_COLUMNS = (
    "step, tool, arguments, at_ms, duration_ms, seq, error, result, frame_id, state, state_detail,"
    " route, route_pattern, route_title, focus, new_errors, secrets"
)
# The fields of a step that share the column `extras`, where a new one needs no new format.
EXTRAS: dict[str, type] = {"modal": str, "scrolled": int}


class Pack(NamedTuple):
    rows: list[Any]  # in the order of their ids: the values of each, or its text if that is all
    output: bytes


class Tables:
    def __init__(self, path: Path, connection: sqlite3.Connection, version: int = FORMAT) -> None:
        self.path = path
        self._connection = connection
        self._version = version
        self._step_query = f"SELECT {STEP_COLUMNS}, {self._since(2, 'extras')} FROM steps"
        self._rows: dict[int, Row] = {}  # recently read
        self._reach = 0  # the rightmost end of a style in any row read
        self._frame = lru_cache(maxsize=4)(self._load_frame)
        self._pack = lru_cache(maxsize=CACHED_PACKS)(self._load_pack)

    @property
    def meta(self) -> Json:
        with self._reading():
            pairs = self._connection.execute("SELECT key, value FROM meta LIMIT 100")
            meta = {typed(key, str): json.loads(value) for key, value in pairs}
            launch = typed(meta["launch"], dict)
            strings(launch.get("command", []))
            strings(meta.get("masks", []))
            strings(meta.get("secrets", []))
            for region in typed(meta.get("mask_regions", []), list):
                x, y, width, height = region
                for number in (x, y, width, height):
                    within(number, 0, MAX_COLS)
            return meta

    @property
    def launch(self) -> Json:
        """The settings that the app was started with."""
        launch: Json = self.meta["launch"]
        return launch

    @property
    def widths(self) -> Widths:
        """How the terminal measured text when the app started."""
        starts = (event for event in self.events() if event.kind == Kind.START)
        return next(map(widths_of, starts), "graphemes")

    @property
    def step_count(self) -> int:
        with self._reading():
            return int(self._connection.execute("SELECT count(*) FROM steps").fetchone()[0])

    @property
    def size(self) -> int:
        """In bytes, about as it was before it was packed."""
        with self._reading():
            count, size = (
                self._connection.execute(f"PRAGMA page_{of}").fetchone()[0]
                for of in ("count", "size")
            )
            query = "SELECT total(length(data)) FROM packs"
            packed = self._connection.execute(query).fetchone()[0] if self._version > 1 else 0
            return int(count * size + (PACK_RATIO - 1) * packed)

    def steps(self, start: int = 0) -> Iterator[Step]:
        """The steps in order, from number `start` on."""
        with self._reading():
            for values in self._paged(self._step_query, "step", start):
                yield self._step(values)

    def step(self, number: int) -> Step:
        """One step. A negative number counts from the end."""
        count = self.step_count
        if not -count <= number < count:
            known = f"Its steps are 0 to {count - 1}." if count else "It has none."
            raise TextmcpError(Code.BAD_ARGUMENT, f"{self.path} has no step {number}. {known}")
        with self._reading():
            query = f"{self._step_query} WHERE step = ?"
            return self._step(self._connection.execute(query, [number % count]).fetchone())

    def events(self, after: int = 0) -> Iterator[Event]:
        """The events in order, from the one after `after` on."""
        with self._reading():
            place = f"{self._since(2, 'pack')}, {self._since(2, 'start')}"
            query = f"SELECT seq, at_ms, kind, size, data, {place} FROM events"
            for seq, at, kind, size, data, pack, start in self._paged(query, "seq", after + 1):
                if pack is not None:
                    data = self._pack(pack).output[start : start + size]
                yield checked_event(Event(seq, milliseconds(at), Kind(kind), inflate(data, size)))

    def files(self) -> Iterator[StoredFile]:
        """The fixture that the app started in."""
        with self._reading():
            query = "SELECT rowid, path, mode, data FROM files"
            for _, path, mode, data in self._paged(query, "rowid", 0):
                yield StoredFile(typed(path, str), within(mode, 0, 0o177777), typed(data, bytes))

    def _since(self, version: int, column: str) -> str:
        """A column that older formats lack."""
        return column if self._version >= version else "NULL"

    def _paged(self, query: str, key: str, start: int) -> Iterator[tuple[Any, ...]]:
        """Short reads, because an open cursor would hold back a live session's checkpoints."""
        query += f" WHERE {key} >= ? ORDER BY {key} LIMIT 16"
        while page := self._connection.execute(query, [start]).fetchall():
            yield from page
            start = typed(page[-1][0], int) + 1

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (
            sqlite3.Error,
            zlib.error,
            ArithmeticError,
            LookupError,
            RecursionError,
            TypeError,
            ValueError,
        ) as error:
            reason = CONTROLS.sub(" ", str(error))[:200]
            raise TextmcpError(Code.BAD_FILE, f"{self.path} is damaged: {reason}.") from error

    def _step(self, values: tuple[Any, ...]) -> Step:
        number, tool, arguments, at, duration, seq, error, result, frame_id = values[:9]
        state, detail, *place, new_errors, secrets, extras = values[9:]
        if state not in ("idle", "busy", "exited", "killed") and (state, frame_id) != (None, None):
            raise ValueError(f"step {number} has an unknown state")
        extras = typed(json.loads(extras), dict) if extras else {}
        return Step(
            number=number,
            tool=typed(tool, str),
            arguments=typed(json.loads(arguments), dict),
            at=milliseconds(at),
            duration=milliseconds(duration),
            seq=typed(seq, int),
            error=optional_text(error),
            result=optional_text(result),
            frame=None if frame_id is None else self._frame(frame_id),
            status=Status(state, typed(detail, str)) if state else None,
            place=Place(*map(optional_text, place)),
            new_errors=strings(json.loads(new_errors)) if new_errors else (),
            secrets=strings(json.loads(secrets)) if secrets else (),
            highlights=spans_of(extras["highlights"]) if "highlights" in extras else None,
            **{name: typed(extras[name], EXTRAS[name]) for name in EXTRAS if name in extras},
        )

    def _load_frame(self, frame_id: int) -> Frame:
        query = (
            "SELECT cols, row_ids, cursor_x, cursor_y, cursor_visible, alt_screen, title"
            " FROM frames WHERE id = ?"
        )
        if not (found := self._connection.execute(query, [frame_id]).fetchone()):
            raise LookupError(f"frame {frame_id} is missing")
        cols, row_ids, x, y, visible, alt_screen, title = found
        ids = json.loads(row_ids)
        check_size(cols, len(ids))
        cursor = (within(x, 0, cols - 1), within(y, 0, len(ids) - 1))
        grid = self._load_rows(ids)
        if self._reach > cols and any(row.runs and row.runs[-1].end > cols for row in grid):
            raise ValueError("a style lies outside its row")
        title = None if title is None else CONTROLS.sub("\ufffd", title)
        return Frame(cols, grid, cursor, bool(visible), bool(alt_screen), title)

    def _load_rows(self, ids: list[int]) -> tuple[Row, ...]:
        if len(self._rows) > CACHED_ROWS:
            self._rows.clear()
        if missing := sorted(set(ids).difference(self._rows)):
            query = (
                f"SELECT id, text, styles, wrapped, {self._since(2, 'widths')} FROM rows"
                f" WHERE id IN ({', '.join('?' * len(missing))}) LIMIT {MAX_ROWS}"
            )
            for row_id, *values in self._connection.execute(query, missing):
                row = row_of(*values)
                self._rows[row_id] = row.measured_by("legacy") if self._version == 1 else row
            for row_id in missing:
                if row_id not in self._rows:
                    self._unpack_rows(row_id, missing)
                if runs := self._rows[row_id].runs:
                    self._reach = max(self._reach, runs[-1].end)
        return tuple(map(self._rows.__getitem__, ids))

    def _unpack_rows(self, row_id: int, wanted: list[int]) -> None:
        """Read one row from its pack, and the other `wanted` ones that are there."""
        query = "SELECT coalesce(max(first_row), 0) FROM packs WHERE first_row <= ?"
        first = self._version > 1 and self._connection.execute(query, [row_id]).fetchone()[0]
        rows = self._pack(first).rows if first else []
        for key in wanted:
            if 0 <= key - first < len(rows) and (row := rows[key - first]) is not None:
                self._rows[key] = row_of(row) if isinstance(row, str) else row_of(*row)
        if row_id not in self._rows:
            raise LookupError(f"row {row_id} is missing")

    def _load_pack(self, first_row: int) -> Pack:
        query = "SELECT rows_size, size, data FROM packs WHERE first_row = ?"
        if not (found := self._connection.execute(query, [first_row]).fetchone()):
            raise LookupError(f"pack {first_row} is missing")
        rows_size, size, data = found
        content = inflate(data, size, MAX_PACK_BYTES)
        return Pack(typed(json.loads(content[:rows_size]), list), content[rows_size:])
