"""A line is delivered whole, or refused with the cause."""

import pytest

from tests.support import python, require
from textmcp import TextmcpError
from textmcp.session.line_limit import MAX_LINE_BYTES

COUNTS = ["sh", "-c", 'stty -echo; echo ready; while read -r line; do echo "got ${#line}"; done']
RAW_THEN_LINES = """
import os, sys, termios, tty
modes = termios.tcgetattr(0); tty.setraw(0); print("ready", flush=True)
while os.read(0, 1) != b"\\r": pass
termios.tcsetattr(0, termios.TCSANOW, modes); print("got", len(input()))
"""
CUT = "TX101 The app reads whole lines"


@pytest.fixture(params=["real", "virtual"])
def start(request, launch):
    def start(command):
        session = launch(command, time=request.param, step_ms=100)
        session.wait_for("ready")
        return session

    return start


def test_the_longest_line_arrives_whole_and_a_longer_one_is_not_sent(start):
    session = start(COUNTS)
    for send in (session.paste, session.type):
        with pytest.raises(TextmcpError, match=f"{CUT}.* 5,000 bytes.* Nothing was sent"):
            send("é" * 2500 + "\n")
    session.paste(f"{'x' * MAX_LINE_BYTES}\n" * 3)
    session.wait_for("ready\n" + f"got {MAX_LINE_BYTES}\n" * 3)


def test_a_line_is_counted_across_calls_and_less_what_is_erased(start):
    session = start(COUNTS)
    session.paste("x" * (MAX_LINE_BYTES - 1))
    with pytest.raises(TextmcpError, match=f"{CUT}.* Nothing was sent"):
        session.paste("xx")
    with pytest.raises(TextmcpError, match=f"{CUT}.* Only 3 of 4 keys"):
        session.press("backspace x x x")
    session.press("ctrl+u")
    session.paste("x" * 900 + "\n")
    session.wait_for("ready\ngot 900\n")


def test_a_paste_that_makes_the_app_read_lines_is_stopped_there(start):
    with pytest.raises(TextmcpError, match=f"{CUT}.* Only the lines before it were sent"):
        start(python(RAW_THEN_LINES)).paste("go\n" + "x" * 5000 + "\n")


def test_a_line_editor_takes_any_length(start):
    reads = 'read -e -p ready line; echo "got ${#line}"'
    session = start([require("bash"), "-c", reads])
    session.paste("x" * 5000)
    session.press("enter")
    session.wait_for("got 5000")
