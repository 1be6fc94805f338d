"""Throw-away folders go when their owner does, however it ends, and nothing else goes with them."""

import os
import re
import signal
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pytest

from tests.permissions import without_privileges
from tests.support import TEXTMCP, eventually, is_alive, python
from textmcp.core.scratch_folders import SCRATCH_FOLDER, scratch_folder

IMPORTS = "import os, sys\nfrom textmcp.core.scratch_folders import scratch_folder\n"


@pytest.fixture(autouse=True)
def place(tmp_path, monkeypatch):
    """Stand in for the temporary folder, with a path that is short enough for a socket.

    It asks for `tmp_path` so that pytest has chosen its own folder before the change.
    """
    with TemporaryDirectory(dir="/tmp") as place:
        monkeypatch.setenv("TMPDIR", place)
        monkeypatch.setattr("tempfile.tempdir", place)
        yield Path(place).resolve()


@contextmanager
def owner():
    """Yield a process that holds a folder until its input ends, and that folder's path."""
    source = f"{IMPORTS}with scratch_folder() as f: print(f, flush=True); sys.stdin.read()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(python(source), **pipes) as process:
        yield process, process.stdout.readline().strip()


def make_one():
    with scratch_folder():
        pass


def test_a_folder_is_empty_private_and_matched_by_the_mask(place):
    with scratch_folder() as folder:
        assert (list(folder.iterdir()), folder.stat().st_mode & 0o777) == ([], 0o700)
        assert re.fullmatch(SCRATCH_FOLDER, folder.name)
    assert not list(place.iterdir())


def test_a_killed_owners_folder_goes_and_a_live_ones_stays(place):
    with owner() as (_, live), owner() as (process, abandoned), scratch_folder() as own:
        process.kill()
        process.wait()
        make_one()
        assert {str(path) for path in place.iterdir() if path.is_dir()} == {live, str(own)}
        assert abandoned not in (live, "")
    assert not list(place.iterdir())


def test_a_folder_that_is_only_named_like_ours_stays(place):
    (mine := place / "textmcp-20240101").mkdir(0o700)
    make_one()
    assert list(place.iterdir()) == [mine]


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("ending", ["", ".scratch-lock"])
def test_another_users_folder_stays(ending):
    with owner() as (process, folder):
        process.kill()
    os.chown(folder + ending, 65534, 65534)
    make_one()
    assert os.path.lexists(folder)


@pytest.mark.parametrize(
    "deed",
    [
        "mkdir -p a/b/c; touch a/b/c/d; ln -s $1 a/b/link; chmod 0 a/b/c; chmod 555 a/b a .",
        "rmdir $PWD",
        "rmdir $PWD; ln -s $1 $PWD",
    ],
)
def test_removal_copes_with_what_an_app_does_and_follows_no_link(tmp_path, place, deed):
    (mine := tmp_path / "mine").mkdir()
    (mine / "note").touch()
    mine.chmod(0o555)
    source = f"""{IMPORTS}import subprocess
with scratch_folder() as folder:
    subprocess.run(["sh", "-ec", {deed!r}, "sh", {str(mine)!r}], cwd=folder, check=True)"""
    subprocess.run(without_privileges(python(source)), check=True)
    assert not list(place.iterdir())
    assert (mine / "note").exists() and mine.stat().st_mode & 0o777 == 0o555


def test_a_forked_child_leaves_its_parents_folder(place):
    source = f"""{IMPORTS}
with scratch_folder() as folder:
    if not os.fork():
        sys.exit()
    os.wait()
    with scratch_folder():
        assert folder.is_dir()"""
    subprocess.run(python(source), check=True)
    assert not list(place.iterdir())


def test_processes_at_once_never_take_each_others_folders(place):
    source = f"""{IMPORTS}
for _ in range(500):
    with scratch_folder() as folder:
        (folder / "file").touch()
        assert os.path.exists(f"{{folder}}.scratch-lock")"""
    with ExitStack() as running:
        processes = [running.enter_context(subprocess.Popen(python(source))) for _ in range(4)]
    assert [process.returncode for process in processes] == [0] * 4
    assert not list(place.iterdir())


def test_the_next_run_clears_up_after_a_killed_suite(tmp_path, place):
    launch = 'launch command=["cat"]\n'
    for name in "ab":
        (tmp_path / f"{name}.steps").write_text(f'{launch}wait_for "never" timeoutMs=60000\n')
    (tmp_path / "quick.steps").write_text(f'{launch}type "hi"\n| hi\n')
    command = [TEXTMCP, "test", "-j", "2", "--yes", "a.steps", "b.steps"]
    with psutil.Popen(command, cwd=tmp_path, start_new_session=True) as suite:
        eventually(lambda: [each.name() for each in suite.children(True)].count("cat") == 2)
        processes = suite.children(recursive=True)
        os.killpg(suite.pid, signal.SIGKILL)
    eventually(lambda: not any(map(is_alive, processes)))
    assert list(place.iterdir())
    subprocess.run([TEXTMCP, "test", "--yes", "quick.steps"], cwd=tmp_path, check=True)
    assert not list(place.iterdir())
