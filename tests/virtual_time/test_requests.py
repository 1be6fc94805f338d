"""Virtual time stands still while the app waits for a program outside it."""

import socket
import threading
from contextlib import ExitStack

import pytest

from tests.node.support import runtime
from tests.support import python
from textmcp.session import time_stepper

# Each client gives up after 50 ms of its own time, and prints how long the answer took.
CLIENTS = {
    "python": """
import sys, time, urllib.request
input("up"); began = time.monotonic()
print(urllib.request.urlopen(sys.argv[1], timeout=0.05).read().decode(), time.monotonic() - began)
input()
""",
    "node": """
console.log("up");
process.stdin.once("data", async () => {
  const began = Date.now();
  const reply = await fetch(process.argv[1], { signal: AbortSignal.timeout(50) });
  console.log(await reply.text(), Date.now() - began < 5 ? "0.0" : "slow");
});
""",
}
HEAD = b"HTTP/1.1 200 OK\r\n"
ANSWERS = {
    "length": [HEAD + b"Content-Length: 4\r\n\r\npl", b"um"],
    "chunks": [HEAD + b"Transfer-Encoding: chunked\r\n\r\n2\r\npl\r\n", b"2\r\num\r\n0\r\n\r\n"],
}
ASKS = """
import socket, sys
peer = socket.socket(socket.AF_UNIX); peer.connect(sys.argv[1]); peer.settimeout(TIMEOUT)
input("up"); peer.send(b"?")
try: input(peer.recv(9).decode())
except TimeoutError: input("timed out")
"""


@pytest.fixture
def slow_server(launch):
    """Give a function that answers one request in parts, each after a real pause."""
    with ExitStack() as cleanup:

        def serve(listener, parts, pause=0.4):
            def answer():
                peer = cleanup.enter_context(listener.accept()[0])
                peer.recv(4096)
                for part in parts:
                    threading.Event().wait(pause)  # The server's slowness is what is tested.
                    peer.sendall(part)

            cleanup.enter_context(listener)
            threading.Thread(target=answer, daemon=True).start()

        yield serve


@pytest.fixture
def unix_listener(tmp_path):
    with socket.create_server(str(tmp_path / "s"), family=socket.AF_UNIX) as listener:
        yield listener


@pytest.mark.parametrize("answer", ANSWERS)
@pytest.mark.parametrize("client", CLIENTS)
def test_a_slow_http_answer_takes_none_of_the_apps_time(launch, slow_server, client, answer):
    listener = socket.create_server(("127.0.0.1", 0))
    slow_server(listener, ANSWERS[answer])
    program = (
        python(CLIENTS[client]) if client == "python" else [runtime(client), "-e", CLIENTS[client]]
    )
    session = launch([*program, f"http://127.0.0.1:{listener.getsockname()[1]}"], time="virtual")
    reply = session.press("enter")
    assert (reply.frame.text.split()[1:], reply.status) == (["plum", "0.0"], "idle")


def test_a_slow_answer_on_an_open_unix_socket_is_waited_for(launch, slow_server, unix_listener):
    slow_server(unix_listener, [b"plum"])
    session = launch([*python(ASKS.replace("TIMEOUT", "0.05")), "s"], time="virtual")
    assert session.press("enter").frame.lines[1] == "plum"


def test_without_an_answer_the_call_is_busy_and_time_is_then_real(
    launch, unix_listener, monkeypatch
):
    monkeypatch.setattr(time_stepper, "REQUEST_PATIENCE", 0.5)
    session = launch([*python(ASKS.replace("TIMEOUT", "0.2")), "s"], time="virtual")
    reply = session.press("enter")
    assert reply.status == "busy (waiting for an answer from a Unix socket)"
    assert "timed out" not in reply.frame.text
    assert session.wait_for("timed out").status == "idle"


def test_an_app_that_never_blocks_is_busy_and_can_be_interrupted(launch, monkeypatch):
    monkeypatch.setattr(time_stepper, "WORK_PATIENCE", 0.5)
    session = launch(["sh", "-c", "echo up; read x; while :; do :; done"], time="virtual")
    assert session.press("enter").status == "busy (sh is running)"
    assert session.press("ctrl+c").status == "killed SIGINT"


def test_a_server_inside_the_app_shares_its_time(launch):
    source = """
import socket, threading, time
listener = socket.create_server(("127.0.0.1", 0))
def answer():
    peer = listener.accept()[0]; peer.recv(9); time.sleep(30); peer.send(b"plum")
threading.Thread(target=answer).start()
client = socket.create_connection(listener.getsockname()); client.send(b"?")
print("up"); input(client.recv(9).decode())
"""
    session = launch(python(source), time="virtual")
    assert (session.advance_clock("28s").frame.text, session.read_frame().status) == ("up", "idle")
    assert session.advance_clock("1s").frame.text == "up\nplum"


@pytest.mark.parametrize("others", ["", "0,"], ids=["alone", "in an event loop"])
def test_a_late_part_of_an_answer_fires_no_timeout(launch, slow_server, unix_listener, others):
    """Over TLS, the server's first bytes after a request are often not yet its answer."""
    slow_server(unix_listener, [b"pl", b"um"], pause=0.6)
    source = f"""
import select, socket
peer = socket.socket(socket.AF_UNIX); peer.connect("s"); peer.send(b"?"); got = b""
while got != b"plum" and select.select([{others} peer], [], [], 30)[0]: got += peer.recv(9)
input(got.decode() + ".")
"""
    session = launch(python(source), time="virtual")
    assert session.wait_for(".", timeout_ms=60_000).frame.text == "plum."


def test_a_datagram_that_gets_no_answer_leaves_the_app_idle(launch):
    source = """
import select, socket, sys
peer = socket.socket(type=socket.SOCK_DGRAM); peer.connect(("127.0.0.1", int(sys.argv[1])))
peer.send(b"count:1"); print("sent"); select.select([0, peer], [], [])
"""
    with socket.socket(type=socket.SOCK_DGRAM) as sink:
        sink.bind(("127.0.0.1", 0))
        session = launch([*python(source), str(sink.getsockname()[1])], time="virtual", step_ms=10)
        assert session.read_frame().status == "idle"
