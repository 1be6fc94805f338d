"""This module tracks the terminal modes that an app has set, including those for keys
and the mouse.

Modes that belong to another part of the screen, such as the alternate screen, are set by `Screen`.
"""

from dataclasses import dataclass, field, replace

from pyte.modes import DECAWM, DECTCEM, IRM, LNM

from textmcp.terminal.input.modes import InputModes, KittyFlags, MouseEncoding, MouseTracking

MAX_KITTY_STACK_DEPTH = 16


def private_mode_key(number: int) -> int:
    """Return the integer that stands for DEC private mode `number` in pyte's set of enabled modes.

    pyte shifts the number, so that it does not clash with the ANSI mode of the same number.
    """
    return number << 5


INSERT, NEWLINE, AUTOWRAP, CURSOR_VISIBLE = IRM, LNM, DECAWM, DECTCEM
APPLICATION_CURSOR = private_mode_key(1)
REVERSE_WRAP = private_mode_key(45)
APPLICATION_KEYPAD = private_mode_key(66)
BACKARROW = private_mode_key(67)
SIDE_MARGINS = private_mode_key(69)
FOCUS_EVENTS = private_mode_key(1004)
ALTERNATE_SCROLL = private_mode_key(1007)
BRACKETED_PASTE = private_mode_key(2004)
SYNCHRONIZED = private_mode_key(2026)

_ANSI_MODES = frozenset({INSERT, NEWLINE})
# Smooth scroll, reverse video, key repeat, cursor blink and theme reports change no frame.
_INERT_MODES = map(private_mode_key, (4, 5, 8, 12, 2031))
_PRIVATE_MODES = frozenset(
    {AUTOWRAP, CURSOR_VISIBLE, SIDE_MARGINS, REVERSE_WRAP, BRACKETED_PASTE, SYNCHRONIZED}
    | {APPLICATION_CURSOR, APPLICATION_KEYPAD, BACKARROW, FOCUS_EVENTS, ALTERNATE_SCROLL}
    | {*_INERT_MODES}
)
_TRACKING = frozenset(MouseTracking) - {MouseTracking.NONE}
_ENCODINGS = frozenset(MouseEncoding) - {MouseEncoding.DEFAULT}
_KNOWN_KITTY_FLAGS = sum(KittyFlags)
MODIFY_OTHER_KEYS = 4  # This is its number among the resources that XTMODKEYS sets.


@dataclass(slots=True)
class ModeSwitches:
    enabled: set[int] = field(default_factory=lambda: {AUTOWRAP, CURSOR_VISIBLE, ALTERNATE_SCROLL})
    saved: dict[int, bool] = field(default_factory=dict)  # XTSAVE fills it, by the mode's number.
    mouse_tracking: MouseTracking = MouseTracking.NONE
    mouse_encoding: MouseEncoding = MouseEncoding.DEFAULT
    modify_other_keys: int = 0
    cursor_style: int = 0

    def copy(self) -> "ModeSwitches":
        return replace(self, enabled=self.enabled.copy(), saved=self.saved.copy())

    def soft_reset(self) -> None:
        self.enabled -= {INSERT, APPLICATION_CURSOR, APPLICATION_KEYPAD, REVERSE_WRAP}
        self.enabled |= {AUTOWRAP, CURSOR_VISIBLE}  # terminfo's `is2` counts on wrapping after it.

    def ansi_mode(self, number: int) -> bool | None:
        """Return whether an ANSI mode is on, or None if it is unknown."""
        return number in self.enabled if number in _ANSI_MODES else None

    def private_mode(self, number: int) -> bool | None:
        """Return whether DEC private mode `number` is on, or None if this class does
        not track it.
        """
        if number in _TRACKING or number in _ENCODINGS:
            return number in (self.mouse_tracking, self.mouse_encoding)
        key = private_mode_key(number)
        return key in self.enabled if key in _PRIVATE_MODES else None

    def set_ansi_mode(self, number: int, on: bool) -> None:
        if number in _ANSI_MODES:
            self._switch(number, on)

    def set_private_mode(self, number: int, on: bool) -> None:
        key = private_mode_key(number)
        if key in _PRIVATE_MODES:
            self._switch(key, on)
        elif number in _TRACKING:
            self.mouse_tracking = MouseTracking(number if on else 0)
        elif number in _ENCODINGS and (on or number == self.mouse_encoding):
            self.mouse_encoding = MouseEncoding(number if on else 0)

    def _switch(self, key: int, on: bool) -> None:
        if on:
            self.enabled.add(key)
        else:
            self.enabled.discard(key)

    def set_cursor_style(self, style: int) -> None:
        if style <= 6:
            self.cursor_style = style

    def set_key_modifiers(self, resource: int, level: int) -> None:
        if resource == MODIFY_OTHER_KEYS:
            self.modify_other_keys = min(level, 2)

    def for_input(self, *, alt_screen: bool, kitty_flags: int) -> InputModes:
        """Return the modes that decide how keys, pastes and the mouse are encoded."""
        return InputModes(
            application_cursor=APPLICATION_CURSOR in self.enabled,
            application_keypad=APPLICATION_KEYPAD in self.enabled,
            backarrow_sends_backspace=BACKARROW in self.enabled,
            newline=NEWLINE in self.enabled,
            bracketed_paste=BRACKETED_PASTE in self.enabled,
            focus_events=FOCUS_EVENTS in self.enabled,
            mouse_tracking=self.mouse_tracking,
            mouse_encoding=self.mouse_encoding,
            alternate_scroll=ALTERNATE_SCROLL in self.enabled,
            alt_screen=alt_screen,
            kitty_flags=kitty_flags,
            modify_other_keys=self.modify_other_keys,
        )


@dataclass(slots=True)
class KittyStack:
    """A `KittyStack` holds the kitty keyboard protocol flags that an app has pushed.

    The flags that were pushed last are in effect.
    """

    entries: tuple[int, ...] = (0,)

    @property
    def flags(self) -> int:
        return self.entries[-1]

    def push(self, flags: int) -> None:
        self.entries = (*self.entries, flags & _KNOWN_KITTY_FLAGS)[-MAX_KITTY_STACK_DEPTH:]

    def pop(self, count: int) -> None:
        self.entries = self.entries[:-count] or (0,)

    def change(self, flags: int, how: int) -> None:
        """Change the kitty keyboard flags in effect: add `flags` if `how` is 2, or
        remove them if it is 3.

        With any other `how`, `flags` replace the flags in effect.
        """
        if how == 2:
            flags = self.flags | flags
        elif how == 3:
            flags = self.flags & ~flags
        self.entries = (*self.entries[:-1], flags & _KNOWN_KITTY_FLAGS)
