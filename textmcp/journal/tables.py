"""Rows of the database as values.

A journal may come from a stranger, so every value is checked here, once. What leaves this module
has the right types and sizes, and a frame's text holds no control characters.
"""

import json
import re
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from textmcp.errors import Code, TextmcpError
from textmcp.journal.model import Event, Json, Kind, Place, Status, Step, StoredFile
from textmcp.terminal.frame import FLAGS, MAX_COLS, MAX_ROWS, Colour, Frame, Row, Run, Style

APPLICATION_ID = int.from_bytes(b"TXMC")
FORMAT = 1
TABLES = ("meta", "events", "rows", "frames", "steps", "files")

MAX_STREAM_BYTES = 64 * 2**20  # of input and output together, before compression
MAX_VALUE_BYTES = 16 * 2**20
MAX_ROW_CHARS = 32 * MAX_COLS
MAX_MILLISECONDS = 1e12
CACHED_ROWS = 4096

STEP_COLUMNS = (
    "step, tool, arguments, at_ms, duration_ms, seq, error, result, frame_id, state, state_detail,"
    " route, route_pattern, route_title, focus, new_errors, secrets"
)
CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f]")
HEX_COLOUR = re.compile("#[0-9a-f]{6}")
EVENT_FIELDS = {Kind.LOG: ("level", "source", "message"), Kind.EXIT: ("state", "detail")}

T = TypeVar("T")


class Tables:
    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self._connection = connection
        self._rows: dict[int, Row] = {}  # recently read
        self._frame = lru_cache(maxsize=4)(self._load_frame)

    @property
    def meta(self) -> Json:
        with self._reading():
            pairs = self._connection.execute("SELECT key, value FROM meta LIMIT 100")
            meta = {_typed(key, str): json.loads(value) for key, value in pairs}
            launch = _typed(meta["launch"], dict)
            _strings(launch.get("command", []))
            _strings(meta.get("masks", []))
            _strings(meta.get("secrets", []))
            for region in _typed(meta.get("mask_regions", []), list):
                x, y, width, height = region
                for number in (x, y, width, height):
                    _within(number, 0, MAX_COLS)
            return meta

    @property
    def launch(self) -> Json:
        """The settings that the app was started with."""
        launch: Json = self.meta["launch"]
        return launch

    @property
    def step_count(self) -> int:
        with self._reading():
            return int(self._connection.execute("SELECT count(*) FROM steps").fetchone()[0])

    @property
    def size(self) -> int:
        """In bytes."""
        with self._reading():
            count, size = (
                self._connection.execute(f"PRAGMA page_{of}").fetchone()[0]
                for of in ("count", "size")
            )
            return int(count * size)

    def steps(self, start: int = 0) -> Iterator[Step]:
        """The steps in order, from number `start` on."""
        with self._reading():
            for values in self._paged(f"SELECT {STEP_COLUMNS} FROM steps", "step", start):
                yield self._step(values)

    def step(self, number: int) -> Step:
        """One step. A negative number counts from the end."""
        count = self.step_count
        if not -count <= number < count:
            known = f"Its steps are 0 to {count - 1}." if count else "It has none."
            raise TextmcpError(Code.BAD_ARGUMENT, f"{self.path} has no step {number}. {known}")
        with self._reading():
            query = f"SELECT {STEP_COLUMNS} FROM steps WHERE step = ?"
            return self._step(self._connection.execute(query, [number % count]).fetchone())

    def events(self, after: int = 0) -> Iterator[Event]:
        """The events in order, from the one after `after` on."""
        with self._reading():
            query = "SELECT seq, at_ms, kind, size, data FROM events"
            for seq, at, kind, size, data in self._paged(query, "seq", after + 1):
                yield _checked(Event(seq, _time(at), Kind(kind), _inflate(data, size)))

    def files(self) -> Iterator[StoredFile]:
        """The fixture that the app started in."""
        with self._reading():
            query = "SELECT rowid, path, mode, data FROM files"
            for _, path, mode, data in self._paged(query, "rowid", 0):
                yield StoredFile(_typed(path, str), _within(mode, 0, 0o177777), _typed(data, bytes))

    def _paged(self, query: str, key: str, start: int) -> Iterator[tuple[Any, ...]]:
        """Short reads, because an open cursor would hold back a live session's checkpoints."""
        query += f" WHERE {key} >= ? ORDER BY {key} LIMIT 16"
        while page := self._connection.execute(query, [start]).fetchall():
            yield from page
            start = _typed(page[-1][0], int) + 1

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
        state, detail, *place, new_errors, secrets = values[9:]
        if state not in ("idle", "busy", "exited", "killed") and (state, frame_id) != (None, None):
            raise ValueError(f"step {number} has an unknown state")
        return Step(
            number=number,
            tool=_typed(tool, str),
            arguments=_typed(json.loads(arguments), dict),
            at=_time(at),
            duration=_time(duration),
            seq=_typed(seq, int),
            error=_optional_text(error),
            result=_optional_text(result),
            frame=None if frame_id is None else self._frame(frame_id),
            status=Status(state, _typed(detail, str)) if state else None,
            place=Place(*map(_optional_text, place)),
            new_errors=_strings(json.loads(new_errors)) if new_errors else (),
            secrets=_strings(json.loads(secrets)) if secrets else (),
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
        _check_size(cols, len(ids))
        cursor = (_within(x, 0, cols - 1), _within(y, 0, len(ids) - 1))
        grid = self._load_rows(ids)
        if any(row.runs and row.runs[-1].end > cols for row in grid):
            raise ValueError("a style lies outside its row")
        title = None if title is None else CONTROLS.sub("\ufffd", title)
        return Frame(cols, grid, cursor, bool(visible), bool(alt_screen), title)

    def _load_rows(self, ids: list[int]) -> tuple[Row, ...]:
        if len(self._rows) > CACHED_ROWS:
            self._rows.clear()
        if missing := [row_id for row_id in ids if row_id not in self._rows]:
            marks = ", ".join("?" * len(missing))
            query = (
                f"SELECT id, text, styles, wrapped FROM rows WHERE id IN ({marks}) LIMIT {MAX_ROWS}"
            )
            for row_id, *values in self._connection.execute(query, missing):
                self._rows[row_id] = _row(*values)
            if absent := [row_id for row_id in missing if row_id not in self._rows]:
                raise LookupError(f"row {absent[0]} is missing")
        return tuple(map(self._rows.__getitem__, ids))


def _row(text: str, styles: str | None, wrapped: int) -> Row:
    if len(text) > MAX_ROW_CHARS:
        raise ValueError("a row is too long")
    runs: list[Run] = []
    for start, end, style in json.loads(styles) if styles else ():
        _within(start, runs[-1].end if runs else 0, MAX_COLS)
        runs.append(Run(start, _within(end, start + 1, MAX_COLS), _style(style)))
    return Row(CONTROLS.sub("\ufffd", text), tuple(runs), bool(wrapped))


@lru_cache(maxsize=4096)
def _style(words: str) -> Style:
    """The inverse of `str(style)`."""
    fields: dict[str, Any] = {}
    for word in _typed(words, str).split():
        name, _, value = word.partition("=")
        fields[name] = True if name in FLAGS else _colour(value)
    return Style(**fields)


def _colour(value: str) -> Colour:
    return value if HEX_COLOUR.fullmatch(value) else _within(int(value), 0, 255)


def _inflate(data: bytes, size: int) -> bytes:
    if _within(size, 0, MAX_VALUE_BYTES) != len(_typed(data, bytes)):
        data = zlib.decompressobj().decompress(data, size + 1)
    if len(data) != size:
        raise ValueError("an event is not of its stated size")
    return data


def _checked(event: Event) -> Event:
    if event.kind in (Kind.START, Kind.RESIZE):
        _check_size(event.fields["cols"], event.fields["rows"])
    elif event.kind == Kind.CALL:
        _typed(event.fields["step"], int)
    elif event.kind == Kind.DROPPED:
        _typed(event.fields["bytes"], int)
    for name in EVENT_FIELDS.get(event.kind, ()):
        _typed(event.fields[name], str)
    return event


def _check_size(cols: int, rows: int) -> None:
    if not (0 < _typed(cols, int) <= MAX_COLS and 0 < _typed(rows, int) <= MAX_ROWS):
        raise ValueError(f"a grid of {cols}×{rows} is past the limit of {MAX_COLS}×{MAX_ROWS}")


def _typed(value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}, found {type(value).__name__}")
    return value


def _within(value: int, low: int, high: int) -> int:
    if not low <= _typed(value, int) <= high:
        raise ValueError(f"{value} is not between {low} and {high}")
    return value


def _time(value: float) -> float:
    if not 0 <= value <= MAX_MILLISECONDS:
        raise ValueError(f"{value} is not a time")
    return value


def _optional_text(value: object) -> str | None:
    return None if value is None else _typed(value, str)


def _strings(values: object) -> tuple[str, ...]:
    return tuple(_typed(value, str) for value in _typed(values, list))
