"""Tests that each rule is wired up, on real processes. test_traces.py tries the rules alone."""

import logging
import os
import socket
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from tests.support import APPS, app, bash, python, require
from textmcp import Journal
from textmcp.host.process_probe import ThreadState
from textmcp.session import idle_watcher
from textmcp.session.live_session import LiveSession

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
PATIENT = 20_000  # A loaded machine must not be taken for a busy app.


def assert_answers(session, count=2):
    for number in range(1, count + 1):
        reply = session.press("x", settle_ms=PATIENT)
        assert (reply.frame.lines[1], reply.status) == (f"answer {number}", "idle")


@linux
@pytest.mark.parametrize(
    "command",
    [
        *(app("settle", mode) for mode in ("cpu", "child", "sync", "nap")),
        *(app("workers", mode) for mode in ("thread_sleep", "nap_thread", "kept_connection")),
    ],
    ids=lambda command: command[-1],
)
def test_the_reply_holds_the_answer(launch, command):
    assert_answers(launch(command))


@linux
@pytest.mark.parametrize("mode", ["timer", "pool"])
def test_node_without_its_bridge(launch, mode):
    command = [require("node"), APPS / "workers.js", mode]
    assert_answers(launch(command, env={"TEXTMCP_NO_BRIDGE": "1"}))


@linux
def test_a_request_from_node_on_a_kept_connection(launch):
    release = threading.Semaphore(0)

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            release.acquire()
            self.send_response(204)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        session = launch([require("node"), APPS / "workers.js", "http", url])
        for number in (1, 2):
            assert session.press("x", settle_ms=700).status.startswith("busy")
            release.release()
            assert session.wait_for().frame.lines[1] == f"answer {number}"
        session.close()
        server.shutdown()


@linux
def test_a_request_on_a_new_unix_socket(launch, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.create_server("server", family=socket.AF_UNIX) as server:
        session = launch(app("workers", "unix_request"), env={"TEXTMCP_NO_BRIDGE": "1"})
        assert session.press("x", settle_ms=500).status == "busy (waiting on a socket)"
        with server.accept()[0] as peer:
            peer.send(b".")
            assert session.wait_for().frame.lines[1] == "answer 1"


@linux
def test_the_timers_of_a_go_program_are_read_from_its_memory(launch, caplog):
    caplog.set_level(logging.DEBUG, "textmcp.settle")
    session = launch(["sh", "-c", f"echo plum | {require('fzf')}"])
    session.wait_for("plum")
    assert ThreadState.TIMER in caplog.text


@linux
def test_an_animation_is_busy_and_still_shows_the_answer(launch):
    reply = launch(app("settle", "animation")).press("x", settle_ms=500)
    assert reply.frame.lines[1] == "answer 1"
    assert reply.status.startswith("busy (")


def test_an_exit_keeps_the_last_output(launch):
    reply = launch(app("settle", "leave")).press("x", settle_ms=PATIENT)
    assert (reply.frame.lines[1], reply.status) == ("answer 1", "exited 3")


@linux
def test_work_left_over_from_one_call_is_no_routine_in_the_next(launch):
    session = launch(app("settle", "debounce"))
    session.press("x", settle_ms=0)
    assert session.press("x", settle_ms=PATIENT).frame.lines[1] == "answer 2"


@linux
@pytest.mark.parametrize(
    ("line", "last"),
    [
        ("sleep 0.3; echo $((6*7))", "42"),
        ("seq 5 | (sleep 0.3; sort -r) | tail -1", "1"),
        ("(yes > /dev/null &  wait) & sleep 0.2; echo behind", "behind"),
        ("(setsid yes > /dev/null &); echo behind", "behind"),
    ],
)
def test_a_shell_is_idle_at_its_next_prompt(launch, line, last):
    reply = launch(bash()).type(line, submit=True, settle_ms=PATIENT)
    assert (reply.frame.text.split("\n")[-2:], reply.status) == ([last, "$"], "idle")


@linux
def test_a_shell_is_busy_with_a_command_but_not_with_a_server(launch, tmp_path):
    session = launch(bash())
    session.type("sleep 600", submit=True, settle_ms=0)
    assert session.read_frame(settle_ms=500).status == "busy (sleep is sleeping)"
    assert session.press("ctrl+c", settle_ms=PATIENT).status == "idle"
    (tmp_path / "log").write_text("first line\n")
    reply = session.type("tail -f log", submit=True, settle_ms=PATIENT)
    assert (reply.frame.text.split("\n")[-1], reply.status) == ("first line", "idle")


@linux
def test_work_inside_tmux_is_seen_where_only_descendants_can_be_inspected(launch, monkeypatch):
    """Yama's ptrace_scope of 1 has this effect."""
    from textmcp.host.linux import procfs, syscalls

    def is_descendant(pid):
        with suppress(psutil.Error):
            while pid not in (0, os.getpid()):
                pid = psutil.Process(pid).ppid()
        return pid != 0

    def read_file(path, *arguments):
        if path.endswith("/syscall") and not is_descendant(int(path.split("/")[2])):
            raise PermissionError
        return syscalls.read_file(path, *arguments)

    monkeypatch.setattr(procfs, "read_file", read_file)
    session = launch([require("tmux"), "-S", "socket", "-f", "/dev/null", "new", *bash()])
    session.wait_for("$")
    reply = session.type("sleep 0.3; echo $((6*7))", submit=True, settle_ms=PATIENT)
    assert reply.frame.lines[1] == "42"


@linux
def test_the_first_frame_waits_for_a_slow_start(launch):
    session = launch(python("import time; print('loading'); time.sleep(0.3); input('ready')"))
    assert session.read_frame(settle_ms=0).frame.text.endswith("ready")


def test_the_first_frame_does_not_wait_for_a_flood_to_end(launch, tmp_path):
    launch(["yes"], journal=tmp_path / "a.db").close()
    with Journal(tmp_path / "a.db") as journal:
        assert next(iter(journal.steps())).status.state == "busy"


def test_a_call_waits_once_for_a_flood_at_the_start(launch, monkeypatch):
    limits, await_stage = [], idle_watcher.IdleWatcher.await_stage

    def note_limit(self, stage, timeout, **options):
        limits.append(timeout)
        return await_stage(self, stage, timeout, **options)

    monkeypatch.setattr(idle_watcher.IdleWatcher, "await_stage", note_limit)
    monkeypatch.setattr(idle_watcher, "ANIMATION", 0.2)
    monkeypatch.setattr(LiveSession, "await_start", lambda _: None)  # The server doesn't wait.
    session = launch(["yes"])
    assert all("busy" in session.read_frame(settle_ms=150).status for _ in range(2))
    assert limits == [idle_watcher.START_TIMEOUT, idle_watcher.SHORTEST_SETTLE, 0.15]


def test_a_program_that_never_listens_is_idle(launch):
    reply = launch(python("import signal; print('serving'); signal.pause()")).press("enter")
    assert (reply.frame.text, reply.status) == ("serving", "idle")


@pytest.mark.parametrize("mode", ["cpu", "poll", "child"])
def test_without_proc_and_with_a_status_that_is_always_running(launch, monkeypatch, mode):
    """macOS reports every process as running. The app runs behind a shell here."""
    monkeypatch.setenv("TEXTMCP_NO_PROC", "1")
    monkeypatch.setattr(psutil.Process, "status", lambda _: psutil.STATUS_RUNNING)
    session = launch(["sh", "-c", '"$@"; exit', "sh", *app("settle", mode)])
    assert "settling: weaker evidence" in session.wait_for("ready").text
    assert_answers(session)
    assert "weaker evidence" not in session.read_frame().text


@linux
def test_a_process_whose_calls_cannot_be_read(launch, monkeypatch):
    """A set-uid program is like this, but root could read a real one all the same."""
    from textmcp.host.linux import procfs, syscalls

    def read_file(path, *arguments):
        if path.endswith("/syscall"):
            raise PermissionError
        return syscalls.read_file(path, *arguments)

    monkeypatch.setattr(procfs, "read_file", read_file)
    session = launch(app("settle", "cpu"))
    assert "a process of the app can't be inspected" in session.wait_for("ready").text
    assert_answers(session)


@linux
def test_an_update_that_was_never_ended_holds_up_one_call_only(launch):
    session = launch(bash())
    assert session.type(r"printf '\e[?2026h'", submit=True).status == "busy (synchronized update)"
    assert session.press("enter", settle_ms=PATIENT).status == "idle"
