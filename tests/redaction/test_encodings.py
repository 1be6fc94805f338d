"""A secret stays out however a program escapes it, and so does all of a copy to the clipboard."""

import base64
import html
import json
import re
import shlex
import textwrap
from itertools import pairwise
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.redaction.checks import assert_clean, everything_in
from tests.support import python, textmcp
from textmcp.journal.events import Event, Kind
from textmcp.redaction.in_streams import StreamTail, add_hits, redact_event
from textmcp.redaction.secrets import Secrets

ESCAPES = {
    "repr": lambda text: repr(text)[1:-1],
    "ascii": lambda text: ascii(text)[1:-1],
    "bytes": lambda text: repr(text.encode())[2:-1],
    "json": lambda text: json.dumps(text)[1:-1],
    "php's json": lambda text: json.dumps(text)[1:-1].replace("/", "\\/"),
    "go's json": lambda text: json.dumps(text)[1:-1].replace("&", "\\u0026"),
    "json in repr": lambda text: repr(json.dumps(text))[2:-2],
    "url": lambda text: quote(text, safe=""),
    "form": quote_plus,
    "url in url": lambda text: quote(quote(text, safe="")),
    "html": html.escape,
    "shell": lambda text: shlex.quote(f"-{text} ")[2:-2],
    "regex": re.escape,
}


@pytest.mark.parametrize("escape", ESCAPES)
@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.text("aZ7\\'\"/&%+ é世😀\t$", min_size=2, max_size=10))
def test_an_escaped_secret(escape, middle):
    secrets = Secrets()
    secrets.learn(value := f"\\{middle}q'", "X")
    redacted = secrets.redact(f"Error: ({ESCAPES[escape](value)}) here")
    assert re.fullmatch(r"Error: \(\\*[✱＊ \t]+\) here", redacted)


def test_an_escape_that_a_box_wraps():
    secrets = Secrets()
    secrets.learn("open&sesame/now", "X")
    text = "│ open%26sesame%2 │\n│ Fnow │"
    assert secrets.redact(text) == "│ ✱✱✱✱✱✱✱✱✱✱✱✱✱✱✱ │\n│ ✱✱✱✱ │"


@pytest.mark.parametrize("user", ["ann", "anna", "annie"])
def test_a_secret_in_base64(user):
    secrets = Secrets()
    secrets.learn("swordfish", "X")
    encoded = base64.b64encode(f"{user}:swordfish".encode()).decode()
    assert "✱" * 11 in secrets.redact(encoded)


def test_no_report_of_a_crash_holds_it(tmp_path):
    (tmp_path / "recordings").mkdir()
    (tmp_path / "textmcp.toml").write_text(f"command = {python('{}[input()]')}")
    (tmp_path / "recordings/a.steps").write_text('type secret="KEY" submit=true\n')
    env = {"TEXTMCP_SECRET_KEY": "a\\Zq77xk", "GITHUB_ACTIONS": "true"}
    env |= {"GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md")}
    run = textmcp("test", "--junit", "junit.xml", "--report", "report.html", cwd=tmp_path, env=env)
    assert "::error " in run.stdout
    reports = [(tmp_path / name).read_text() for name in ("junit.xml", "report.html", "summary.md")]
    for text in (run.stdout + run.stderr, *reports):
        assert "KeyError" in text
        assert "Zq77" not in text
    assert_clean(next(tmp_path.glob("recordings/failures/*.db")), "Zq77xk")


def chunks(data):
    return textwrap.wrap(data, 76)


COPIES = {
    "plain": lambda data: f"\x1b]52;c;{data}\x1b\\",
    "wrapped": lambda data: "\x1b]52;c;" + "\r\n".join(chunks(data)) + "\r\n\x07",
    "screen": lambda data: "\x1bP\x1b]52;c;" + "\x1b\\\x1bP".join(chunks(data)) + "\x07\x1b\\",
    "tmux": lambda data: "\x1bPtmux;\x1b\x1b]52;;" + "\r\n".join(chunks(data)) + "\x07\x1b\\",
    "kitty": lambda data: "".join(f"\x1b]5522;type=wdata;{part}\x1b\\" for part in chunks(data)),
    "iterm2": lambda data: f"\x1b]1337;Copy=:{data}\x07",
}


@pytest.mark.parametrize("way", COPIES)
@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.sets(st.integers(1, 300), max_size=60))
def test_a_copy_wherever_commits_cut_it(way, cuts):
    def output(data):
        return f"before{COPIES[way](data)}after\x1bP+q544e\x1b\\\x1b]52;c;?\x07"

    data = base64.b64encode(bytes(range(150))).decode().replace("+", "t")
    text, tail, hits = output(data), StreamTail(), {}
    pieces = (text[start:end] for start, end in pairwise([0, *sorted(cuts), None]))
    events = [Event(seq, 0, Kind.OUTPUT, piece.encode()) for seq, piece in enumerate(pieces)]
    for event in events:
        add_hits(hits, tail.extend([event], Secrets()))
    assert "".join(redact_event(event, hits).text for event in events) == output("✱" * len(data))


def test_a_long_copy_over_several_calls(launch, path):
    source = """
import base64, os, tty
tty.setcbreak(0); data = base64.encodebytes(b"a private note, " * 900)
for piece in (b"\\x1b]52;c;" + data[:9000], data[9000:] + b"\\x07copied"):
    os.write(1, piece); os.read(0, 1)
"""
    session = launch(python(source), journal=path)
    assert "copied" in session.press("x").text
    held = everything_in(path)
    lines = base64.encodebytes(b"a private note, " * 900).decode().split()
    assert not any(line[:8] in held for line in lines)
