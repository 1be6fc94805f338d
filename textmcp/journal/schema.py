"""The file format. A released migration is never edited: a change is a new one."""

import sqlite3
from functools import cache

from sqlite_utils import Database, Migrations

from textmcp.journal.tables import APPLICATION_ID

migrations = Migrations("textmcp")


@migrations()
def format_1(db: Database) -> None:
    statements = f"""
    PRAGMA application_id = {APPLICATION_ID};
    PRAGMA user_version = 1;
    CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE events (
        seq INTEGER PRIMARY KEY, at_ms REAL NOT NULL, kind TEXT NOT NULL,
        size INTEGER NOT NULL, data BLOB NOT NULL
    );
    CREATE TABLE rows (
        id INTEGER PRIMARY KEY, text TEXT NOT NULL, styles TEXT, wrapped INTEGER NOT NULL
    );
    CREATE TABLE frames (
        id INTEGER PRIMARY KEY, cols INTEGER NOT NULL, row_ids TEXT NOT NULL,
        cursor_x INTEGER NOT NULL, cursor_y INTEGER NOT NULL, cursor_visible INTEGER NOT NULL,
        alt_screen INTEGER NOT NULL, title TEXT
    );
    CREATE TABLE steps (
        step INTEGER PRIMARY KEY, tool TEXT NOT NULL, arguments TEXT NOT NULL,
        at_ms REAL NOT NULL, duration_ms REAL NOT NULL, seq INTEGER NOT NULL,
        error TEXT, result TEXT, frame_id INTEGER REFERENCES frames (id),
        state TEXT, state_detail TEXT,
        route TEXT, route_pattern TEXT, route_title TEXT, focus TEXT,
        new_errors TEXT, secrets TEXT
    );
    CREATE TABLE files (path TEXT PRIMARY KEY, mode INTEGER NOT NULL, data BLOB NOT NULL);
    CREATE VIEW lines AS
        SELECT steps.step, ids.key AS y, rows.text
        FROM steps
        JOIN frames ON frames.id = steps.frame_id
        JOIN json_each(frames.row_ids) AS ids
        JOIN rows ON rows.id = ids.value;
    CREATE VIEW screens AS
        SELECT step, tool, arguments, error, state, (
            SELECT rtrim(group_concat(text, char(10)), char(10))
            FROM (SELECT text FROM lines WHERE lines.step = steps.step ORDER BY y)
        ) AS text
        FROM steps
    """
    _run(db, statements)


@migrations()
def format_2(db: Database) -> None:
    statements = """
    PRAGMA user_version = 2;
    CREATE TABLE packs (
        first_row INTEGER PRIMARY KEY, rows_size INTEGER NOT NULL,
        size INTEGER NOT NULL, data BLOB NOT NULL
    );
    ALTER TABLE events ADD pack INTEGER REFERENCES packs (first_row);
    ALTER TABLE events ADD start INTEGER;
    ALTER TABLE rows ADD widths TEXT;
    ALTER TABLE steps ADD extras TEXT
    """
    _run(db, statements)


@cache
def empty_journal() -> sqlite3.Connection:
    """In memory, to be copied: that takes a tenth of the time of the migrations."""
    connection = sqlite3.connect(":memory:", check_same_thread=False)
    migrations.apply(Database(connection, execute_plugins=False))
    return connection


def _run(db: Database, statements: str) -> None:
    for statement in statements.split(";"):
        db.execute(statement)
