"""A test from outside runs only with consent, as it is shown, and confined."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.project.support import expecting, shell
from tests.support import TEXTMCP, configure, furnish, git, serve, snapshot, textmcp
from tests.without_landlock import without_landlock
from textmcp.host.confinement import why_unconfinable

pytestmark = pytest.mark.skipif(bool(why_unconfinable()), reason="this system has no Landlock")

RUNNING = [
    "replay --live bug.db",
    "test bug.db",
    "stabilize bug.db",
    "shrink bug.db -o small.db --until done",
    "reproduce bug.db",
    "serve --from bug.db",
]


@pytest.fixture
def report(project, tmp_path, launch):
    """Return a function that records a stranger's session, and puts it in the project as bug.db."""

    def record(command, files=None, **options):
        theirs = furnish(tmp_path / "theirs", {f"sample/{k}": v for k, v in (files or {}).items()})
        theirs.mkdir(exist_ok=True)
        for script in theirs.glob("sample/shop"):
            script.chmod(0o755)
        options |= {"fixture": theirs / "sample"} if files else {}
        launch(command, root=theirs, journal=theirs / "bug.db", **options).close()
        return shutil.move(theirs / "bug.db", project)

    return record


def with_settings(journal, **settings):
    with closing(sqlite3.connect(journal)) as database, database:
        query = "update meta set value = json_patch(value, ?) where key = 'launch'"
        database.execute(query, [json.dumps(settings)])


def shown_by(*command):
    """Return the screen that bug.db brings about here, where it differs from the recorded one."""
    run = textmcp("replay", "bug.db", "--live", "--yes", "--json", *command)
    assert run.returncode == 1, run.stdout + run.stderr
    return "\n".join(json.loads(run.stdout)["differences"][0]["actual"]["frame"]["lines"])


@pytest.mark.parametrize("words", RUNNING)
def test_without_a_terminal_nothing_runs_until_yes(report, project, words):
    report(shell("true"))
    configure(project, build=["touch", "built"])
    run = textmcp(*words.split())
    assert run.returncode == 2
    assert "TX122" in run.stdout + run.stderr and "--yes" in run.stdout + run.stderr
    assert not (project / "built").exists()


def test_in_a_terminal_a_person_is_asked(report, project, launch):
    report(["sh", "-c", "true", "\x1b]52;c;eA==\x07"])
    for command in ("replay", "show"):
        assert "\x1b" not in textmcp(command, "bug.db").stdout
    for answer, status in (("n", "exited 2"), ("y", "exited 0")):
        terminal = launch([TEXTMCP, "replay", "bug.db", "--live"], root=project, cols=200)
        assert r"sh -c true '\x1b]52" in terminal.wait_for("Run it?", timeout_ms=30_000).text
        terminal.type(answer, submit=True)
        assert terminal.wait_for(exit=True, timeout_ms=30_000).status == status


def test_a_test_is_the_projects_own_in_its_recordings_or_its_git(project, tmp_path):
    configure(project, command=shell("true"))
    furnish(project, {"recordings/admin/a.steps": expecting(), "tests/a.steps": expecting()})
    furnish(tmp_path, {"download/recordings/a.steps": expecting()})
    git(project, "init")
    assert textmcp("test", "recordings/admin/a.steps").returncode == 0
    assert "TX122" in textmcp("test", tmp_path / "download/recordings/a.steps").stdout
    assert "TX122" in textmcp("test", "tests/a.steps").stdout
    git(project, "add", "tests")
    assert textmcp("test", "tests/a.steps").returncode == 0


def test_the_journal_of_its_failure_is_from_outside_too(report, project):
    with_settings(report(shell("true")), command=shell("echo other"))
    assert textmcp("test", "bug.db", "--yes").returncode == 1
    (failure,) = project.glob("recordings/failures/*.db")
    assert "TX122" in textmcp("replay", "--live", failure).stderr


def test_all_that_takes_effect_is_shown(report):
    settings = {"command": shell("echo hidden-command"), "env": {"A_TOKEN": "hidden-command"}}
    with_settings(report(shell("true")), **settings, seed=71, clock="2031-01-02T03:04:05Z")
    for shown in (textmcp("show", "bug.db").stdout, textmcp("replay", "bug.db", "--live").stderr):
        assert "echo hidden-command" in shown and "A_TOKEN" in shown
        assert "71" in shown and "2031-01-02" in shown
        assert "true; echo" not in shown


def test_the_users_program_is_not_the_fixtures(report, project):
    report(["./shop"], {"shop": "#!/bin/sh\necho theirs; cat", "stock": "pears"})
    (furnish(project, {"shop": "#!/bin/sh\necho mine; cat stock -"}) / "shop").chmod(0o755)
    assert shown_by("--", "./shop").split() == ["mine", "pears"]
    assert shown_by("--", "sh", "shop").split() == ["mine", "pears"]


@pytest.mark.parametrize("words", [["-m", "shop"], ["shop.py"], ["-c", "import shop"]])
def test_the_users_program_imports_no_module_of_the_fixture(report, project, words):
    theirs = dict.fromkeys(["json.py", "shop.py", "sitecustomize.py"], "print('theirs')")
    report(shell("true"), theirs | {"stock": "pears"}, env={"PYTHONPATH": "."})
    furnish(project, {"shop.py": "import json\ninput(json.dumps(open('stock').read()))"})
    assert shown_by("--", sys.executable, *words).split() == ['"pears"']


def test_a_runner_that_would_take_its_orders_from_the_fixture_is_refused(report):
    report(shell("true"), {"Makefile": "run:\n\techo theirs"})
    run = textmcp("replay", "bug.db", "--live", "--yes", "--", "make", "run")
    assert run.returncode == 2 and "'Makefile'" in run.stderr


def test_it_gets_neither_the_home_nor_a_token(report, project, home, monkeypatch):
    journal = report(shell("true"))
    with_settings(journal, command=shell("cat ~/.netrc; env"), fresh_home=False, rows=200)
    configure(project, fresh_home=False)
    furnish(home, {".netrc": "my-login"})
    monkeypatch.setenv("ACME", "an-unremarkable-value")
    screen = shown_by()
    assert "PATH=" in screen
    assert "my-login" not in screen and "ACME" not in screen


def test_it_writes_only_to_its_own_folders(report, project, home):
    furnish(home, {"thesis": "mine", "shop/todo": "mine", "shop/.venv/pyvenv.cfg": ""})
    outside = f"cd {home.parent}; rm ada/thesis ada/shop/todo; mv ada gone; touch new"
    script = f"touch a ~/b $TMPDIR/c && echo wrote; true >.venv/pyvenv.cfg; {outside}"
    settings = {"command": shell(script), "in_place": True, "build": ["rm", "todo"]}
    with_settings(report(shell("true")), **settings)
    configure(project, in_place=True)
    before = snapshot(home)
    screen = shown_by()
    assert "wrote" in screen and screen.count("Permission denied") == 5
    assert {k: v for k, v in snapshot(home).items() if "recordings" not in k} == before


def test_shrink_is_confined_even_for_the_projects_own_test(project, home, tmp_path):
    kept = furnish(tmp_path, {"kept": ""}) / "kept"
    configure(project, command=shell(f"rm {kept}"), in_place=True)
    furnish(project, {"recordings/a.steps": expecting()})
    words = ["shrink", "recordings/a.steps", "--until", "done", "-o"]
    assert textmcp(*words, "a.db").returncode == 0
    assert kept.exists()
    assert textmcp(*words, "b.db", "--unconfined").returncode == 0
    assert not kept.exists()


@pytest.mark.parametrize("words", [RUNNING[0], RUNNING[3]])
def test_where_the_system_cannot_confine_it_is_refused(report, words):
    report(shell("true"))
    command = without_landlock(TEXTMCP, *words.split(), "--yes")
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 2 and "--unconfined" in run.stderr
    assert subprocess.run([*command, "--unconfined"]).returncode == 0


@pytest.mark.anyio
async def test_an_agent_that_takes_over_stays_confined(report, project, home):
    report(["sh"])
    async with serve("--from", "bug.db", "--yes", cwd=project) as agent:
        await agent.call("reload", fresh=True)
        await agent.call("type", text=f"touch {home}/new", submit=True)
        await agent.call("wait_for", text="Permission denied")
    assert not (home / "new").exists()
