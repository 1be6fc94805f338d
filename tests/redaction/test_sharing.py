"""What is exported to be shared holds no secret and no home's path, and says so truthfully."""

import gzip
import sys
import zipfile

import pytest

from tests.redaction.checks import SECRET, assert_clean, everything_in
from tests.support import python, textmcp
from textmcp import Journal
from textmcp.journal.events import Kind
from textmcp.project import launch as launch_module
from textmcp.redaction.shareable_copy import redacted_copy
from textmcp.session import recorder
from textmcp.testing.verify import verify

NAME = "zelda"
APP = """
import json
from pathlib import Path
print(Path.home())
print(Path(input()).is_relative_to(Path.home()), Path(input()).is_relative_to(Path.home()))
"""
ESCAPED = 'print(json.dumps(str(Path.home())).replace("/", r"\\/"))\n'


@pytest.fixture
def home(tmp_path_factory, monkeypatch):
    (home := tmp_path_factory.mktemp("users") / NAME).mkdir()
    monkeypatch.setenv("HOME", str(home))
    return home


@pytest.fixture
def disguised():
    """Make the app show its home wrapped and escaped too, which another run would not match."""
    return True


@pytest.fixture
def crash(launch, tmp_path, home, disguised):
    """Record a journal with the home in its command, its keys, its screens and its logs."""
    (home / "shop.py").write_text(APP + ESCAPED * disguised + "1 / 0")
    command = [sys.executable, str(home / "shop.py")]
    session = launch(command, journal=tmp_path / "bug.db", cols=40 if disguised else 250)
    session.type(f"{home}/note\n")
    assert "exited 1" in session.paste(f"{home}/note\n").text
    session.close()
    return tmp_path / "bug.db"


def exported(source, name, *options):
    run = textmcp("export", source, "-o", target := source.with_name(name), *options)
    assert run.returncode == 0, run.stderr
    return target, run.stdout


@pytest.mark.parametrize("ending", ["html", "md", "cast", "svg", "steps", "zip", "gz", "db"])
def test_no_format_has_the_home(crash, ending):
    target, report = exported(crash, f"shared.{ending}")
    assert "Redacted in " in report
    assert NAME not in report
    if ending == "zip":
        with zipfile.ZipFile(target) as archive:
            data = b"".join(map(archive.read, archive.namelist()))
    else:
        data = gzip.decompress(target.read_bytes()) if ending == "gz" else target.read_bytes()
    assert NAME.encode() not in data
    assert ending == "html" or "✱".encode() in data or b"\\u2731" in data


@pytest.mark.parametrize("disguised", [False])
def test_the_copy_verifies_and_runs_without_a_variable(crash, tmp_path):
    copy, _ = exported(crash, "shared.db")
    assert NAME not in everything_in(copy)
    with Journal(copy) as journal:
        assert verify(journal).same
        assert not journal.meta.get("redacted")
        assert journal.step(2).arguments["text"].lstrip("✱") == "/note\n"
    run = textmcp("replay", copy, "--live", "--yes", cwd=tmp_path)
    assert run.returncode == 0, run.stdout + run.stderr


@pytest.mark.parametrize("disguised", [False])
def test_a_test_passes_without_the_home(crash, tmp_path):
    run = textmcp("test", exported(crash, "shared.steps")[0], "--yes", cwd=tmp_path)
    assert run.returncode == 0, run.stdout + run.stderr


def test_the_homes_that_a_journal_names_go_as_on_the_screen(tmp_path, launch, monkeypatch):
    paths = {"home": ["/home/zelda b", "/"], "project": ["/home/zelda b/shop"]}
    monkeypatch.setattr(recorder, "provenance", lambda: {"shown_paths": paths})
    source = "print('/home/zelda b/shop', '/home/zelda bee', sep='\\n')"
    launch(python(source), journal=tmp_path / "bug.db").close()
    with Journal(exported(tmp_path / "bug.db", "shared.db")[0]) as journal:
        shown = "✱✱✱✱✱✱✱✱✱✱✱ ✱"
        assert journal.meta["shown_paths"] == {"home": [shown, "/"], "project": [f"{shown}/shop"]}
        assert journal.step(-1).frame.text == f"{shown}/shop\n/home/zelda bee"


def test_secrets_that_an_older_release_stored(launch, tmp_path, monkeypatch):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/.netrc").write_text(f"machine a login ann password {SECRET[::-1]}\n")
    command = ["sh", "-c", 'echo "$@"; cat .netrc', "sh", "--token", SECRET, "--max-tokens", "4096"]
    with monkeypatch.context() as older:
        older.setattr(launch_module, "learn_launch", lambda *_, **__: None)
        older.setattr(recorder, "redact_file", lambda file, _: file)
        launch(command, journal=(path := tmp_path / "old.db"), fixture=tmp_path / "shop").close()
    assert SECRET in everything_in(path)
    copy, report = exported(path, "shared.db")
    assert "Redacted in 1 fixture file, 1 launch setting, " in report
    assert f"--token {'✱' * 12} --max-tokens 4096" in report
    page = exported(path, "shared.md")[0].read_text()
    for secret in (SECRET, SECRET[::-1]):
        assert_clean(copy, secret)
        assert secret not in page
    assert "redacted already" in exported(copy, "again.db")[1]


def test_a_journal_without_secrets_is_copied_as_it_is(launch, tmp_path):
    launch(["echo", "pears"], journal=tmp_path / "plain.db").close()
    with Journal(tmp_path / "plain.db") as journal:
        report = redacted_copy(journal, tmp_path / "copy.db", [])
        output = [event for event in journal.events() if event.kind == Kind.OUTPUT]
    assert report.summary == "Found nothing to redact."
    with Journal(tmp_path / "copy.db") as copy:
        assert [event for event in copy.events() if event.kind == Kind.OUTPUT] == output
