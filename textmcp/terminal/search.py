"""This module finds text in the rows of a screen, even where it wraps from one row to the next.

An accented letter matches whether it is one code point, or a letter and a combining accent.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, compress
from typing import Any, NamedTuple

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.frame import Row, Span

MATCH_TIMEOUT = 1.0  # seconds

_GUTTER = re.compile(r" +(?:⋮|\.\.\.:) ")  # IPython puts this before the rest of a wrapped line.
_composed = partial(unicodedata.normalize, "NFC")


class Match(NamedTuple):
    text: str
    spans: tuple[Span, ...]  # There is one for each row that the match touches.
    groups: dict[str, str]


class Pattern:
    """A `Pattern` searches for a literal text or a regular expression. A slow regex times out."""

    def __init__(
        self, text: str, *, regex: bool = False, ignore_case: bool = False, whole_word: bool = False
    ) -> None:
        self.text = text
        self._is_regex = regex
        source = _composed(text)
        if regex:
            _refuse_huge_repeats(source)
        else:
            source = re.escape(source)
        self._compiled: Any
        if regex or ignore_case or whole_word:
            import regex as engine  # It is slow to import, but has timeouts and more of Unicode.

            flags = engine.MULTILINE | (engine.IGNORECASE if ignore_case else 0)
            try:
                source = rf"(?<!\w)(?:{source})(?!\w)" if whole_word else source
                self._compiled = engine.compile(source, flags)
            except (engine.error, RecursionError, OverflowError) as error:
                raise TextmcpError(Code.BAD_PATTERN, f"Bad regex {text!r}: {error}.") from None
        else:
            self._compiled = re.compile(source)

    def scan(self, text: str, timeout: float = MATCH_TIMEOUT) -> list[re.Match[str]]:
        """Return all the non-empty matches of the pattern in the string `text`."""
        options = {"timeout": timeout} if self._is_regex else {}
        try:
            return [match for match in self._compiled.finditer(text, **options) if match.group()]
        except TimeoutError:
            message = f"The regex {self.text!r} took over {timeout:g} s. Simplify it."
            raise TextmcpError(Code.BAD_PATTERN, message) from None

    def search(self, rows: Sequence[Row], cols: int) -> list[Match]:
        """Return the matches in the rows of a screen, each with the cells that it covers."""
        page = JoinedRows(rows, cols)
        return [
            Match(found.group(), page.spans(*found.span()), found.groupdict(""))
            for found in self.scan(page.text)
        ]


def _refuse_huge_repeats(source: str) -> None:
    """Raise an error if a regex's repeat counts multiply to a huge number, as in `(a{999}){999}`.

    The regex package unrolls the repeats as it compiles, where no timeout applies.
    """
    size = 1
    for count, closes_group in re.findall(r"\{(\d{1,12})[,\d]*\}(?=([^(]*\))?)", source):
        if int(count) * size > 100_000:
            raise TextmcpError(Code.BAD_PATTERN, f"The regex {source!r} repeats too many times.")
        size *= max(int(count), 1) if closes_group else 1


class JoinedRows:
    """A `JoinedRows` joins screen rows into one string, `text`, and maps offsets in
    it back to cells.

    The string is normalized to Unicode's NFC. No line break follows a row for which `joins` is
    true, which by default is a row that wrapped.
    """

    def __init__(
        self, rows: Sequence[Row], cols: int, joins: Callable[[Row], bool] = lambda r: r.wrapped
    ) -> None:
        self._cols = cols
        self._rows = rows
        self._gutters: dict[
            int, int
        ] = {}  # By row, this counts the characters left out at its start.
        lines = self._lines = [_composed(row.text) + "\n" for row in rows]
        for y in compress(range(len(rows)), map(joins, rows)):
            lines[y] = lines[y][:-1] + self._wrapped_spaces(y)
            if y + 1 < len(rows) and (gutter := _GUTTER.match(rows[y + 1].text)):
                self._gutters[y + 1] = gutter.end()
                lines[y + 1] = lines[y + 1][gutter.end() :]
        self._starts = [0, *accumulate(map(len, lines[:-1]))]
        self.text = "".join(lines)

    def _wrapped_spaces(self, y: int) -> str:
        missing = self._cols - self._rows[y].column()
        below = self._rows[y + 1] if y + 1 < len(self._rows) else Row()
        # A wide character that did not fit left a gap, not a space.
        return "" if missing == 1 and below.column(1) == 2 else " " * missing

    def spans(self, start: int, end: int) -> tuple[Span, ...]:
        """Return the cells that show `text[start:end]`, as one span for each row."""
        spans = []
        for y in range(bisect_right(self._starts, start) - 1, bisect_left(self._starts, end)):
            first = max(start, self._starts[y])
            last = min(end, self._starts[y] + len(self._lines[y].rstrip("\n")))
            if first < last:
                ends = _cell_ends(self._rows[y], self._cols)
                origin = self._starts[y] - self._gutters.get(y, 0)
                x, final = (bisect_right(ends, at - origin) for at in (first, last - 1))
                spans.append(Span(x, y, bisect_right(ends, ends[final]) - x))
        return tuple(spans)


def _cell_ends(row: Row, cols: int) -> Sequence[int]:
    """Return, for each cell of `row`, the offset at which it ends in the row's
    NFC-normalized text.
    """
    cells = row.cells(max(cols, row.column()))
    if unicodedata.is_normalized("NFC", row.text):
        return list(accumulate(map(len, cells)))
    return [len(_composed(text)) for text in accumulate(cells)]


def cells_of(spans: Iterable[Span]) -> Iterator[tuple[int, int]]:
    """Yield the x and y of each cell in the spans."""
    return ((x, span.y) for span in spans for x in span.columns)
