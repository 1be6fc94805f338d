"""An inline menu of ROWS crates, drawn in the way that STYLE names: `inline_app.py STYLE ROWS`.

Like Bubble Tea, it cuts its lines at the screen's width, and redraws by moving the cursor up.
"""

import os
import signal
import sys
import tty

style, crates = sys.argv[1], int(sys.argv[2])
selected = rows_drawn = 0


def draw(*_):
    global rows_drawn
    cols, rows = os.get_terminal_size()
    shown = rows - 4 if style == "adapts" else crates
    items = [f"{' >'[n == selected]} crate {n}" for n in range(min(shown, crates))]
    lines = ["Pick a crate", "─" * 70, *items, "", "q quits"]
    if style in ("crops", "full-screen"):
        lines = lines[-rows:]
    up = "\x1b[H" if style == "full-screen" else "\x1b[A" * (rows_drawn - 1)
    os.write(1, (f"\r{up}\x1b[J" + "\r\n".join(line[:cols] for line in lines)).encode())
    rows_drawn = len(lines)


tty.setraw(0)
os.write(1, b"\x1b[?25l" + b"\x1b[?1049h" * (style == "full-screen"))
if style != "ignores":
    signal.signal(signal.SIGWINCH, draw)
draw()
while os.read(0, 1):
    selected += 1
    draw()
