"""`--junit` and `--report` spare foreign files, and never leave an earlier run's report."""

import resource
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.permissions import without_privileges
from tests.support import TEXTMCP, eventually, textmcp

BOTH = ["test", "--junit", "out/junit.xml", "--report=out/page.html"]
JUNIT, PAGE = Path("out/junit.xml"), Path("out/page.html")
PYTEST_JUNIT = '<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite name="textmcp"/>'


@pytest.fixture(autouse=True)
def green_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("recordings").mkdir()
    Path("recordings/a.steps").write_text('launch command=["sh", "-c", "echo hi; cat"]\n| hi\n')
    assert textmcp(*BOTH).returncode == 0


def junit_totals():
    suite = ElementTree.parse(JUNIT).find("testsuite")
    return [int(suite.get(name)) for name in ("tests", "failures", "errors")]


def test_an_earlier_report_is_replaced():
    Path("recordings/b.steps").write_text("nonsense\n")
    page = PAGE.read_text()
    assert "TX116" not in textmcp(*BOTH).stderr
    assert junit_totals() == [2, 0, 1] and PAGE.read_text() != page


@pytest.mark.parametrize(
    ("target", "edit"),
    [
        (JUNIT, lambda _: "<project/>"),
        (JUNIT, lambda _: f"{PYTEST_JUNIT}</testsuites>"),
        (JUNIT, lambda ours: ours.replace("</testsuites>", '<testsuite name="a"/></testsuites>')),
        (PAGE, lambda _: "<!doctype html>\n<h1>Home</h1>"),
    ],
)
def test_a_foreign_file_is_refused_before_anything_runs(target, edit):
    target.write_text(text := edit(target.read_text()))
    done = textmcp(*BOTH)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert target.read_text() == text
    other = PAGE if target == JUNIT else JUNIT
    assert "TX116" in done.stderr and "TX116" in other.read_text()


@pytest.mark.parametrize("mistake", ["--nonsense", "--jobs=0", "--json=1", "--env=X"])
def test_a_bad_flag_leaves_no_report(mistake):
    assert textmcp("test", mistake, *BOTH[1:]).returncode == 2
    assert not list(Path("out").iterdir())


def test_a_bad_flag_of_diff_leaves_no_page():
    assert textmcp("diff", "only-one.db", "--report", PAGE).returncode == 2
    assert not PAGE.exists()


def test_help_and_the_apps_own_flags_remove_nothing():
    textmcp(*BOTH, "--help")
    textmcp("test", "--", "true", *BOTH[1:])
    assert JUNIT.exists() and PAGE.exists()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_run_that_is_ended_leaves_no_report(number):
    launch = 'launch command=["sh", "-c", "touch began; cat"] in_place=true'
    Path("recordings/b.steps").write_text(f'{launch}\nwait_for "never" timeoutMs=60000\n')
    with subprocess.Popen([TEXTMCP, *BOTH]) as process:
        eventually(Path("began").exists)
        process.send_signal(number)
    assert not list(Path("out").iterdir())


def test_a_page_that_is_too_large_is_gone_and_junit_is_written():
    Path("recordings/b.steps").write_text("nonsense\n")
    limit = PAGE.stat().st_size // 2
    done = subprocess.run(
        [TEXTMCP, *BOTH],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert done.returncode == 2 and "File too large" in done.stderr
    assert list(Path("out").iterdir()) == [JUNIT] and junit_totals()[0] == 2


def test_junit_in_a_read_only_folder_is_emptied_and_the_page_is_written():
    Path("out").chmod(0o555)
    command = [TEXTMCP, "test", "--junit", JUNIT, "--report", "page.html"]
    done = subprocess.run(without_privileges(command), capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (2, "1 passed, 0 failed")
    assert JUNIT.read_text() == "" and "1 passed" in Path("page.html").read_text()


def test_a_linked_report_is_renewed_where_it_lies():
    Path("link.xml").symlink_to(JUNIT)
    textmcp("test", "--nonsense", "--junit", "link.xml")
    assert not JUNIT.exists()
    textmcp("test", "--junit", "link.xml")
    assert Path("link.xml").is_symlink() and junit_totals() == [1, 0, 0]
