"""A long journal is small, and still holds all that it did."""

import random
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.export.journals import Script
from tests.support import REPOSITORY, require
from textmcp import Journal, TextmcpError
from textmcp.export.formats import export
from textmcp.journal import packing
from textmcp.testing.verify import verify

PACKED = REPOSITORY / "tests/journal/formats/2-packed.db"
PAGES = 150
WORDS = ["pear", "plum", "quince", "medlar", "damson", "世界", '"fig"', "\x1b[1mripe\x1b[m", "sloe"]


@pytest.fixture(scope="module")
def paged(tmp_path_factory):
    """A pager's journal, and a copy from before it was closed."""
    folder, rng = tmp_path_factory.mktemp("paged"), random.Random(1)
    with Script(folder / "packed.db", cols=100, rows=32) as script:
        for page in range(PAGES):
            lines = (f"job={page}.{n} {' '.join(rng.choices(WORDS, k=9))}\r\n" for n in range(31))
            script.step("press", "".join(lines))
        script.commit()
        shutil.copy(script.path, folder / "plain.db")
    return folder / "packed.db", folder / "plain.db"


def test_it_is_within_its_size_and_holds_the_same(paged):
    packed, plain = paged
    assert packed.stat().st_size < 1500 * PAGES < plain.stat().st_size / 2
    with Journal(packed) as after, Journal(plain) as before:
        assert list(after.steps()) == list(before.steps())
        assert list(after.events()) == list(before.events())


@pytest.mark.parametrize("query", ["SELECT * FROM screens", "SELECT * FROM lines WHERE step = 70"])
def test_the_sqlite3_shell_gives_the_same_answers(paged, query):
    after, before = (subprocess.check_output([require("sqlite3"), path, query]) for path in paged)
    assert after == before
    assert b"job=70.3 " in after


def test_it_can_be_redacted_and_packed_again(tmp_path, monkeypatch):
    for threshold in ("MIN_TEXT", "MIN_TEXT_SHARE"):
        monkeypatch.setattr(packing, threshold, 0)
    with Journal(PACKED) as journal:
        export(journal, tmp_path / "clean.db", redact=["two"])
    with Journal(tmp_path / "clean.db") as journal:
        assert verify(journal).same
        assert journal.step(1).frame.lines[1].startswith("✱✱✱ 世界")
        assert not any(b"two" in event.data for event in journal.events())
    with closing(sqlite3.connect(tmp_path / "clean.db")) as db:
        assert db.execute("SELECT * FROM rows").fetchall() == []


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM packs",
        "UPDATE packs SET size = 1e9",
        "UPDATE packs SET rows_size = 3",
        "UPDATE packs SET data = CAST('[[1],{}]' AS BLOB), size = 8, rows_size = 8",
        "UPDATE events SET start = 'x' WHERE pack",
        "UPDATE events SET start = 99999 WHERE pack",
        "DROP TABLE packs; CREATE VIEW packs AS SELECT 1",
    ],
)
def test_a_damaged_pack_is_refused(tmp_path, damage):
    path = shutil.copy(PACKED, tmp_path)
    with closing(sqlite3.connect(path)) as db:
        db.executescript(damage)
    with pytest.raises(TextmcpError, match="is damaged"), Journal(path) as journal:
        verify(journal)
