"""Tests what a journal's file holds, and how it stands up to faults and to strangers."""

import gzip
import os
import re
import shutil
import sqlite3
import stat
import subprocess
import zlib
from contextlib import closing, suppress

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.export.journals import run_sql
from tests.support import REPOSITORY, app, python, textmcp
from textmcp import Journal, TextmcpError, cli
from textmcp.analysis.reply_header import header
from textmcp.cli.printing import step_line
from textmcp.export.formats import export
from textmcp.journal.schema import FORMAT
from textmcp.session import recorder
from textmcp.testing.verify import verify

FORMATS = REPOSITORY / "tests/journal/formats"


@pytest.fixture
def path(tmp_path):
    return shutil.copy(FORMATS / f"{FORMAT}.db", tmp_path / "journal.db")


def documented_answers(path):
    """Run the manual's queries with plain sqlite3, and check that the views show the frames."""
    manual = (REPOSITORY / "docs/journal.md").read_text()
    queries = re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)
    with closing(sqlite3.connect(path)) as db, Journal(path) as journal:
        frames = {step.number: step.frame for step in journal.steps() if step.frame}
        screens = db.execute("SELECT step, text FROM screens WHERE text NOT NULL")
        assert dict(screens) == {number: frame.text for number, frame in frames.items()}
        lines = db.execute("SELECT text FROM lines WHERE step = 1 ORDER BY y")
        assert [text for (text,) in lines] == frames[1].lines
        return [db.execute(query).fetchall() for query in queries]


def test_the_documented_queries_have_answers(path):
    answers = documented_answers(path)
    assert answers
    assert all(answers)


def test_the_views_work_in_each_kind_of_journal_however_much_text_it_has(launch, tmp_path):
    words = (f"{number} {os.urandom(40).hex()}" for number in range(2000))
    (tmp_path / "log.txt").write_text("\n".join(words))
    pager = f"while read key; do head -n 30 <&3; done 3<{tmp_path}/log.txt"
    with launch(["sh", "-c", pager], journal=tmp_path / "session.db") as session:
        for _ in range(50):
            session.press("enter")
        session.save("saved")
    (tmp_path / "log.txt").write_text("other text")
    assert textmcp("test", "--yes", "recordings/saved.db", cwd=tmp_path).returncode == 1
    with Journal(tmp_path / "session.db") as journal:
        for name in ("export.db", "bug.zip", "bug.db.gz"):
            export(journal, tmp_path / name)
    shutil.unpack_archive(tmp_path / "bug.zip", tmp_path / "unzipped")
    (tmp_path / "gunzipped.db").write_bytes(gzip.decompress((tmp_path / "bug.db.gz").read_bytes()))
    journals = list(tmp_path.rglob("*.db"))
    assert {path.parent.name for path in journals} >= {"recordings", "failures", "unzipped"}
    for path in journals:
        assert documented_answers(path)


def test_each_answered_call_is_in_the_db_file_alone(launch, tmp_path):
    session = launch(app("menu"), journal=tmp_path / "live.db")
    session.press("down")
    with pytest.raises(TextmcpError):
        session.press("dwon")
    (tmp_path / "copy").mkdir()
    copy = shutil.copy(tmp_path / "live.db", tmp_path / "copy")
    with Journal(copy) as journal:
        assert [(step.tool, (step.error or "")[:5]) for step in journal.steps()] == [
            *(("launch", ""), ("press", ""), ("press", "TX007"))
        ]
        assert verify(journal).same
    assert os.listdir(tmp_path / "copy") == ["live.db"]  # noqa: PTH208
    assert {stat.S_IMODE(file.stat().st_mode) for file in tmp_path.glob("live.db*")} == {0o600}
    session.close()
    assert [file.name for file in tmp_path.glob("live.db*")] == ["live.db"]


def test_an_open_reader_stalls_nothing(launch, tmp_path):
    session = launch(["cat"], journal=tmp_path / "live.db")
    with closing(sqlite3.connect(tmp_path / "live.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM steps").fetchone()
        assert "journal:" not in session.type("x", secret="A").text + session.press("y").text
        session.close()
    with Journal(tmp_path / "live.db") as journal:
        assert journal.step(-1).number == 3


def test_a_full_disk_ends_the_journal_and_not_the_session(tmp_path):
    source = """
import resource, sys, textmcp
resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))
with textmcp.Session.launch(["sh"], journal="full.db") as shell:
    shell.type("head -c 900000 /dev/urandom | base64; echo done$?", submit=True)
    shell.wait_for("done0", timeout_ms=30_000)
    print(shell.type("echo still$?", submit=True).text)
"""
    output = subprocess.check_output(python(source), cwd=tmp_path, text=True)
    assert "journal: no longer journaled. Cannot write full.db" in output
    assert "still0" in output
    assert textmcp("replay", tmp_path / "full.db").returncode == 0


def test_past_the_size_limit_calls_and_frames_are_kept(launch, tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "MAX_STREAM_BYTES", 10_000)
    with launch(["sh", "-c", "read x; seq 9000; cat"], journal=tmp_path / "big.db") as session:
        assert "journal: full" in session.press("enter", settle_ms=20_000).text
    run = textmcp("replay", tmp_path / "big.db")
    assert run.returncode == 0
    assert "8999\n9000" in run.stdout
    assert "output was dropped at the size limit: steps 1-2" in run.stdout


ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i AS step FROM n"
BOMB = zlib.compress(bytes(50_000_000)).hex()
SLOW = zlib.compress(b"x\x1b[65535b" * 1_000_000).hex()
DAMAGE = {
    "No such file": lambda path: path.unlink(),
    "is empty": lambda path: path.write_bytes(b""),
    "not an SQLite file": lambda path: path.write_text("hello"),
    "is damaged": lambda path: path.write_bytes(path.read_bytes()[:9000]),
    "cut off": lambda path: path.write_bytes(path.read_bytes()[:-100]),
    "has no steps": lambda path: run_sql(path, "DELETE FROM steps"),
    "unknown state": lambda path: run_sql(path, "UPDATE steps SET state = NULL"),
    "far longer to draw": lambda path: run_sql(
        path, f"UPDATE events SET data = x'{SLOW}', size = 9000000 WHERE seq = 4"
    ),
    "is not a file": lambda path: (path.unlink(), os.mkfifo(path)),
    "not a textmcp journal": lambda path: run_sql(path, "PRAGMA application_id = 0"),
    "Upgrade textmcp": lambda path: run_sql(path, "PRAGMA user_version = 999"),
    "steps is not a plain table": lambda path: run_sql(
        path, f"DROP TABLE steps; CREATE VIEW steps AS {ENDLESS}"
    ),
    "files is not a plain table": lambda path: run_sql(
        path,
        """DROP TABLE files; CREATE VIRTUAL TABLE files USING rtree(path, mode, data);
        PRAGMA writable_schema = on; UPDATE sqlite_master SET rootpage = 2 WHERE name = 'files'""",
    ),
    "rows is not a plain table": lambda path: run_sql(
        path, "ALTER TABLE rows ADD x AS (zeroblob(1e9))"
    ),
    "past the limit": lambda path: run_sql(path, "UPDATE frames SET cols = 1000000000"),
    "×999 is past": lambda path: run_sql(path, f"UPDATE frames SET row_ids = '{[*range(999)]}'"),
    "a grid of 99999×99999": lambda path: run_sql(
        path,
        """UPDATE events SET data = CAST('{"cols":99999,"rows":99999}' AS BLOB), size = 27
        WHERE kind = 'start'""",
    ),
    "stated size": lambda path: run_sql(path, f"UPDATE events SET data = x'{BOMB}' WHERE seq = 4"),
    "more than a journal can": lambda path: run_sql(path, "UPDATE events SET size = 16000000"),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_a_bad_journal_gets_one_clear_line(path, message, monkeypatch):
    monkeypatch.setattr("textmcp.journal.playback.FREE_SECONDS", 0)
    DAMAGE[message](path)
    before = sorted(path.parent.iterdir())
    run = CliRunner().invoke(cli.textmcp, ["replay", str(path)])
    assert (run.exit_code, run.stdout, run.stderr.count("\n")) == (2, "", 1)
    assert message in run.stderr
    assert sorted(path.parent.iterdir()) == before


COLUMNS = {
    "steps": "tool arguments at_ms seq error frame_id state state_detail route new_errors secrets"
    " extras",
    "frames": "cols row_ids cursor_x title",
    "rows": "text styles widths",
    "events": "at_ms kind size data",
    "meta": "value",
}


@settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=240,
    suppress_health_check=list(HealthCheck),
)
@given(
    st.sampled_from(["1", "2", "2-packed"]),
    st.sampled_from([(table, name) for table, names in COLUMNS.items() for name in names.split()]),
    st.sampled_from(
        [
            -1,
            0,
            2**62,
            1.5,
            "",
            "x",
            "[]",
            "{}",
            "[[]]",
            "[1]",
            '[[0,1,"x"]]',
            "null",
            b"\xff",
            b"[]",
        ]
    ),
)
def test_any_damaged_value_is_read_or_refused(tmp_path, name, column, value):
    path = shutil.copy(FORMATS / f"{name}.db", tmp_path / "journal.db")
    # Format 1 lacks some of the columns.
    with closing(sqlite3.connect(path)) as db, db, suppress(sqlite3.OperationalError):
        db.execute("UPDATE {} SET {} = ?".format(*column), [value])
    try:
        with Journal(path) as journal:
            steps = [pair.step for pair in verify(journal).steps]
    except TextmcpError as error:
        assert error.code == "TX115"
    else:
        assert all(step_line(step) and (not step.frame or header(step)) for step in steps)


def test_reading_changes_nothing(path, tmp_path):
    before = path.read_bytes()
    for words in (["show"], ["replay"], ["diff", path], ["export", "-o", tmp_path / "out/a.html"]):
        assert CliRunner().invoke(cli.textmcp, list(map(str, [*words, path]))).exit_code == 0
    assert path.read_bytes() == before
    assert sorted(file.name for file in tmp_path.iterdir()) == ["journal.db", "out"]
