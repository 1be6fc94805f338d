"""This module defines the terminal modes that decide how keys, pastes and the mouse are encoded."""

from dataclasses import dataclass
from enum import IntEnum, IntFlag


class MouseTracking(IntEnum):
    """A `MouseTracking` says which mouse events the app wants reported.

    Each value is the number of the DEC private mode that selects it, as in `CSI ? 1000 h`.
    """

    NONE = 0
    PRESSES = 9
    BUTTONS = 1000
    DRAGS = 1002
    MOTION = 1003


class MouseEncoding(IntEnum):
    """A `MouseEncoding` names the byte format in which the app wants mouse events.

    Each value is the number of the DEC private mode that selects it, as in `CSI ? 1006 h`.
    """

    DEFAULT = 0
    UTF8 = 1005
    SGR = 1006
    URXVT = 1015
    SGR_PIXELS = 1016


class KittyFlags(IntFlag):
    """`KittyFlags` are the features that an app can ask for in the kitty keyboard protocol."""

    DISAMBIGUATE = 1
    EVENT_TYPES = 2
    ALTERNATE_KEYS = 4
    ALL_KEYS = 8
    TEXT = 16


# There is no window, but some queries and one mouse encoding count in pixels.
CELL_WIDTH, CELL_HEIGHT = 8, 16


@dataclass(frozen=True, slots=True)
class InputModes:
    """An `InputModes` says how the app has asked for keys, pastes and the mouse to be encoded."""

    application_cursor: bool = False
    application_keypad: bool = False
    backarrow_sends_backspace: bool = False
    newline: bool = False  # Enter sends CR LF.
    bracketed_paste: bool = False
    focus_events: bool = False
    mouse_tracking: MouseTracking = MouseTracking.NONE
    mouse_encoding: MouseEncoding = MouseEncoding.DEFAULT
    alternate_scroll: bool = True
    alt_screen: bool = False
    kitty_flags: int = 0
    modify_other_keys: int = 0

    @property
    def mouse(self) -> bool:
        return self.mouse_tracking != MouseTracking.NONE
