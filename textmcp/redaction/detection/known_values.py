"""Finds a secret whose value is known, in text that an app has escaped and laid out."""

import re
from collections.abc import Iterator

from textmcp.redaction.detection.escapes import in_base64, spellings

# Wrapping, indenting and borders put these between two characters of one value.
LAYOUT = re.compile(r"[\s\x00-\x1f\x7f\u2500-\u259f]+")
HEAD_LENGTH = 6  # A value this long is no coincidence, even when it is spread out.
FRAGMENT_LENGTH = 8
MAX_FRAGMENTS = 200
UNWORDLIKE = re.compile(r"(?=.*(\d[A-Za-z]|[a-z][A-Z\d]|[A-Z_-]\d))[\w+/=-]+")
FLOOD_LENGTH = 200_000  # No interactive program draws so many characters at once.

_GAP = f"(?:{LAYOUT.pattern})?+"
_ESCAPE_BEFORE = re.compile(r"(?:\\[nrt]|%[0-9A-Fa-f]{2})\Z")
_WORD_BEFORE = re.compile(r"(?<=[\w.])")
_WORD_AFTER = re.compile(r"\w|\.\w")

Spans = Iterator[tuple[int, int]]


class WholeValue:
    """Finds one value in full, even if its characters are escaped or spread over lines."""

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
        """Return where the value ends if it begins at `start`, or None if it does not begin there.

        One spelling may be the beginning of another, as `%25` is of `%2525`, so all are followed at
        once.
        """
        positions = {start}
        for char in self._text:
            skipped = positions if LAYOUT.match(char) else set()
            ends = (
                _end_of_spelling(text, at, each) for at in positions for each in spellings(char)
            )
            positions = skipped | {end for end in ends if end}
            if not positions:
                return None
        return max(positions)


class KnownValue:
    """Finds one secret in full, in base64, and by its longer pieces."""

    def __init__(self, text: str, typed: bool) -> None:
        self.typed = typed
        self._text = text
        self._whole = WholeValue(text)
        self._encoded = in_base64(text) if len(text) >= HEAD_LENGTH else set()
        # Fields scroll and windows cut lines short, so a screen may show only a piece.
        self._fragments: dict[int, str] = {}  # The key is the offset in the value.
        for start in range(0, len(text) - FRAGMENT_LENGTH + 1, 2)[:MAX_FRAGMENTS]:
            fragment = text[start : start + FRAGMENT_LENGTH]
            if typed or UNWORDLIKE.fullmatch(fragment):
                self._fragments[start] = fragment

    def spans(self, text: str) -> Spans:
        yield from self._whole.spans(text)
        for encoded in self._encoded:
            end = 0
            while (start := text.find(encoded, end)) >= 0:
                end = start + len(encoded)
                yield start, end
        if len(text) < FLOOD_LENGTH:
            yield from set(self._piece_spans(text))

    def _piece_spans(self, text: str) -> Spans:
        """Yield each fragment of the value that `text` has, widened as far as the two agree."""
        value = self._text
        for offset, fragment in self._fragments.items():
            end = 0
            while (start := text.find(fragment, end)) >= 0:
                shift = offset - start  # This turns an offset in the text into one in the value.
                end = start + FRAGMENT_LENGTH
                while min(start, start + shift) > 0 and text[start - 1] == value[start + shift - 1]:
                    start -= 1
                while end < len(text) and text[end] == value[end + shift : end + shift + 1]:
                    end += 1
                yield start, end


def _pattern_of(char: str) -> str:
    """Return a regex for any spelling of `char`. It may be absent if it is only layout."""
    longest_first = sorted(spellings(char), key=len, reverse=True)
    return f"(?:{'|'.join(map(re.escape, longest_first))}){'?' if LAYOUT.match(char) else ''}"


def _end_of_spelling(text: str, position: int, spelling: str) -> int | None:
    """Return where `spelling` ends, if it is the next thing in the text apart from layout."""
    for char in spelling:
        if not text.startswith(char, position) and (gap := LAYOUT.match(text, position)):
            position = gap.end()
        if not text.startswith(char, position):
            return None
        position += 1
    return position


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Tell whether a span is a word of its own. An escape such as `%20` may come before it."""
    if _WORD_AFTER.match(text, end):
        return False
    follows_escape = _ESCAPE_BEFORE.search(text, max(start - 3, 0), start)
    return bool(follows_escape) or not _WORD_BEFORE.match(text, start)
