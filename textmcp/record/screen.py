"""What to send the person's terminal before the app starts, and after it has ended."""

from textmcp.terminal.emulator import Terminal
from textmcp.terminal.screen import MAX_STACK_DEPTH

# Each of these changes nothing in a terminal that the app has left tidy.
_RESETS = (
    "\x1b[?9l\x1b[?1000l\x1b[?1002l\x1b[?1003l"  # mouse tracking
    "\x1b[?1005l\x1b[?1006l\x1b[?1015l\x1b[?1016l"  # mouse encodings
    "\x1b[?1004l\x1b[?2004l\x1b[?2031l\x1b[?2048l"  # reports of focus, paste, theme and size
    "\x1b[?1l\x1b>\x1b[?67l\x1b[20l"  # what the arrows, the keypad, Backspace and Enter send
    "\x1b[4l\x1b[?7h\x1b[?5l\x1b[?25h\x1b[?2026l"  # insertion, wrapping, video, cursor, updates
    "\x1b[m\x1b(B\x0f"  # style and character set
)
_POP_KITTY_FLAGS = f"\x1b[<{MAX_STACK_DEPTH}u"
_CURSOR_STYLE_QUERY = b"\x1bP$q q\x1b\\"


def opening(rows: int) -> bytes:
    """Scroll the screen clear, so that the cursor is where the emulator has it."""
    return b"\n" * rows + b"\x1b[H\x1b[J"


def closing(terminal: Terminal) -> bytes:
    """Undo all that an app has left switched on in `terminal`, and begin a new line."""
    twin, sent = terminal.copy(), bytearray()

    def send(sequence: str, needed: object = True) -> None:
        if needed:
            sent.extend(sequence.encode())
            twin.feed(sequence.encode())

    send("\x1b\\")  # the app may have died in the middle of a sequence
    if twin.modes.alt_screen:  # each screen has its own keyboard flags
        send(_POP_KITTY_FLAGS, twin.modes.kitty_flags)
        send("\x1b[?1049l")
    send(_POP_KITTY_FLAGS, twin.modes.kitty_flags)
    send("\x1b[>4m", twin.modes.modify_other_keys)
    send("\x1b[0 q", twin.feed(_CURSOR_STYLE_QUERY) != Terminal().feed(_CURSOR_STYLE_QUERY))
    send("\x1b7\x1b[?69l\x1b[r\x1b8")  # margins, whose reset moves the cursor
    send(_RESETS)
    send("\r\n", twin.cursor[0])
    return bytes(sent)
