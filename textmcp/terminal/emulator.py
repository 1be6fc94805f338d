"""The terminal emulator: output in, frames out, and no I/O."""

import copy
from typing import get_args

from pyte import modes

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.frame import MAX_COLS, MAX_ROWS, Frame, Row
from textmcp.core.widths import Widths
from textmcp.terminal.input.modes import InputModes
from textmcp.terminal.output_parser import Stream
from textmcp.terminal.palette import THEMES
from textmcp.terminal.screen.history import History, Outflow
from textmcp.terminal.screen.screen import SYNCHRONIZED, Screen

_SLICE = 128 * 1024  # bytes parsed at a time, which bounds what one `feed` holds in memory


class Terminal:
    """An xterm-compatible screen. Its state depends on the bytes fed, never on their chunking.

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
        if widths not in get_args(Widths):
            message = f"widths is {' or '.join(get_args(Widths))}, not {widths!r}"
            raise TextmcpError(Code.BAD_ARGUMENT, message)
        self._stream = Stream(Screen(cols, rows, History(max(scrollback, 0)), theme, widths))
        self._latest: Frame | None = None  # until the screen may have changed
        self._marked_row = -1  # the cursor's at the last mark, counted from the first row ever

    def feed(self, data: bytes) -> bytes:
        """Take an app's output, and return the terminal's replies to the queries in it."""
        self._latest = None
        for start in range(0, len(data), _SLICE):
            self._stream.feed_bytes(data[start : start + _SLICE])
        screen = self._stream.screen
        replies, screen.replies = screen.replies, []
        return "".join(replies).encode()

    def frame(self) -> Frame:
        if self._latest is None:
            self._latest = self._frame([line.row or line.render() for line in self._screen.grid])
        return self._latest

    def mark(self) -> None:
        """From now on, count only what is drawn later as fresh."""
        screen = self._screen
        screen.start_epoch()
        self._marked_row = screen.scrolled + screen.cursor.y

    def fresh(self) -> Frame:
        """The frame, with every cell blank that was not drawn since the last `mark()`."""
        return self._frame([line.since(self._screen.epoch).render() for line in self._screen.grid])

    def scrollback(self, count: int) -> tuple[Row, ...]:
        """The last `count` rows above the main screen, oldest first."""
        return self._screen.history.rows(count, self.cols)

    def scrolled_since(self, earlier: int) -> tuple[Row, ...]:
        """The rows that left the screen since `scrolled` was `earlier`, if they are still kept."""
        return self.scrollback(self.scrolled - earlier)

    def send_scrolled_to(self, outflow: Outflow) -> None:
        """From now on, also give `outflow` each row that scrolls off, by the next read."""
        self._screen.history.outflow = outflow

    def fresh_scrollback(self) -> tuple[Row, ...]:
        """The rows above the screen that lie below where the cursor was at the last `mark()`."""
        return self.scrolled_since(min(self._marked_row + 1, self.scrolled))

    def resize(self, cols: int, rows: int) -> None:
        _check_size(cols, rows)
        self._latest = None
        self._screen.resize(rows, cols)

    def copy(self) -> "Terminal":
        """An independent terminal in the same state, even in the middle of a sequence."""
        terminal = copy.copy(self)
        terminal._stream = self._stream.copy()
        return terminal

    @property
    def cols(self) -> int:
        return self._stream.screen.columns

    @property
    def rows(self) -> int:
        return self._stream.screen.lines

    @property
    def cursor(self) -> tuple[int, int]:
        screen = self._screen
        return screen.column, screen.cursor.y

    @property
    def scrolled(self) -> int:
        """How many rows output has pushed above the main screen. It only grows."""
        return self._screen.scrolled

    @property
    def modes(self) -> InputModes:
        return self._stream.screen.input_modes

    @property
    def widths(self) -> Widths:
        """The rule that measures text now. An app switches it with mode 2027."""
        return self._stream.screen.widths

    @property
    def synchronizing(self) -> bool:
        """Whether the app has begun a synchronized update (mode 2026) and not yet ended it."""
        return SYNCHRONIZED in self._stream.screen.mode

    @property
    def _screen(self) -> Screen:
        """The screen with all output drawn. Its size and modes are right even without that."""
        self._stream.flush()
        return self._stream.screen

    def _frame(self, grid: list[Row]) -> Frame:
        screen = self._screen
        cursor, is_visible = (screen.column, screen.cursor.y), modes.DECTCEM in screen.mode
        title = screen.title or None
        return Frame(screen.columns, tuple(grid), cursor, is_visible, screen.alt_screen, title)


def _check_size(cols: int, rows: int) -> None:
    if not (2 <= cols <= MAX_COLS and 1 <= rows <= MAX_ROWS):
        message = f"A terminal has 2–{MAX_COLS} columns and 1–{MAX_ROWS} rows, not {cols}×{rows}"
        raise TextmcpError(Code.BAD_ARGUMENT, message)
