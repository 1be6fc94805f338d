"""Tests apps that wake by themselves: the watch, the `late:` line, and the same in virtual time."""

import socket
import threading
from contextlib import suppress

import pytest

from tests.support import app, configure, python
from textmcp.host import linux

pytestmark = pytest.mark.skipif(not linux.has_proc(), reason="needs /proc")

PATIENT = 20_000
NO_BRIDGE = {"TEXTMCP_NO_BRIDGE": "1"}
CAUGHT = ["later_tick", "status_row", "client_and_server", "sigio", "signal_ticks", "word_queue"]
LATE = [
    "timestamp_debounce",
    "hidden_timer",
    "logging_thread",
    "open_socket",
    "polling_sleeps",
    "textual_interval",
]


@pytest.fixture
def start(launch, tmp_path, monkeypatch):
    """Start a mode of tests/apps/late.py, beside a server that answers each byte after a while."""
    monkeypatch.chdir(tmp_path)

    def serve():
        with suppress(OSError), server.accept()[0] as peer:
            while peer.recv(1):
                threading.Timer(0.6, peer.send, [b"."]).start()

    def start(mode, **options):
        if mode == "open_socket":
            threading.Thread(target=serve, daemon=True).start()
        env = {} if "textual" in mode else NO_BRIDGE
        session = launch(app("late", mode), env=env, **options)
        session.wait_for("ready")
        return session

    with socket.create_server("server", family=socket.AF_UNIX) as server:
        yield start


def press(session, number):
    """Press a key, assert that the reply holds its answer, and return the reply."""
    reply = session.press("x", settle_ms=PATIENT)
    assert (reply.frame.lines[1].split()[:2], reply.status) == (["answer", str(number)], "idle")
    return reply


def miss_the_answer(session):
    """Press a key, and assert that a reply without its answer is followed by `late:`.

    A loaded machine may keep the first reply back until the answer has come.
    """
    first = session.press("x", settle_ms=PATIENT)
    was_early = "answer 1" not in first.frame.text
    assert ("\nlate: row 1 changed" in session.wait_for("answer 1").text) == was_early
    if not was_early:
        pytest.skip("the machine is too slow for the answer to come late")


@pytest.mark.parametrize("mode", CAUGHT)
def test_an_app_that_wakes_by_itself_is_watched(start, mode):
    session = start(mode)
    if mode == "signal_ticks":  # Only a wake with no input shows this timer.
        session.wait_for(quiet_ms=250)
    if mode == "sigio":  # It turns to signals after the first key.
        press(session, 1)
    assert "late:" not in press(session, 2 if mode == "sigio" else 1).text


@pytest.mark.parametrize("mode", LATE)
def test_a_late_answer_is_reported_once_and_then_waited_for(start, mode):
    session = start(mode)
    miss_the_answer(session)
    assert "late:" not in press(session, 2).text


def test_the_longer_watch_outlives_a_reload_and_no_test_asserts_it(start, tmp_path):
    session = start("signal_timer", journal=tmp_path / "a.db")
    miss_the_answer(session)
    session.save("slow", format="steps")
    assert "late:" not in (tmp_path / "recordings" / "slow.steps").read_text()
    session.reload()
    press(session, 1)


@pytest.mark.parametrize("mode", ["clock", "blink", "counter", "game"])
def test_routine_motion_is_neither_late_nor_busy(start, mode):
    session = start(mode)
    before = press(session, 1).frame
    while (reply := session.read_frame(settle_ms=PATIENT)).frame == before:
        assert "late:" not in reply.text
    assert reply.status == "idle" and "late:" not in reply.text


@pytest.mark.parametrize("mode", [*CAUGHT, *LATE, "signal_timer"])
def test_in_virtual_time_every_reply_holds_its_answer(start, tmp_path, mode):
    configure(tmp_path, time="virtual")
    session = start(mode)
    for number in (1, 2):
        reply = session.press("x")
        assert (reply.frame.lines[1], reply.status) == (f"answer {number}", "idle")
        assert "late:" not in reply.text


SLOW_BOARD = """
import os, select, time, tty
tty.setcbreak(0); os.write(1, b"ready\\r\\ndeparts 10:30"); keys, due = 0, []
while True:
    if select.select([0], [], [], 0.1)[0]:
        keys += len(os.read(0, 9)); due.append((time.monotonic() + 0.7, keys))
        os.write(1, b"\\x1b[Hkeys %d" % keys)
    if due and due[0][0] < time.monotonic():
        os.write(1, b"\\x1b[2Hdeparts 1%d:30" % due.pop(0)[1])
"""


def test_a_late_time_is_no_clock_and_is_noticed_between_calls_that_never_pause(launch):
    session = launch(python(SLOW_BOARD), env=NO_BRIDGE)
    replies = [session.press("x", settle_ms=PATIENT) for _ in range(6)]
    assert [reply.frame.lines[1] for reply in replies[4:]] == ["departs 15:30", "departs 16:30"]
    assert any("\nlate: " in reply.text for reply in replies)


def test_an_app_that_turns_slow_is_noticed_between_calls_that_never_pause(launch):
    source = SLOW_BOARD.replace("+ 0.7", "+ (0.7 if keys > 3 else 0.15)").replace("1%d:30", "%d")
    session = launch(python(source), env=NO_BRIDGE)
    replies = [session.press("x", settle_ms=PATIENT) for _ in range(10)]
    assert replies[-1].frame.lines[1].startswith("departs 10")
