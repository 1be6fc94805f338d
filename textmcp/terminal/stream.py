"""The parser: output in, calls on a screen out.

An ESC ends whatever came before it, so one regular expression can cut a chunk into text and
sequences, and only the last sequence can be unfinished. That one is held for the next chunk, which
is why the result does not depend on where chunks end. Sequences are cut at `MAX_SEQUENCE_LENGTH`
whether held or not, so memory is bounded and time linear.
"""

import codecs
import re
from collections.abc import Iterator

import pyte

from textmcp.terminal import flood
from textmcp.terminal.history import Packed
from textmcp.terminal.pen import STYLE, parse_direct_colours, parse_sgr
from textmcp.terminal.screen import Screen
from textmcp.terminal.sequences import CONTROLS, Action, action_for

MAX_SEQUENCE_LENGTH = 4096
_MAX_WAITING = 64 * 1024  # characters
_MAX_CACHED, _MAX_CACHED_LENGTH = 8192, 64

_INLINE = r"\x00-\x17\x19\x1c-\x1f\x7f"  # controls that act inside a sequence without ending it
_BODY = rf"""
    [{_INLINE}]*+
    (?: \[ [ -?{_INLINE}]*+            # CSI
      | [\]k] [^\a\x18\x1a\x1b]*+      # OSC, and the title of screen and tmux
      | [PX^_] [^\x18\x1a\x1b]*+       # DCS, SOS, PM and APC
      | [ -/{_INLINE}]*+ )
"""
# A third of what full-screen apps send is a reset of attributes just before another sequence.
_SEQUENCE = re.compile(rf"\x1b (\[0?m\x1b|) ( \[[0-?]*+[@-~] | {_BODY} [^\x1b]? )", re.VERBOSE)
_UNFINISHED = re.compile(rf"(?>{_BODY})", re.VERBOSE)
_STRING = re.compile(rf"([{_INLINE}]*+)([\]kPX^_].*)", re.DOTALL)
_SCREEN_TITLE = re.compile(rf"(\x1b[{_INLINE}]*+)k")
_INLINE_CONTROL = re.compile(f"[{_INLINE}]")
_CONTROL = re.compile(r"([\x00-\x1f\x7f](?:(?<=\r)\n)?)")
_C1 = re.compile(r"[\x80-\x9f]")
_SGR = re.compile(r"\[[0-9;:]*m")

_UNSTYLED = ~STYLE
_CONTROLS = CONTROLS | {"\r\n": Screen.next_line}

# What a sequence means depends on no terminal's state, so all share these.
_pen_changes: dict[str, tuple[int, int]] = {}
_actions: dict[str, Action] = {}


class Stream(pyte.Stream):
    def __init__(self, screen: Screen) -> None:
        super().__init__()
        self.screen = self.listener = screen
        self._undecoded = b""  # the start of a UTF-8 character
        self._held = ""  # the start of a sequence
        self._waiting = ""  # lines that may scroll off before anyone looks

    def copy(self) -> "Stream":
        self.flush()
        stream = Stream(self.screen.copy())
        stream._undecoded, stream._held = self._undecoded, self._held
        return stream

    def feed_bytes(self, data: bytes) -> None:
        data = self._undecoded + data
        text, used = codecs.utf_8_decode(data, "replace", False)
        self._undecoded = data[used:]
        if b"\xc2" in data:  # each C1 control has a seven-bit twin
            text = _C1.sub(lambda match: "\x1b" + chr(ord(match[0]) - 0x40), text)
        self.feed(text)

    def feed(self, data: str) -> None:
        data, self._held = self._held + data, ""
        if self.screen.is_legacy:
            data = _SCREEN_TITLE.sub(r"\1j", data)  # which means nothing, so the title is drawn
        last = data.rfind("\x1b")
        if last >= 0 and _UNFINISHED.fullmatch(data, last + 1):
            self._take(data[:last])
            sequence = self._run_inline_controls(data[last + 1 :])
            self._held = "\x1b" + sequence[: MAX_SEQUENCE_LENGTH + 1]
        else:
            self._take(data)

    def _take(self, data: str) -> None:
        if flood.may_be_part(data):
            self._waiting += data
            if len(self._waiting) >= _MAX_WAITING:
                self.flush()
        else:
            self.flush()
            self._run(data)

    def flush(self) -> None:
        """Bring the screen up to date with the lines that wait."""
        if not self._waiting:
            return
        data, self._waiting = self._waiting, ""
        if span := flood.find(self.screen, data):
            start, end = span
            self._run(data[:start])
            if flood.can_skip(self.screen):
                flood.skip(self.screen, data[start:end], _draw)
                start = end
            data = data[start:]
        self._run(data)

    def _run(self, data: str) -> None:
        screen = self.screen
        draw, pen_change, known_action = screen.draw, _pen_changes.get, _actions.get
        control = _CONTROLS.get
        if len(_pen_changes) + len(_actions) >= _MAX_CACHED:
            _pen_changes.clear()
            _actions.clear()
        pieces = iter(_SEQUENCE.split(data))
        self._write(next(pieces))
        for reset, sequence, text in zip(pieces, pieces, pieces, strict=True):
            if reset:
                screen.pen &= _UNSTYLED
            if change := pen_change(sequence):
                screen.pen = screen.pen & change[0] | change[1]
            elif action := known_action(sequence):
                action[0](screen, *action[1])
            elif sequence[-1:] == "m" and (change := parse_direct_colours(sequence[:-1])):
                screen.pen = screen.pen & change[0] | change[1]
                _pen_changes[sequence] = change
            else:
                self._run_new(sequence)
            if text:
                if text.isprintable():
                    draw(text)
                elif handler := control(text):
                    handler(screen)
                else:
                    self._write(text)

    def _write(self, text: str) -> None:
        """Act on text and control characters."""
        screen = self.screen
        pieces = iter(_CONTROL.split(text))
        if first := next(pieces):
            screen.draw(first)
        for control, piece in zip(pieces, pieces, strict=True):
            if handler := _CONTROLS.get(control):
                handler(screen)
            if piece:
                screen.draw(piece)

    def _run_new(self, sequence: str) -> None:
        """Act on a sequence that is in neither cache, and remember what it means."""
        screen = self.screen
        if not sequence.isprintable():
            sequence = self._run_inline_controls(sequence)
        worth_caching = len(sequence) <= _MAX_CACHED_LENGTH
        if len(sequence) > MAX_SEQUENCE_LENGTH:
            sequence = _shorten(sequence)
        if _SGR.fullmatch(sequence):
            keep, add = change = parse_sgr(sequence[1:-1])
            screen.pen = screen.pen & keep | add
            if worth_caching:
                _pen_changes[sequence] = change
        else:
            handler, arguments = action = action_for(sequence)
            handler(screen, *arguments)
            if worth_caching:
                _actions[sequence] = action

    def _run_inline_controls(self, sequence: str) -> str:
        """Act on the control characters inside a sequence, and return it without them."""
        match = _STRING.fullmatch(sequence)
        sequence, string = match.groups() if match else (sequence, "")
        if controls := "".join(_INLINE_CONTROL.findall(sequence)):
            self.flush()
            self._write(controls)
        return _INLINE_CONTROL.sub("", sequence) + string


def _shorten(sequence: str) -> str:
    """An overlong OSC or title is cut, to keep its start. Anything else is dropped."""
    if not sequence.startswith(("]", "k")):
        return ""
    terminator = sequence[-1] if sequence[-1] in "\a\x18\x1a" else ""
    return sequence[:MAX_SEQUENCE_LENGTH] + terminator


def _draw(row: Screen, lines: str) -> Iterator[Packed]:
    """Draw a skipped flood after all, from the row where it began."""
    screen = row.cursor_row()
    Stream(screen)._run(lines)
    return screen.history.newest_first()
