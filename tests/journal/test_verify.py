"""Plain replay passes each journal that a session writes, and no edited one."""

import json
import shutil
import sqlite3
from contextlib import closing
from itertools import product

import pytest
from click.testing import CliRunner

from tests.support import REPOSITORY
from textmcp import Journal, Terminal
from textmcp.cli import textmcp
from textmcp.journal.events import Kind
from textmcp.session.recorder import WholeCharacters
from textmcp.testing.verify import verify


def replay(tmp_path, script, versions):
    path = shutil.copy(REPOSITORY / "tests/journal/formats/1.db", str(tmp_path / "edited.db"))
    with closing(sqlite3.connect(path)) as db:
        db.execute("UPDATE meta SET value = ? WHERE key = 'versions'", [json.dumps(versions)])
        db.executescript(script)
    return CliRunner().invoke(textmcp, ["replay", path])


@pytest.mark.parametrize("versions", [{}, {"textmcp": "0.0.1"}, {"wcwidth": "0.2.14"}])
@pytest.mark.parametrize(
    ("edit", "status"),
    [
        ("text = text", 0),
        ("text = replace(text, 'one', 'uno')", 1),
        ("text = replace(text, 'one', 'o ne')", 1),
        ("text = replace(text, '世', '丗')", 1),
        ("text = replace(text, 'two', 'due')", 1),
    ],
)
def test_no_version_excuses_an_edit(tmp_path, versions, edit, status):
    result = replay(tmp_path, f"UPDATE rows SET {edit}", versions)
    assert (result.exit_code, "do not match" in result.output) == (status, bool(status))


@pytest.mark.parametrize(
    "script",
    [
        "UPDATE steps SET frame_id = NULL",
        """UPDATE events
        SET kind = 'dropped', data = CAST('{"bytes":1}' AS BLOB), size = 11 WHERE seq = 1""",
    ],
)
def test_to_check_nothing_is_no_success(tmp_path, script):
    result = replay(tmp_path, script, {})
    assert (result.exit_code, "no frame that can be checked" in result.stderr) == (2, True)
    assert "match" not in result.stdout


@pytest.mark.parametrize(
    "ending", [r"\303", r"\360\237\215", r"\342\202\303", r"\033[3", r"\033]0;a"]
)
def test_what_an_app_leaves_unfinished_stays_its_own(launch, tmp_path, ending):
    with launch(
        ["sh", "-c", rf"printf '\251ok{ending}'; cat"], journal=tmp_path / "a.db"
    ) as session:
        session.reload()
        session.save("since")
    for path, runs in ((tmp_path / "a.db", 2), (tmp_path / "recordings/since.db", 1)):
        with Journal(path) as journal:
            assert verify(journal).same
            output = b"".join(event.data for event in journal.events() if event.kind == Kind.OUTPUT)
        assert output.count(b"\xa9ok") == runs
        assert runs == 1 or output[: len(output) // 2] == output[len(output) // 2 :]


def test_held_bytes_never_change_the_screen():
    pieces = [b"a", b"\xc3", b"\xa9", b"\xe2\x82", b"\xed\xa0", b"\xf0\x9f\x8d"]
    for chunks in product(pieces, repeat=3):
        live, journaled, characters = Terminal(20, 1), Terminal(20, 1), WholeCharacters()
        for chunk in chunks:
            live.feed(chunk)
            journaled.feed(characters.take(chunk))
            assert journaled.frame() == live.frame(), chunks
