"""This module lists the escape sequences that put a person's real terminal back to normal.

They switch off modes that an app may have left on, such as mouse reporting.
"""

from textmcp.terminal.screen.mode_switches import MAX_KITTY_STACK_DEPTH

END_SEQUENCE = "\x1b\\"  # The app may have died in the middle of a sequence.
POP_KITTY_FLAGS = f"\x1b[<{MAX_KITTY_STACK_DEPTH}u"
RESET_MODIFIED_KEYS = "\x1b[>4m"

# Each of these changes nothing in a terminal that the app has left tidy.
RESET_MODES = (
    "\x1b7\x1b[?69l\x1b[r\x1b8"  # margins, with the cursor saved around their reset
    "\x1b[?9l\x1b[?1000l\x1b[?1002l\x1b[?1003l"  # mouse tracking
    "\x1b[?1005l\x1b[?1006l\x1b[?1015l\x1b[?1016l"  # mouse encodings
    "\x1b[?1004l\x1b[?2004l\x1b[?2031l\x1b[?2048l"  # reports of focus, paste, theme and size
    "\x1b[?1l\x1b>\x1b[?67l\x1b[20l"  # what the arrows, the keypad, Backspace and Enter send
    "\x1b[4l\x1b[?7h\x1b[?5l\x1b[?25h\x1b[?2026l"  # insertion, wrapping, video, cursor, updates
    "\x1b[m\x1b(B\x0f"  # style and character set
)

# This is for a terminal whose state is not known. To leave the alternate screen restores a saved
# cursor, so it is entered first, which saves the cursor if the main screen is showing.
RESET_ALL = (
    f"{END_SEQUENCE}\x1b[?1049h{POP_KITTY_FLAGS}\x1b[?1049l{POP_KITTY_FLAGS}"
    f"{RESET_MODIFIED_KEYS}{RESET_MODES}"
)
