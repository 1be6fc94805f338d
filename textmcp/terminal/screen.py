"""The whole screen: its modes, its two buffers, resets and resizing."""

import copy
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from pyte import modes

from textmcp.terminal.charsets import Charsets
from textmcp.terminal.cursor import LEFT_RIGHT_MARGINS, private
from textmcp.terminal.drawing import REVERSE_WRAP
from textmcp.terminal.editing import EditingScreen
from textmcp.terminal.history import History
from textmcp.terminal.line import Line
from textmcp.terminal.modes import InputModes, MouseEncoding, MouseTracking
from textmcp.terminal.palette import RGB
from textmcp.terminal.pen import EPOCH, Pen
from textmcp.terminal.reflow import reflow

MAX_TITLE_LENGTH = 512
MAX_STACK_DEPTH = 16  # of saved titles, and of kitty keyboard flags

APPLICATION_CURSOR = private(1)
APPLICATION_KEYPAD = private(66)
BACKARROW = private(67)
FOCUS_EVENTS = private(1004)
ALTERNATE_SCROLL = private(1007)
BRACKETED_PASTE = private(2004)
SYNCHRONIZED = private(2026)

_ALT_SCREENS = (47, 1047, 1049)
_SAVE_CURSOR = 1048
_TRACKING = frozenset(MouseTracking) - {MouseTracking.NONE}
_ENCODINGS = frozenset(MouseEncoding) - {MouseEncoding.DEFAULT}
_ANSI_MODES = frozenset({modes.IRM, modes.LNM})
# Smooth scroll, reverse video, key repeat, cursor blink and theme reports change no frame.
_INERT_MODES = map(private, (4, 5, 8, 12, 2031))
_SOFT_RESET_MODES = frozenset(
    {modes.IRM, modes.DECOM, APPLICATION_CURSOR, APPLICATION_KEYPAD, REVERSE_WRAP}
)
_SWITCHES = frozenset(
    {modes.DECOM, modes.DECAWM, modes.DECTCEM, LEFT_RIGHT_MARGINS, REVERSE_WRAP, *_INERT_MODES}
    | {APPLICATION_CURSOR, APPLICATION_KEYPAD, BACKARROW, FOCUS_EVENTS, ALTERNATE_SCROLL}
    | {BRACKETED_PASTE, SYNCHRONIZED}
)


class SavedCursor(NamedTuple):
    x: int = 0
    y: int = 0
    wrap_pending: bool = False
    pen: Pen = 0
    charsets: Charsets = Charsets()
    origin_mode: bool = False


@dataclass(frozen=True)
class BufferState:
    """What the main and the alternate screen each have their own of, besides a grid."""

    saved: SavedCursor = SavedCursor()  # noqa: RUF009
    kitty_stack: tuple[int, ...] = (0,)


class Screen(EditingScreen):
    def __init__(self, columns: int, lines: int, history: History, theme: str) -> None:
        self.history = history
        self.theme = theme
        self.replies: list[str] = []
        super().__init__(columns, lines)
        self.mode.add(ALTERNATE_SCROLL)  # pyte has just replaced the modes that `reset` chose

    def reset(self) -> None:
        super().reset()
        self.mode = {modes.DECAWM, modes.DECTCEM, ALTERNATE_SCROLL}
        self.saved_modes: dict[int, bool] = {}
        self.other_grid = self.blank_lines(self.lines, 0)
        self.state = self.other_state = BufferState()
        self.mouse_tracking = MouseTracking.NONE
        self.mouse_encoding = MouseEncoding.DEFAULT
        self.modify_other_keys = 0
        self.cursor_style = 0
        self.title = ""
        self.title_stack: tuple[str, ...] = ()
        self.colours: dict[int, RGB] = {}  # those that the app changed
        self.history.clear()

    def soft_reset(self) -> None:
        self.mode -= _SOFT_RESET_MODES
        self.mode |= {modes.DECAWM, modes.DECTCEM}  # terminfo's `is2` counts on wrapping after it
        self.reset_margins()
        self.pen = self.epoch
        self.use_charsets(Charsets())
        self.state = replace(self.state, saved=SavedCursor())

    def copy(self) -> Self:
        screen = self._copy_settings()
        screen.grid = [line.copy() for line in self.grid]
        screen.other_grid = [line.copy() for line in self.other_grid]
        screen.history = self.history.copy()
        return screen

    def cursor_row(self) -> Self:
        """A screen of just the cursor's row, with an empty and endless history."""
        screen = self._copy_settings()
        screen.grid, screen.other_grid = [self.grid[self.cursor.y].copy()], []
        screen.history = History(None)
        screen.lines, screen.cursor.y = 1, 0
        screen.reset_margins()
        return screen

    def _copy_settings(self) -> Self:
        screen = copy.copy(self)
        for name in ("cursor", "mode", "saved_modes", "tabstops", "colours", "replies"):
            setattr(screen, name, copy.copy(getattr(self, name)))
        return screen

    def write_process_input(self, data: str) -> None:
        self.replies.append(data)

    # Modes

    @property
    def input_modes(self) -> InputModes:
        return InputModes(
            application_cursor=APPLICATION_CURSOR in self.mode,
            application_keypad=APPLICATION_KEYPAD in self.mode,
            backarrow_sends_backspace=BACKARROW in self.mode,
            newline=modes.LNM in self.mode,
            bracketed_paste=BRACKETED_PASTE in self.mode,
            focus_events=FOCUS_EVENTS in self.mode,
            mouse_tracking=self.mouse_tracking,
            mouse_encoding=self.mouse_encoding,
            alternate_scroll=ALTERNATE_SCROLL in self.mode,
            alt_screen=self.alt_screen,
            kitty_flags=self.state.kitty_stack[-1],
            modify_other_keys=self.modify_other_keys,
        )

    def ansi_mode(self, number: int) -> bool | None:
        """Whether a mode is set; None if it is unknown."""
        return number in self.mode if number in _ANSI_MODES else None

    def private_mode(self, number: int) -> bool | None:
        if number in _ALT_SCREENS:
            return self.alt_screen
        if number in _TRACKING or number in _ENCODINGS:
            return number in (self.mouse_tracking, self.mouse_encoding)
        return private(number) in self.mode if private(number) in _SWITCHES else None

    def set_ansi_modes(self, on: bool, *numbers: int) -> None:
        for number in _ANSI_MODES.intersection(numbers):
            self._switch(number, on)

    def set_private_modes(self, on: bool, *numbers: int) -> None:
        for number in numbers:
            if (mode := private(number)) in _SWITCHES:
                self._switch(mode, on)
                if mode == modes.DECOM:
                    self.cursor_position()
                elif mode == LEFT_RIGHT_MARGINS and not on:
                    self.left, self.right = 0, self.columns
            elif number in _ALT_SCREENS:
                (self._enter_alt_screen if on else self._leave_alt_screen)(number)
            elif number == _SAVE_CURSOR:
                (self.save_cursor if on else self.restore_cursor)()
            elif number in _TRACKING:
                self.mouse_tracking = MouseTracking(number if on else 0)
            elif number in _ENCODINGS and (on or number == self.mouse_encoding):
                self.mouse_encoding = MouseEncoding(number if on else 0)

    def _switch(self, mode: int, on: bool) -> None:
        (self.mode.add if on else self.mode.discard)(mode)

    def save_private_modes(self, *numbers: int) -> None:
        for number in numbers:
            if (on := self.private_mode(number)) is not None:
                self.saved_modes[number] = on

    def restore_private_modes(self, *numbers: int) -> None:
        for number in numbers:
            if number in self.saved_modes and self.saved_modes[number] != self.private_mode(number):
                self.set_private_modes(self.saved_modes[number], number)

    def set_cursor_style(self, style: int = 0) -> None:
        if style <= 6:
            self.cursor_style = style

    def set_key_modifiers(self, resource: int = 4, level: int = 0) -> None:
        if resource == 4:
            self.modify_other_keys = min(level, 2)

    def disable_key_modifiers(self, resource: int = 0) -> None:
        self.set_key_modifiers(resource)

    def push_kitty_flags(self, flags: int = 0) -> None:
        self._set_kitty_stack((*self.state.kitty_stack, flags & 31)[-MAX_STACK_DEPTH:])

    def pop_kitty_flags(self, count: int = 0) -> None:
        self._set_kitty_stack(self.state.kitty_stack[: -(count or 1)] or (0,))

    def set_kitty_flags(self, flags: int = 0, how: int = 0) -> None:
        *below, current = self.state.kitty_stack
        flags = {2: current | flags, 3: current & ~flags}.get(how, flags)
        self._set_kitty_stack((*below, flags & 31))

    def _set_kitty_stack(self, stack: tuple[int, ...]) -> None:
        self.state = replace(self.state, kitty_stack=stack)

    # Titles

    def set_title(self, param: str) -> None:
        self.title = "".join(filter(str.isprintable, param))[:MAX_TITLE_LENGTH]

    def push_title(self) -> None:
        self.title_stack = (*self.title_stack, self.title)[-MAX_STACK_DEPTH:]

    def pop_title(self) -> None:
        if self.title_stack:
            self.title, self.title_stack = self.title_stack[-1], self.title_stack[:-1]

    # The saved cursor and the alternate screen

    def save_cursor(self) -> None:
        saved = SavedCursor(
            self.column,
            self.cursor.y,
            self.cursor.x == self.columns,
            self.pen % EPOCH,
            self.charsets,
            modes.DECOM in self.mode,
        )
        self.state = BufferState(saved, self.state.kitty_stack)

    def restore_cursor(self) -> None:
        saved = self.state.saved
        self.pen = saved.pen + self.epoch
        self.use_charsets(saved.charsets)
        self._switch(modes.DECOM, saved.origin_mode)
        left, top = self.origin
        self.cursor_position(max(saved.y - top, 0) + 1, max(saved.x - left, 0) + 1)
        if saved.wrap_pending and self.cursor.x + 1 == self.right_edge:
            self.cursor.x, self.wrap_column = self.columns, self.cursor.x

    def save_cursor_or_set_side_margins(self, left: int = 0, right: int = 0) -> None:
        if LEFT_RIGHT_MARGINS in self.mode:
            self.set_side_margins(left, right)
        else:
            self.save_cursor()

    def _enter_alt_screen(self, number: int) -> None:
        if number == 1049:
            self.save_cursor()
        if not self.alt_screen:
            self._swap_buffers()
        if number == 1049:
            self.grid = self.blank_lines(self.lines, self.pen)

    def _leave_alt_screen(self, number: int) -> None:
        if self.alt_screen:
            if number == 1047:
                self.grid = self.blank_lines(self.lines, self.pen)
            self._swap_buffers()
        if number == 1049:
            self.restore_cursor()

    def _swap_buffers(self) -> None:
        self.alt_screen = not self.alt_screen
        self.grid, self.other_grid = self.other_grid, self.grid
        self.state, self.other_state = self.other_state, self.state

    # Resizing

    def resize(self, lines: int | None = None, columns: int | None = None) -> None:
        lines, columns = lines or self.lines, columns or self.columns
        if (lines, columns) == (self.lines, self.columns):
            return
        cursor = self.cursor
        x = cursor.x if self.column == self.columns - 1 else self.column
        if self.alt_screen:
            # The main screen's cursor is the saved one, which it returns to.
            saved = self.other_state.saved
            x, y = min(saved.x + saved.wrap_pending, self.columns), min(saved.y, self.lines - 1)
            self.other_grid, x, y = self._refit(self.other_grid, columns, lines, x, y)
            saved = saved._replace(x=min(x, columns - 1), y=y, wrap_pending=x == columns)
            self.other_state = replace(self.other_state, saved=saved)
            lost = max(cursor.y + 1 - lines, 0)
            self.grid = _crop(self.grid[lost:], columns, lines)
            cursor.x, cursor.y = min(cursor.x, columns - 1), cursor.y - lost
        else:
            old_y = cursor.y
            self.grid, cursor.x, cursor.y = self._refit(self.grid, columns, lines, x, old_y)
            self.other_grid = _crop(self.other_grid, columns, lines)
            saved = self.state.saved
            saved = saved._replace(y=max(saved.y + cursor.y - old_y, 0))
            self.state = replace(self.state, saved=saved)
        self.lines, self.columns, self.wrap_column = lines, columns, columns - 1
        self.reset_margins()

    def _refit(
        self, grid: list[Line], cols: int, rows: int, x: int, y: int
    ) -> tuple[list[Line], int, int]:
        """The main screen's grid at a new size, with the new place of its cursor."""
        used = max(row for row, line in enumerate(grid) if row == y or any(line.render()[:2])) + 1
        # A full screen stays full, by taking lines back from the history.
        wanted = rows if used == len(grid) else 0
        above = self.history.take(wanted, self.columns)
        lines, y = above + grid[:used], y + len(above)
        first = len(above)
        if cols != self.columns:
            for line in lines:
                line.pad(self.columns * line.wrapped)
            first = reflow(lines, cols, 0, first)[2]
            lines, x, y = reflow(lines, cols, x, y)
        if wanted:
            lines, y = (older := self.history.take(rows - len(lines), cols)) + lines, y + len(older)
        top = min(max(len(lines) - rows, 0 if wanted else first), y)
        for line in lines[:top]:
            self.history.push(line, cols)
        return _crop(lines[top:], cols, rows), x, y - top


def _crop(lines: list[Line], cols: int, rows: int) -> list[Line]:
    for line in lines:
        line.truncate(cols)
    return lines[:rows] + [Line.blank(cols) for _ in range(rows - len(lines))]
