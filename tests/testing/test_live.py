"""A recorded session is run again on the live app, as a journal and as a `.steps` file."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from tests.support import APPS, TEXTMCP, app, git, textmcp, vim
from tests.testing.support import exported, run, until_drawn
from textmcp.reports.terminal_report import details


@pytest.mark.parametrize(
    ("plant", "step", "words"),
    [
        ("text", 0, "text: row 0"),
        ("highlight", 1, "Save: inverse → plain at 0,2"),
        ("colour", 1, "5 cells of ready: green → red at 0,4"),
        ("cursor", 1, "cursor: 0,2 → 1,2"),
        ("title", 1, 'title: "Shop" → "Store"'),
        ("crash", 1, "new error: exited 1: ValueError: planted"),
        ("hang", 1, "state: idle → busy (python"),
        ("exit code", 2, "state: exited 0 → exited 3"),
    ],
)
@pytest.mark.parametrize("form", [Path, exported])
def test_a_planted_change_is_named(record, monkeypatch, impatient, form, plant, step, words):
    path = form(record("j", "q"))
    monkeypatch.setenv("PLANT", plant)
    outcome = run(path)
    assert [pair.step.number for pair in outcome.differing] == [step]
    assert words in "\n".join(details(outcome))


@pytest.mark.parametrize("noise", ["clock", "spinner"])
@pytest.mark.parametrize("form", [Path, exported])
def test_what_moves_by_itself_is_no_alarm(record, form, noise):
    outcome = run(form(record("j", "j", "j", flags=[noise])))
    assert outcome.same, details(outcome)


@pytest.mark.parametrize("plant", ["label", "highlight"])
def test_a_change_beside_a_clock_still_fails(record, monkeypatch, impatient, plant):
    path = record("j", flags=["clock"])
    monkeypatch.setenv("PLANT", plant)
    assert not run(path).same


def test_a_frame_recorded_as_busy(launch, tmp_path):
    path = tmp_path / "recordings/busy.db"
    with launch(app("settle", "animation"), journal=path) as session:
        for patience in (0, 0, 100, 0, 200):
            session.press("x", settle_ms=patience)
    outcome = run(path)
    assert outcome.same, details(outcome)


def test_what_the_app_did_during_a_pause_is_awaited(record):
    outcome = run(record("t", until_drawn(b"done"), "j"))
    assert outcome.same, details(outcome)
    assert "done" in outcome.steps[2].actual.frame.text


def test_a_vim_edit_replays_twice_and_in_another_checkout(launch, tmp_path):
    project, other = tmp_path / "project", tmp_path / "elsewhere"
    (project / "sample").mkdir(parents=True)
    (project / "sample/notes.txt").write_text("one\n")
    (project / "settings.vim").write_text("set number\n")
    command = vim("-S", project / "settings.vim", "notes.txt")
    options = {"root": project, "fixture": project / "sample"}
    with launch(command, journal=project / "recordings/edit.db", **options) as session:
        assert "textmcp-" in session.type(":pwd\n").text
        session.type("otwo")
        session.press("escape")
        assert "written" in session.type(":w\n").text
    assert (project / "sample/notes.txt").read_text() == "one\n"
    assert str(tmp_path).encode() not in (project / "recordings/edit.db").read_bytes()
    shutil.rmtree(project / "sample")
    project.rename(other)
    assert [run(other / "recordings/edit.db").same for _ in range(2)] == [True, True]


def test_a_program_in_another_virtual_environment(launch, tmp_path):
    (tmp_path / "gone/bin").mkdir(parents=True)
    (python := tmp_path / "gone/bin/python").symlink_to(sys.executable)
    (tmp_path / "project").mkdir()
    path = tmp_path / "project/recordings/a.db"
    launch([python, "-c", "input('hi')"], root=tmp_path / "project", journal=path).close()
    python.unlink()
    assert run(path).same


def test_the_command_line(record, tmp_path):
    path = record("j")
    result = textmcp("replay", path, "--live", env={"PLANT": "text"}, cwd=tmp_path)
    assert result.returncode == 1
    assert f"runs: {sys.executable} " in result.stderr
    assert "    0 Shop  open │ Shop  shut\n            ^^^^ │       ^^^^\n" in result.stdout
    for flags in (["--mask", "open|shut"], ["--mask-region", "6,0,4,1"]):
        result = textmcp(
            "replay", path, "--live", "--json", *flags, env={"PLANT": "text"}, cwd=tmp_path
        )
        assert (result.returncode, json.loads(result.stdout)["same"]) == (0, True)
    styles = textmcp(
        "replay", path, "--live", "--ignore-styles", env={"PLANT": "colour"}, cwd=tmp_path
    )
    assert styles.returncode == 0
    assert textmcp("replay", path, "--live", "--", "no-such-app", cwd=tmp_path).returncode == 125


def test_git_bisect_finds_the_bad_commit(launch, tmp_path):
    (project := tmp_path / "project").mkdir()
    program, source = project / "shop.py", (APPS / "shop.py").read_text()
    git(project, "init")
    for number in range(6):
        source = source.replace('"Save"', '"Safe"') if number == 4 else source
        program.write_text(f"#!{sys.executable}\n{source}# {number}\n")
        program.chmod(0o644 if number == 2 else 0o755)  # Bisect must skip commit 2.
        git(project, "add", "shop.py")
        git(project, "commit", "-m", f"change {number}")
        if number == 0:
            with launch(["./shop.py"], root=project, journal=tmp_path / "good.db") as session:
                session.press("j")
    git(project, "bisect", "start", "HEAD", "HEAD~5")
    git(project, "bisect", "run", TEXTMCP, "replay", "--live", "--yes", tmp_path / "good.db")
    assert git(project, "log", "-1", "--format=%s", "refs/bisect/bad") == "change 4\n"
