"""This module builds escape sequences to switch the person's terminal between app and shell."""

import re

from textmcp.render.ansi import repaint
from textmcp.terminal import resets
from textmcp.terminal.emulator import Terminal

# `reset_for_shell` resets these modes and settings, and the keyboard's flags too.
_MOUSE_MODES = ("?9", "?1000", "?1002", "?1003", "?1005", "?1006", "?1015", "?1016")
_KEY_AND_REPORT_MODES = ("20", "?1", "?66", "?67", "?1004", "?2004", "?2031")
_MODES = ("4", "?5", "?7", "?69", *_MOUSE_MODES, *_KEY_AND_REPORT_MODES)
_CURSOR_STYLE, _STYLE, _MARGINS, _SIDE_MARGINS = " q", "m", "r", "s"
_SETTING_REPORT = re.compile(r"\x1bP1\$r(.*)\x1b\\")


def scroll_clear(rows: int) -> bytes:
    """Return the bytes that scroll the screen clear, and put the cursor at the top left."""
    return b"\n" * rows + b"\x1b[H\x1b[J"


def restore_for_app(terminal: Terminal, cols: int, rows: int) -> bytes:
    """Return bytes that give the person's terminal the screen and modes of the emulator `terminal`.

    The person's terminal must be in its default state, with the size `cols` by `rows`. Many apps
    redraw when they are resumed, but one that never noticed being stopped does not.
    """
    copy = terminal.copy()
    fresh = Terminal(cols, rows)
    copy.feed(resets.END_SEQUENCE.encode())
    copy.resize(cols, rows)
    parts = []
    if copy.modes.alt_screen:
        main = copy.copy()
        main.feed(b"\x1b[?1049l")
        parts += [_draw_screen(main), "\x1b[?1049h"]
    parts.append(_draw_screen(copy))
    for mode in _MODES:
        if (is_on := _is_on(copy, mode)) != _is_on(fresh, mode):
            parts.append("\x1b=" if mode == "?66" else f"\x1b[{mode}{'h' if is_on else 'l'}")
    if level := copy.modes.modify_other_keys:
        parts.append(f"\x1b[>4;{level}m")
    for name in (_CURSOR_STYLE, _STYLE, _MARGINS, _SIDE_MARGINS):
        if (setting := _setting(copy, name)) != _setting(fresh, name):
            parts.append(setting)
    x, y = copy.cursor
    parts.append(f"\x1b[{y + 1};{x + 1}H")  # Setting the margins has moved the cursor.
    return scroll_clear(rows) + "".join(parts).encode()


def reset_for_shell(terminal: Terminal) -> bytes:
    """Return bytes that turn off the modes an app has left on, and move to the start of a line.

    `terminal` is the emulator that has followed the app's output, and so knows those modes.
    """
    copy = terminal.copy()
    sent = bytearray()

    def send(sequence: str, needed: object = True) -> None:
        if needed:
            sent.extend(sequence.encode())
            copy.feed(sequence.encode())

    send(resets.END_SEQUENCE)
    if copy.modes.alt_screen:  # Each screen has its own keyboard flags.
        send(resets.POP_KITTY_FLAGS, copy.modes.kitty_flags)
        send("\x1b[?1049l")
    send(resets.POP_KITTY_FLAGS, copy.modes.kitty_flags)
    send(resets.RESET_MODIFIED_KEYS, copy.modes.modify_other_keys)
    send("\x1b[0 q", _setting(copy, _CURSOR_STYLE) != _setting(Terminal(), _CURSOR_STYLE))
    send(resets.RESET_MODES)
    send("\r\n", copy.cursor[0])
    return bytes(sent)


def _draw_screen(terminal: Terminal) -> str:
    """Return the sequences that draw the current screen, and set its keyboard flags."""
    flags = terminal.modes.kitty_flags
    return repaint(None, terminal.frame()) + (f"\x1b[>{flags}u" if flags else "")


def _is_on(terminal: Terminal, mode: str) -> bool:
    return terminal.feed(f"\x1b[{mode}$p".encode()).endswith(b";1$y")


def _setting(terminal: Terminal, name: str) -> str:
    """Return the escape sequence that sets the setting `name` to its value in `terminal`.

    `name` is a DECRQSS selector, such as `m` for the text style or `r` for the margins.
    """
    return _SETTING_REPORT.sub("\x1b[\\1", terminal.feed(f"\x1bP$q{name}\x1b\\".encode()).decode())
