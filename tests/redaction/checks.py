"""What a journal with a secret in its session must be like."""

import json

from textmcp import Journal
from textmcp.journal.events import Kind
from textmcp.redaction.in_streams import printed
from textmcp.testing.verify import verify

SECRET = "zq7Kw9Xv3Jp5"


def everything_in(path):
    """The bytes of the file and its side files, and its streams as a reader could join them."""
    parts = [file.read_bytes().decode("latin-1") for file in path.parent.glob(f"{path.name}*")]
    with Journal(path) as journal:
        for kind in (Kind.OUTPUT, Kind.INPUT, Kind.LOG):
            text = "".join(event.text for event in journal.events() if event.kind == kind)
            parts.append("".join(printed(text).split()))
        typed = (
            step.arguments.get("text") or step.arguments.get("keys") for step in journal.steps()
        )
        parts.append("".join(str(text or "").replace(" ", "") for text in typed))
    return "\n".join(parts)


def assert_clean(path, secret=SECRET):
    held = everything_in(path)
    assert [piece for i in range(len(secret) - 3) if (piece := secret[i : i + 4]) in held] == []
    with Journal(path) as journal:
        assert verify(journal).same
        assert any(
            "✱" in json.dumps(step.to_dict(), ensure_ascii=False) for step in journal.steps()
        )
