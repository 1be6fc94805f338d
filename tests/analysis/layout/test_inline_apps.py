import shlex
import sys
from pathlib import Path

import pytest

from tests.analysis.layout.cases import COMMANDS
from tests.node.support import installed
from tests.support import python, require, textmcp

MENU = [sys.executable, "-S", str(Path(__file__).with_name("inline_app.py"))]
PROMPT = """
from prompt_toolkit import prompt
prompt("Tree? ", bottom_toolbar="Deliveries leave the orchard at dawn and reach the market")
"""
TEXTUAL = """
from textual.app import App
from textual.widgets import Label

class Orchard(App):
    CSS = "Screen { height: 16; }"

    def compose(self):
        yield Label("Pick a crate")

Orchard().run(inline=True)
"""
PRINTER = """
import os, signal
signal.signal(signal.SIGWINCH, lambda *_: print(os.get_terminal_size(), os.urandom(4).hex()))
input("ready\\n")
"""


def below_output(lines, command):
    return ["sh", "-c", f"seq {lines}; exec {shlex.join(command)}"]


def everything(app):
    """Return the screen, and the text that has scrolled off it."""
    reply = app.read_frame(scrollback=500)
    return reply.frame.grid, reply.text.partition("\n\n")[2]


@pytest.mark.parametrize(
    ("style", "earlier", "rows"),
    [
        ("scrolls", 3, 8),
        ("crops", 3, 8),
        ("crops", 50, 8),
        ("ignores", 50, 9),
        ("full-screen", 3, 8),
    ],
)
def test_top_rows_are_reported_and_the_screen_is_put_back(launch, style, earlier, rows):
    app, unchecked = (launch(below_output(earlier, [*MENU, style, "16"])) for _ in range(2))
    for each in (app, unchecked):
        each.wait_for("quits")
    assert app.check_layout(["40x12", "80x24"]).text == (
        f'40x12 clipped "Pick a crate" [0,-{rows} 12×1] is above the screen: '
        f"the view is {rows} rows too tall"
    )
    assert everything(app) == everything(unchecked)
    assert app.press("j").text.splitlines()[1:] == unchecked.press("j").text.splitlines()[1:]


@pytest.mark.parametrize(
    "command",
    [
        [*MENU, "crops", "4"],
        [*MENU, "ignores", "4"],
        [*MENU, "adapts", "16"],
        ["sh", "-c", "echo '  quits'; read line"],
        ["sh", "-c", "seq 100 | fzf --height 20 --prompt quits"],
        ["sh", "-c", "seq 100 | fzf --height 20 --prompt quits --border"],
    ],
    ids=["fits", "never redraws", "adapts", "printed", "list", "list in a box"],
)
def test_what_may_scroll_off_is_no_finding(launch, command):
    if "fzf" in command[-1]:
        require("fzf")
    app = launch(below_output(50, command))
    app.wait_for("100/100" if "fzf" in command[-1] else "quits")
    before = everything(app)
    assert app.check_layout(["40x12"]).text == "No findings."
    assert everything(app) == before


def test_prompt_toolkit_is_put_back_and_its_cut_text_is_found(launch):
    app = launch(below_output(3, [sys.executable, "-c", PROMPT]))
    app.wait_for("market")
    before = everything(app)
    assert 'loses "reach the market"' in app.check_layout(["40x12"]).text
    assert everything(app) == before
    assert app.type("fig").frame.lines[:4] == ["1", "2", "3", "Tree? fig"]


def test_the_output_that_ink_clears_is_put_back(launch):
    require("node")
    installed("node_modules/ink")
    app = launch(below_output(3, COMMANDS["Ink"]))
    app.wait_for("Orchard")
    app.paste("above")
    before = everything(app)
    assert "40x12 unreachable" in app.check_layout(["40x12"]).text
    assert everything(app) == before
    assert app.paste("disabled").frame.text == "1\n2\n3\nRefund"


def test_the_output_that_textual_clears_is_put_back(launch):
    app = launch(below_output(3, [sys.executable, "-c", TEXTUAL]))
    app.wait_for("Pick a crate")
    before = everything(app)
    app.check_layout(["40x12"])
    assert everything(app) == before


def test_what_a_program_prints_meanwhile_is_kept(launch):
    app = launch([sys.executable, "-c", PRINTER])
    app.wait_for("ready")
    assert app.check_layout(["60x12"]).text == "No findings."
    assert "columns=60" in everything(app)[1]


def test_a_journal_draws_the_screen_that_was_put_back(launch, tmp_path):
    app = launch(below_output(3, [*MENU, "scrolls", "16"]), journal=tmp_path / "a.db")
    app.wait_for("quits")
    app.check_layout(["40x12"])
    assert "scrolled off" not in app.press("j").text
    app.close()
    for flags in ([], ["--live", "--yes"]):
        assert textmcp("replay", "a.db", *flags, cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(
    ("start", "later"),
    [
        ("polling\\n", "FAILED\\npolling\\n"),
        ("build: running\\nq to quit", "\\0337\\033[A\\r\\033[Kbuild: FAILED\\0338"),
    ],
    ids=["printed", "in place"],
)
def test_what_an_app_writes_by_itself_during_the_check_stays(launch, start, later):
    script = f"printf '{start}'; sleep 1.5; printf '{later}'; read x"
    app = launch(["sh", "-c", script], time="virtual")
    assert "FAILED" not in app.read_frame().frame.text
    app.check_layout(["40x12"])
    assert "FAILED" in app.read_frame().frame.text


def test_a_secret_that_wraps_onto_the_screen_is_redacted(launch, tmp_path):
    source = r"""
import signal
token = input("token? ")
items = "\n".join(f"  item {n}" for n in range(11))
def draw(*_): print(f"\x1b[?25l\x1b[H\x1b[J{'x' * 24} {token}\n{items}", end="", flush=True)
signal.signal(signal.SIGWINCH, draw); draw()
while True: signal.pause()
"""
    app = launch(python(source), journal=tmp_path / "a.db")
    app.type("Zq8vK2mXw7Lp4Rt9Yb3Nc6Hd1Fg5Js0AuEe", secret="TOKEN", submit=True)
    findings = app.check_layout(["30x12"]).text
    assert "above the screen" in findings and "Zq8vK" not in findings
