"""This module maps each token of an app's output to its effect on the screen.

A token is a control character, a CR LF, an escape sequence, or a few consecutive style (SGR)
sequences. The mapping starts from the pyte library's tables, and corrects and extends them.
"""

import re
from collections.abc import Callable, Mapping
from inspect import CO_VARARGS

import pyte

from textmcp.terminal import queries
from textmcp.terminal.screen import drawing, editing
from textmcp.terminal.screen.charsets import ASCII
from textmcp.terminal.screen.mode_switches import MODIFY_OTHER_KEYS
from textmcp.terminal.screen.pen import parse_sgr
from textmcp.terminal.screen.screen import Screen

Handler = Callable[..., None]
Action = Callable[[Screen], None]
# A meaning is `keep, add, action`. The action runs first, and then the pen is `pen & keep | add`.
Meaning = tuple[int, int, Action | None]

MAX_SEQUENCE_LENGTH = 4096
MAX_PARAMETER = 65_535
MAX_PARAMETERS = 32
_MAX_CACHED, _MAX_CACHED_LENGTH = 8192, 96

# These controls act inside a sequence without ending it.
INLINE = r"\x00-\x17\x19\x1c-\x1f\x7f"
# `STYLES` matches SGR sequences in a row, after the first ESC. terminfo selects ASCII before one.
_STYLE = r"(?:\(B\x1b|)\[[0-;]{0,64}+m"
STYLES = rf"{_STYLE}(?:\x1b{_STYLE}){{0,3}}"

_INLINE_CONTROL = re.compile(f"[{INLINE}]")
_STRING = re.compile(rf"([{INLINE}]*+)([\]kPX^_].*)", re.DOTALL)
_SGR = re.compile(r"\[[0-9;:]*m")
_CSI = re.compile(r"\[([<-?]?)([0-9;]*)([ -/]*[@-~])")
_DESIGNATION = re.compile(r"([()*+])[ -/]*([0-~])")


def _handlers(events: Mapping[str, str]) -> dict[str, Handler]:
    return {code: getattr(Screen, event) for code, event in events.items()}


def _bind(handler: Handler, *arguments: object) -> Action:
    """Return a function that takes a screen and calls `handler(screen, *arguments)`."""
    # A call that spells its arguments out is quicker than one that unpacks them.
    match arguments:
        case ():
            return handler
        case (only,):
            return lambda screen: handler(screen, only)
        case (first, second):
            return lambda screen: handler(screen, first, second)
    return lambda screen: handler(screen, *arguments)


SELECT_ASCII = _bind(Screen.designate_charset, 0, ASCII)

_CONTROLS: dict[str, Action] = {**_handlers(pyte.Stream.basic), "\r\n": Screen.next_line}
_ESCAPES: dict[str, Action] = {
    **_handlers(pyte.Stream.escape),
    "#8": editing.draw_alignment_pattern,
    "(B": SELECT_ASCII,
    "6": editing.back_index,
    "9": editing.forward_index,
    "=": _bind(Screen.set_private_modes, True, 66),
    ">": _bind(Screen.set_private_modes, False, 66),
    "E": Screen.next_line,
    "N": _bind(Screen.shift_charset_once, 2),
    "O": _bind(Screen.shift_charset_once, 3),
    "Z": queries.primary_attributes,
    "n": _bind(Screen.lock_charset, 2),
    "o": _bind(Screen.lock_charset, 3),
}

# A control sequence is named by its private marker, its intermediates and its final byte.
_MODE_SEQUENCES = {
    "h": (Screen.set_ansi_modes, True),
    "l": (Screen.set_ansi_modes, False),
    "?h": (Screen.set_private_modes, True),
    "?l": (Screen.set_private_modes, False),
}
_CONTROL_SEQUENCES: dict[str, Handler] = {
    **_handlers(pyte.Stream.csi),
    "@": editing.insert_characters,
    "I": Screen.tab,
    "J": editing.erase_in_display,
    "K": editing.erase_in_line,
    "L": editing.insert_lines,
    "M": editing.delete_lines,
    "P": editing.delete_characters,
    "S": Screen.scroll_up,
    "T": Screen.scroll_down,
    "X": editing.erase_characters,
    "Z": Screen.tab_back,
    "^": Screen.scroll_down,
    "`": Screen.cursor_to_column,
    "a": Screen.cursor_column_relative,
    "b": drawing.repeat_last_character,
    "c": queries.primary_attributes,
    "e": Screen.cursor_line_relative,
    "j": Screen.cursor_back,
    "k": Screen.cursor_up,
    "n": queries.status,
    "s": Screen.save_cursor_or_set_side_margins,
    "t": queries.window,
    "u": Screen.restore_cursor,
    " @": editing.scroll_left,
    " A": editing.scroll_right,
    " q": lambda screen, style=0: screen.modes.set_cursor_style(style),
    "!p": Screen.soft_reset,
    '"q': editing.set_protection,
    "$p": queries.ansi_mode,
    "$v": editing.copy_rectangle,
    "$x": editing.fill_rectangle,
    "$z": editing.erase_rectangle,
    "'}": editing.insert_columns,
    "'~": editing.delete_columns,
    "<u": lambda screen, count=0: screen.buffer.kitty_stack.pop(count or 1),
    "=c": queries.tertiary_attributes,
    "=u": lambda screen, flags=0, how=0: screen.buffer.kitty_stack.change(flags, how),
    ">c": queries.secondary_attributes,
    ">m": lambda screen, key=MODIFY_OTHER_KEYS, level=0: screen.modes.set_key_modifiers(key, level),
    ">n": lambda screen, key=0: screen.modes.set_key_modifiers(key, 0),
    ">q": queries.version,
    ">u": lambda screen, flags=0: screen.buffer.kitty_stack.push(flags),
    "?$p": queries.private_mode,
    "?J": lambda screen, how=0: editing.erase_in_display(screen, how, selective=True),
    "?K": lambda screen, how=0: editing.erase_in_line(screen, how, selective=True),
    "?m": queries.key_modifiers,
    "?n": queries.private_status,
    "?r": Screen.restore_private_modes,
    "?s": Screen.save_private_modes,
    "?u": queries.kitty_flags,
}


class _Meanings(dict[str, Meaning]):
    """A `_Meanings` is a cache from a control character or escape sequence to its parsed effect.

    Parsing depends on no terminal's state, so all terminals share one cache.
    """

    def __missing__(self, token: str) -> Meaning:
        meaning = _parse(token)
        if len(self) >= _MAX_CACHED:
            self.clear()
        if len(token) <= _MAX_CACHED_LENGTH:
            self[token] = meaning
        return meaning


meaning_of: Callable[[str], Meaning] = _Meanings().__getitem__


def _parse(token: str) -> Meaning:
    if token[0] != "\x1b":
        return -1, 0, _CONTROLS.get(token)
    if (second := token.find("\x1b", 1)) > 0:  # Only a match of `STYLES` has a second ESC.
        keep, add, action = meaning_of(token[:second])
        then_keep, then_add, then_action = meaning_of(token[second:])
        return keep & then_keep, add & then_keep | then_add, action or then_action
    controls, sequence = split_inline_controls(token[1:])
    if len(sequence) > MAX_SEQUENCE_LENGTH:
        sequence = _shorten(sequence)
    if _SGR.fullmatch(sequence):
        keep, add = parse_sgr(sequence[1:-1])
        action = None
    else:
        keep, add = -1, 0
        action = _action_for(sequence)
    if controls:
        action = _bind(_in_order, *map(_CONTROLS.get, controls), action)
    return keep, add, action


def split_inline_controls(sequence: str) -> tuple[str, str]:
    """Return the control characters embedded in an escape sequence, and the sequence without them.

    A terminal carries out a control such as a line feed even in the middle of a sequence. Controls
    in the text of a string sequence, such as a title, are left there.
    """
    match = _STRING.fullmatch(sequence)
    start, string = match.groups() if match else (sequence, "")
    return "".join(_INLINE_CONTROL.findall(start)), _INLINE_CONTROL.sub("", start) + string


def _in_order(screen: Screen, *actions: Action | None) -> None:
    for action in filter(None, actions):
        action(screen)


def _shorten(sequence: str) -> str:
    """Return what to keep of an escape sequence that is longer than `MAX_SEQUENCE_LENGTH`.

    An OSC (`ESC ]`) or a tmux title (`ESC k`) is truncated. Any other sequence is dropped, and
    gives an empty string.
    """
    if not sequence.startswith(("]", "k")):
        return ""
    terminator = sequence[-1] if sequence[-1] in "\a\x18\x1a" else ""
    return sequence[:MAX_SEQUENCE_LENGTH] + terminator


def _action_for(sequence: str) -> Action | None:
    """Return the function that carries out an escape sequence on a screen, or None to ignore it.

    `sequence` comes without its ESC, and is not a style (SGR) sequence.
    """
    if sequence in _ESCAPES:
        return _ESCAPES[sequence]
    if match := _CSI.fullmatch(sequence):
        marker, parameters, final = match.groups()
        fields = parameters.split(";")[:MAX_PARAMETERS] if parameters else []
        numbers = [min(int(field or 0), MAX_PARAMETER) for field in fields]
        return _control_sequence(marker + final, numbers)
    if sequence.endswith(("\x18", "\x1a")):  # CAN and SUB cancel a sequence.
        return None
    if sequence.startswith("]"):
        terminator = queries.BEL if sequence.endswith(queries.BEL) else queries.ST
        return _bind(queries.operating_system_command, sequence[1:].rstrip(queries.BEL), terminator)
    if sequence.startswith("k"):
        return lambda screen: screen.titles.set(sequence[1:])
    if sequence.startswith("P"):
        return _bind(queries.device_control, sequence[1:])
    if match := _DESIGNATION.fullmatch(sequence):
        name = match[2] if len(sequence) == 2 else ASCII
        return _bind(Screen.designate_charset, "()*+".index(match[1]), name)
    return None


def _control_sequence(name: str, numbers: list[int]) -> Action | None:
    if name in _MODE_SEQUENCES:
        return _bind(*_MODE_SEQUENCES[name], *numbers)
    is_mouse_highlighting = name == "T" and len(numbers) > 1
    if name not in _CONTROL_SEQUENCES or is_mouse_highlighting:
        return None
    handler = _CONTROL_SEQUENCES[name]
    code = handler.__code__
    # Parameters that a sequence has no use for are ignored.
    used = numbers if code.co_flags & CO_VARARGS else numbers[: code.co_argcount - 1]
    return _bind(handler, *used)
