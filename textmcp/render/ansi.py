"""This module writes a frame as text and escape sequences for a terminal.

Everything is drawn from the grid, whose text holds no control characters. So the only escape
sequences in the result are the ones written here: none of them asks or sets anything.
"""

from functools import lru_cache
from itertools import groupby
from operator import itemgetter

from textmcp.core.frame import PLAIN, Colour, Frame, Row, Style

RESET = "\x1b[0m"
CLEAR = f"{RESET}\x1b[2J"
SHOW_CURSOR, HIDE_CURSOR = "\x1b[?25h", "\x1b[?25l"
ATTRIBUTES = {
    "bold": 1,
    "dim": 2,
    "italic": 3,
    "underline": 4,
    "blink": 5,
    "inverse": 7,
    "strike": 9,
}


def row_to_ansi(row: Row, cols: int) -> str:
    """Return a row's text with escape sequences for its styles, and without trailing spaces.

    Printing the result leaves the terminal in its default style.
    """
    pairs = zip(row.visible(cols).cells(cols), row.styles(cols), strict=True)
    parts = []
    for style, group in groupby(pairs, itemgetter(1)):
        text = "".join(cell for cell, _ in group)
        parts.append(text if style == PLAIN else f"{_sgr(style)}{text}{RESET}")
    return "".join(parts).rstrip(" ")


def frame_to_ansi(frame: Frame) -> str:
    """Return a frame's rows as lines to print, without trailing empty ones."""
    return "\n".join(row_to_ansi(row, frame.cols) for row in frame.grid).rstrip("\n")


def repaint(shown: Frame | None, frame: Frame) -> str:
    """Return the output that turns a screen showing `shown` into `frame`.

    If `shown` is None or has another size, the screen is cleared first.
    """
    if shown and (shown.cols, shown.rows) != (frame.cols, frame.rows):
        shown = None
    parts = [] if shown else [CLEAR]
    before = shown.grid if shown else (Row(),) * frame.rows
    for y, (old, new) in enumerate(zip(before, frame.grid, strict=True)):
        if old != new:
            parts.append(f"\x1b[{y + 1}H\x1b[K{row_to_ansi(new, frame.cols)}")
    x, y = frame.cursor
    parts.append(f"\x1b[{y + 1};{x + 1}H")
    if shown is None or shown.cursor_visible != frame.cursor_visible:
        parts.append(SHOW_CURSOR if frame.cursor_visible else HIDE_CURSOR)
    return "".join(parts)


@lru_cache(maxsize=4096)
def _sgr(style: Style) -> str:
    codes = [ATTRIBUTES[flag] for flag in style.flags if flag in ATTRIBUTES]
    codes += _colour_codes(style.fg, 30) + _colour_codes(style.bg, 40)
    return f"\x1b[{';'.join(map(str, codes))}m"


def _colour_codes(colour: Colour, base: int) -> list[int]:
    if colour is None:
        return []
    if isinstance(colour, str):
        return [base + 8, 2, *bytes.fromhex(colour[1:])]
    if colour < 8:
        return [base + colour]
    return [base + 60 + colour - 8] if colour < 16 else [base + 8, 5, colour]
