"""This module draws on the user's real terminal, and reads key presses, while a journal plays."""

import os
import re
import select
import shutil
import signal
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from textmcp.core.frame import MAX_COLS, MAX_ROWS, Frame, Region, Row, Run, Style
from textmcp.render.ansi import RESET, SHOW_CURSOR, frame_to_ansi, repaint

ENTER = "\x1b[?1049h\x1b[?7l"  # This enters the alternate screen, and stops wrapping.
LEAVE = f"{RESET}\x1b[?7h\x1b[?1049l{SHOW_CURSOR}"
KEY = re.compile(r"\x1b[\[O][0-9;]*[@-~]|.", re.DOTALL)
KEY_NAMES = {"C": "right", "D": "left", "A": "up", "B": "down", "H": "home", "1~": "home"}
CTRL_Z = "\x1a"
BAR = Style(inverse=True)
NO_FRAME = Frame(2, (Row(),), cursor_visible=False)


class PlayerConsole:
    """A `PlayerConsole` shows a recorded screen and a status bar in the user's
    terminal, and reads keys.
    """

    def __init__(self) -> None:
        self._settings = _line_settings()
        self.has_keys = self._settings is not None
        self.frame = NO_FRAME
        self._keys: deque[str] = deque()
        self._shown: Frame | None = None
        self._undo = ExitStack()

    def take_terminal(self) -> None:
        if self._settings:
            _read_keys(self._settings, self._undo)
        self._undo.callback(_write, LEAVE)
        _write(ENTER)
        self._shown = None

    def give_back_terminal(self) -> None:
        self._undo.close()

    def show(self, caption: str, hints: str, *, always_bar: bool = False) -> None:
        """Draw the screen `self.frame` above a status bar that holds `caption` and `hints`.

        If the terminal is exactly as tall as that screen, the bar would hide a row. It is then left
        out, unless `always_bar`.
        """
        view = self._view(caption, hints, always_bar)
        if view != self._shown:
            _write(repaint(self._shown, view))
            self._shown = view

    def key(self, timeout: float) -> str | None:
        """Return the next key, or None if none is pressed within `timeout` seconds."""
        if not self.has_keys:
            time.sleep(timeout)
        elif not self._keys and select.select([sys.stdin], [], [], timeout)[0]:
            typed = os.read(sys.stdin.fileno(), 1024).decode(errors="replace") or "q"
            self._keys.extend(KEY_NAMES.get(key[2:], key) for key in KEY.findall(typed))
        if CTRL_Z in self._keys:
            self._suspend()
        return self._keys.popleft() if self._keys else None

    def _suspend(self) -> None:
        from textmcp.host.own_terminal import suspend_to_shell  # Windows cannot import this.

        self._keys.clear()
        self.give_back_terminal()
        suspend_to_shell(sys.stdin.fileno())
        self.take_terminal()

    def _view(self, caption: str, hints: str, always_bar: bool) -> Frame:
        frame = self.frame
        cols, rows = shutil.get_terminal_size((max(frame.cols, 80), frame.rows + 1))
        cols = min(cols, MAX_COLS)
        has_bar = rows > 1 and (always_bar or rows != frame.rows)
        if frame.cols > cols or frame.rows > rows:
            hints = f"cropped from {frame.cols}×{frame.rows}"
        view = _cropped(frame, cols, rows - has_bar)
        grid = view.grid + (Row(),) * (rows - has_bar - view.rows)
        bar = (_bar(caption, hints, cols),) if has_bar else ()
        return replace(view, cols=cols, grid=grid + bar)


@contextmanager
def open_console() -> Iterator[PlayerConsole]:
    """Yield a `PlayerConsole` that takes over the user's terminal during the `with` block.

    Afterwards the terminal is restored, and the last screen that was shown is printed to it.
    """
    with ExitStack() as cleanup:
        # Being terminated must restore the terminal, as Ctrl+C does.
        before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        cleanup.callback(signal.signal, signal.SIGTERM, before)
        console = PlayerConsole()
        cleanup.callback(console.give_back_terminal)
        console.take_terminal()
        yield console
    if console.frame.text:
        cols = shutil.get_terminal_size((MAX_COLS, MAX_ROWS)).columns
        _write(frame_to_ansi(_cropped(console.frame, cols, MAX_ROWS)) + "\n")


def _line_settings() -> list[Any] | None:
    """Return the termios settings of the user's terminal, or None if no keys can be read."""
    try:
        import termios
    except ImportError:
        return None
    return termios.tcgetattr(sys.stdin) if sys.stdin.isatty() and sys.stdout.isatty() else None


def _read_keys(settings: list[Any], cleanup: ExitStack) -> None:
    """Set the terminal to deliver each key as it is pressed, until `cleanup` restores `settings`.

    Ctrl+Z arrives as a key too, so that the player can restore the terminal before it suspends.
    """
    import termios
    import tty

    cleanup.callback(termios.tcsetattr, sys.stdin, termios.TCSAFLUSH, settings)
    tty.setcbreak(sys.stdin, termios.TCSANOW)
    ours = termios.tcgetattr(sys.stdin)
    ours[tty.CC][termios.VSUSP] = os.fpathconf(sys.stdin.fileno(), "PC_VDISABLE")
    termios.tcsetattr(sys.stdin, termios.TCSANOW, ours)


def _cropped(frame: Frame, cols: int, rows: int) -> Frame:
    """Return `frame` cropped to at most `cols` by `rows`, keeping the cursor's row in view."""
    if frame.cols <= cols and frame.rows <= rows:
        return frame
    top = max(frame.cursor[1] + 1 - rows, 0) if frame.cursor_visible else 0
    return Region(0, top, cols, rows).crop(frame)


def _bar(caption: str, hints: str, cols: int) -> Row:
    hints = f"  {hints} " if len(hints) + 40 <= cols else ""
    room = cols - len(hints)
    cells = Row(f" {caption}").cells(room + 1)
    if not cells.pop():  # A wide character was cut in half.
        cells[-1] = " "
    return Row("".join(cells) + hints, (Run(0, cols, BAR),))


def _write(text: str) -> None:
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()
