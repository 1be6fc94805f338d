"""Runs apps whose answer no timer announces: `python late.py MODE`. See settle.py.

Each draws "working" for a key at once, so that the key seems to have been dealt with.
"""

import asyncio
import fcntl
import itertools
import os
import queue
import select
import signal
import socket
import sys
import threading
import time
import tty

from settle import answer, keys, put, spin
from workers import event_loop, in_thread

DELAY = 0.6  # This is longer than an app is watched for at first.


def working():
    put("\x1b[2;1H\x1b[Kworking")


def ticking(tick, on_key, on_tick):
    while True:
        if select.select([0], [], [], tick)[0]:
            os.read(0, 1)
            working()
            on_key()
        else:
            on_tick()


def in_steps(tick, steps):
    """Take one of `steps` on each tick after a key."""
    left = []
    ticking(tick, lambda: left.extend(steps), lambda: left and left.pop(0)())


# A watch catches the answers of these.


def later_tick():
    """Draw the matches and then a preview on later ticks, as skim does."""
    in_steps(0.1, [lambda: put("\x1b[2;1H\x1b[Kmatches"), int, answer])


def status_row():
    """Bring the status up to date on a period of its own beside a clock, as lnav does."""
    pressed, due = [], 0.0
    while True:
        if select.select([0], [], [], 0.03)[0]:
            pressed.append(os.read(0, 1))
            working()
        elif time.monotonic() > due:
            due = time.monotonic() + 0.15
            put(f"\x1b[3;1H{time.strftime('%T')}")
            if pressed and pressed.pop():
                answer()


def client_and_server():
    """Hand each key to a process that gathers changes and draws them later, as zellij does."""
    ours, theirs = socket.socketpair()
    if os.fork() == 0:
        while True:
            if select.select([theirs], [], [], 0.1)[0] and theirs.recv(1):
                working()
                select.select([theirs], [], [], 0.1)
                answer()
    for key in keys():
        ours.send(key)


def sigio():
    """Wait for the terminal once, and then learn of each key by a signal, as peco does."""
    select.select([0], [], [])
    os.read(0, 1)
    signal.signal(signal.SIGIO, lambda *_: os.read(0, 1) and answer())
    fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(0, fcntl.F_SETFL, fcntl.fcntl(0, fcntl.F_GETFL) | os.O_ASYNC)
    answer()
    threading.Event().wait()


def signal_ticks():
    """Draw on the ticks of an interval timer, as ninvaders does."""
    pressed = []
    signal.signal(signal.SIGALRM, lambda *_: pressed and pressed.pop() and answer())
    signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
    for key in keys():
        working()
        pressed.append(key)


def word_queue():
    in_steps(0.08, [*(lambda word=word: put(f" {word}") for word in "abcdefg"), answer])


# The answers of these come too late for that.


def timestamp_debounce():
    dues = []

    def on_tick():
        if dues and time.monotonic() > dues[0] and dues.pop():
            answer()

    spin(0.08)
    ticking(0.05, lambda: dues.append(time.monotonic() + DELAY), on_tick)


def hidden_timer():
    event_loop(lambda loop: working() or loop.call_later(DELAY, answer), tick=0.08)


def logging_thread():
    jobs, done = queue.Queue(), []

    def work():
        with open(os.devnull, "w", buffering=1) as log:  # noqa: PTH123
            while jobs.get():
                print("done", file=log)
                done.append(True)

    in_thread(work)
    ticking(DELAY, lambda: jobs.put(True), lambda: done and done.pop() and answer())


def open_socket():
    """Ask the server on the Unix socket `server`, which the app did not start."""
    connection = socket.socket(socket.AF_UNIX)
    connection.connect("server")
    while True:
        if 0 in select.select([0, connection], [], [])[0]:
            connection.send(os.read(0, 1))
            working()
        elif connection.recv(1):
            answer()


def signal_timer():
    signal.signal(signal.SIGALRM, lambda *_: answer())
    for _ in keys():
        working()
        signal.setitimer(signal.ITIMER_REAL, DELAY)


def polling_sleeps():
    in_steps(0.1, [*[int] * 5, answer])


def textual_interval():
    from textual.app import App
    from textual.widgets import Static

    class Polling(App):
        due, numbers = None, itertools.count(1)

        def compose(self):
            yield Static("ready")
            self.set_interval(0.05, self.poll)

        def on_key(self):
            self.query_one(Static).update("ready\nworking")
            self.due = time.monotonic() + DELAY

        def poll(self):
            if self.due and time.monotonic() > self.due:
                self.due = None
                self.query_one(Static).update(f"ready\nanswer {next(self.numbers)}")

    Polling().run()


# These answer at once, and then only move as they always do.


def moving(draw, tick):
    loop = asyncio.new_event_loop()

    def turn(count=0):
        put(draw(count))
        loop.call_later(tick, turn, count + 1)

    turn()
    loop.add_reader(0, lambda: os.read(0, 1) and answer())
    loop.run_forever()


def clock():
    moving(lambda count: f"\x1b[1;20H12:00:{count:02}", 0.5)


def blink():
    moving(lambda count: f"\x1b[3;1H\x1b[{7 * (count % 2)}m \x1b[m", 0.5)


def counter():
    moving(lambda count: f"\x1b[1;20H{count} frames", 0.06)


def game():
    moving(lambda count: f"\x1b[3;1H\x1b[J\x1b[{3 + count // 30};{1 + 2 * (count % 30)}H@", 0.1)


if __name__ == "__main__":
    tty.setcbreak(0)
    put("\x1b[2J\x1b[Hready")
    globals()[sys.argv[1]]()
