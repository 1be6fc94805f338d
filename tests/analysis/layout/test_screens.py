import pytest

from textmcp import Terminal
from textmcp.analysis.layout.check import screen_faults

FAINT = "\x1b[38;5;235m"


def kinds(*lines):
    terminal = Terminal(12, 5)
    terminal.feed("\r\n".join(lines).encode())
    return [fault.kind for fault in screen_faults(terminal.frame(), None, "dark")]


@pytest.mark.parametrize(
    "lines",
    [
        ("┌─────┐", "│ fig │", "│ pear", "│     │", "└─────┘"),
        ("+-----------", "| fig", "+-----------"),
        ("┌──────┐", "│ fig  │", "│ pear │", "└─plum─┘"),
        ("┌─────┐", "│ fig │", "│     │"),
        ("\x1b[?25l│ fig │", "│     │", "│     │", "└─────┘"),
    ],
    ids=["erased side", "ASCII", "overflow", "no bottom", "no top"],
)
def test_broken_borders(lines):
    assert kinds(*lines) == ["border"]


@pytest.mark.parametrize(
    "lines",
    [
        ("┌─Crops──┐", "│ fig    ▲", "│ pear   █", "└───1/2──┘"),
        ("╭─ orchard", "│ main", "╰─$"),
        ("┌─┬─┐", "│a│b│", "├─┼─┤", "│c│d│", "└─┴─┘"),
        (f"{FAINT}fig  plum\x1b[m", "┌────┐", "│ OK │", f"└────┘ {FAINT}pear"),
    ],
    ids=["captions and scrollbar", "prompt", "table", "dimmed backdrop"],
)
def test_sound_screens(lines):
    assert kinds(*lines) == []
