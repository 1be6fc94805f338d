"""Offers the emulator as `Terminal`, which takes output and gives frames, with no I/O."""

import copy

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.frame import MAX_COLS, MAX_ROWS, Frame, Row
from textmcp.core.widths import Widths
from textmcp.terminal.input.modes import InputModes
from textmcp.terminal.output_parser import OutputParser
from textmcp.terminal.palette import THEMES
from textmcp.terminal.screen.drawing_rules import DRAWING_RULES
from textmcp.terminal.screen.history import History, ScrollLog
from textmcp.terminal.screen.mode_switches import CURSOR_VISIBLE, SYNCHRONIZED
from textmcp.terminal.screen.screen import Screen

_SLICE = 128 * 1024  # Parsing this many bytes at a time bounds the memory that one `feed` needs.


class Terminal:
    """Emulates an xterm. Its state depends on the bytes fed, never on their chunking.

    >>> terminal = Terminal(cols=20, rows=3)
    >>> terminal.feed(b"\\x1b[1mhello")
    b''
    >>> terminal.frame().text
    'hello'
    """

    def __init__(
        self,
        cols: int = 100,
        rows: int = 32,
        *,
        scrollback: int = 10_000,
        theme: str = "dark",
        widths: Widths = "codepoints",
    ) -> None:
        _check_size(cols, rows)
        if theme not in THEMES:
            raise TextmcpError(Code.BAD_ARGUMENT, f"theme is {' or '.join(THEMES)}, not {theme!r}")
        if widths not in DRAWING_RULES:
            message = f"widths is graphemes or codepoints, not {widths!r}"
            raise TextmcpError(Code.BAD_ARGUMENT, message)
        history = History(max(scrollback, 0))
        self._parser = OutputParser(Screen(cols, rows, history, theme, DRAWING_RULES[widths]))
        self._marked_row = -1  # The cursor was here at the last mark, counted from the first row.

    def feed(self, data: bytes) -> bytes:
        """Take an app's output, and return the terminal's replies to the queries in it."""
        for start in range(0, len(data), _SLICE):
            self._parser.feed_bytes(data[start : start + _SLICE])
        screen = self._parser.screen
        replies, screen.replies = screen.replies, []
        return "".join(replies).encode()

    def frame(self) -> Frame:
        return self._frame([line.row or line.render() for line in self._screen.buffer.lines])

    def mark(self) -> None:
        """Set the point after which what is drawn counts as fresh."""
        screen = self._screen
        screen.start_epoch()
        self._marked_row = screen.history.scrolled + screen.cursor.y

    def fresh(self) -> Frame:
        """Return the frame with only the cells that were drawn since the last `mark()`."""
        screen = self._screen
        return self._frame([line.since(screen.epoch).render() for line in screen.buffer.lines])

    def scrollback(self, count: int) -> tuple[Row, ...]:
        """Return the last `count` rows above the main screen, oldest first."""
        return self._screen.history.rows(count, self.cols)

    def scrolled_since(self, earlier: int) -> tuple[Row, ...]:
        """Return the rows that left the screen since `scrolled` was `earlier`, as far as kept."""
        return self.scrollback(self.scrolled - earlier)

    def send_scrolled_to(self, scroll_log: ScrollLog) -> None:
        """Give `scroll_log` each row that scrolls off from here on, before the screen is read."""
        self._screen.history.scroll_log = scroll_log

    def fresh_scrollback(self) -> tuple[Row, ...]:
        """Return the rows above the screen that came after the cursor's at the last `mark()`."""
        return self.scrolled_since(min(self._marked_row + 1, self.scrolled))

    def resize(self, cols: int, rows: int) -> None:
        _check_size(cols, rows)
        self._screen.resize(rows, cols)

    def copy(self) -> "Terminal":
        """Return an independent terminal in the same state, even in the middle of a sequence."""
        terminal = copy.copy(self)
        terminal._parser = self._parser.copy()
        return terminal

    @property
    def cols(self) -> int:
        return self._parser.screen.columns

    @property
    def rows(self) -> int:
        return self._parser.screen.lines

    @property
    def cursor(self) -> tuple[int, int]:
        cursor = self._screen.cursor
        return cursor.column, cursor.y

    @property
    def scrolled(self) -> int:
        """Return how many rows output has pushed above the main screen. It only grows."""
        return self._screen.history.scrolled

    @property
    def modes(self) -> InputModes:
        return self._parser.screen.input_modes

    @property
    def widths(self) -> Widths:
        """Return the rule that measures text at present. An app switches it with mode 2027."""
        return self._parser.screen.widths

    @property
    def synchronizing(self) -> bool:
        """Return whether the app has begun a synchronized update (mode 2026) and not ended it."""
        return SYNCHRONIZED in self._parser.screen.modes.enabled

    @property
    def _screen(self) -> Screen:
        """Return the screen with all output drawn. Its size and modes are right even before."""
        self._parser.flush()
        return self._parser.screen

    def _frame(self, grid: list[Row]) -> Frame:
        screen = self._screen
        return Frame(
            cols=screen.columns,
            grid=tuple(grid),
            cursor=(screen.cursor.column, screen.cursor.y),
            cursor_visible=CURSOR_VISIBLE in screen.modes.enabled,
            alt_screen=screen.alt_screen,
            title=screen.titles.current or None,
        )


def _check_size(cols: int, rows: int) -> None:
    if not (2 <= cols <= MAX_COLS and 1 <= rows <= MAX_ROWS):
        message = f"A terminal has 2–{MAX_COLS} columns and 1–{MAX_ROWS} rows, not {cols}×{rows}"
        raise TextmcpError(Code.BAD_ARGUMENT, message)
