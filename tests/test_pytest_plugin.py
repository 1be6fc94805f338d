"""These tests run pytest itself in a small project, to try the plugin."""

import json
import subprocess
import sys

import pytest

from textmcp import Journal, Session

GREETER = 'read -r name; echo "$(cat greeting) $name"'


def run_pytest(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *arguments]
    # Other plugins only slow the run down.
    command += ["-p", "no:hypothesispytest", "-p", "no:anyio"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return result.returncode, result.stdout + result.stderr


@pytest.fixture
def project(tmp_path):
    (tmp_path / "pytest.ini").write_text(
        "[pytest]\ntestpaths = tests\ntextmcp_recordings = recordings\n"
    )
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/test_plain.py").write_text("def test_plain(): pass\n")
    (tmp_path / "greeting").write_text("Hello")
    for name in ("ada", "bob"):
        journal = tmp_path / f"recordings/{name}.db"
        with Session.launch(["sh", "-c", GREETER], root=tmp_path, journal=journal) as session:
            session.type(name, submit=True)
    return tmp_path


def test_journals_beside_the_testpaths_run_under_xdist(project):
    status, output = run_pytest(project, "-v", "-n", "2")

    assert status == 0, output
    assert "3 passed" in output
    assert "PASSED recordings/ada.db::replay" in output
    assert "2 textmcp tests ran: sh -c" in output


def test_a_difference_fails_readably_until_it_is_updated(project):
    (project / "greeting").write_text("Howdy")
    (project / "recordings/bob.db").write_text("not a journal")
    (project / "recordings/cy.steps").write_text(
        f'launch {json.dumps(["sh", "-c", GREETER])}\ntype "cy" submit=true\n| cy\n| Hello cy\n'
    )

    status, output = run_pytest(project, "recordings")
    assert status == 1
    assert 'Step 1: type "ada"' in output
    assert "Hello ada │ Howdy ada" in output
    assert "recordings/cy.steps:4: differs at step 1" in output
    assert "TX115" in output
    assert "Traceback" not in output and ".py" not in output
    assert (project / "recordings/failures/ada.db").exists()

    (project / "recordings/bob.db").unlink()
    status, output = run_pytest(project, "--textmcp-update")
    assert status == 0, output
    assert "recordings/ada.db: updated" in output
    assert "-| Hello cy\n+| Howdy cy" in output
    with Journal(project / "recordings/ada.db") as journal:
        assert "Howdy ada" in journal.step(1).frame.text


def test_an_empty_folder_is_an_error_only_where_it_is_collected(project):
    for journal in project.glob("recordings/*.db"):
        journal.unlink()

    status, output = run_pytest(project)
    assert status == pytest.ExitCode.USAGE_ERROR
    assert "there is no journal" in output
    assert run_pytest(project, "tests")[0] == 0


def test_the_fixture_keeps_the_journals_of_failures_only(project):
    (project / "tests/test_app.py").write_text(
        """
import pytest

@pytest.fixture
def shell(textmcp):
    return textmcp.launch(["sh", "-c", "cat greeting -"], cols=40)

def test_passes(shell):
    assert shell.read_frame().frame.text == "Hello"

def test_fails(shell, textmcp):
    textmcp.launch("cat")
    assert "Bye" in shell.type("x").text

@pytest.fixture
def untidy(shell):
    yield
    raise RuntimeError

def test_teardown(untidy): pass
"""
    )
    failures = project / "recordings/failures"
    failures.mkdir()
    (failures / "tests-test_app-test_passes.db").write_text("of an earlier failure")

    _, output = run_pytest(project / "tests", "test_app.py")

    assert "1 failed, 2 passed, 1 error" in output
    kept = sorted(path.name for path in failures.glob("*.db*"))
    assert kept == [f"tests-test_app-test_{end}.db" for end in ("fails.2", "fails", "teardown")]
    assert all(f"recordings/failures/{name}" in output for name in kept)
    with Journal(failures / kept[1]) as journal:
        assert [step.tool for step in journal.steps()] == ["launch", "type", "end"]


def test_it_costs_nothing_in_a_project_that_does_not_use_it(project):
    (project / "pytest.ini").write_text("[pytest]\n")
    (project / "conftest.py").write_text(
        """
import sys

def pytest_unconfigure():
    print(sorted(name for name in sys.modules if name.startswith("textmcp")))
"""
    )
    status, output = run_pytest(project)

    assert status == 0
    assert "collected 1 item" in output
    assert "['textmcp', 'textmcp.pytest_plugin']" in output


def test_subfolders_are_collected_but_not_fixtures_or_failures(project):
    for name in ("admin", "build", "failures", "ada.files"):
        (project / "recordings" / name).mkdir()
        (project / "recordings" / name / "a.steps").write_text('launch ["echo", "hi"]\n| ho\n')

    status, output = run_pytest(project)

    assert status == 1 and "2 failed, 3 passed" in output, output
    kept = sorted(path.name for path in project.glob("recordings/failures/*.db"))
    assert kept == ["admin.a.db", "build.a.db"]
