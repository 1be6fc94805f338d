"""Finding a secret whose value is known, in text that an app has laid out."""

import re
from collections.abc import Iterator

# What wrapping, indenting and borders put between two characters of one value.
LAYOUT = re.compile(r"[\s\x00-\x1f\x7f\u2500-\u259f]+")
HEAD_LENGTH = 6  # a value this long is no coincidence, even when it is spread out
FRAGMENT_LENGTH = 8
MAX_FRAGMENTS = 200
UNWORDLIKE = re.compile(r"(?=.*(\d[A-Za-z]|[a-z][A-Z\d]|[A-Z_-]\d))[\w+/=-]+")
FLOOD = 200_000  # characters at once, which no interactive program draws

Spans = Iterator[tuple[int, int]]


class KnownValue:
    def __init__(self, text: str, typed: bool) -> None:
        self.typed = typed
        self._text = text
        self._chars = LAYOUT.sub("", text)
        head = f"(?:{LAYOUT.pattern})?+".join(map(re.escape, self._chars[:HEAD_LENGTH]))
        # To redact a short one inside other words would give it away.
        alone = rf"{re.escape(text)}(?<![\w.]{re.escape(text)})(?!\w|\.\w)"
        self._head = re.compile(head if len(text) >= HEAD_LENGTH else alone)
        # Fields scroll, and windows cut lines short.
        starts = range(0, len(text) - FRAGMENT_LENGTH + 1, 2)
        fragments = (
            (start, text[start : start + FRAGMENT_LENGTH]) for start in starts[:MAX_FRAGMENTS]
        )
        self._fragments = [pair for pair in fragments if typed or UNWORDLIKE.fullmatch(pair[1])]

    def spans(self, text: str) -> Spans:
        position = 0
        while head := self._head.search(text, position):
            position = head.start() + 1
            if end := self._end(text, head.end()):
                yield head.start(), end
        if len(text) < FLOOD:
            yield from set(self._parts(text))

    def _end(self, text: str, position: int) -> int | None:
        for char in self._chars[HEAD_LENGTH:]:
            if gap := LAYOUT.match(text, position):
                position = gap.end()
            if not text.startswith(char, position):
                return None
            position += 1
        return position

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
