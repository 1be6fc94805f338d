"""A reply waits for the work that its key began in a Textual app, and for no other."""

import sys
from pathlib import Path

import pytest

from textmcp import TextmcpError

NOISY = [sys.executable, str(Path(__file__).with_name("background_work.py"))]
OLDEST_TEXTUAL = Path(sys.prefix, "oldest-textual")
KEYS = [
    ("a", "a queue wakes an earlier worker"),
    ("b", "an event wakes an earlier worker"),
    ("c", "an earlier timer is reset"),
    ("d", "an interval wakes the handler, which sets a timer"),
    ("e", "the handler sets an interval, and then a timer"),
    ("f", "a thread worker sets a timer"),
    ("g", "a task sets a timer"),
    ("h", "the end of a job wakes an earlier worker"),
    ("i", "the thread of a job wakes an earlier worker"),
    ("j", "a timer of the loop wakes an earlier worker"),
    ("a", "the queue wakes its worker again"),
    ("b", "the event wakes its worker again"),
]


@pytest.mark.parametrize("version", ["newest", "oldest"])
def test_each_way_to_answer_is_awaited_among_work_that_never_ends(launch, version):
    if version == "oldest" and not OLDEST_TEXTUAL.exists():
        pytest.skip("make has not installed it")
    session = launch(NOISY, env={"PYTHONPATH": str(OLDEST_TEXTUAL)} if version == "oldest" else {})
    session.wait_for("ready")
    for number, (key, way) in enumerate(KEYS, 1):
        reply = session.press(key, settle_ms=20_000)
        assert (reply.frame.text, reply.status) == (f"answer {number}", "idle"), way
    session.press("q")
    session.wait_for(exit=True)
    for call in (session.list_routes, lambda: session.navigate("/x"), lambda: session.scroll(1)):
        with pytest.raises(TextmcpError, match="TX104"):
            call()
