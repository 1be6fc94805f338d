"""This module finds secrets in an app's input or output, even across events and colour changes."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence

from textmcp.core.widths import Widths
from textmcp.journal.events import Event, Kind, encode
from textmcp.redaction.clipboard import Clipboard
from textmcp.redaction.detection.known_values import FLOOD_LENGTH, LAYOUT
from textmcp.redaction.secrets import Secrets
from textmcp.redaction.star_out import redact_at

Hits = dict[int, set[int]]  # This maps an event's seq to the offsets to redact in its text.

# Styles and modes may sit inside a word. Any other sequence ends it. The content of a string (a
# title, a link) is left in, to be searched like text.
INVISIBLE = r"\x1b\[[0-?]*[ -/]*[mhlKq]|\x1b[()][0-~]"
BREAK = r"\x1b\[[0-?]*[ -/]*[@-~]?|\x1b\]\d*;?|\x1b[ -/]*[0-~]?"
_INVISIBLE = re.compile(INVISIBLE)
_BREAK = re.compile(BREAK)
_SEQUENCE = re.compile(f"({INVISIBLE})|{BREAK}")
_ENDED_LINES = re.compile(r".*(?:[\r\n]|\x1b\[[\d;]*H)", re.DOTALL)
_KITTY_KEY = re.compile(rb"\x1b\[(\d{1,6})(?::(\d{0,6})[\d:]*)?(?:;[\d:]*(?:;(\d{1,6}))?)?u")


class EventText:
    """An `EventText` joins the text of journal events, and traces each character to its event."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.text = ""
        self._forgotten = 0  # So many characters were dropped from the front of `text`.
        self._starts: list[int] = []
        self._seqs: list[int] = []
        self.extend(events)

    def extend(self, events: Iterable[Event]) -> None:
        texts = [self.text]
        end = self._forgotten + len(self.text)
        for event in events:
            self._starts.append(end)
            self._seqs.append(event.seq)
            texts.append(_text_of(event))
            end += len(texts[-1])
        self.text = "".join(texts)

    def keep_last(self, length: int) -> None:
        """Forget all but about the last `length` characters, keeping escape sequences whole."""
        cut = len(self.text) - length
        if cut <= 0:
            return
        if (sequence := self.text.rfind("\x1b", max(cut - 64, 0), cut)) >= 0:
            cut = sequence
        self.text = self.text[cut:]
        self._forgotten += cut
        first = bisect_right(self._starts, self._forgotten) - 1
        del self._starts[:first], self._seqs[:first]

    def hits(self, offsets: Iterable[int]) -> Hits:
        """Convert offsets in the joined text to `{event number: offsets in that event}`."""
        hits: Hits = {}
        for offset in (self._forgotten + offset for offset in offsets):
            index = bisect_right(self._starts, offset) - 1
            hits.setdefault(self._seqs[index], set()).add(offset - self._starts[index])
        return hits

    def secret_hits(self, secrets: Secrets) -> Hits:
        text = printed_text(self.text)
        offsets = secrets.offsets(text) | _corrected_offsets(text, secrets)
        return self.hits(_source_offsets(self.text, offsets))


class StreamTail:
    """A `StreamTail` searches an app's input or output for secrets, a batch of events at a time.

    It keeps the end of the unredacted text, to find a secret that is split between two batches.
    """

    def __init__(self) -> None:
        self._stream = EventText()
        self._hits: Hits = {}
        self._clipboard = Clipboard()

    def extend(self, events: Sequence[Event], secrets: Secrets) -> Hits:
        """Search the next `events`, and return the offsets of newly found secrets by event number.

        The result includes earlier events if a secret began in them.
        """
        if not events:
            return {}
        self._stream.extend(events)
        reported = self._hits
        self._hits = self._stream.secret_hits(secrets)
        self._trim(secrets)
        hits = {seq: at for seq, at in self._hits.items() if at - reported.get(seq, set())}
        for event in events:
            if event.kind == Kind.OUTPUT and (copied := self._clipboard.spans(event.text)):
                add_hits(hits, {event.seq: {at for span in copied for at in range(*span)}})
        return hits

    def _trim(self, secrets: Secrets) -> None:
        """Drop all searched text but the end, where an incomplete secret may have begun."""
        self._stream.keep_last(secrets.lookback)
        tail = self._stream.text
        if (ended := _ENDED_LINES.match(tail)) and not secrets.may_span_lines(printed_text(tail)):
            self._stream.keep_last(len(tail) - ended.end())


def add_hits(hits: Hits, more: Hits) -> None:
    for seq, offsets in more.items():
        hits[seq] = hits.get(seq, set()) | offsets


def printed_text(text: str) -> str:
    """Return `text` without styles and modes, and with a newline for any other escape sequence."""
    return _BREAK.sub("\n", _INVISIBLE.sub("", text)) if "\x1b" in text else text


def redact_event(event: Event, hits: Hits, widths: Widths = "graphemes") -> Event:
    if event.seq not in hits:
        return event
    return event._replace(data=encode(redact_at(_text_of(event), hits[event.seq], widths)))


def _text_of(event: Event) -> str:
    """Return an event's text, or the character typed if it is a kitty protocol key."""
    if event.kind == Kind.INPUT and (key := _KITTY_KEY.match(event.data)):
        return chr(int(key[3] or key[2] or key[1]))
    return event.text


def _corrected_offsets(text: str, secrets: Secrets) -> set[int]:
    """Return the offsets of secrets that were typed with a slip and a backspace in them."""
    if "\x7f" not in text or len(text) > FLOOD_LENGTH:
        return set()
    kept: list[int] = []
    for offset, char in enumerate(text):
        if char != "\x7f":
            kept.append(offset)
        elif kept:
            kept.pop()
    spans = secrets.spans("".join(text[offset] for offset in kept))
    typed = (offset for start, end in spans for offset in range(kept[start], kept[end - 1] + 1))
    return {offset for offset in typed if not LAYOUT.match(text[offset])}


def _source_offsets(text: str, offsets: set[int]) -> list[int]:
    """Convert offsets in `printed_text(text)` to offsets in `text`, which has escape sequences."""
    if not offsets:
        return []
    # From `starts[i]` on, the printed text is `shifts[i]` characters behind its source.
    starts, shifts = [0], [0]
    for sequence in _SEQUENCE.finditer(text):
        printed_length = 0 if sequence[1] else 1
        shifts.append(shifts[-1] + len(sequence[0]) - printed_length)
        starts.append(sequence.end() - shifts[-1])
    return [offset + shifts[bisect_right(starts, offset) - 1] for offset in offsets]
