"""Checks that a journal holds no part of a secret, and still verifies."""

import json

from textmcp import Journal
from textmcp.journal.events import Kind
from textmcp.redaction.in_streams import printed_text
from textmcp.testing.verify import verify

SECRET = "zq7Kw9Xv3Jp5"


def everything_in(path):
    """Return the bytes of a journal and its side files, and its streams joined into text."""
    parts = [file.read_bytes().decode("latin-1") for file in path.parent.glob(f"{path.name}*")]
    with Journal(path) as journal:
        for kind in (Kind.OUTPUT, Kind.INPUT, Kind.LOG):
            text = "".join(event.text for event in journal.events() if event.kind == kind)
            parts.append("".join(printed_text(text).split()))
        typed = (
            step.arguments.get("text") or step.arguments.get("keys") for step in journal.steps()
        )
        parts.append("".join(str(text or "").replace(" ", "") for text in typed))
    return "\n".join(parts)


def names_in(path):
    """Return the replay name of each secret in a journal's steps, in order."""
    with Journal(path) as journal:
        return [name for step in journal.steps() for name in step.secrets]


def assert_clean(path, secret=SECRET):
    """Assert that no 4 characters of `secret` are in the journal, which has stars and verifies."""
    held = everything_in(path)
    pieces = (secret[start : start + 4] for start in range(len(secret) - 3))
    assert [piece for piece in pieces if piece in held] == []
    with Journal(path) as journal:
        assert verify(journal).same
        assert any(
            "✱" in json.dumps(step.to_dict(), ensure_ascii=False) for step in journal.steps()
        )
