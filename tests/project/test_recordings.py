import shutil

import pytest

from tests.support import REPOSITORY, furnish
from textmcp import Session, TextmcpError
from textmcp.project.recordings import (
    KEPT_SESSIONS,
    automatic_journal,
    failure_journal,
    saved_test_path,
    saved_tests,
)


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
def test_a_journal_is_automatic_only_under_its_apps_name(tmp_path, name, is_removed):
    path = automatic_journal(tmp_path, "vim").with_name(name)
    shutil.copy(REPOSITORY / "tests/journal/formats/1.db", path)
    furnish(path.parent, {f"20210101-{n:06}-vim.db": "" for n in range(KEPT_SESSIONS)})
    automatic_journal(tmp_path, "vim")
    assert path.exists() != is_removed


@pytest.mark.parametrize("name", ["../x", "/etc/x", "a/b", ".", "..", ".hidden", "a\0", "a\n", ""])
def test_a_name_cannot_leave_recordings(tmp_path, name):
    with pytest.raises(TextmcpError, match="TX101"):
        saved_test_path(tmp_path, name)


def test_subfolders_hold_tests_but_automatic_ones_and_fixtures_do_not(tmp_path):
    folder = tmp_path / "recordings"
    config = 'fixture = "recordings/shop"\n[profiles.demo]\nhome = "{root}/recordings/homes/demo"'
    (tmp_path / "textmcp.toml").write_text(config)
    tests = {
        "a.steps": 'launch ["sh", "home=\\"recordings/admin\\""] # home="recordings/admin"',
        "admin/a.db": "",
        "admin/sessions/a.steps": 'launch fixture="recordings/accounts"',
        "own/a.steps": 'launch fixture="recordings/own"',
    }
    others = ["sessions", "failures", "a.files/x", "shop/x", "homes/demo", "accounts", "own", "old"]
    furnish(folder, tests | {f"{name}/data.db": "" for name in others})
    (folder / "admin/again").symlink_to(folder)
    Session.launch(["cat"], root=tmp_path, fixture=folder / "old", journal=folder / "b.db").close()
    assert saved_tests(folder) == sorted(folder / name for name in [*tests, "b.db"])
    assert saved_tests(tmp_path) == []


def test_each_test_has_a_failure_journal_of_its_own(tmp_path):
    root = tmp_path / "project"
    plain = {
        "recordings/a.db": "a.db",
        "recordings/a.steps": "a.steps.db",
        "recordings/admin.a.steps": "admin.a.db",
        "recordings/admin/b.steps": "admin.b.db",
        "recordings/admin/c.db": "admin.c.db",
        "checks/a.steps": "checks.a.db",
        "b.steps": "b.db",
    }
    namesakes = ["recordings/admin/a.db", "recordings/admin/a.steps", "a.steps", "admin/b.steps"]
    tests = [*plain, *namesakes, "../a.steps", "../other/a.steps"]
    furnish(root, dict.fromkeys(tests, ""))
    names = {test: failure_journal(root, root / test).name for test in tests}
    assert len(set(names.values())) == len(tests)
    assert plain.items() <= names.items()
