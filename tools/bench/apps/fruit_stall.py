"""`fruit_stall.py still|clock|spinner` runs a small shop, in which regressions are planted.

Digits are a PIN. j moves down, b buys, r shows the receipt, t starts a timer, l lists past sales
and q quits. The argument says what else is on screen.
"""

import os
import select
import sys
import threading
import time
import tty
from pathlib import Path

PRICES = {"pear": 3, "plum": 5, "quince": 8}
SELECTED, HEADING, MONEY, PLAIN = "\x1b[7m", "\x1b[1m", "\x1b[32m", "\x1b[0m"
BANNER = "\x1b[48;2;20;40;90m"
WORDS = ("Fresh today", "Sold out")
TICKS = {"still": None, "clock": 0.25, "spinner": 0.08}


class Stall:
    def __init__(self, motion: str) -> None:
        self.motion = motion
        self.chosen = 0
        self.basket: list[str] = []
        self.receipt = self.pin = ""

    def status(self) -> str:
        sold = len(self.basket)
        if self.motion == "clock":
            return f"{time.strftime('%H:%M:%S')} {sold} sold"
        if self.motion == "spinner":
            return f"{'⠋⠙⠹⠸⠼⠴'[int(time.monotonic() / 0.08) % 6]} {sold} weighed"
        return f"till {os.getpid():07}#{sold}"  # The config masks the process id.

    def draw(self) -> None:
        lines = [f"{HEADING}Fruit stall{PLAIN}", f"{BANNER} Fresh today {PLAIN}"]
        for index, (name, price) in enumerate(PRICES.items()):
            lines.append(f"{SELECTED if index == self.chosen else ''}{name:<8}{price:>3}{PLAIN}")
        total = sum(PRICES[name] for name in self.basket)
        lines += ["PIN " + "*" * len(self.pin), f"Card (hidden), bank {os.environ['BANK']}"]
        lines += ["Rated ***** by 28100 buyers"]
        lines += [f"Total: {MONEY}{total}{PLAIN}", self.receipt, self.status(), "Order: "]
        title = f"\x1b]2;Stall ({len(self.basket)})\a"
        os.write(1, (title + "\x1b[H" + "\x1b[K\r\n".join(lines) + "\x1b[J").encode())

    def buy(self) -> None:
        name = list(PRICES)[self.chosen]
        self.basket.append(name)
        with Path("stall.log").open("a") as log:
            print(f"INFO sold a {name}", file=log)
            if len(self.basket) == 1:
                print("ERROR HTTP 404 from /offers", file=log)

    def press(self, key: bytes) -> None:
        if key == b"j":
            self.chosen = (self.chosen + 1) % len(PRICES)
        elif key == b"b":
            self.buy()
        elif key == b"r":
            self.receipt = "Receipt: " + ", ".join(self.basket)
        elif key == b"t":
            threading.Timer(1.2, lambda: None).start()
        elif key == b"l":
            print(*(f"sale {n}" for n in range(12_000)), sep="\n", flush=True)
        elif key.isdigit():
            self.pin += key.decode()
        elif key in (b"q", b""):
            sys.exit(0)


if __name__ == "__main__":
    tty.setcbreak(0)
    stall = Stall(sys.argv[1])
    while True:
        stall.draw()
        if select.select([0], [], [], TICKS[stall.motion])[0]:
            stall.press(os.read(0, 1))
