"""Finding a secret whose value is known, in text that an app has escaped and laid out."""

import re
from collections.abc import Iterator

from textmcp.redaction.escapes import in_base64, spellings

# What wrapping, indenting and borders put between two characters of one value.
LAYOUT = re.compile(r"[\s\x00-\x1f\x7f\u2500-\u259f]+")
HEAD_LENGTH = 6  # a value this long is no coincidence, even when it is spread out
FRAGMENT_LENGTH = 8
MAX_FRAGMENTS = 200
UNWORDLIKE = re.compile(r"(?=.*(\d[A-Za-z]|[a-z][A-Z\d]|[A-Z_-]\d))[\w+/=-]+")
FLOOD = 200_000  # characters at once, which no interactive program draws

_GAP = f"(?:{LAYOUT.pattern})?+"
_ESCAPE_BEFORE = re.compile(r"(?:\\[nrt]|%[0-9A-Fa-f]{2})\Z")
_WORD_BEFORE, _WORD_AFTER = re.compile(r"(?<=[\w.])"), re.compile(r"\w|\.\w")

Spans = Iterator[tuple[int, int]]


class Spelling:
    """One whole value. Any of its characters may be escaped, and it may be spread over lines."""

    def __init__(self, text: str) -> None:
        self._text = re.sub(rf"\A{LAYOUT.pattern}|{LAYOUT.pattern}\Z", "", text)
        self._is_short = len(text) < HEAD_LENGTH
        # A regex finds where the value may begin, and only those places are looked at closely.
        parts = map(_pattern_of, self._text[:HEAD_LENGTH])
        self._head = re.compile(("" if self._is_short else _GAP).join(parts))

    def spans(self, text: str) -> Spans:
        position = 0
        while head := self._head.search(text, position):
            start = head.start()
            position = start + 1
            end = head.end() if self._is_short else self._end(text, start)
            # To redact a short one inside other words would give it away.
            if end and (not self._is_short or _stands_alone(text, start, end)):
                yield start, end

    def _end(self, text: str, start: int) -> int | None:
        """One spelling may begin another, as `\\` does `\\\\`, so all are followed at once."""
        positions = {start}
        for char in self._text:
            skipped = positions if LAYOUT.match(char) else set()
            ends = (_after(text, at, each) for at in positions for each in spellings(char))
            if not (positions := skipped | {end for end in ends if end}):
                return None
        return max(positions)


class KnownValue:
    """A secret as a whole, in base64, and in its longer pieces."""

    def __init__(self, text: str, typed: bool) -> None:
        self.typed = typed
        self._text = text
        self._whole = Spelling(text)
        self._encoded = in_base64(text) if len(text) >= HEAD_LENGTH else set()
        # Fields scroll, and windows cut lines short.
        starts = range(0, len(text) - FRAGMENT_LENGTH + 1, 2)
        fragments = (
            (start, text[start : start + FRAGMENT_LENGTH]) for start in starts[:MAX_FRAGMENTS]
        )
        self._fragments = [pair for pair in fragments if typed or UNWORDLIKE.fullmatch(pair[1])]

    def spans(self, text: str) -> Spans:
        yield from self._whole.spans(text)
        for encoded in self._encoded:
            end = 0
            while (start := text.find(encoded, end)) >= 0:
                yield start, (end := start + len(encoded))
        if len(text) < FLOOD:
            yield from set(self._parts(text))

    def _parts(self, text: str) -> Spans:
        """The longer pieces of the value, each grown as far as the two agree."""
        value = self._text
        for first, fragment in self._fragments:
            end = 0
            while (start := text.find(fragment, end)) >= 0:
                shift, end = first - start, start + FRAGMENT_LENGTH
                while min(start, start + shift) > 0 and text[start - 1] == value[start + shift - 1]:
                    start -= 1
                while end < len(text) and text[end] == value[end + shift : end + shift + 1]:
                    end += 1
                yield start, end


def _pattern_of(char: str) -> str:
    longest_first = sorted(spellings(char), key=len, reverse=True)
    return f"(?:{'|'.join(map(re.escape, longest_first))}){'?' if LAYOUT.match(char) else ''}"


def _after(text: str, position: int, spelling: str) -> int | None:
    """Return where `spelling` ends, if it is the next thing in the text apart from layout."""
    for char in spelling:
        if not text.startswith(char, position) and (gap := LAYOUT.match(text, position)):
            position = gap.end()
        if not text.startswith(char, position):
            return None
        position += 1
    return position


def _stands_alone(text: str, start: int, end: int) -> bool:
    if _WORD_AFTER.match(text, end):
        return False
    follows_escape = _ESCAPE_BEFORE.search(text, max(start - 3, 0), start)
    return bool(follows_escape) or not _WORD_BEFORE.match(text, start)
