import gc
import threading
from contextlib import suppress

import psutil
import pytest

from tests.support import eventually
from textmcp import Session, TextmcpError
from textmcp.actions.dispatch import run
from textmcp.actions.registry import OFFERED
from textmcp.session.logbook import Logbook

TELLS_PID = ["sh", "-c", "echo $$; while read line; do sleep 0.1; echo again; done"]


def test_calls_say_so_when_the_background_reader_fails_and_reload_recovers(launch, monkeypatch):
    session, read_files = launch(TELLS_PID), Logbook.read_files

    def fail_in_background(logs):
        if threading.current_thread() is not threading.main_thread():
            monkeypatch.undo()
            raise MemoryError("no room")
        read_files(logs)

    monkeypatch.setattr(Logbook, "read_files", fail_in_background)
    with suppress(TextmcpError):  # It may have failed already.
        session.press("enter", settle_ms=0)
    eventually(lambda: Logbook.read_files is read_files)
    with pytest.raises(TextmcpError, match=r"(?s)no longer followed.*no room.*call reload"):
        session.read_frame()
    session.reload()
    assert "again" in session.press("enter", settle_ms=20_000).frame.text


def test_a_session_that_is_collected_on_its_own_thread_ends_its_app(tmp_path, monkeypatch):
    session = Session.launch(TELLS_PID, root=tmp_path)
    app = psutil.Process(int(session.wait_for(regex=r"\d+").frame.text))
    session.cycle = session
    monkeypatch.setattr(Logbook, "read_files", lambda _: gc.collect())
    session.press("enter", settle_ms=0)
    del session
    eventually(lambda: not app.is_running())


def test_a_call_can_be_cancelled_while_it_waits_for_its_turn(launch):
    live = launch(["cat"])._live
    with live.turn(), pytest.raises(TextmcpError, match="TX106"):
        run(live, "read_frame", {}, OFFERED, cancelled=lambda: True)
