"""No journal is lost to saves, kills, moves or readers, in any order."""

import random
import shutil
import sqlite3
from contextlib import closing
from itertools import count

import pytest
from click.testing import CliRunner

from tests.journal.writers import Writer
from textmcp import Journal, TextmcpError
from textmcp.cli import textmcp
from textmcp.project.recordings import automatic_journal
from textmcp.testing.verify import verify


def typed_in(path):
    with Journal(path) as journal:
        assert verify(journal).same
        return [step.arguments["text"] for step in journal.steps() if step.tool == "type"]


class Model:
    """Tracks what each file in recordings/ must hold. Each public method is one random move."""

    def __init__(self, root, seed, start):
        self._root, self._random, self._start = root, random.Random(seed), start
        self._folder, self._numbers = root / "recordings", count()
        self._files = {}  # This has what was typed, by path.
        self._writers = {}  # This has what was typed, by running session.
        self._holders = {}  # This has the running session of each path.

    def _name(self):
        return self._folder / f"{self._random.choice('abcd')}.db"

    def _writer(self):
        while not self._writers:
            self.start()
        return self._random.choice(list(self._writers))

    def _file(self):
        while not self._files:
            self.type()
        return self._random.choice(list(self._files))

    def _called(self, writer):
        """Check after a call that the writer's journal is whole, and has displaced no other."""
        assert writer.path not in self._files or self._holders.get(writer.path) is writer
        self._files[writer.path], self._holders[writer.path] = list(self._writers[writer]), writer

    def _ended(self, writer):
        writer.kill()
        del self._writers[writer]
        self._holders = {path: each for path, each in self._holders.items() if each is not writer}

    def _forget(self, path):
        self._holders.pop(path, None)
        return self._files.pop(path)

    def _check(self):
        assert {path: typed_in(path) for path in self._folder.glob("*.db")} == self._files
        assert not list(self._folder.glob(".*"))

    def start(self):
        path = self._name()
        path = self._folder / f"new{next(self._numbers)}.db" if path in self._files else path
        writer = self._start(path)
        self._writers[writer] = []
        self._called(writer)

    def type(self):
        writer, text = self._writer(), f"{next(self._numbers)} "
        was_lost = writer not in self._holders.values()
        reply = writer.call("type", text)
        assert "no longer journaled" not in reply
        assert "written again" in reply or not was_lost
        self._writers[writer].append(text)
        self._called(writer)

    def save(self):
        writer, path, overwrite = self._writer(), self._name(), self._random.random() < 0.7
        reply = writer.call("save", path.stem, overwrite=overwrite)
        if "Saved" in reply:
            assert path not in self._holders and (overwrite or path not in self._files)
            self._files[path] = list(self._writers[writer])
        else:
            assert "TX116" in reply
            is_running = path in self._holders or path == writer.path
            assert is_running or (path in self._files and not overwrite)
        self._called(writer)

    def kill(self):
        self._ended(self._writer())

    def close(self):
        writer = self._writer()
        writer.call("close")
        self._called(writer)
        self._ended(writer)

    def move(self):
        path, target = self._file(), self._folder / f"moved{next(self._numbers)}.db"
        self._files[path.rename(target)] = self._forget(path)

    def remove(self):
        path = self._file()
        path.unlink()
        self._forget(path)

    def remove_logs(self):
        for path in self._folder.glob("*.db-*"):
            path.unlink()

    def clean(self):
        shutil.rmtree(self._folder, ignore_errors=True)
        self._files, self._holders = {}, {}

    def query(self):
        """Read a journal as the sqlite3 shell does, which tidies up if it thinks it is alone."""
        path = self._file()
        had_log = path.with_suffix(".db-wal").exists()
        with closing(sqlite3.connect(path)) as db:
            (typed,) = db.execute("SELECT count(*) FROM steps WHERE tool = 'type'").fetchone()
        assert typed == len(self._files[path])
        if had_log and path in self._holders:
            assert path.with_suffix(".db-wal").exists()

    def copy_in_its_process(self):
        writer = self._writer()
        if writer in self._holders.values():
            copy = self._folder / f"copy{next(self._numbers)}.db"
            writer.call("copy", copy)
            self._files[copy] = list(self._writers[writer])

    def export(self):
        source, target = self._file(), self._name()
        words = ["export", str(source), "-o", str(target), "--overwrite"]
        is_allowed = source != target and target not in self._holders
        assert CliRunner().invoke(textmcp, words).exit_code == (0 if is_allowed else 2)
        if is_allowed:
            self._files[target] = self._files[source]


MOVES = [name for name in vars(Model) if name[0] != "_"] + ["type", "save", "query"] * 2


@pytest.fixture
def start(tmp_path):
    writers = []

    def start(journal):
        writers.append(Writer(tmp_path, journal))
        return writers[-1]

    yield start
    for writer in writers:
        writer.kill()


@pytest.mark.parametrize("seed", range(3))
def test_each_file_holds_what_the_model_says(tmp_path, start, seed):
    model = Model(tmp_path, seed, start)
    for move in random.Random(seed).choices(MOVES, k=50):
        print(move)
        getattr(model, move)()
        model._check()


def test_of_three_that_save_one_name_at_once_one_succeeds(tmp_path, start):
    writers = {text: start(tmp_path / f"{text}.db") for text in "abc"}
    for text, writer in writers.items():
        writer.call("type", text)
    for writer in writers.values():
        writer.ask("save", "same")
    replies = {text: writer.answer() for text, writer in writers.items()}
    assert sum("exists" in reply for reply in replies.values()) == 2
    assert "Saved" in replies[typed_in(tmp_path / "recordings/same.db")[0]]


@pytest.mark.parametrize("how", ["save", "update", "copy"])
def test_a_killed_sessions_log_is_not_read_into_its_successor(tmp_path, start, launch, how):
    path = tmp_path / "recordings/a.db"
    writer = start(path)
    writer.call("type", "old")
    writer.kill()
    if how == "update":
        words = ["test", "--update", "--yes", str(path), "--", "sh", "-c", "echo new; cat"]
        assert CliRunner().invoke(textmcp, words).exit_code == 0
    else:
        with launch(["cat"], journal=tmp_path / "b.db") as session:
            session.type("new")
            if how == "save":
                session.save("a", overwrite=True)
        if how == "copy":
            shutil.copy(tmp_path / "b.db", path)
    assert path.with_suffix(".db-wal").exists() == (how == "copy")
    with Journal(path) as journal:
        assert "new" in journal.step(1).frame.text


def test_an_automatic_journal_comes_back_ignored_by_git(tmp_path, launch):
    session = launch(["cat"], journal=automatic_journal(tmp_path, "cat"))
    session.type("a")
    shutil.rmtree(tmp_path / "recordings")
    assert "written again" in session.type("b").text
    assert "journal:" not in session.type("c").text
    assert typed_in(session.journal) == ["a", "b", "c"]
    assert (tmp_path / "recordings/sessions/.gitignore").read_text() == "*\n"


def test_a_journal_that_cannot_come_back_yet_loses_nothing(tmp_path, launch):
    session = launch(["cat"], journal=tmp_path / "out/a.db")
    shutil.rmtree(tmp_path / "out")
    (tmp_path / "out").touch()
    assert "Cannot write" in session.type("a").text
    session.save("kept")
    (tmp_path / "out").unlink()
    session.mark("a reply without a header leaves the notice to the next")
    assert "written again" in session.type("b").text
    assert typed_in(tmp_path / "recordings/kept.db") == ["a"]
    assert typed_in(session.journal) == ["a", "b"]


@pytest.mark.parametrize("option", ["root", "fixture", "journal"])
@pytest.mark.parametrize("length", [253, 300])
def test_a_name_that_is_too_long_is_an_error_and_leaves_nothing(tmp_path, launch, option, length):
    with pytest.raises(TextmcpError):
        launch(["cat"], **{option: tmp_path / ("n" * length)})
    assert not list(tmp_path.iterdir())
