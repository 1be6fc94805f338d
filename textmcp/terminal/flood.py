"""Skipping lines that would scroll off before anyone could see them.

Text, colours, links and erase-in-line touch only the cursor's row. So when such lines arrive at the
bottom of the screen, followed by enough others to fill it, all that they leave behind is the pen
and their place in the history. They go there undrawn, and are drawn only if the history is read.
"""

import re

from pyte.control import SO

from textmcp.terminal.charsets import Charsets
from textmcp.terminal.drawing import PLACEHOLDER, REVERSE_WRAP
from textmcp.terminal.history import Backlog
from textmcp.terminal.pen import parse_sgr
from textmcp.terminal.screen import Screen

_MIN_LINES = 8  # fewer are quicker to draw
_MAX_MEAN_LENGTH = 1024  # bounds the history's memory

_ROW_LOCAL = re.compile(
    r"""(?: [^\x1b]++
          | \x1b\[ (?: [0-9;:]{0,256}+m | [012]?K )
          | \x1b\(B                            # part of terminfo's reset of attributes
          | \x1b\]8; [ -~]*+ (?: \a | \x1b\\ )  # a hyperlink
        )*+""",
    re.VERBOSE,
)
_SGR = re.compile(r"\x1b\[([0-9;:]*)m")
_RESETS = ("\x1b[0m", "\x1b[m", "\x1b[0;", "\x1b[00m")


def find(screen: Screen, data: str) -> tuple[int, int] | None:
    """The start and end of whole lines that a screenful more follows, all of them row-local."""
    if data.count("\n") < screen.lines + _MIN_LINES or SO in data:
        return None
    if "\x1b" in data and not _ROW_LOCAL.fullmatch(data):
        return None
    start, end = 0, len(data)
    for _ in range(screen.lines):
        end = data.rfind("\r\n", start, end)
        if end < 0:
            return None
    end += 2
    # The first lines are drawn, to bring the cursor to the bottom with only new rows around it.
    for _ in range(screen.lines - screen.cursor.y + 1):
        start = data.find("\r\n", start, end) + 2
        if start < 2:
            return None
    lines = data.count("\n", start, end)
    if lines < _MIN_LINES or end - start > lines * _MAX_MEAN_LENGTH:
        return None
    return start, end


def can_skip(screen: Screen) -> bool:
    """Whether each line feed from here on would scroll the whole screen, and nothing more."""
    at_bottom = screen.top == 0 and screen.cursor.y + 1 == screen.bottom == screen.lines
    row_local = REVERSE_WRAP not in screen.mode and screen.charsets == Charsets()
    return at_bottom and row_local and screen.full_width


def skip(screen: Screen, lines: str, backlog: Backlog) -> None:
    """Leave the screen as drawing `lines` would, but for the rows that are about to scroll off."""
    if not screen.alt_screen:
        for line in screen.grid[:-1]:
            screen.history.push(line, screen.columns)
        screen.history.push_backlog(backlog, lines.count("\n"))
    if "\x1b" in lines:
        last_reset = max(lines.rfind(reset) for reset in _RESETS)
        for parameters in _SGR.findall(lines, max(last_reset, 0)):
            keep, add = parse_sgr(parameters)
            screen.pen = screen.pen & keep | add
    screen.grid = [PLACEHOLDER] * (screen.lines - 1) + screen.blank_lines(1, screen.pen)
    screen.cursor.x = 0
    screen.last_drawn = ""
