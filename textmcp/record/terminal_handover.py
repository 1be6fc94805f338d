"""What to send the person's terminal when the app gets it, and when the shell gets it back."""

import re

from textmcp.render.ansi import repaint
from textmcp.terminal import resets
from textmcp.terminal.emulator import Terminal

# These ask for the modes and settings that `closing` resets, other than the keyboard's flags.
_MOUSE_MODES = ("?9", "?1000", "?1002", "?1003", "?1005", "?1006", "?1015", "?1016")
_KEY_AND_REPORT_MODES = ("20", "?1", "?66", "?67", "?1004", "?2004", "?2031")
_MODES = ("4", "?5", "?7", "?69", *_MOUSE_MODES, *_KEY_AND_REPORT_MODES)
_CURSOR_STYLE, _STYLE, _MARGINS, _SIDE_MARGINS = " q", "m", "r", "s"
_SETTING_REPORT = re.compile(r"\x1bP1\$r(.*)\x1b\\")


def opening(rows: int) -> bytes:
    """Scroll the screen clear, so that the cursor is where the emulator has it."""
    return b"\n" * rows + b"\x1b[H\x1b[J"


def reopening(terminal: Terminal, cols: int, rows: int) -> bytes:
    """Bring a tidy terminal of this size to the state of `terminal`, which undoes `closing`.

    Many apps redraw when they are resumed, but one that was stopped unawares does not.
    """
    twin, tidy = terminal.copy(), Terminal(cols, rows)
    twin.feed(resets.END_SEQUENCE.encode())
    twin.resize(cols, rows)
    parts = []
    if twin.modes.alt_screen:
        main = twin.copy()
        main.feed(b"\x1b[?1049l")
        parts += [_screen(main), "\x1b[?1049h"]
    parts.append(_screen(twin))
    for mode in _MODES:
        if (is_on := _is_on(twin, mode)) != _is_on(tidy, mode):
            parts.append("\x1b=" if mode == "?66" else f"\x1b[{mode}{'h' if is_on else 'l'}")
    if level := twin.modes.modify_other_keys:
        parts.append(f"\x1b[>4;{level}m")
    for name in (_CURSOR_STYLE, _STYLE, _MARGINS, _SIDE_MARGINS):
        if (setting := _setting(twin, name)) != _setting(tidy, name):
            parts.append(setting)
    x, y = twin.cursor
    parts.append(f"\x1b[{y + 1};{x + 1}H")  # To set margins has moved the cursor.
    return opening(rows) + "".join(parts).encode()


def closing(terminal: Terminal) -> bytes:
    """Undo all that an app has left switched on in `terminal`, and begin a new line."""
    twin, sent = terminal.copy(), bytearray()

    def send(sequence: str, needed: object = True) -> None:
        if needed:
            sent.extend(sequence.encode())
            twin.feed(sequence.encode())

    send(resets.END_SEQUENCE)
    if twin.modes.alt_screen:  # each screen has its own keyboard flags
        send(resets.POP_KITTY_FLAGS, twin.modes.kitty_flags)
        send("\x1b[?1049l")
    send(resets.POP_KITTY_FLAGS, twin.modes.kitty_flags)
    send(resets.RESET_MODIFIED_KEYS, twin.modes.modify_other_keys)
    send("\x1b[0 q", _setting(twin, _CURSOR_STYLE) != _setting(Terminal(), _CURSOR_STYLE))
    send(resets.RESET_MODES)
    send("\r\n", twin.cursor[0])
    return bytes(sent)


def _screen(terminal: Terminal) -> str:
    """Return what draws the screen that is showing, and sets that screen's keyboard flags."""
    flags = terminal.modes.kitty_flags
    return repaint(None, terminal.frame()) + (f"\x1b[>{flags}u" if flags else "")


def _is_on(terminal: Terminal, mode: str) -> bool:
    return terminal.feed(f"\x1b[{mode}$p".encode()).endswith(b";1$y")


def _setting(terminal: Terminal, name: str) -> str:
    """Return the sequence that gives a setting the value that it has in `terminal`."""
    return _SETTING_REPORT.sub("\x1b[\\1", terminal.feed(f"\x1bP$q{name}\x1b\\".encode()).decode())
