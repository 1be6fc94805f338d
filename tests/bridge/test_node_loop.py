"""Tests the Node and Bun work that /proc can't show, since a spinner's timer is the nearest."""

import logging
import socket

import pytest

from tests.node.support import runtime
from tests.support import APPS

PATIENT = 20_000
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n"


@pytest.fixture
def start(launch, monkeypatch):
    def start(name, *arguments, no_proc="", **options):
        monkeypatch.setenv("TEXTMCP_NO_PROC", no_proc)
        session = launch([runtime(name), APPS / "eventloop.js", *arguments], **options)
        session.wait_for("ready")
        return session

    return start


@pytest.mark.parametrize(
    ("name", "mode", "no_proc"),
    [
        ("node", "debounce", ""),
        ("node", "interval", ""),
        ("node", "chain", "1"),
        ("node", "sleeps", ""),
        ("node", "scheduled", ""),
        ("node", "signal", ""),
        ("node", "polled", ""),
        ("node", "child", "1"),
        ("node", "file", ""),
        ("node", "queue", "1"),
        ("bun", "debounce", ""),
        ("bun", "interval", "1"),
        ("bun", "sleeps", ""),
        ("bun", "child", "1"),
    ],
)
def test_the_reply_holds_the_answer(start, name, mode, no_proc):
    reply = start(name, mode, no_proc=no_proc).press("x", settle_ms=PATIENT)
    assert (reply.frame.lines[1], reply.status) == ("answer", "idle")


@pytest.mark.parametrize(("name", "mode"), [("node", "fetch"), ("node", "http"), ("bun", "fetch")])
def test_an_answer_that_has_begun_to_arrive(start, name, mode):
    with socket.create_server(("127.0.0.1", 0)) as server:
        session = start(name, mode, f"http://127.0.0.1:{server.getsockname()[1]}", no_proc="1")
        session.press("x", settle_ms=0)
        with server.accept()[0] as peer:
            peer.recv(4096)
            peer.send(CHUNKED)
            assert session.read_frame(settle_ms=400).status.startswith("busy")
            peer.send(b"0\r\n\r\n")
            assert session.wait_for("answer").status == "idle"


@pytest.mark.parametrize("name", ["node", "bun"])
def test_a_blink_a_poll_a_daemon_and_a_question_are_not_waited_for(start, caplog, name):
    session = start(name, "routine")
    caplog.set_level(logging.DEBUG, "textmcp.settle")
    for _ in range(3):
        assert session.press("x", settle_ms=PATIENT).status == "idle"
    assert '"statement":{}' in caplog.text
    assert '"repeats"' not in caplog.text and '"timer":0.5' not in caplog.text


@pytest.mark.parametrize("name", ["node", "bun"])
def test_an_app_can_replace_a_method_that_its_streams_inherit(launch, tmp_path, name):
    (tmp_path / "app.cjs").write_text("""
        const { prototype } = require("node:events");
        const { emit } = prototype;
        prototype.emit = function (event, ...rest) {
          return event === "fruit" ? "replaced" : emit.call(this, event, ...rest);
        };
        console.log("emit is", process.stdin.emit("fruit"));
    """)
    session = launch([runtime(name), "app.cjs"])
    assert "emit is replaced" in session.wait_for("emit is").frame.text


@pytest.mark.parametrize("switch", ['env = { TEXTMCP_NO_BRIDGE = "1" }', "bridge = false"])
def test_it_can_be_switched_off(launch, tmp_path, switch):
    (tmp_path / "textmcp.toml").write_text(switch)
    source = "console.log(process.env.NODE_OPTIONS, process.env.BUN_INSPECT_PRELOAD)"
    session = launch([runtime("node"), "-e", source])
    assert session.wait_for("undefined").frame.lines[0] == "undefined undefined"
    assert "[console]" not in session.logs().text
