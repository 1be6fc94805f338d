"""Runs a small app to plant changes in. The environment variable PLANT names one."""

import os
import sys
import threading
import time
import tty

PLANT = os.environ.get("PLANT")
ITEMS = ["Open", "Save", "Quit"]
lock = threading.Lock()
index, status = 0, "ready"


def draw():
    rows = [
        f"Shop {os.getpid() if 'pid' in sys.argv else ''} {'shut' if PLANT == 'text' else 'open'}"
    ]
    for number, item in enumerate(ITEMS):
        selected = number == index and not (PLANT == "highlight" and index)
        rows.append(f"\x1b[7m{item}\x1b[m" if selected else item)
    rows.append(f"\x1b[{31 if PLANT == 'colour' and index else 32}m{status}\x1b[m")
    cursor = f"\x1b[{index + 2};{2 if PLANT == 'cursor' and index else 1}H"
    title = f"\x1b]2;{'Store' if PLANT == 'title' and index else 'Shop'}\x07"
    with lock:
        os.write(
            1, f"{title}\x1b[H{chr(10).join(row + chr(27) + '[K' for row in rows)}{cursor}".encode()
        )


def tick(show, interval):
    for count in range(10**9):
        with lock:
            os.write(1, f"\x1b7\x1b[7;1H{show(count)}\x1b[K\x1b8".encode())
        time.sleep(interval)


tty.setcbreak(0)
os.write(1, b"\x1b[2J")
if "clock" in sys.argv:
    label = "late" if PLANT == "label" else "time"
    clock = lambda _: f"{label} {time.time():.1f} left"  # noqa: E731
    threading.Thread(target=tick, args=[clock, 0.2], daemon=True).start()
if "spinner" in sys.argv:
    threading.Thread(
        target=tick, args=[lambda n: "⠋⠙⠹⠸"[(n + os.getpid()) % 4], 0.08], daemon=True
    ).start()
if "date" in sys.argv:
    os.write(1, time.strftime("\x1b[8;1Htoday is %Y-%m-%d, born 1999-01-02").encode())
draw()
while key := os.read(0, 1):
    if key == b"j":
        index = (index + 1) % len(ITEMS)
    elif key == b"t":
        threading.Timer(1.2, lambda: globals().update(status="done") or draw()).start()
        status = "working"
    elif key == b"x" and index == 2:
        raise KeyError("sold out")
    elif key == b"q":
        sys.exit(3 if PLANT == "exit code" else 0)
    if PLANT == "crash":
        raise ValueError("planted")
    draw()
    while PLANT == "hang":
        pass
