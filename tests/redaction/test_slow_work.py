"""Redaction that would take long holds up no call, and lets nothing through."""

import pytest

from tests.redaction.checks import SECRET, assert_clean, everything_in
from tests.support import eventually, python, textmcp
from textmcp import Journal
from textmcp.redaction.secrets import Secrets
from textmcp.session import recorder

SLOW_PATTERN = r"(a|aa)+b|acct_\w+"
SLOW_LINE = f"{'a' * 60} acct_{SECRET}"


def test_a_slow_pattern_takes_its_lines_and_leaves_the_others():
    text = f"before acct_1\n{SLOW_LINE}\nafter"
    assert Secrets([SLOW_PATTERN]).redact(text) == f"before ✱✱✱✱✱✱\n{'✱' * 60} {'✱' * 17}\nafter"


def test_a_slow_pattern_on_logs_and_output(launch, path, tmp_path):
    (tmp_path / "textmcp.toml").write_text(f"redact = ['{SLOW_PATTERN}']\nlog_files = ['app.log']")
    source = """
line = open("line").read() + "\\n"
input(); open("app.log", "w").write(line * 200 + "sound\\n"); print(line); print("got", input())
"""
    (tmp_path / "line").write_text(SLOW_LINE)
    session = launch(python(source), journal=path)
    assert "is slow" in session.press("enter").text
    assert "got more" in session.type("more\n").text
    session.close()
    assert_clean(path)
    assert "sound" in everything_in(path)


@pytest.mark.parametrize("then", ["wait", "save", "export", "close"])
def test_a_secret_from_long_ago_is_removed_after_the_call(
    launch, path, tmp_path, monkeypatch, then
):
    monkeypatch.setattr(recorder, "SHORT_JOURNAL_BYTES", 0)
    # Each commit then does the least work that it can.
    monkeypatch.setattr(recorder, "REDACTION_SLICE_SECONDS", 0)
    source = f"print({SECRET[::-1]!r}[::-1] + '\\n' * 50); input(); input()"
    session = launch(python(source), journal=path)
    session.type(SECRET, secret="KEY")
    if then == "wait":
        with Journal(path) as journal:
            eventually(lambda: journal.meta.get("redacting") is False)
    elif then == "save":
        session.save("kept")
        assert_clean(tmp_path / "recordings/kept.db")
    elif then == "export":
        assert textmcp("export", path, "-o", tmp_path / "copy.db").returncode == 0
        assert_clean(tmp_path / "copy.db")
    else:
        session.close()
    assert_clean(path)
