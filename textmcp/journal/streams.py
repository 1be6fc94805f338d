"""Secrets in a stream of input or output, however it was cut into events or styled."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate

from textmcp.journal.model import Event, Kind, encode
from textmcp.journal.secrets import Secrets, mask_at

Marks = dict[int, set[int]]  # for the seq of an event, the offsets in its text to mask

# Styles and modes may sit inside a word. Any other sequence ends it. The content of a string (a
# title, a link) is left in, to be searched like text.
INVISIBLE = r"\x1b\[[0-?]*[ -/]*[mhlKq]|\x1b[()][0-~]"
BREAK = r"\x1b\[[0-?]*[ -/]*[@-~]?|\x1b\]\d*;?|\x1b[ -/]*[0-~]?"
_INVISIBLE, _BREAK = re.compile(INVISIBLE), re.compile(BREAK)
_SEQUENCE = re.compile(f"({INVISIBLE})|{BREAK}")
_CLIPBOARD = re.compile(r"\x1b\]52;\w*;([\w+/=]+)")
_KITTY_KEY = re.compile(rb"\x1b\[(\d{1,6})(?::(\d{0,6})[\d:]*)?(?:;[\d:]*(?:;(\d{1,6}))?)?u")


class Stream:
    """The text of several events, joined."""

    def __init__(self, events: Sequence[Event]) -> None:
        texts = [_readable(event) for event in events]
        self._events = events
        self._starts = [0, *accumulate(map(len, texts))]
        self.text = "".join(texts)

    def marks(self, offsets: Iterable[int]) -> Marks:
        marks: Marks = defaultdict(set)
        for offset in offsets:
            index = bisect_right(self._starts, offset) - 1
            marks[self._events[index].seq].add(offset - self._starts[index])
        return marks

    def secret_marks(self, secrets: Secrets, start: int = 0) -> Marks:
        """Mark the secrets in the text from about `start` on."""
        start = max(self.text.rfind("\x1b", max(start - 64, 0), start), start, 0)
        text = self.text[start:]
        offsets = _source_offsets(text, secrets.offsets(printed(text)))
        for found in _CLIPBOARD.finditer(text):  # encoded, so no pattern could tell
            offsets += range(*found.span(1))
        return self.marks(start + offset for offset in offsets)


def add_marks(marks: Marks, more: Marks) -> None:
    for seq, offsets in more.items():
        marks[seq] = marks.get(seq, set()) | offsets


def printed(text: str) -> str:
    return _BREAK.sub("\n", _INVISIBLE.sub("", text)) if "\x1b" in text else text


def masked(event: Event, marks: Marks) -> Event:
    if event.seq not in marks:
        return event
    return event._replace(data=encode(mask_at(_readable(event), marks[event.seq])))


def _readable(event: Event) -> str:
    """The text of an event. The kitty protocol may spell a typed character as a number."""
    if event.kind == Kind.INPUT and (key := _KITTY_KEY.match(event.data)):
        return chr(int(key[3] or key[2] or key[1]))
    return event.text


def _source_offsets(text: str, offsets: set[int]) -> list[int]:
    """Turn offsets in `printed(text)` into offsets in `text`."""
    if not offsets:
        return []
    starts, shifts = [0], [0]
    for sequence in _SEQUENCE.finditer(text):
        shifts.append(shifts[-1] + len(sequence.group()) - (sequence[1] is None))
        starts.append(sequence.end() - shifts[-1])
    return [offset + shifts[bisect_right(starts, offset) - 1] for offset in offsets]
