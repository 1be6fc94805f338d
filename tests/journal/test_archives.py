"""A journal in a .zip or .gz is read and written like any other."""

import gzip
import io
import shutil
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.support import REPOSITORY
from textmcp import Journal, TextmcpError
from textmcp.cli import textmcp
from textmcp.journal import archive

ORIGINAL = REPOSITORY / "tests/journal/formats/1.db"
CONTENT = ORIGINAL.read_bytes()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "scratch"))
    monkeypatch.chdir(tmp_path)
    yield
    assert not list((tmp_path / "scratch").iterdir())


def run(*words):
    result = CliRunner().invoke(textmcp, list(map(str, words)))
    assert result.exit_code == 0, result.output
    return result.output


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as entries:
        for name, content in files.items():
            entries.writestr(name, content)
    return buffer.getvalue()


def test_an_exported_zip_holds_one_private_journal():
    run("export", ORIGINAL, "-o", "bug.zip")
    with zipfile.ZipFile("bug.zip") as entries:
        assert entries.namelist() == ["bug.db"]
        assert run("show", entries.extract("bug.db")) == run("show", ORIGINAL)
    assert Path("bug.zip").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["bug.zip", "bug.db.gz"])
def test_every_command_reads_one_and_an_update_keeps_its_form(name, launch):
    with launch(["cat"], journal="bug.db") as session:
        session.type("pears")
    run("export", "bug.db", "-o", name)
    magic = Path(name).read_bytes()[:2]
    for line in ("show", "replay", "diff bug.db", "export -o a.md", "play --speed 999", "test -y"):
        run(*line.split(), name)
    run("replay", "--live", "--update", "--yes", name, "--", "sh", "-c", "echo plums; cat")
    assert "plums" in run("show", name, "--step", "1")
    assert Path(name).read_bytes()[:2] == magic


@pytest.mark.parametrize(
    "files",
    [
        {"bug": CONTENT},
        {"../../bug.db": CONTENT},
        {"bug/": "", "bug/A.DB": CONTENT, "bug/notes.txt": "x", "__MACOSX/bug/._A.DB": "x"},
    ],
)
def test_a_zip_as_people_make_it(files):
    Path("bug.zip").write_bytes(zipped(files))
    assert run("show", "bug.zip") == run("show", ORIGINAL)


def test_a_zip_with_other_files_is_not_rewritten():
    Path("bug.zip").write_bytes(before := zipped({"bug.db": CONTENT, "bug.db.txt": "notes"}))
    with pytest.raises(TextmcpError, match="other files"), archive.revising(Path("bug.zip")) as new:
        shutil.copy(ORIGINAL, new)
    assert Path("bug.zip").read_bytes() == before


REFUSED = [
    ("holds 2 journals", zipped({"a.db": CONTENT, "b.db": CONTENT})),
    ("holds no journal", zipped({"a.txt": "x", "b.txt": "x"})),
    ("holds no journal", gzip.compress(bytes(200_000))),
    ("not an SQLite file", zipped({"a.zip": zipped({"a.db": CONTENT})})),
    ("rare method", zipped({"a.db": CONTENT}, zipfile.ZIP_BZIP2)),
    ("is damaged", zipped({"a.db": CONTENT})[:-30]),
    ("is damaged", gzip.compress(CONTENT)[:-30]),
    ("more than the limit", zipped({"a.db": CONTENT + bytes(200_000)})),
    ("more than the limit", gzip.compress(CONTENT + bytes(200_000))),
]


@pytest.mark.parametrize(("cause", "content"), REFUSED, ids=[cause for cause, _ in REFUSED])
def test_a_bad_archive_is_refused_with_its_cause(monkeypatch, cause, content):
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 100_000)
    Path("bug").write_bytes(content)
    with pytest.raises(TextmcpError, match=f"TX115 bug .*{cause}"):
        Journal("bug")
