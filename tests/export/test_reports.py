"""Tests what `test` reports of real runs, on its page and to GitHub Actions."""

import json
import re

import pytest

from tests.support import textmcp
from textmcp import Journal
from textmcp.core.formatting import without_workflow_commands
from textmcp.reports.github import publish
from textmcp.testing import verdict_rules
from textmcp.testing.loading import load_test
from textmcp.testing.outcome import Outcome
from textmcp.testing.runner import run_test

ATTACK = "::error::x ##[add-mask]y 50% </details> ```"


def project(folder, **tests):
    (folder / "recordings").mkdir(parents=True)
    for name, text in tests.items():
        (folder / f"recordings/{name}.steps").write_text(text)
    return folder


def shell(script):
    return f"launch command={json.dumps(['sh', '-c', script])} cols=60 rows=4\n"


def runs_in(page):
    return json.loads(re.search('type="application/json">(.*)</script>', page.read_text())[1])[
        "runs"
    ]


def test_a_run_under_github_actions(tmp_path):
    folder = project(
        tmp_path / "app",
        good=shell("echo hi; cat") + "| hi\n",
        typo='\nprses "a"\n',
        lost='# gone\nlaunch command="no-such-shop"\npress "a"\n',
        **{
            "a,b": shell(f"read x; echo '{ATTACK}'; exit 3") + 'press "enter"\n| Saved\npress "q"\n'
        },
    )
    (summary := tmp_path / "summary.md").write_text("earlier\n")
    env = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": tmp_path, "GITHUB_STEP_SUMMARY": summary}
    env = {name: str(value) for name, value in env.items()}
    run = textmcp("test", "--report", "a.html", env=env, cwd=folder)
    output = run.stdout + run.stderr
    commands = re.findall(r"^\s*::(.*?)::(.*)", output, re.MULTILINE)
    assert [properties for properties, _ in commands] == [
        "error file=app/recordings/typo.steps,line=2,title=typo.steps failed",
        "error file=app/recordings/a%2Cb.steps,line=3,title=a%2Cb.steps failed",
        "error file=app/recordings/lost.steps,line=2,title=lost.steps failed",
    ]
    assert commands[1][1].startswith('step 1, press "enter": crashed, exited 3: ::error::x')
    assert "50%25" in commands[1][1] and "%0A" in commands[1][1]
    assert "##[" not in output and "--fixture" not in output
    text = summary.read_text()
    assert text.startswith("earlier\n### textmcp: 3 failed, 1 passed\n")
    assert "&lt;/details&gt;" in text and "\n````text\n" in text

    _, crashed, _, lost = runs_in(folder / "a.html")
    assert [item["kind"] for item in crashed["items"]] == ["same", "crashed", "not run"]
    assert crashed["logs"][-1][2:4] == ["error", "process"]
    assert "no such program" in lost["error"] and lost["items"][0]["call"] == 'press "a"'

    run = textmcp("test", "recordings/a,b.steps", "--json", env=env, cwd=folder)
    assert ATTACK in json.dumps(json.loads(run.stdout)) and "##[" not in run.stdout
    assert "::error file=" in run.stderr


def test_a_written_test_is_not_told_to_record_a_fixture(tmp_path, monkeypatch):
    monkeypatch.setattr(verdict_rules, "MARGIN", 0)
    folder = project(tmp_path, first=shell("echo hello; cat") + "| hi\n")
    outcome = run_test(load_test(folder / "recordings/first.steps"))
    assert outcome.differing and not outcome.notes


def test_a_command_is_shown_as_one_would_type_it(tmp_path):
    text = 'launch command=["{bin}/python", "{root}/shop.py"]\n| Shop\n'
    (project(tmp_path, shop=text) / "shop.py").write_text("print('Store')")
    run = textmcp("test", env={"GITHUB_ACTIONS": "true"}, cwd=tmp_path)
    output = run.stdout + run.stderr
    assert output.count('launch command=["python", "shop.py"]') >= 2  # One is the annotation.
    assert "{bin}" not in output


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("a\n \t::stop-commands::x", "a\n \t\\x3a:stop-commands::x"),
        ("\u3000:\u200b:error::", "\u3000\\x3a\u200b:error::"),
        ("a ###[group] #\u00ad#[b]", "a ###\\x5bgroup] #\u00ad#\\x5bb]"),
        ("std::vector #[derive] ## [a]", "std::vector #[derive] ## [a]"),
    ],
)
def test_no_text_is_a_workflow_command(monkeypatch, text, printed):
    assert without_workflow_commands(text) == text
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    assert without_workflow_commands(text) == printed


def test_a_summary_stays_within_githubs_limit_and_need_not_be_writable(tmp_path, monkeypatch):
    outcomes, commands = [Outcome("😀" * 999, error=("😀" * 999 + "\n") * 99)] * 100, []
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary := tmp_path / "summary.md"))
    publish(outcomes, commands.append)
    assert summary.stat().st_size < 2**20 and "60 more tests" in summary.read_text()
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path))
    publish([], commands.append)
    assert commands[100].startswith("::warning::textmcp cannot write the job summary")


def test_the_wait_for_a_match_is_not_the_steps_duration(tmp_path, monkeypatch):
    monkeypatch.setattr(verdict_rules, "MARGIN", 0.3)
    project(tmp_path, a=shell("cat") + 'type "a"\n| b\n')
    outcome = run_test(
        load_test(tmp_path / "recordings/a.steps"), keep_failure=tmp_path / "kept.db"
    )
    launch, typed = outcome.steps
    with Journal(tmp_path / "kept.db") as kept:
        assert typed.actual.duration + typed.waited == pytest.approx(kept.step(1).duration, abs=1)
        assert (launch.actual.arguments, typed.waited >= 300) == (kept.step(0).arguments, True)


def test_an_update_is_shown_and_no_old_page_is_left(tmp_path):
    project(tmp_path, a=shell("echo new; cat") + "| old\n", b=shell("echo new; cat") + "|\n")
    textmcp("test", "--update", "--report", "a.html", cwd=tmp_path)
    run, first = runs_in(tmp_path / "a.html")
    (item, *_) = first["items"]
    assert item["gist"] == "its screen was written" and "frame" not in item["sides"][0]
    assert (run["verdict"], run["items"][0]["gist"]) == ("updated", 'row 0: "old" → "new"')
    assert run["patch"][1:] == ["-| old", "+| new"]
    assert textmcp("test", "nowhere", "--report", "a.html", cwd=tmp_path).returncode == 2
    assert "No journal at nowhere" in runs_in(tmp_path / "a.html")[0]["error"]
