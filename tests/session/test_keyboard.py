"""Several keys in one call end in the screen that a call for each would give."""

import logging

import pytest

from tests.support import python, vim

FORM = """
from textual.app import App
from textual.widgets import Input

class Form(App):
    def compose(self):
        yield from (Input(), Input(), Input())

Form().run()
"""
# An Enter within 20 ms of the key before it is part of a paste.
CHAT = """
import os, time, tty
tty.setraw(0); print("ready", end=" ", flush=True); last = 0
while key := os.read(0, 1):
    if key in b"\\r\\n":
        print("pasted" if time.monotonic() - last < 0.02 else "sent", end=" ", flush=True)
    last = time.monotonic()
"""
# A key opens a menu a little later, and one that comes before then is lost.
MENU = """
import os, select, tty
tty.setraw(0); print("ready", end=" ", flush=True)
while key := os.read(0, 1):
    while select.select([0], [], [], 0.1)[0]:
        os.read(0, 1)
    print(key.decode(), end="", flush=True)
"""
PATIENT = 20_000


def test_letters_follow_the_focus(launch):
    frame = launch(python(FORM)).type("alice\tsmith\tparis", settle_ms=PATIENT).frame
    assert [frame.lines[y].strip("▊▎ ") for y in (1, 4, 7)] == ["alice", "smith", "paris"]


@pytest.mark.parametrize("call", [("type", "abc"), ("press", "a b c")])
def test_a_key_waits_for_the_short_timer_of_the_one_before(launch, call):
    reply = getattr(launch(python(MENU)), call[0])(call[1], settle_ms=PATIENT)
    assert reply.frame.text == "ready abc"


def test_the_second_key_of_a_chord_comes_before_its_timeout(launch):
    session = launch(vim("-c", "nnoremap ,w ichord<Esc>"))
    assert session.press(", w", settle_ms=PATIENT).frame.lines[0] == "chord"


def test_a_call_that_does_not_wait_sends_a_chord_with_a_short_timeout(launch, caplog):
    session = launch(python(MENU))
    caplog.set_level(logging.DEBUG, "textmcp.settle")
    session.press("a b", settle_ms=0)
    between = caplog.text.split('"stimulus"')[1]
    assert between.count('"verdict":"delayed"') <= 1


def test_enter_never_follows_text_as_closely_as_in_a_paste(launch):
    session = launch(python(CHAT))
    session.press("a b enter a ctrl+j a kpenter")
    session.type("a\nb\n")
    session.type("ab", settle_ms=0)
    session.press("enter")
    session.paste("ab")
    assert session.press("enter", settle_ms=PATIENT).frame.text == "ready" + " sent" * 7
