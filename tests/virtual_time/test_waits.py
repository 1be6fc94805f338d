"""Every way to wait follows virtual time, to the millisecond."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.support import require

SOURCE = Path(__file__).with_name("waits.c")
WAYS = re.findall(r'WAY\("(\w+)"\)', SOURCE.read_text())


@pytest.fixture(scope="module")
def waits(tmp_path_factory):
    program = tmp_path_factory.mktemp("waits") / "waits"
    subprocess.run([require("gcc"), SOURCE, "-pthread", "-o", program], check=True)
    return program


@pytest.mark.parametrize("way", WAYS)
def test_a_wait_ends_exactly_at_its_deadline(launch, waits, way):
    session = launch([waits], time="virtual")
    assert "after" not in session.type(way, submit=True, settle_ms=2499).frame.text
    reply = session.advance_clock("1ms")
    assert (reply.frame.lines[2], reply.status) == ("right after 2500 and 2500 ms", "idle")


def test_a_terminals_real_timeout_does_not_end_a_read(launch, waits):
    session = launch([waits], time="virtual")
    session.type("terminal_timeout", submit=True, settle_ms=2450)
    # This app, in real time, outlasts several of the terminal's own timeouts.
    launch(["sh", "-c", "sleep 0.3; echo over"]).wait_for("over")
    assert "after" not in session.read_frame().frame.text
    assert session.wait_for("after").frame.lines[2] == "right after 2500 and 2500 ms"
