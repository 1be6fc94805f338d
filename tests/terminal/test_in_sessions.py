"""Checks the emulator's rules against real programs and journals."""

from pathlib import Path

import pytest

from tests.support import python, require, textmcp
from textmcp import Journal
from textmcp.testing.verify import verify

# This journal of format 1 has emoji, ESC k, mode 2027 and a reflow.
RELEASED = Path(__file__).with_name("released.db")

BUTTONS = """
from textual.app import App
from textual.containers import Horizontal
from textual.widgets import Button, Label

class Shop(App):
    CSS = "Horizontal { height: 1 } Button { min-width: 0 }"

    def compose(self):
        for name, marks in (("Go", "👨\u200d👩\u200d👧" * 3), ("No", "❤️" * 9), ("Up", "कि" * 9)):
            yield Horizontal(Label(marks), Button(name, id=name, compact=True))

    def on_button_pressed(self, event):
        self.mount(Label(f"pressed {event.button.id}"))

Shop().run()
"""
SIZES = """
import fcntl, struct, termios, tty
tty.setcbreak(0)
while True:
    *_, width, height = struct.unpack("4H", fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8)))
    print(width, height, "\\033[14t", end="", flush=True)
    print("".join(iter(lambda: open(0, "rb", 0, closefd=False).read(1).decode(), "t"))[2:])
    input()
"""


def test_a_click_by_text_lands_after_joined_characters(launch):
    session = launch(python(BUTTONS))
    for name in ("Go", "No", "Up"):
        session.click(text=name)
        session.wait_for(f"pressed {name}")


@pytest.mark.parametrize(("config", "column"), [("", 6), ('widths = "Codepoints"', 7)])
def test_a_journal_keeps_its_widths(launch, tmp_path, config, column):
    (tmp_path / "textmcp.toml").write_text(config)
    script = r"printf '🇩🇪👍🏽⚠️|\n\033[?2027l❤️\033[?2027h❤️|'; exec cat"
    with launch(["sh", "-c", script], journal=tmp_path / "journal.db") as session:
        frame = session.wait_for("❤️|").frame
    assert [row.cells(10).index("|") for row in frame.grid[:2]] == [column, 3]
    with Journal(tmp_path / "journal.db") as journal:
        assert journal.step(1).frame == frame
        assert verify(journal).same


def test_a_released_journal_verifies_and_replays(tmp_path):
    copy = tmp_path / "copy.db"
    assert textmcp("export", RELEASED, "-o", copy).returncode == 0
    for path in (RELEASED, copy):
        with Journal(path) as journal:
            assert journal.step(1).frame.grid[0].cells(30).index("|") == 20
            outcome = verify(journal)
        assert outcome.same and not outcome.unchecked
    replayed = textmcp("replay", RELEASED, "--live", "--yes")
    assert replayed.returncode == 0, replayed.stdout + replayed.stderr


def test_the_size_in_pixels_is_the_same_however_it_is_asked(launch):
    session = launch(python(SIZES), cols=30, rows=8)
    session.wait_for("240 128 4;128;240")
    session.resize(40, 9)
    session.press("enter")
    session.wait_for("320 144 4;144;320")


def test_a_wrapped_command_is_found_in_zsh(launch):
    session = launch([require("zsh"), "-f"], env={"PS1": "$ "}, cols=20)
    command = ": alpha-bravo-charlie-delta-echo-foxtr golf"
    session.type(command, submit=True)
    session.wait_for(command)
