"""Runs apps that go on listening while they work: `python workers.py MODE`. See settle.py."""

import asyncio
import curses
import itertools
import os
import queue
import select
import socket
import subprocess
import sys
import threading
import time
import tty
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from settle import answer, keys, put


def in_thread(work):
    threading.Thread(target=work, daemon=True).start()


def after(delay):
    """Call `delay` and answer on a worker thread, while the main one reads on."""
    jobs = queue.Queue()

    def work():
        while jobs.get():
            delay()
            answer()

    in_thread(work)
    for key in keys():
        jobs.put(key)


def compute(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass


def slow_server():
    """Return a connection to another process, which answers each byte after a while."""
    listener = socket.create_server(("127.0.0.1", 0))
    source = (
        "import os, socket, time\n"
        "if os.fork(): os._exit(0)\n"
        f"peer = socket.socket(fileno={listener.fileno()}).accept()[0]\n"
        "while peer.recv(1): time.sleep(0.3); peer.send(b'.')"
    )
    subprocess.run([sys.executable, "-c", source], pass_fds=[listener.fileno()], env={})
    return socket.create_connection(listener.getsockname())


def event_loop(on_key, tick=None):
    loop = asyncio.new_event_loop()

    def blink(on=True):
        put(f"\x1b[3;1H{'*' if on else ' '}")
        loop.call_later(tick, blink, not on)

    if tick:
        blink()
    loop.add_reader(0, lambda: os.read(0, 1) and on_key(loop))
    loop.run_forever()


def thread_sleep():
    after(lambda: time.sleep(0.3))


def thread_cpu():
    after(lambda: compute(0.2))


def thread_child():
    after(lambda: subprocess.run(["sleep", "1.1"]))


def thread_steps():
    after(lambda: [time.sleep(0.1) for _ in range(3)])


def short_steps():
    after(lambda: [time.sleep(0.02) for _ in range(15)])


def new_event_loops():
    async def one_key():
        pressed = asyncio.Event()
        asyncio.get_running_loop().add_reader(0, pressed.set)
        await pressed.wait()

    while True:
        asyncio.run(one_key())
        os.read(0, 1)
        answer()


def unix_request():
    async def ask():
        reader, writer = await asyncio.open_unix_connection("server")
        await reader.read(1)
        writer.close()
        answer()

    event_loop(lambda loop: loop.create_task(ask()))


def timer_thread():
    for _ in keys():
        threading.Timer(0.3, answer).start()


def kept_connection():
    connection = slow_server()
    while True:
        ready = select.select([0, connection], [], [])[0]
        if 0 in ready:
            connection.send(os.read(0, 1))
        elif connection.recv(1):
            answer()


def game_loop():
    """Read keys in one thread, and look at them in another ten times a second."""
    pressed = queue.Queue()
    in_thread(lambda: [pressed.put(key) for key in keys()])
    while True:
        time.sleep(0.1)
        if not pressed.empty():
            pressed.get()
            answer()


def blink():
    event_loop(lambda loop: answer(), tick=0.5)


def blink_debounce():
    event_loop(lambda loop: loop.call_later(0.3, answer), tick=0.5)


def spinner_debounce():
    event_loop(lambda loop: loop.call_later(0.3, answer), tick=0.08)


def throttle():
    event_loop(lambda loop: compute(0.1) or loop.call_later(0.03, answer))


def long_timeout():
    for _ in keys(timeout=4):
        answer()


def ticking_curses(start, tick=100):
    """Draw "working" for a key and start brief work, whose result the next tick draws."""
    done, screen = [], curses.initscr()
    curses.noecho()
    screen.timeout(tick)
    while True:
        if screen.getch() != -1:
            start(lambda: compute(0.002) or done.append(True))
            screen.addstr(1, 0, "working ")
        elif done:
            screen.addstr(1, 0, f"answer {len(done)}")
        screen.addstr(0, 0, "ready")


def tick_thread():
    ticking_curses(in_thread)


def tick_pool():
    ticking_curses(ThreadPoolExecutor(1).submit)


def slow_tick_pool():
    ticking_curses(ThreadPoolExecutor(1).submit, tick=500)


def slow_tick_polling_pool():
    jobs = queue.Queue()

    def work():
        while True:
            with suppress(queue.Empty):
                jobs.get(timeout=60)()

    in_thread(work)
    ticking_curses(jobs.put, tick=500)


def tick_child():
    """Start a child for each key, and poll for its end on each tick."""
    child, screen = None, curses.initscr()
    curses.noecho()
    screen.timeout(250)
    for count in itertools.count(1):
        screen.addstr(0, 0, "ready")
        while screen.getch() == -1:
            if child and child.poll() is not None:
                screen.addstr(1, 0, f"answer {count - 1}")
        child = subprocess.Popen(["sleep", "0.05"])
        screen.addstr(1, 0, "working ")


def late_debounce():
    """Draw nothing for the first two keys, like a search that needs three letters."""
    for count, _ in enumerate(keys()):
        threading.Timer(0.3, answer if count >= 2 else int).start()


def nap_thread():
    done = threading.Event()
    while True:
        if done.is_set():
            done.clear()
            answer()
        if select.select([0], [], [], 0)[0] and os.read(0, 1):
            put("\x1b[2;1H\x1b[Kworking")
            threading.Timer(0.002, done.set).start()
        time.sleep(0.1)


def stream():
    def speak():
        for number in range(25):
            put(f"\x1b[4;{1 + 3 * number}Hw{chr(97 + number)}")
            time.sleep(0.08)
        answer()

    for _ in keys():
        in_thread(speak)


def endless_spinner():
    def turn():
        for mark in itertools.cycle("|/-\\"):
            put(f"\x1b[3;1H{mark}")
            time.sleep(0.08)

    for _ in keys():
        answer()
        in_thread(turn)


def hog():
    in_thread(lambda: compute(600))
    for _ in keys():
        answer()


def same_frame():
    """Draw 100 frames a second that change nothing."""
    while True:
        if select.select([0], [], [], 0.01)[0] and os.read(0, 1):
            answer()
        put("\x1b[Hready")


if __name__ == "__main__":
    tty.setcbreak(0)
    put("\x1b[2J\x1b[Hready")
    globals()[sys.argv[1]]()
