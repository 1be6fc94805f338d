"""The TypeScript SDK as a client, and Ink as an app."""

import json
import subprocess

import pytest

from tests.node.support import installed
from tests.support import TEXTMCP, require, vim
from textmcp import Journal


def node(script):
    return [require("node"), installed(script)]


@pytest.mark.parametrize(
    ("package", "mode", "year"), [("sdk", "legacy", ""), ("client", "auto", "2026")]
)
def test_the_typescript_client(tmp_path, package, mode, year):
    command = [*node("client.js"), package, mode, TEXTMCP, "serve", "--", *vim()]
    seen = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert seen.get("version", "")[:4] == year
    assert "read_frame" in seen["tools"]
    assert "\n\nhéllo 世界\n" in seen["typed"]["content"][0]["text"]
    assert "héllo 世界" in seen["frame"]["contents"][0]["text"]
    assert seen["failed"]["isError"]
    with Journal(max(tmp_path.glob("recordings/sessions/*.db"))) as journal:
        assert [step.tool for step in journal.steps(1)] == ["type", "press", "read_frame", "end"]


def test_an_ink_app(launch, monkeypatch):
    command = node("ink.js")
    monkeypatch.setenv("CI", "true")  # With this, Ink would draw nothing.
    session = launch(command)
    assert 'highlight: [0,2 6×1] "Medlar"' in session.press("down down", settle_ms=20_000).text
    reply = session.type("ab", submit=True, settle_ms=20_000)
    assert reply.frame.lines[3] == ">[a][b] picked Medlar"
