"""Real programs, each of which suspends in its own way at ctrl+z."""

import shlex
from typing import NamedTuple

from tests.support import app, python, require, vim

# It takes the whole screen, and is stopped without a chance to tidy up or to draw again.
UNAWARE = r"""
import os, tty
tty.setcbreak(0)
os.write(1, b"\x1b[?1049h\x1b[?1003h\x1b[?25lunaware is up")
while (key := os.read(0, 1)) != b"q":
    os.write(1, b", and got " + key)
"""


class Program(NamedTuple):
    command: list[str]
    greeting: str  # It shows this when it is ready for keys.
    keys: str  # It answers these with `answer`.
    answer: str
    last_key: str


NAMES = ("fzf", "textual", "vim", "less", "cat", "unaware", "launched textual", "launched less")


def program(name, folder):
    """Return one of NAMES, which is to run in `folder`. A launched one is the child of a script."""
    if name.startswith("launched "):
        inner = program(name.removeprefix("launched "), folder)
        return inner._replace(command=["sh", "-c", f"{shlex.join(inner.command)}; exit"])
    (folder / "lines").write_text("".join(f"line {number}.\n" for number in range(1, 100)))
    if name == "fzf":
        command = ["env", "FZF_DEFAULT_COMMAND=cat lines", require("fzf")]
        return Program(command, "99/99", "77", "1/99", "\r")
    if name == "textual":
        return Program(app("suspends"), "textual is up", "x", "got x", "q")
    if name == "vim":
        return Program(vim("lines"), "line 9.", "G", "line 99.", "ZZ")
    if name == "less":
        command = ["env", "LESS=", "LESSHISTFILE=-", require("less"), "lines"]
        return Program(command, "line 9.", "G", "line 99.", "q")
    if name == "cat":
        command = ["sh", "-c", "echo cat is up; exec cat"]
        return Program(command, "cat is up", "x\r", "x\nx", "\x04")
    return Program(python(UNAWARE), "unaware is up", "x", "got x", "q")
