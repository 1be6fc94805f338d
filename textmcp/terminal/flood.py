"""Skipping lines that would scroll off before anyone could see them.

Text, colours, links and erase-in-line touch only the cursor's row. So when such lines arrive at the
bottom of the screen, followed by enough others to fill it, all that they leave behind is the pen
and their place in the history. They go there undrawn, and are drawn only if the history is read.
A pty hands over a few kilobytes at a time, so such lines wait for more until the screen is read.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial

from pyte.control import SO
from pyte.modes import DECAWM

from textmcp.core.widths import measure
from textmcp.terminal.screen.charsets import Charsets
from textmcp.terminal.screen.cursor import DEFAULT_TAB_STOPS, TAB_WIDTH
from textmcp.terminal.screen.drawing import REVERSE_WRAP
from textmcp.terminal.screen.history import Packed
from textmcp.terminal.screen.screen import Screen
from textmcp.terminal.screen.scrolling import PLACEHOLDER
from textmcp.terminal.sequences import meaning_of

_MIN_LINES = 8  # fewer are quicker to draw
_MAX_MEAN_LENGTH = 1024  # bounds the history's memory

Draw = Callable[[Screen, str], Iterator[Packed]]  # the rows that lines leave, from a cursor's row

_ROW_LOCAL = r"""
    \[ (?: [0-9;:]{0,256}+m | [012]?K )
  | \(B                            # part of terminfo's reset of attributes
  | \]8; [ -~]*+ (?: \a | \x1b\\ )  # a hyperlink
"""
_ROW_LOCAL_SEQUENCE = re.compile(rf"\x1b (?:{_ROW_LOCAL})", re.VERBOSE)
_ALL_ROW_LOCAL = re.compile(rf"[^\x1b]*+ (?: \x1b (?:{_ROW_LOCAL}) [^\x1b]*+ )*+", re.VERBOSE)
_SGR = re.compile(r"\x1b\[[0-9;:]*m")
_RESETS = ("\x1b[0m", "\x1b[m", "\x1b[0;", "\x1b[00m")


def may_be_part(data: str) -> bool:
    """Whether `data` is several lines, and touches only the rows that they are drawn on."""
    if data.count("\n") < _MIN_LINES or SO in data:
        return False
    return "\x1b" not in data or bool(_ALL_ROW_LOCAL.fullmatch(data))


def find(screen: Screen, data: str) -> tuple[int, int] | None:
    """The start and end of whole lines that a screenful more follows."""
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
    """Whether each line feed would scroll the whole screen, and rows can be counted."""
    at_bottom = screen.top == 0 and screen.cursor.y + 1 == screen.bottom == screen.lines
    wraps_as_usual = DECAWM in screen.mode and REVERSE_WRAP not in screen.mode
    is_plain = screen.charsets == Charsets() and screen.tabstops is DEFAULT_TAB_STOPS
    return at_bottom and wraps_as_usual and is_plain and screen.full_width


def skip(screen: Screen, lines: str, draw: Draw) -> None:
    """Leave the screen as drawing `lines` would, but for the rows that are about to scroll off."""
    if not screen.alt_screen:
        for line in screen.grid[:-1]:
            screen.history.push(line, screen.columns)
        backlog = partial(draw, screen.cursor_row())
        count = _count_rows(lines, screen, backlog)
        screen.history.push_backlog(partial(backlog, lines), count)
        screen.scrolled += screen.lines - 1 + count
    if "\x1b" in lines:
        last_reset = max(lines.rfind(reset) for reset in _RESETS)
        for sequence in _SGR.findall(lines, max(last_reset, 0)):
            keep, add, _ = meaning_of(sequence)
            screen.pen = screen.pen & keep | add
    screen.grid = [PLACEHOLDER] * (screen.lines - 1) + screen.blank_lines(1, screen.pen)
    screen.cursor.x = 0
    screen.last_drawn = ""


def _count_rows(lines: str, screen: Screen, draw: Callable[[str], Iterator[Packed]]) -> int:
    """The rows that `lines` fill. Only a long line with controls in it is drawn to tell."""
    text = _ROW_LOCAL_SEQUENCE.sub("", lines) if "\x1b" in lines else lines
    count, cols = sum(map(text.count, "\n\v\f")), screen.columns
    # No character has more cells than bytes, once a tab is padded with NULs, which do nothing.
    padded = text.replace("\t", "\t".ljust(TAB_WIDTH, "\0")).encode()
    unknown = []
    for line in (line.decode() for line in padded.split(b"\r\n") if len(line) > cols):
        if not line.isprintable():
            unknown.append(f"{line}\r\n")
        elif line.isascii():
            count += (len(line) - 1) // cols
        else:
            count += _count_wraps(measure(line, screen.widths), cols)
    return count + sum(wrapped for *_, wrapped, _ in draw("".join(unknown)))


def _count_wraps(digits: str, cols: int) -> int:
    cells = digits.replace("0", "").replace("2", "2_")
    wraps = start = 0
    while (start := start + cols) < len(cells):
        start -= cells[start] == "_"  # a wide character moves to the next row whole
        wraps += 1
    return wraps
