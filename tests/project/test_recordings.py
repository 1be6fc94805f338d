import shutil

import pytest

from tests.support import REPOSITORY
from textmcp import TextmcpError
from textmcp.project.recordings import KEPT_SESSIONS, automatic_journal, kept_test


def test_retention_spares_kept_renamed_and_running_journals(tmp_path):
    sessions = tmp_path / "recordings/sessions"
    sessions.mkdir(parents=True)
    old = [sessions / f"20200101-{n:06}-vim.db" for n in range(KEPT_SESSIONS + 10)]
    spared = [sessions / "bug.db", sessions.parent / old[1].name, old[0]]
    for path in (*old, *spared, sessions / f"{old[0].name}-wal"):
        path.touch()
    assert not automatic_journal(tmp_path, "vim").exists()
    assert [path for path in old[1:] if path.exists()] == old[-KEPT_SESSIONS + 1 :]
    assert all(path.exists() for path in spared)
    assert (sessions / ".gitignore").read_text() == "*\n"


@pytest.mark.parametrize(
    ("name", "is_removed"),
    [
        ("20200102-030405-000006-vim.db", True),
        ("20200102-030405-000006-vim-KEEP.db", False),
        ("20200102-030405-000006-bug.db", False),
        ("20200102-030405-vim-KEEP.db", False),
    ],
)
def test_a_journal_is_automatic_only_under_its_apps_name(tmp_path, monkeypatch, name, is_removed):
    monkeypatch.setattr("textmcp.project.recordings.KEPT_SESSIONS", 1)
    path = automatic_journal(tmp_path, "vim").with_name(name)
    shutil.copy(REPOSITORY / "tests/journal/formats/1.db", path)
    automatic_journal(tmp_path, "vim")
    assert path.exists() != is_removed


@pytest.mark.parametrize("name", ["../x", "/etc/x", "a/b", ".", "..", ".hidden", "a\0", "a\n", ""])
def test_a_name_cannot_leave_recordings(tmp_path, name):
    with pytest.raises(TextmcpError, match="TX101"):
        kept_test(tmp_path, name)
