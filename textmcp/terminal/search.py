"""Finding text in a grid, as a reader would: across soft wraps, whatever form an accent takes."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import regex as re

from textmcp.errors import Code, TextmcpError
from textmcp.terminal.frame import Row, Span, char_width

MATCH_TIMEOUT = 1.0  # seconds


class Match(NamedTuple):
    text: str
    spans: tuple[Span, ...]  # one for each row that it touches
    groups: dict[str, str]


class Pattern:
    """A literal text or a regular expression, which cannot run for ever."""

    def __init__(
        self, text: str, *, regex: bool = False, ignore_case: bool = False, whole_word: bool = False
    ) -> None:
        self.text = text
        source = unicodedata.normalize("NFC", text)
        flags = re.MULTILINE | (re.IGNORECASE if ignore_case else 0)
        if regex:
            _refuse_huge_repeats(source)
        source = source if regex else re.escape(source)
        try:
            self._compiled = re.compile(
                rf"(?<!\w)(?:{source})(?!\w)" if whole_word else source, flags
            )
        except (re.error, RecursionError, OverflowError) as error:
            raise TextmcpError(Code.BAD_PATTERN, f"Bad regex {text!r}: {error}.") from None

    def scan(self, text: str) -> list[re.Match[str]]:
        try:
            return [m for m in self._compiled.finditer(text, timeout=MATCH_TIMEOUT) if m.group()]
        except TimeoutError:
            message = f"The regex {self.text!r} took over {MATCH_TIMEOUT:g} s. Simplify it."
            raise TextmcpError(Code.BAD_PATTERN, message) from None

    def search(self, rows: Sequence[Row], cols: int) -> list[Match]:
        page = Page(rows, cols)
        return [
            Match(found.group(), page.spans(*found.span()), found.groupdict(""))
            for found in self.scan(page.text)
        ]


def _refuse_huge_repeats(source: str) -> None:
    """The regex package unrolls counted repeats as it compiles, where no timeout applies."""
    size = 1
    for count, closes_group in re.findall(r"\{(\d{1,12})[,\d]*\}(?=([^(]*\))?)", source):
        if int(count) * size > 100_000:
            raise TextmcpError(Code.BAD_PATTERN, f"The regex {source!r} repeats too many times.")
        size *= max(int(count), 1) if closes_group else 1


class Page:
    """Rows as one composed string, with the way back from its offsets to cells."""

    def __init__(
        self, rows: Sequence[Row], cols: int, joins: Callable[[Row], bool] = lambda r: r.wrapped
    ) -> None:
        self._cols = cols
        self._rows = rows
        self._lines = [
            _composed(row.text) + (self._wrapped_spaces(y) if joins(row) else "\n")
            for y, row in enumerate(rows)
        ]
        self.text = "".join(self._lines)

    def _wrapped_spaces(self, y: int) -> str:
        missing = self._cols - text_width(self._rows[y].text)
        below = self._rows[y + 1].text[:1] if y + 1 < len(self._rows) else ""
        # A wide character that did not fit left a gap, not a space.
        return "" if missing == 1 and below and char_width(below) == 2 else " " * missing

    def spans(self, start: int, end: int) -> tuple[Span, ...]:
        spans = []
        for y, line in enumerate(self._lines):
            if start < len(line) and end > 0:
                x = text_width(line[: max(start, 0)])
                if width := text_width(line[max(start, 0) : end].rstrip("\n")):
                    spans.append(Span(x, y, width))
            start, end = start - len(line), end - len(line)
        return tuple(spans)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def text_width(text: str) -> int:
    return len(text) if text.isascii() else sum(map(char_width, text))


def cells_of(spans: Iterable[Span]) -> Iterator[tuple[int, int]]:
    return ((x, span.y) for span in spans for x in span.columns)
