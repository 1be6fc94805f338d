"""What each control character and escape sequence does: pyte's tables, corrected and extended."""

import re
from collections.abc import Callable, Mapping
from inspect import CO_VARARGS

import pyte

from textmcp.terminal import queries
from textmcp.terminal.screen import Screen

Handler = Callable[..., None]
Action = tuple[Handler, tuple[object, ...]]  # to be called with a screen and these arguments

MAX_PARAMETER = 65_535
MAX_PARAMETERS = 32

NOTHING: Action = (Screen.debug, ())

_CSI = re.compile(r"\[([<-?]?)([0-9;]*)([ -/]*[@-~])")
_DESIGNATION = re.compile(r"([()*+])[ -/]*([0-~])")


def _handlers(events: Mapping[str, str], prefix: str = "") -> dict[str, Handler]:
    return {prefix + code: getattr(Screen, event) for code, event in events.items()}


CONTROLS = _handlers(pyte.Stream.basic)

_ESCAPES: dict[str, Action] = {
    **{code: (handler, ()) for code, handler in _handlers(pyte.Stream.escape).items()},
    **{code: (handler, ()) for code, handler in _handlers(pyte.Stream.sharp, "#").items()},
    "6": (Screen.back_index, ()),
    "9": (Screen.forward_index, ()),
    "=": (Screen.set_private_modes, (True, 66)),
    ">": (Screen.set_private_modes, (False, 66)),
    "E": (Screen.next_line, ()),
    "N": (Screen.borrow_charset, (2,)),
    "O": (Screen.borrow_charset, (3,)),
    "Z": (queries.primary_attributes, ()),
    "n": (Screen.lock_charset, (2,)),
    "o": (Screen.lock_charset, (3,)),
}

# By private marker, intermediates and final byte.
_MODE_SEQUENCES: dict[str, Action] = {
    "h": (Screen.set_ansi_modes, (True,)),
    "l": (Screen.set_ansi_modes, (False,)),
    "?h": (Screen.set_private_modes, (True,)),
    "?l": (Screen.set_private_modes, (False,)),
}
_CONTROL_SEQUENCES: dict[str, Handler] = {
    **_handlers(pyte.Stream.csi),
    "I": Screen.tab,
    # pyte's signatures would take a second parameter for `private`.
    "J": lambda screen, how=0: screen.erase_in_display(how),
    "K": lambda screen, how=0: screen.erase_in_line(how),
    "S": Screen.scroll_up,
    "T": Screen.scroll_down,
    "Z": Screen.tab_back,
    "^": Screen.scroll_down,
    "`": Screen.cursor_to_column,
    "a": Screen.cursor_column_relative,
    "b": Screen.repeat,
    "c": queries.primary_attributes,
    "e": Screen.cursor_line_relative,
    "j": Screen.cursor_back,
    "k": Screen.cursor_up,
    "n": queries.status,
    "s": Screen.save_cursor_or_set_side_margins,
    "t": queries.window,
    "u": Screen.restore_cursor,
    " @": Screen.scroll_left,
    " A": Screen.scroll_right,
    " q": Screen.set_cursor_style,
    "!p": Screen.soft_reset,
    '"q': Screen.protect,
    "$p": queries.ansi_mode,
    "$v": Screen.copy_rectangle,
    "$x": Screen.fill_rectangle,
    "$z": Screen.erase_rectangle,
    "'}": Screen.insert_columns,
    "'~": Screen.delete_columns,
    "<u": Screen.pop_kitty_flags,
    "=c": queries.tertiary_attributes,
    "=u": Screen.set_kitty_flags,
    ">c": queries.secondary_attributes,
    ">m": Screen.set_key_modifiers,
    ">n": Screen.disable_key_modifiers,
    ">q": queries.version,
    ">u": Screen.push_kitty_flags,
    "?$p": queries.private_mode,
    "?J": Screen.selective_erase_in_display,
    "?K": Screen.selective_erase_in_line,
    "?m": queries.key_modifiers,
    "?n": queries.private_status,
    "?r": Screen.restore_private_modes,
    "?s": Screen.save_private_modes,
    "?u": queries.kitty_flags,
}


def action_for(sequence: str) -> Action:
    """What to do for a sequence other than SGR, given without its ESC."""
    if match := _CSI.fullmatch(sequence):
        marker, parameters, final = match.groups()
        fields = parameters.split(";")[:MAX_PARAMETERS] if parameters else []
        numbers = [min(int(field or 0), MAX_PARAMETER) for field in fields]
        return _control_sequence(marker + final, numbers)
    if sequence.endswith(("\x18", "\x1a")):  # cancelled
        return NOTHING
    if sequence.startswith("]"):
        terminator = queries.BEL if sequence.endswith(queries.BEL) else queries.ST
        return queries.operating_system_command, (sequence[1:].rstrip(queries.BEL), terminator)
    if sequence.startswith("k"):
        return Screen.set_title, (sequence[1:],)
    if sequence.startswith("P"):
        return queries.device_control, (sequence[1:],)
    if match := _DESIGNATION.fullmatch(sequence):
        name = match[2] if len(sequence) == 2 else "B"
        return Screen.designate_charset, ("()*+".index(match[1]), name)
    return _ESCAPES.get(sequence, NOTHING)


def _control_sequence(name: str, numbers: list[int]) -> Action:
    if name in _MODE_SEQUENCES:
        handler, arguments = _MODE_SEQUENCES[name]
        return handler, (*arguments, *numbers)
    if name not in _CONTROL_SEQUENCES or (name == "T" and len(numbers) > 1):  # a mouse request
        return NOTHING
    handler = _CONTROL_SEQUENCES[name]
    code = handler.__code__
    # Parameters that a sequence has no use for are ignored.
    return handler, tuple(
        numbers if code.co_flags & CO_VARARGS else numbers[: code.co_argcount - 1]
    )
