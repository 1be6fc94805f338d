"""Tests the asyncio work that /proc can't show, since a spinner's timer is always the nearest."""

import logging
import socket
import sys

import pytest

from tests.support import app, python, require

PATIENT = 20_000
PROMPT = """
from prompt_toolkit import prompt
while True:
    print("got", prompt("> ", vi_mode=True))
"""
OWN_KEY_PROCESSOR = """
import asyncio
from prompt_toolkit.application import application, get_app

class Keys(application.KeyProcessor):
    def _start_timeout(self):
        async def wait():
            await asyncio.sleep(0.9)
            self.key_buffer and self.process_keys()
        get_app().create_background_task(wait())

application.KeyProcessor = Keys
"""
URWID = """
import itertools, urwid
spinner, result, marks = urwid.Text(""), urwid.Text("ready"), itertools.cycle("|/-+")

def tick(*_):
    spinner.set_text(next(marks))
    loop.set_alarm_in(0.1, tick)

def on_key(key):
    result.set_text("working")
    loop.set_alarm_in(0.6, lambda *_: result.set_text(f"got {key}"))

loop = urwid.MainLoop(urwid.Filler(urwid.Pile([spinner, result]), "top"), unhandled_input=on_key)
tick()
loop.run()
"""
STREAMING = """
from textual.app import App
from textual.widgets import Label

class Chat(App):
    def compose(self):
        yield Label("ready")

    def key_x(self):
        self.words = ["answer"]
        self.timer = self.set_interval(0.08, self.speak)

    def speak(self):
        self.words.append("abcdefghijklmnop"[len(self.words)])
        self.query_one(Label).update(" ".join(self.words))
        if len(self.words) == 16:
            self.timer.stop()

Chat().run()
"""
TEXTUAL_ON_UVLOOP = """
import asyncio, uvloop
from textual.app import App
from textual.widgets import Label

class Search(App):
    def compose(self):
        yield Label("ready")

    def key_x(self):
        self.searching = asyncio.create_task(self.search())

    async def search(self):
        await asyncio.sleep(0.3)
        self.query_one(Label).update("answer")

uvloop.run(Search().run_async())
"""


@pytest.fixture(params=["", "1"], ids=["proc", "no proc"])
def either_way(request, monkeypatch):
    monkeypatch.setenv("TEXTMCP_NO_PROC", request.param)


@pytest.mark.parametrize("mode", ["debounce", "stream", "child", "job", "question"])
def test_the_reply_holds_the_answer(launch, either_way, mode):
    session = launch(app("eventloop", mode))
    session.wait_for("ready")
    reply = session.press("x", settle_ms=PATIENT)
    assert (reply.frame.lines[1], reply.status) == ("answer 1", "idle")


def test_a_stream_whose_timers_are_all_set_at_once(launch):
    session = launch(app("eventloop", "scheduled_stream"))
    session.wait_for("ready")
    assert session.press("x", settle_ms=PATIENT).frame.lines[1] == "answer 1"


@pytest.mark.parametrize("shape", ["polling", "forked", "second loop"])
def test_a_debounce_in_a_program_of_another_shape(launch, shape):
    session = launch(app("eventloop", "debounce"), env={"SHAPE": shape})
    session.wait_for("ready")
    for number in (1, 2):
        reply = session.press("x", settle_ms=PATIENT)
        assert (reply.frame.lines[1], reply.status) == (f"answer {number}", "idle")


@pytest.mark.parametrize("mode", ["debounce", "child", "job"])
def test_the_reply_holds_the_answer_under_uvloop(launch, monkeypatch, mode):
    monkeypatch.setenv("TEXTMCP_NO_PROC", "1")
    session = launch(app("eventloop", mode), env={"LOOP": "uvloop"})
    session.wait_for("ready")
    reply = session.press("x", settle_ms=PATIENT)
    assert (reply.frame.lines[1], reply.status) == ("answer 1", "idle")


def test_a_task_of_a_textual_app_under_uvloop(launch):
    reply = launch(python(TEXTUAL_ON_UVLOOP)).press("x", settle_ms=PATIENT)
    assert (reply.frame.text, reply.status) == ("answer", "idle")


@pytest.mark.parametrize("loop", ["asyncio", "uvloop"])
def test_a_failing_callback_is_reported_by_its_own_name(launch, loop):
    source = f"""
import asyncio, {loop}
def divide(): 1 / 0
async def main():
    asyncio.get_running_loop().call_later(delay=0, callback=divide)
    await asyncio.sleep(0.01)
{loop}.run(main())
input("ready")"""
    session = launch(python(source), rows=60)
    assert "divide" in session.wait_for("ready").frame.lines[0]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_debounce_inside_tmux(launch):
    session = launch(
        [require("tmux"), "-S", "s", "-f", "/dev/null", "new", *app("eventloop", "debounce")]
    )
    session.wait_for("ready")
    assert session.press("x", settle_ms=PATIENT).frame.lines[1] == "answer 1"


def test_a_routine_of_jobs_and_children_does_not_become_the_inputs_work(launch, caplog):
    session = launch(app("eventloop", "debounce"), env={"SHAPE": "monitor"})
    session.wait_for("ready")
    caplog.set_level(logging.DEBUG, "textmcp.settle")
    assert session.press("x", settle_ms=PATIENT).frame.lines[1] == "answer 1"
    assert "statement" in caplog.text
    assert "task spin" not in caplog.text and '"repeats":true' not in caplog.text


def test_a_timer_that_a_closed_loop_left_is_not_pending(launch):
    source = """
import asyncio
async def read_key():
    loop, key = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(0, key.set)
    print("ready")
    await key.wait()
    input()
    loop.call_later(0.5, print)
while True:
    asyncio.run(read_key())"""
    session = launch(python(source))
    session.wait_for("ready")
    assert session.press("enter", settle_ms=PATIENT).status == "idle"


def test_a_daemon_may_reuse_the_descriptors_that_it_inherited(launch):
    source = """
import asyncio, os
asyncio.run(asyncio.sleep(0))
if not os.fork():
    os.closerange(3, 20)
    files = [os.open(os.devnull, os.O_RDONLY) for _ in range(17)]
    asyncio.run(asyncio.sleep(0))
    print("open:", sum(os.path.samestat(os.fstat(file), os.stat(os.devnull)) for file in files))
input()"""
    assert launch(python(source)).wait_for("open:").frame.text == "open: 17"


def test_an_answer_that_has_begun_to_arrive(launch, either_way):
    with socket.create_server(("127.0.0.1", 0)) as server:
        session = launch(app("eventloop", "request", str(server.getsockname()[1])))
        session.wait_for("ready")
        session.press("x", settle_ms=0)
        with server.accept()[0] as peer:
            peer.send(b"half")
            assert session.read_frame(settle_ms=300).status.startswith("busy")
        assert session.wait_for().frame.lines[1] == "answer 1"


def test_it_can_be_switched_off(launch, caplog):
    caplog.set_level(logging.DEBUG, "textmcp.settle")
    launch(app("eventloop", "question"), env={"TEXTMCP_NO_BRIDGE": "1"}).press("x")
    assert "waits" in caplog.text and "speaker" not in caplog.text


@pytest.mark.parametrize("setup", ["", OWN_KEY_PROCESSOR], ids=["stock", "subclass"])
def test_the_timers_that_prompt_toolkit_sets_after_every_key_are_not_awaited(launch, caplog, setup):
    session = launch(python(setup + PROMPT))
    caplog.set_level(logging.DEBUG, "textmcp.settle")
    assert session.type("abc\n", settle_ms=PATIENT).frame.text == "> abc\ngot abc\n>"
    assert "statement" in caplog.text and '"verdict":"timing"' not in caplog.text
    session.type("abc")
    assert session.press("escape", settle_ms=PATIENT).frame.cursor == (4, 2)  # This timer counts.


def test_an_alarm_behind_a_spinner_on_urwids_own_loop(launch):
    session = launch(python(URWID))
    session.wait_for("ready")
    for key, name in [("x", "x"), ("escape", "esc")]:
        reply = session.press(key, settle_ms=PATIENT)
        assert (reply.frame.lines[1], reply.status) == (f"got {name}", "idle")


def test_an_interval_that_streams_an_answer_in_textual(launch):
    reply = launch(python(STREAMING)).press("x", settle_ms=PATIENT)
    assert (reply.frame.text[-3:], reply.status) == ("o p", "idle")


def test_a_bridge_of_another_protocol_is_not_asked(launch):
    source = """
import os, socket
link = socket.socket(socket.AF_UNIX); link.connect(os.environ["TEXTMCP_BRIDGE"])
link.sendall(b'{"event": "hello", "protocol": 2}\\n'); input("ready")"""
    session = launch(python(source))
    assert session.wait_for("ready").status == "idle"
    assert "speaks protocol 2" in session.logs().text
