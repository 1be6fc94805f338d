"""The parser: output in, calls on a screen out.

An ESC ends whatever came before it, so one regular expression can cut a chunk into text and
tokens, and only the last sequence can be unfinished. That one is held for the next chunk, which
is why the result does not depend on where chunks end. Sequences are cut at `MAX_SEQUENCE_LENGTH`
whether held or not, so memory is bounded and time linear.
"""

import codecs
import re
from collections.abc import Iterator
from itertools import repeat
from operator import or_

import pyte

from textmcp.core.widths import MAX_CACHED_LENGTH, simple_cells
from textmcp.terminal import flood, picture
from textmcp.terminal.screen.history import Packed
from textmcp.terminal.screen.pen import Pen
from textmcp.terminal.screen.screen import Screen
from textmcp.terminal.sequences import (
    INLINE,
    MAX_SEQUENCE_LENGTH,
    SELECT_ASCII,
    STYLES,
    meaning_of,
    split_inline_controls,
)

_MAX_WAITING = 64 * 1024  # characters

_BODY = rf"""
    [{INLINE}]*+
    (?: \[ [ -?{INLINE}]*+             # CSI
      | [\]k] [^\a\x18\x1a\x1b]*+      # OSC, and the title of screen and tmux
      | [PX^_] [^\x18\x1a\x1b]*+       # DCS, SOS, PM and APC
      | [ -/{INLINE}]*+ )
"""
# It starts with one set of characters, and then looks back, as that is far quicker to search for.
_TOKEN = re.compile(
    rf"""( [\x00-\x1f\x7f]
           (?: (?<=\x1b) (?: {STYLES} | \[[0-?]*+[@-~] | {_BODY} [^\x1b]? ) | (?<=\r) \n | ) )""",
    re.VERBOSE,
)
_UNFINISHED = re.compile(rf"(?>{_BODY})", re.VERBOSE)
_SCREEN_TITLE = re.compile(rf"(\x1b[{INLINE}]*+)k")
_C1 = re.compile(r"[\x80-\x9f]")
_ENCODED_C1 = re.compile(rb"\xc2[\x80-\x9f]")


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
        if b"\xc2" in data and _ENCODED_C1.search(data):  # each C1 control has a seven-bit twin
            text = _C1.sub(lambda match: "\x1b" + chr(ord(match[0]) - 0x40), text)
        self.feed(text)

    def feed(self, data: str) -> None:
        data, self._held = self._held + data, ""
        if self.screen.is_legacy:
            data = _SCREEN_TITLE.sub(r"\1j", data)  # which means nothing, so the title is drawn
        last = data.rfind("\x1b")
        if last >= 0 and _UNFINISHED.fullmatch(data, last + 1):
            self._take(data[:last])
            controls, sequence = split_inline_controls(data[last + 1 :])
            if controls:
                self.flush()
                self._run(controls)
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
        if not (strips := picture.find(data)):
            self._run_tokens(data)
            return
        screen = self.screen
        for cells, keep, adds, rest in strips:
            if cells:
                pens = list(map(or_, adds, repeat(screen.pen & keep)))
                screen.draw_cells(cells, pens)
                screen.pen = pens[-1]
            self._run_tokens(rest)

    def _run_tokens(self, data: str) -> None:
        """Text is collected across changes of style, and drawn in one piece."""
        screen = self.screen
        pen = screen.pen
        cells: list[str] = []
        pens: list[Pen] = []
        pieces = iter(["\0", *_TOKEN.split(data)])  # a NUL does nothing, and pairs with the text
        for (keep, add, action), text in zip(map(meaning_of, pieces), pieces, strict=True):
            # terminfo selects ASCII with each reset, which seldom changes anything.
            if action and (action is not SELECT_ASCII or screen.charsets.designated[0] != "B"):
                if cells:
                    screen.draw_cells(cells, pens)
                    cells, pens = [], []
                screen.pen = pen
                action(screen)
                pen = screen.pen
            pen = pen & keep | add
            if not text:
                continue
            new = text if text.isascii() else len(text) <= MAX_CACHED_LENGTH and simple_cells(text)
            if new and cells:
                cells += new
                pens += [pen] * len(new)
            elif new:
                cells, pens = list(new), [pen] * len(new)
            else:
                screen.draw_cells(cells, pens)
                cells, pens = [], []
                screen.pen = pen
                screen.draw(text)
        screen.draw_cells(cells, pens)
        screen.pen = pen


def _draw(row: Screen, lines: str) -> Iterator[Packed]:
    """Draw a skipped flood after all, from the row where it began."""
    screen = row.cursor_row()
    Stream(screen)._run(lines)
    return screen.history.newest_first()
