"""The last layer, and so the whole screen: modes, titles, resets and copies."""

import copy
import re
from functools import lru_cache
from typing import Self

from pyte import modes

from textmcp.core.widths import Widths
from textmcp.terminal.input.modes import InputModes, Kitty, MouseEncoding, MouseTracking
from textmcp.terminal.palette import RGB
from textmcp.terminal.screen.buffers import ALT_SCREENS, BufferedScreen, SavedCursor
from textmcp.terminal.screen.charsets import Charsets
from textmcp.terminal.screen.cursor import private
from textmcp.terminal.screen.drawing import REVERSE_WRAP
from textmcp.terminal.screen.history import History
from textmcp.terminal.screen.scrolling import BRACKETED_PASTE

MAX_TITLE_LENGTH = 512
MAX_STACK_DEPTH = 16  # of saved titles, and of kitty keyboard flags

APPLICATION_CURSOR = private(1)
APPLICATION_KEYPAD = private(66)
BACKARROW = private(67)
LEFT_RIGHT_MARGINS = private(69)
FOCUS_EVENTS = private(1004)
ALTERNATE_SCROLL = private(1007)
SYNCHRONIZED = private(2026)

_SAVE_CURSOR, _GRAPHEMES = 1048, 2027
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
_KITTY_FLAGS = sum(Kitty)
_NOT_IN_TITLES = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")

_input_modes = lru_cache(InputModes)  # asked for with every key, and slow to build


class Screen(BufferedScreen):
    def __init__(
        self, columns: int, lines: int, history: History, theme: str, widths: Widths
    ) -> None:
        self.first_widths = widths
        self.history = history
        self.theme = theme
        self.title = ""
        self.replies: list[str] = []
        super().__init__(columns, lines)
        self.mode.add(ALTERNATE_SCROLL)  # pyte has just replaced the modes that `reset` chose

    def reset(self) -> None:
        super().reset()
        self.mode = {modes.DECAWM, modes.DECTCEM, ALTERNATE_SCROLL}
        self.widths = self.first_widths
        self.saved_modes: dict[int, bool] = {}
        self.kitty_stacks = {False: [0], True: [0]}  # by `alt_screen`
        self.mouse_tracking = MouseTracking.NONE
        self.mouse_encoding = MouseEncoding.DEFAULT
        self.modify_other_keys = 0
        self.cursor_style = 0
        self.title_stack: tuple[str, ...] = ()
        self.colours: dict[int, RGB] = {}  # those that the app changed
        self.history.clear()

    def soft_reset(self) -> None:
        self.mode -= _SOFT_RESET_MODES
        self.mode |= {modes.DECAWM, modes.DECTCEM}  # terminfo's `is2` counts on wrapping after it
        self.reset_margins()
        self.pen = self.epoch
        self.use_charsets(Charsets())
        self.saved = SavedCursor()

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
        screen.cursor = copy.copy(self.cursor)
        screen.mode = self.mode.copy()
        screen.saved_modes = self.saved_modes.copy()
        screen.kitty_stacks = self.kitty_stacks.copy()
        screen.colours = self.colours.copy()
        screen.replies = []
        return screen

    def write_process_input(self, data: str) -> None:
        self.replies.append(data)

    # Modes

    @property
    def input_modes(self) -> InputModes:
        return _input_modes(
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
            kitty_flags=self._kitty_stack[-1],
            modify_other_keys=self.modify_other_keys,
        )

    def ansi_mode(self, number: int) -> bool | None:
        """Whether a mode is set; None if it is unknown."""
        return number in self.mode if number in _ANSI_MODES else None

    def private_mode(self, number: int) -> bool | None:
        if number in ALT_SCREENS:
            return self.alt_screen
        if number == _GRAPHEMES and not self.is_legacy:
            return self.widths == "graphemes"
        if number in _TRACKING or number in _ENCODINGS:
            return number in (self.mouse_tracking, self.mouse_encoding)
        return private(number) in self.mode if private(number) in _SWITCHES else None

    def set_ansi_modes(self, on: bool, *numbers: int) -> None:
        for number in _ANSI_MODES.intersection(numbers):
            self.switch(number, on)

    def set_private_modes(self, on: bool, *numbers: int) -> None:
        for number in numbers:
            if (mode := private(number)) in _SWITCHES:
                self.switch(mode, on)
                if mode == modes.DECOM:
                    self.cursor_position()
                elif mode == LEFT_RIGHT_MARGINS and not on:
                    self.left, self.right = 0, self.columns
            elif number in ALT_SCREENS:
                (self.enter_alt_screen if on else self.leave_alt_screen)(number)
            elif number == _SAVE_CURSOR:
                (self.save_cursor if on else self.restore_cursor)()
            elif number == _GRAPHEMES and not self.is_legacy:
                self.widths = "graphemes" if on else "codepoints"
            elif number in _TRACKING:
                self.mouse_tracking = MouseTracking(number if on else 0)
            elif number in _ENCODINGS and (on or number == self.mouse_encoding):
                self.mouse_encoding = MouseEncoding(number if on else 0)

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

    def save_cursor_or_set_side_margins(self, left: int = 0, right: int = 0) -> None:
        if LEFT_RIGHT_MARGINS in self.mode:
            self.set_side_margins(left, right)
        else:
            self.save_cursor()

    # The kitty keyboard protocol

    @property
    def _kitty_stack(self) -> list[int]:
        return self.kitty_stacks[self.alt_screen]

    def push_kitty_flags(self, flags: int = 0) -> None:
        self._replace_kitty_stack([*self._kitty_stack, flags & _KITTY_FLAGS])

    def pop_kitty_flags(self, count: int = 0) -> None:
        self._replace_kitty_stack(self._kitty_stack[: -(count or 1)])

    def set_kitty_flags(self, flags: int = 0, how: int = 0) -> None:
        *below, current = self._kitty_stack
        flags = {2: current | flags, 3: current & ~flags}.get(how, flags)
        self._replace_kitty_stack([*below, flags & _KITTY_FLAGS])

    def _replace_kitty_stack(self, stack: list[int]) -> None:
        self.kitty_stacks[self.alt_screen] = stack[-MAX_STACK_DEPTH:] or [0]

    # Titles

    def set_title(self, param: str) -> None:
        self.title = _NOT_IN_TITLES.sub("", param)[:MAX_TITLE_LENGTH]

    def push_title(self) -> None:
        self.title_stack = (*self.title_stack, self.title)[-MAX_STACK_DEPTH:]

    def pop_title(self) -> None:
        if self.title_stack:
            self.title, self.title_stack = self.title_stack[-1], self.title_stack[:-1]
