"""Making a finished journal small.

A session that shows page after page of new text holds it twice: as output, and as rows. A pack
compresses some rows together with the output that drew them, so that the second copy costs next to
nothing. Only a journal that needs it is packed, since plain tables can be read by any SQL tool, and
only as it closes, so that no key waits for this.
"""

import sqlite3
import zlib
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from operator import itemgetter

from textmcp.core.json_objects import compact
from textmcp.journal.events import Kind
from textmcp.journal.value_checks import inflate

MIN_TEXT = 100_000  # characters in rows
MIN_TEXT_SHARE = 0.2  # of the file. With less, as after a flood, packing would hardly shrink it.
MIN_STEP_BYTES = 1400
PACK_SIZE = 24_000  # of rows, and of output. zlib finds a repeat only within 32 KiB.

# Only the `sqlite3` shell has sqlar_uncompress. Elsewhere a view fails by merely naming it.
PACKED_LINES = """CREATE VIEW lines AS
    SELECT steps.step, ids.key AS y,
        CASE packed.type WHEN 'text' THEN packed.value ELSE json_extract(packed.value, '$[0]') END
        AS text
    FROM steps
    CROSS JOIN frames ON frames.id = steps.frame_id
    CROSS JOIN packs ON packs.first_row IN (
        SELECT (SELECT max(first_row) FROM packs WHERE first_row <= value)
        FROM json_each(frames.row_ids)
    )
    CROSS JOIN json_each(CAST(substr(sqlar_uncompress(data, size), 1, rows_size) AS TEXT)) AS packed
        ON instr(frames.row_ids, first_row + packed.key)
    CROSS JOIN json_each(frames.row_ids) AS ids ON ids.value = first_row + packed.key
    ORDER BY steps.step, y"""

# Each row, with the `seq` of the first step that shows it.
ROWS = """SELECT seq, rows.* FROM rows JOIN (
    SELECT ids.value AS id, min(seq) AS seq
    FROM steps JOIN frames ON frames.id = frame_id, json_each(row_ids) AS ids GROUP BY 1
) USING (id) ORDER BY id"""


@dataclass
class Packer:
    connection: sqlite3.Connection
    first_row: int = 0
    rows: list[object] = field(default_factory=list)  # by id, with None where an id is unused
    rows_size: int = 0  # in characters, roughly
    output: bytearray = field(default_factory=bytearray)

    def add_row(self, row_id: int, text: str, *layout: str | int | None) -> None:
        if self.rows_size > 2 * PACK_SIZE or row_id - self.first_row > PACK_SIZE // 4:
            self.finish()
        self.first_row = self.first_row or row_id
        self.rows += [None] * (row_id - self.first_row - len(self.rows))
        self.rows.append([text, *layout] if any(layout) else text)
        self.rows_size += len(text) + 3 + (len(str(layout)) if any(layout) else 0)

    def add_output(self, after: int, last: int) -> None:
        """That of the events in this range, unless there is too much for a pack."""
        those = "seq > ? AND seq <= ? AND kind = ? AND pack IS NULL"
        bounds = (after, last, Kind.OUTPUT)
        query = f"SELECT total(size) FROM events WHERE {those}"
        if self.connection.execute(query, bounds).fetchone()[0] > PACK_SIZE:
            return
        query = f"SELECT seq, size, data FROM events WHERE {those}"
        for seq, size, data in self.connection.execute(query, bounds).fetchall():
            query = "UPDATE events SET data = x'', pack = ?, start = ? WHERE seq = ?"
            self.connection.execute(query, (self.first_row, len(self.output), seq))
            self.output += inflate(data, size)

    def finish(self) -> None:
        if self.rows:
            rows = compact(self.rows).encode()
            content = rows + self.output
            data = min(content, zlib.compress(content), key=len)
            values = (self.first_row, len(rows), len(content), data)
            self.connection.execute("INSERT INTO packs VALUES (?, ?, ?, ?)", values)
        self.first_row, self.rows, self.rows_size, self.output = 0, [], 0, bytearray()


def is_worth_packing(connection: sqlite3.Connection) -> bool:
    text, steps, size = connection.execute(
        "SELECT (SELECT total(length(text)) FROM rows), (SELECT count(*) FROM steps),"
        " page_count * page_size FROM pragma_page_count, pragma_page_size"
    ).fetchone()
    return bool(text > max(MIN_TEXT, MIN_TEXT_SHARE * size) and size > MIN_STEP_BYTES * steps)


def pack(connection: sqlite3.Connection) -> None:
    """Move every row into a pack. Call it inside a transaction, and write nothing afterwards."""
    query = "SELECT DISTINCT seq FROM steps WHERE frame_id NOT NULL ORDER BY seq"
    ends = [0, *(seq for (seq,) in connection.execute(query))]
    before = {seq: earlier for earlier, seq in pairwise(ends)}
    packer = Packer(connection)
    for seq, rows in groupby(connection.execute(ROWS), itemgetter(0)):
        for row in rows:
            packer.add_row(*row[1:])
        packer.add_output(before[seq], seq)
        if max(packer.rows_size, len(packer.output)) > PACK_SIZE:
            packer.finish()
    packer.finish()
    for statement in ("DELETE FROM rows", "DROP VIEW lines", PACKED_LINES):
        connection.execute(statement)
