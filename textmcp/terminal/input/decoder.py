"""This module decodes the bytes from a person's terminal into keys, pastes and mouse events.

Each event keeps its bytes as `raw`. Joined together, these are exactly the input, so a recorder can
pass everything on to the app.
"""

import re
from dataclasses import dataclass
from typing import Literal

from textmcp.terminal.input import key_encoding, mouse
from textmcp.terminal.input.key_encoding import Key, Modifier
from textmcp.terminal.input.key_names import PASTE_END, PASTE_START
from textmcp.terminal.input.modes import CELL_HEIGHT, CELL_WIDTH, InputModes, MouseEncoding

MAX_PENDING = 1 << 20  # Past this many bytes a paste comes in parts, and all else as unknown.


@dataclass(frozen=True, slots=True)
class KeyInput:
    raw: bytes
    key: Key
    released: bool = False  # Only the kitty protocol reports releases.


@dataclass(frozen=True, slots=True)
class PasteInput:
    raw: bytes
    text: str  # Each line break is "\n".
    complete: bool = True  # If not, the next event continues it.


@dataclass(frozen=True, slots=True)
class MouseInput:
    raw: bytes
    action: Literal["press", "release", "move", "wheel"]
    x: int
    y: int
    button: mouse.Button | None = None  # The older encodings don't say which was released.
    rows: int = 0  # The wheel turned by this many, and positive is down.
    cols: int = 0
    modifiers: Modifier = key_encoding.NO_MODIFIERS


@dataclass(frozen=True, slots=True)
class FocusInput:
    raw: bytes
    focused: bool


@dataclass(frozen=True, slots=True)
class ReplyInput:
    """A `ReplyInput` holds the terminal's own answer to a query, which no person typed."""

    raw: bytes


@dataclass(frozen=True, slots=True)
class UnknownInput:
    raw: bytes


Input = KeyInput | PasteInput | MouseInput | FocusInput | ReplyInput | UnknownInput

_CHARACTER = rb"(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})[\x80-\xbf]"
_CHARACTER_START = rb"[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2}"
# These starts tell a reply from alt+], alt+P and alt+_ followed by typing.
_STRING = rb"\x1b(?:\][0-9]+;|\][lL]|P[01]?[$+!>][|r~]|_G)[^\a\x1b]*+"
_STRING_START = rb"\x1b(?:\][0-9]*|P[01]?[$+!>]?|_)"
_SEQUENCE = rb"\x1b\[[0-?]*+[ -/]*+"
_TOKEN = re.compile(
    rb"(?P<reply>%b(?:\a|\x1b\\))|\x1b?(?:%b[@-~]|\x1bO[@-~])|\x1b?(?:%b|.)"
    % (_STRING, _SEQUENCE, _CHARACTER),
    re.DOTALL,
)
_UNFINISHED = re.compile(
    rb"%b\x1b?|%b|\x1b?(?:%b|\x1bO?|%b)" % (_STRING, _STRING_START, _SEQUENCE, _CHARACTER_START)
)
# This matches what may be half of a line break, of a character or of the end of a paste.
_PASTE_TAIL = re.compile(rb"(?:\r|%b|\x1b(?:\[(?:2|20|201)?)?)\Z" % _CHARACTER_START)
_OLD_MOUSE = b"\x1b[M"
_BYTE_COORDINATES = re.compile(rb"...", re.DOTALL)
_UTF8_COORDINATES = re.compile(rb"(?:[\xc2-\xdf].|[^\xc2-\xdf]){3}", re.DOTALL)

_NUMBER = "([0-9]{1,7})"
_MOUSE = re.compile(rf"(<?){_NUMBER};{_NUMBER};{_NUMBER}([Mm])")
_REPLY = re.compile(r"[?>=].*|.*\$y|[0-9;]+[ntx]|[0-9]+;[0-9]+R")
_MODIFY_OTHER_KEYS = re.compile(rf"27;{_NUMBER};{_NUMBER}~")
_KEY = re.compile(
    rf"{_NUMBER}?(?::{_NUMBER}?(?::[0-9]*)?)?"  # the key, and its shifted and base-layout codes
    rf"(?:;{_NUMBER}?(?::([123]))?(?:;{_NUMBER})?)?"  # modifiers, event type and text
    r"([A-Z~u])"
)

_BY_LETTER = {letter: name for name, letter in key_encoding.LETTER_KEYS.items()}
_BY_SS3 = _BY_LETTER | {letter: name for name, (_, letter) in key_encoding.KEYPAD_KEYS.items()}
_BY_NUMBER = {number: name for name, number in key_encoding.NUMBER_KEYS.items()} | {
    **{1: "home", 4: "end", 7: "home", 8: "end"},  # tmux, Linux and rxvt send these.
    **{10 + number: f"f{number}" for number in range(1, 5)},
}
_BY_CODE = {code: name for name, code in key_encoding.KITTY_CODES.items()} | {8: "backspace"}
_BY_CHARACTER = {
    **{
        code: Key(name, Modifier.CTRL)
        for name, code in reversed(key_encoding.CONTROL_CODES.items())
    },
    **{char: Key(name) for name, char in key_encoding.CHARACTER_KEYS.items()},
    "\x00": Key("space", Modifier.CTRL),
}
_KITTY_FUNCTION_CODES = range(0xE000, 0xF900)
_CAPS_LOCK, _NUM_LOCK = 64, 128
_MOUSE_MODIFIER_BITS = 0b11100


class InputDecoder:
    """An `InputDecoder` turns the bytes that a terminal sends into key, paste and mouse events.

    The bytes may arrive in chunks of any size. Keep `modes` up to date if the app may choose mouse
    encoding 1005 or 1016, since the bytes alone do not tell those from other encodings. F3 with a
    modifier has the same bytes as a cursor position report, and is decoded as one.
    """

    def __init__(self, modes: InputModes | None = None) -> None:
        self.modes = modes or InputModes()
        self._buffer = b""
        self._in_paste = False  # The buffer continues a paste of which a part was given out.

    @property
    def pending(self) -> bool:
        """Return whether the decoder is holding the bytes of an unfinished event.

        If no more bytes come soon, call `flush`.
        """
        return bool(self._buffer)

    def feed(self, data: bytes) -> list[Input]:
        self._buffer += data
        return self._drain(final=len(self._buffer) > MAX_PENDING)

    def flush(self) -> list[Input]:
        """Stop waiting for more bytes, and return the events for the unfinished input so far.

        That may be a lone Escape, or the first half of a slow paste.
        """
        return self._drain(final=True)

    def _drain(self, final: bool) -> list[Input]:
        events, start = [], 0
        while start < len(self._buffer) and (event := self._next(start, final)):
            events.append(event)
            start += len(event.raw)
        self._buffer = self._buffer[start:]
        return events

    def _next(self, start: int, final: bool) -> Input | None:
        buffer = self._buffer
        if self._in_paste or buffer.startswith(PASTE_START, start):
            return self._paste(start, final)
        if buffer.startswith(_OLD_MOUSE, start):
            return self._old_mouse(start, final)
        if unfinished := _UNFINISHED.fullmatch(buffer, start):
            if not final:
                return None
            if len(unfinished[0]) > 3:
                return UnknownInput(unfinished[0])
        token = _TOKEN.match(buffer, start)
        assert token  # Any byte is a token.
        raw = token[0]
        if token["reply"]:
            return ReplyInput(raw)
        if len(raw) > 3 and raw.startswith(b"\x1b\x1b"):  # A sequence came close behind Escape.
            return KeyInput(raw[:1], Key("escape"))
        return self._decode(raw) or UnknownInput(raw)

    def _paste(self, start: int, final: bool) -> PasteInput | None:
        buffer = self._buffer
        if (end := buffer.find(PASTE_END, start)) >= 0:
            raw = buffer[start : end + len(PASTE_END)]
            self._in_paste = False
        elif final:
            tail = _PASTE_TAIL.search(buffer, max(start, len(buffer) - len(PASTE_END)))
            raw = buffer[start : tail.start() if tail else None]
            self._in_paste = True
        else:
            return None
        if not raw:
            return None
        text = raw.removeprefix(PASTE_START).removesuffix(PASTE_END).decode(errors="replace")
        return PasteInput(raw, re.sub("\r\n?", "\n", text), complete=not self._in_paste)

    def _old_mouse(self, start: int, final: bool) -> Input | None:
        utf8 = self.modes.mouse_encoding == MouseEncoding.UTF8
        pattern = _UTF8_COORDINATES if utf8 else _BYTE_COORDINATES
        match = pattern.match(self._buffer, start + len(_OLD_MOUSE))
        if not match:
            return UnknownInput(self._buffer[start:]) if final else None
        raw = _OLD_MOUSE + match[0]
        report = match[0].decode("utf-8" if utf8 else "latin-1", errors="ignore")
        if len(report) != 3:
            return UnknownInput(raw)
        code, x, y = (ord(char) - mouse.OFFSET for char in report)
        return _mouse(raw, code, x - 1, y - 1) or UnknownInput(raw)

    def _decode(self, raw: bytes) -> Input | None:
        try:
            text = raw.decode()
        except UnicodeDecodeError:
            return None
        if len(text) <= 2:
            key = _BY_CHARACTER.get(text[-1]) or Key(text[-1])
            alt = Modifier.ALT if len(text) == 2 else key_encoding.NO_MODIFIERS
            return KeyInput(raw, Key(key.name, key.modifiers | alt))
        if text.startswith(key_encoding.SS3):
            return KeyInput(raw, Key(_BY_SS3[text[2]])) if text[2] in _BY_SS3 else None
        return self._control_sequence(raw, text[2:])

    def _control_sequence(self, raw: bytes, body: str) -> Input | None:
        if body in ("I", "O"):
            return FocusInput(raw, focused=body == "I")
        if _REPLY.fullmatch(body):
            return ReplyInput(raw)
        if match := _MOUSE.fullmatch(body):
            code, x, y = int(match[2]), int(match[3]) - 1, int(match[4]) - 1
            if self.modes.mouse_encoding == MouseEncoding.SGR_PIXELS:
                x, y = x // CELL_WIDTH, y // CELL_HEIGHT
            return _mouse(raw, code if match[1] else code - mouse.OFFSET, x, y, match[5] == "m")
        if match := _MODIFY_OTHER_KEYS.fullmatch(body):
            return _key(raw, _name_of(int(match[2])), int(match[1]))
        if match := _KEY.fullmatch(body):
            return _key_from_sequence(raw, match)
        return None


def _key_from_sequence(raw: bytes, match: re.Match[str]) -> KeyInput | None:
    *numbers, final = match.groups()
    code, shifted, state, event, text = (int(number or 0) for number in numbers)
    released = event == 3
    if final == "Z":
        return KeyInput(raw, Key("tab", Modifier.SHIFT))
    if final == "u":
        return _kitty_key(raw, code, text or shifted, state, released)
    name = _BY_NUMBER.get(code) if final == "~" else _BY_LETTER.get(final)
    return _key(raw, name, state, released)


def _kitty_key(raw: bytes, code: int, written: int, state: int, released: bool) -> KeyInput | None:
    if written and code not in _BY_CODE:
        # The terminal knows what shift does on this keyboard; we would have to guess.
        unshifted = (max(state, 1) - 1 & ~Modifier.SHIFT.value) + 1
        return _key(raw, _name_of(written), unshifted, released)
    return _key(raw, _name_of(code), state, released)


def _name_of(code: int) -> str | None:
    if code in _BY_CODE:
        return _BY_CODE[code]
    is_character = code <= 0x10FFFF and code not in _KITTY_FUNCTION_CODES
    return chr(code) if is_character and chr(code).isprintable() else None


def _key(raw: bytes, name: str | None, state: int, released: bool = False) -> KeyInput | None:
    bits = max(state, 1) - 1 & ~(_CAPS_LOCK | _NUM_LOCK)
    if name is None or bits > sum(Modifier):
        return None
    return KeyInput(raw, Key.of(name, Modifier(bits)), released)


def _mouse(raw: bytes, code: int, x: int, y: int, released: bool = False) -> MouseInput | None:
    if min(code, x, y) < 0 or code >= 2 * mouse.WHEEL:
        return None
    modifiers = Modifier((code & _MOUSE_MODIFIER_BITS) >> 2)
    number = code & 3
    if code & mouse.WHEEL:
        rows, cols = ((-1, 0), (1, 0), (0, -1), (0, 1))[number]
        return MouseInput(raw, "wheel", x, y, rows=rows, cols=cols, modifiers=modifiers)
    button = None if number == mouse.RELEASE else mouse.BUTTONS[number]
    if code & mouse.MOTION:
        return MouseInput(raw, "move", x, y, button, modifiers=modifiers)
    pressed = button is not None and not released
    return MouseInput(raw, "press" if pressed else "release", x, y, button, modifiers=modifiers)
