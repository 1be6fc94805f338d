import json
from xml.etree import ElementTree

from tests.support import textmcp
from textmcp import Journal


def test_a_suite(record, tmp_path):
    record("a", name="good")
    record("j", name="bad")
    (tmp_path / "recordings/broken.db").write_text("not a journal")
    flags = ["-j", 2, "--junit", "junit.xml", "--report", "report.html"]
    run = textmcp("test", *flags, env={"PLANT": "highlight"}, cwd=tmp_path)
    assert (run.returncode, run.stdout.split("\n")[-2]) == (1, "1 passed, 2 failed")
    suite = ElementTree.parse(tmp_path / "junit.xml").find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert "Save: inverse → plain" in suite.find("testcase/failure").text
    assert (tmp_path / "report.html").exists()
    with Journal(tmp_path / "recordings/failures/bad.db") as kept:
        assert kept.step(1).frame.grid[2].runs == ()
    again = textmcp("test", "recordings/bad.db", "--json", cwd=tmp_path)
    assert (again.returncode, json.loads(again.stdout)["passed"]) == (0, 1)
    assert not (tmp_path / "recordings/failures/bad.db").exists()


def test_finding_no_journal_is_an_error(tmp_path):
    run = textmcp("test", cwd=tmp_path)
    assert (run.returncode, "No journal at recordings" in run.stderr) == (2, True)


def test_diff_aligns_around_an_inserted_call(record, tmp_path):
    first = record("j", "a", "j", "j", name="first")
    second = record("j", "a", "b", "j", "j", name="second")
    assert textmcp("diff", first, first).returncode == 0
    run = textmcp("diff", first, second, "--json")
    (difference,) = json.loads(run.stdout)["differences"]
    assert (run.returncode, difference["arguments"], difference["expected"]) == (
        1,
        {"keys": "b"},
        None,
    )
    restyled = record("j", "a", "j", "j", name="third", env={"PLANT": "colour"})
    assert "ready: green → red" in textmcp("diff", first, restyled).stdout
