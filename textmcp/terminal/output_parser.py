"""This module splits an app's output into text and escape sequences, and applies them to a screen.

An ESC ends any sequence before it, so one regular expression can split a chunk of output, and only
the chunk's last sequence can be unfinished. That one is held for the next chunk, which is why the
result does not depend on where chunks end. Every sequence is truncated at `MAX_SEQUENCE_LENGTH`, so
memory is bounded and time is linear.
"""

import codecs
import re
from collections.abc import Iterator, Sequence
from itertools import repeat
from operator import or_

import pyte

from textmcp.core.widths import MAX_CACHED_LENGTH, simple_cells
from textmcp.terminal import dense_colours, flood
from textmcp.terminal.screen.charsets import ASCII
from textmcp.terminal.screen.drawing import draw_cells, draw_text
from textmcp.terminal.screen.history import PackedLine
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

_MAX_WAITING_CHARACTERS = 64 * 1024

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
_TMUX_TITLE = re.compile(rf"(\x1b[{INLINE}]*+)k")
_C1 = re.compile(r"[\x80-\x9f]")
_ENCODED_C1 = re.compile(rb"\xc2[\x80-\x9f]")


class OutputParser(pyte.Stream):
    """An `OutputParser` applies an app's output to a screen, one chunk of bytes at a time.

    If a chunk ends within a character or an escape sequence, that part waits for the next chunk.
    """

    def __init__(self, screen: Screen) -> None:
        super().__init__()
        self.screen = self.listener = screen
        self._undecoded = b""  # A chunk may end within a UTF-8 character.
        self._unfinished = ""  # A chunk may end within a sequence.
        self._waiting = ""  # These lines may scroll off before anyone looks.

    def copy(self) -> "OutputParser":
        self.flush()
        parser = OutputParser(self.screen.copy())
        parser._undecoded = self._undecoded
        parser._unfinished = self._unfinished
        return parser

    def feed_bytes(self, data: bytes) -> None:
        data = self._undecoded + data
        text, used = codecs.utf_8_decode(data, "replace", False)
        self._undecoded = data[used:]
        if b"\xc2" in data and _ENCODED_C1.search(data):  # Each C1 control has a seven-bit form.
            text = _C1.sub(lambda match: "\x1b" + chr(ord(match[0]) - 0x40), text)
        self.feed(text)

    def feed(self, data: str) -> None:
        data = self._unfinished + data
        self._unfinished = ""
        if not self.screen.rules.reads_tmux_titles:
            data = _TMUX_TITLE.sub(r"\1j", data)  # `ESC j` means nothing, so the title is drawn.
        last = data.rfind("\x1b")
        if last >= 0 and _UNFINISHED.fullmatch(data, last + 1):
            self._run_or_postpone(data[:last])
            controls, sequence = split_inline_controls(data[last + 1 :])
            if controls:
                self.flush()
                self._run(controls)
            self._unfinished = "\x1b" + sequence[: MAX_SEQUENCE_LENGTH + 1]
        else:
            self._run_or_postpone(data)

    def _run_or_postpone(self, data: str) -> None:
        if flood.may_wait(data):
            self._waiting += data
            if len(self._waiting) >= _MAX_WAITING_CHARACTERS:
                self.flush()
        else:
            self.flush()
            self._run(data)

    def flush(self) -> None:
        """Apply the lines whose drawing was put off, skipping those that would scroll
        off unseen.
        """
        if not self._waiting:
            return
        data, self._waiting = self._waiting, ""
        if span := flood.find_skippable(self.screen, data):
            start, end = span
            self._run(data[:start])
            if flood.can_skip(self.screen):
                flood.skip(self.screen, data[start:end], _draw_skipped)
                start = end
            data = data[start:]
        self._run(data)

    def _run(self, data: str) -> None:
        if not (strips := dense_colours.split_into_strips(data)):
            self._run_tokens(data)
            return
        screen = self.screen
        for cells, keep, adds, rest in strips:
            if cells:
                pens = list(map(or_, adds, repeat(screen.pen & keep)))
                draw_cells(screen, cells, pens)
                screen.pen = pens[-1]
            self._run_tokens(rest)

    def _run_tokens(self, data: str) -> None:
        """Apply the text, control characters and escape sequences in `data` to the
        screen, in order.

        For speed, pieces of text with only changes of style between them are drawn in one call.
        """
        screen = self.screen
        pen = screen.pen
        cells: list[str] = []
        pens: list[Pen] = []
        pieces = iter(["\0", *_TOKEN.split(data)])  # The idle NUL pairs with the first text.
        for (keep, add, action), text in zip(map(meaning_of, pieces), pieces, strict=True):
            # terminfo selects ASCII with each reset, which seldom changes anything.
            if action and (action is not SELECT_ASCII or screen.charsets.designated[0] != ASCII):
                if cells:
                    draw_cells(screen, cells, pens)
                    cells, pens = [], []
                screen.pen = pen
                action(screen)
                pen = screen.pen
            pen = pen & keep | add
            if not text:
                continue
            new: Sequence[str] = text
            if not text.isascii():
                new = simple_cells(text) if len(text) <= MAX_CACHED_LENGTH else ()
            if new and cells:
                cells += new
                pens += [pen] * len(new)
            elif new:
                cells, pens = list(new), [pen] * len(new)
            else:
                draw_cells(screen, cells, pens)
                cells, pens = [], []
                screen.pen = pen
                draw_text(screen, text)
        draw_cells(screen, cells, pens)
        screen.pen = pen


def _draw_skipped(row: Screen, lines: str) -> Iterator[PackedLine]:
    """Draw `lines`, which `flood` skipped earlier, and yield the resulting rows, newest first.

    `row` is a one-row copy of the screen, as it was where the lines began.
    """
    screen = row.copy_cursor_row()
    OutputParser(screen)._run(lines)
    return screen.history.newest_first()
