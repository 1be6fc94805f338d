"""This module turns a key press into the bytes that a terminal would send to the app.

It uses the keyboard mode that the app chose: xterm's legacy codes, modifyOtherKeys, or kitty's
protocol. If that mode cannot tell the key from another, as with ctrl+i and Tab in the legacy codes,
it raises an error instead of sending the wrong key.
"""

from enum import IntFlag
from string import ascii_lowercase
from typing import NamedTuple

from textmcp.core.errors import Code, TextmcpError
from textmcp.terminal.input.modes import InputModes, KittyFlags

ESC, CSI, SS3 = "\x1b", "\x1b[", "\x1bO"


class Modifier(IntFlag):
    """A `Modifier` is a set of keys such as shift and ctrl, with the bits of xterm and kitty."""

    SHIFT = 1
    ALT = 2
    CTRL = 4
    SUPER = 8


NO_MODIFIERS = Modifier(0)
_SPOKEN_ORDER = (Modifier.CTRL, Modifier.ALT, Modifier.SHIFT, Modifier.SUPER)

SHIFTED = dict(zip("`1234567890-=[]\\;',./", '~!@#$%^&*()_+{}|:"<>?', strict=True))
_UNSHIFTED = {shifted: plain for plain, shifted in SHIFTED.items()}

CHARACTER_KEYS = {"enter": "\r", "tab": "\t", "escape": ESC, "backspace": "\x7f", "space": " "}
# These are sent as `CSI 1 ; modifiers LETTER`.
LETTER_KEYS = {"up": "A", "down": "B", "right": "C", "left": "D", "end": "F", "home": "H"} | {
    f"f{number}": letter for number, letter in enumerate("PQRS", 1)
}
# These are sent as `CSI NUMBER ; modifiers ~`.
NUMBER_KEYS = {"insert": 2, "delete": 3, "pageup": 5, "pagedown": 6} | {
    f"f{number}": code for number, code in enumerate((15, 17, 18, 19, 20, 21, 23, 24), 5)
}
FOCUS_KEYS = {"focus": CSI + "I", "blur": CSI + "O"}
# Each has its character, and its final byte in application mode. They are in kitty's order.
KEYPAD_KEYS = {f"kp{digit}": (str(digit), "pqrstuvwxy"[digit]) for digit in range(10)} | {
    "kpdecimal": (".", "n"),
    "kpdivide": ("/", "o"),
    "kpmultiply": ("*", "j"),
    "kpminus": ("-", "m"),
    "kpplus": ("+", "k"),
    "kpenter": ("\r", "M"),
}
_HIGH_FUNCTION_KEYS = {f"f{number}": f"f{number - 12}" for number in range(13, 25)}
KITTY_CODES = (
    {name: ord(char) for name, char in CHARACTER_KEYS.items()}
    | {name: code for code, name in enumerate(_HIGH_FUNCTION_KEYS, 57376)}
    | {name: code for code, name in enumerate(KEYPAD_KEYS, 57399)}
)
NAMED_KEYS = (*KITTY_CODES, *LETTER_KEYS, *NUMBER_KEYS, *FOCUS_KEYS)

CONTROL_CODES = {char: chr(ord(char) & 0x1F) for char in ascii_lowercase + "@[\\]^_"} | {
    "space": "\x00",
    "/": "\x1f",
    "backspace": "\b",
}
# With ctrl, these have only the bytes of another key.
_LOOK_ALIKES = {"i": "tab", "m": "enter", "[": "escape"}
_CTRL_SUBSTITUTES = _LOOK_ALIKES | {"2": "ctrl+space", "6": "ctrl+^", "-": "ctrl+_"}


class Key(NamedTuple):
    """A `Key` stands for one key press, with the modifiers that are held."""

    name: str  # It is one of `NAMED_KEYS`, or a grapheme.
    modifiers: Modifier = NO_MODIFIERS

    @classmethod
    def of(cls, name: str, modifiers: Modifier) -> "Key":
        """Return the `Key` for a name and modifiers, normalized so that equal presses
        compare equal.

        Shift is folded into the character (shift+a becomes `A`), except for a letter with ctrl or
        super (`ctrl+shift+a`).
        """
        if len(name) > 1:
            return cls(name, modifiers)
        base, shifted = _cases(name)
        if base == shifted or (name == base and not modifiers & Modifier.SHIFT):
            return cls(name, modifiers)
        if base.isalpha() and modifiers & (Modifier.CTRL | Modifier.SUPER):
            return cls(base, modifiers | Modifier.SHIFT)
        return cls(shifted, modifiers & ~Modifier.SHIFT)

    @property
    def text(self) -> str | None:
        """Return the text that the key types, or None if it types none."""
        if self == ("space", NO_MODIFIERS):
            return " "
        return None if self.modifiers or self.name in NAMED_KEYS else self.name

    @property
    def is_enter(self) -> bool:
        """Return whether the key ends a line, as Enter and ctrl+j do."""
        return self.name in ("enter", "kpenter") or self == ("j", Modifier.CTRL)

    def __str__(self) -> str:
        held = [
            str(modifier.name).lower() for modifier in _SPOKEN_ORDER if modifier in self.modifiers
        ]
        return "+".join([*held, self.name])


def _cases(char: str) -> tuple[str, str]:
    """Return the unshifted and the shifted character of the US keyboard key that types `char`.

    For example, both "1" and "!" give ("1", "!").
    """
    base = _UNSHIFTED.get(char, char.lower())
    shifted = SHIFTED.get(base, base.upper())
    is_pair = len(base) == len(shifted) == 1 and char in (base, shifted)
    if is_pair and (base in SHIFTED or shifted.lower() == base):
        return base, shifted
    return char, char


def encode_key(key: Key, modes: InputModes) -> bytes:
    """Return the bytes that a terminal in the given `modes` sends for pressing and
    releasing `key`.
    """
    if key.name in FOCUS_KEYS:
        if key.modifiers or not modes.focus_events:
            reason = "it takes no modifiers" if key.modifiers else "the app did not ask for it"
            raise TextmcpError(Code.UNSENDABLE, f"Can't send the focus event {key}: {reason}")
        return FOCUS_KEYS[key.name].encode()
    if modes.kitty_flags & (KittyFlags.DISAMBIGUATE | KittyFlags.EVENT_TYPES | KittyFlags.ALL_KEYS):
        sequence = _encode_kitty(key, KittyFlags(modes.kitty_flags))
    else:
        sequence = _encode_xterm(key, modes)
    if sequence is None:
        raise TextmcpError(
            Code.UNSENDABLE,
            f"Can't send {key}: in the keyboard mode that the app has chosen, a terminal has no "
            f"code of its own for it. Press {_nearest_sendable(key, modes)} instead, or another "
            "key that the app accepts.",
        )
    return sequence.encode()


def _nearest_sendable(key: Key, modes: InputModes) -> str:
    if key.modifiers == Modifier.CTRL and key.name in _CTRL_SUBSTITUTES:
        return _CTRL_SUBSTITUTES[key.name]
    for modifier in (Modifier.SUPER, Modifier.SHIFT, Modifier.CTRL, Modifier.ALT):
        key = Key(key.name, key.modifiers & ~modifier)
        if _encode_xterm(key, modes):
            break
    return str(key)


def _encode_xterm(key: Key, modes: InputModes) -> str | None:
    name, modifiers = key
    if modifiers & Modifier.SUPER:
        return None
    if name in _HIGH_FUNCTION_KEYS:  # terminfo defines them as the low ones with shift.
        name, modifiers = _HIGH_FUNCTION_KEYS[name], modifiers | Modifier.SHIFT
    if name in NUMBER_KEYS:
        return _csi(NUMBER_KEYS[name], modifiers, "~")
    if name in LETTER_KEYS:
        letter = LETTER_KEYS[name]
        if not modifiers and (modes.application_cursor or letter in "PQRS"):
            return SS3 + letter
        return _csi(1, modifiers, letter)
    if name in KEYPAD_KEYS:
        char, letter = KEYPAD_KEYS[name]
        sequence = SS3 + letter if modes.application_keypad else char
        return None if modifiers else sequence
    if key == ("tab", Modifier.SHIFT):
        return CSI + "Z"
    legacy = _encode_legacy(key, modes)
    if modes.modify_other_keys == 1:  # Level 1 is only for keys that have no well-known code.
        modified = legacy is None and not (modifiers == Modifier.CTRL and name in _LOOK_ALIKES)
    else:
        modified = modes.modify_other_keys == 2 and bool(modifiers)
    return _encode_modify_other_keys(key) if modified else legacy


def _encode_legacy(key: Key, modes: InputModes) -> str | None:
    name, modifiers = key
    prefix = ESC if modifiers & Modifier.ALT else ""
    if modifiers & Modifier.SHIFT:
        return None
    if name == "backspace" and modes.backarrow_sends_backspace:
        return prefix + ("\x7f" if modifiers & Modifier.CTRL else "\b")
    if modifiers & Modifier.CTRL:
        usable = name in CONTROL_CODES and name not in _LOOK_ALIKES
        return prefix + CONTROL_CODES[name] if usable else None
    if name == "enter" and modes.newline:
        return prefix + "\r\n"
    return prefix + CHARACTER_KEYS.get(name, name)


def _encode_modify_other_keys(key: Key) -> str | None:
    char, modifiers = CHARACTER_KEYS.get(key.name, key.name), key.modifiers
    if len(char) > 1:
        return None
    base, shifted = _cases(char)
    if char != base or modifiers & Modifier.SHIFT:
        char, modifiers = shifted, modifiers | Modifier.SHIFT
    return f"{CSI}27;{modifiers + 1};{ord(char)}~"


def _csi(code: int | str, modifiers: int, final: str, event: str = "", text: str = "") -> str:
    state = f"{modifiers + 1}{event}" if modifiers or event else ""
    parameters = f"{code};{state};{text}".rstrip(";")
    return CSI + ("" if parameters == "1" else parameters) + final


def _encode_kitty(key: Key, flags: KittyFlags) -> str | None:
    name, modifiers = key
    code: int | str
    final = "u"
    if name in KITTY_CODES:
        code = KITTY_CODES[name]
    elif name in NUMBER_KEYS or name == "f3":  # `CSI R` would be a cursor report.
        code, final = NUMBER_KEYS.get(name, 13), "~"
    elif name in LETTER_KEYS:
        code, final = 1, LETTER_KEYS[name]
    elif len(name) > 1:  # No one key types this grapheme, so it comes as from an input method.
        return key.text
    else:
        base, shifted = _cases(name)
        code = ord(base)
        if name != base:
            modifiers |= Modifier.SHIFT
        if modifiers & Modifier.SHIFT and flags & KittyFlags.ALTERNATE_KEYS and shifted != base:
            code = f"{code}:{ord(shifted)}"

    release = _csi(code, modifiers, final, event=":3") if flags & KittyFlags.EVENT_TYPES else ""
    text = KEYPAD_KEYS[name][0].strip() if name in KEYPAD_KEYS and not modifiers else key.text
    if not flags & KittyFlags.ALL_KEYS:
        if text:
            return text + release
        # These keep their old codes, so that `reset` can be typed after a crash.
        if not modifiers and name in ("enter", "tab", "backspace"):
            return CHARACTER_KEYS[name]
    code_point = str(ord(text)) if text and flags & KittyFlags.TEXT else ""
    return _csi(code, modifiers, final, text=code_point) + release
