"""This game shows a hash of every input and the millisecond at which it was read."""

import curses
import hashlib
import random
import time


def play(screen):
    curses.mousemask(curses.ALL_MOUSE_EVENTS)
    curses.mouseinterval(0)
    screen.timeout(20)
    began, history, keys, ticks = time.monotonic(), hashlib.sha1(), 0, 0
    while (key := screen.getch()) != ord("q"):
        ms = round((time.monotonic() - began) * 1000)
        if key == -1:
            ticks += 1
        else:
            keys += 1
            history.update(f"{key} {ms} {ticks} {random.random()}".encode())
        screen.erase()
        screen.addstr(0, 0, f"{ms} ms, {keys} keys, {screen.getmaxyx()[1]} wide")
        screen.addstr(1, 0, history.hexdigest())
        screen.addstr(2, ticks % 40, "@")


curses.wrapper(play)
