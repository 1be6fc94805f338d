"""Generated output leaves the same screen here as in tmux.

The generator avoids the places where tmux departs from xterm, which docs/terminal.md lists.
"""

import random
import shlex
import subprocess
import time

import pytest

from tests.support import require
from textmcp.terminal.emulator import Terminal

COLS, ROWS = 20, 8


def step(rng):
    """Return random output that ends with no wrap pending, and cuts no wide character."""
    x, y, count = rng.randint(1, COLS), rng.randint(1, ROWS), rng.choice(["", 0, 1, 2, 3])
    top = rng.randint(1, ROWS - 1)
    bottom = rng.randint(top + 1, ROWS)
    text = "".join(rng.choices(["a", "b", "c", " ", "é", "─", "q\u0301"], k=rng.randint(1, 30)))
    return rng.choice(
        [
            *[f"{text}\x1b[{x}G"] * 4,
            "\r\x1b[2K世界 wide\x1b[5G\x1b[1K",
            f"\x1b[?7lwithout wrap\x1b[{x}G\x1b[?7h",
            f"\r\x1b[4h{text[0]}\x1b[4l",
            f"\rx\x1b[{count}b",
            f"\x1b[{y};{x}H",
            f"\x1b[{count}{rng.choice('ABCDEFGPSTXZd`')}",
            f"\x1b[{min(x, COLS - 6)}G\x1b[{count}@",
            f"\x1b[{rng.randrange(3)}{rng.choice('JKKK')}",
            f"\x1b[{top};{bottom}r\x1b[{rng.randint(top, bottom)}H\x1b[{count}{rng.choice('LM')}",
            f"\x1b[?6h\x1b[{y};{x}H*\x1b[?6l",
            f"\x1b7\x1b[{y};{x}H#\x1b8",
            f"\x1b[?1049h{text}\x1b[?1049l",
            rng.choice(["\r", "\n", "\r\n", "\t", "\x1bM", "\x1bD", "\x1bE", "\x1bH", "\x1b[r"]),
        ]
    )


@pytest.fixture(scope="module")
def tmux(tmp_path_factory):
    command = [require("tmux"), "-u", "-f", "/dev/null", "-S", tmp_path_factory.mktemp("t") / "s"]

    def run(*arguments):
        environment = {"LC_ALL": "C.UTF-8", "PATH": "/usr/bin:/bin", "SHELL": "/bin/sh"}
        return subprocess.check_output([*command, *arguments], encoding="utf-8", env=environment)

    run("new-session", "-d", "cat", ";", "set", "-g", "status", "off")
    yield run
    run("kill-server")


@pytest.mark.parametrize("seed", range(40))
def test_same_screen_as_tmux(tmux, tmp_path, seed):
    rng = random.Random(seed)
    data = ("".join(step(rng) for _ in range(60)) + "\x1b]2;drawn\a").encode()
    (tmp_path / "output").write_bytes(data)
    name = f"seed{seed}"
    script = f"stty raw -echo; cat {shlex.quote(str(tmp_path / 'output'))} -"
    tmux("new-session", "-d", "-s", name, "-x", str(COLS), "-y", str(ROWS), script)

    deadline = time.monotonic() + 30
    report = ("display", "-p", "-t", name, "#{cursor_x} #{cursor_y} #{pane_title}")
    while (status := tmux(*report).split())[2:] != ["drawn"]:
        assert time.monotonic() < deadline
    lines = tmux("capture-pane", "-p", "-t", name, ";", "kill-session", "-t", name).splitlines()

    terminal = Terminal(COLS, ROWS)
    terminal.feed(data)
    assert terminal.frame().lines == lines
    assert terminal.cursor == (int(status[0]), int(status[1]))
