"""Runs the Python in its first argument at the start, and the others at each key.

`show(*rows)` draws a screen, `every(seconds, work)` and `after(seconds, work)` start a timer, and
`log(line)` adds to app.log. `BROKEN` says whether the environment has asked for the broken app.
"""

import itertools
import os
import sys
import threading
import time
import tty

BROKEN = "BROKEN" in os.environ


def show(*rows):
    os.write(1, ("\x1b[H\x1b[2J" + "\n".join(rows)).encode())


def log(line):
    with open("app.log", "a") as file:  # noqa: PTH123
        file.write(f"{line}\n")


def after(seconds, work):
    threading.Timer(seconds, work).start()


def every(seconds, work):
    def repeat():
        for count in itertools.count():
            work(count)
            time.sleep(seconds)

    threading.Thread(target=repeat, daemon=True).start()


tty.setcbreak(0)
start, *keys = sys.argv[1:]
exec(start)
actions = dict(word.split(": ", 1) for word in keys)
while key := os.read(0, 1).decode():
    exec(actions.get(key, "os._exit(0)" * (key == "q")))
