"""The secrets of a session, and where a text or a frame shows one."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import replace

from textmcp.redaction.credentials import (
    CREDENTIAL_HEADER,
    KEY_OPENING,
    is_secret_variable,
    token_spans,
)
from textmcp.redaction.patterns import RedactPattern
from textmcp.redaction.stars import STARS, is_redacted, redact_at
from textmcp.redaction.values import FRAGMENT_LENGTH, LAYOUT, KnownValue
from textmcp.terminal.frame import Frame
from textmcp.terminal.search import Page, cells_of
from textmcp.terminal.widths import Widths

SECRET_PREFIX = "TEXTMCP_SECRET_"
MIN_ENV_LENGTH = 8
MIN_PASSWORD_LENGTH = 4  # a shorter one is redacted where it was typed, not wherever it occurs
MAX_VALUES = 200  # past that, tokens are still redacted, but only where they are whole
MAX_VALUE_LENGTH = 100_000

Cells = dict[tuple[int, int], str]  # the text of each (x, y)


def variable_name(name: str) -> str:
    return re.sub(r"\W", "_", name, flags=re.ASCII).upper()


class Secrets:
    def __init__(
        self, patterns: Iterable[str] = (), widths: Widths = "graphemes", *, strict: bool = False
    ) -> None:
        """With `strict`, a pattern that is too slow is an error."""
        self.widths = widths  # how the terminal measures them
        self.patterns = [RedactPattern(pattern, strict=strict) for pattern in patterns]
        self._values: dict[str, KnownValue] = {}
        self._names: dict[str, str] = {}
        self._prompts: set[str] = set()
        self._declared: set[str] = set()
        self._expected: dict[tuple[int | None, str], list[str]] = {}

    @property
    def known(self) -> int:
        """Grows whenever a new value is learned."""
        return len(self._values)

    @property
    def reach(self) -> int:
        """How far back in a stream a match can begin."""
        return max(4096, 4 * max(map(len, self._values), default=0))

    def may_span_lines(self, text: str) -> bool:
        """Whether a secret may run on from the lines of `text` into the next. A token can't."""
        return bool(self._values or self.patterns) or KEY_OPENING in text

    def learn(self, value: str, name: str, *, min_length: int = 1, typed: bool = False) -> None:
        """Keep `value` out. Any part of a typed one is too, and the unwordlike parts of others."""
        self._names[value] = variable_name(name)
        value = value[:MAX_VALUE_LENGTH]
        for form in {value, unicodedata.normalize("NFC", value)}:
            if len(form) >= min_length and LAYOUT.sub("", form) and not is_redacted(form):
                was_typed = form in self._values and self._values[form].typed
                self._values[form] = KnownValue(form, typed or was_typed)

    def declare(self, value: str, name: str, *, typed: bool = False) -> None:
        """Learn a value that the user has named. Two values never share a name."""
        stem = variable_name(name)
        if not re.fullmatch(rf"{stem}(_\d+)?", known := self._names.get(value, "")):
            known = _next_name(stem, self._declared)
        self._declared.add(known)
        self.learn(value, known, typed=typed)

    def learn_matches(self, text: str) -> list[str]:
        """Learn the tokens and pattern matches in `text`, so that parts of them are found too."""
        spans = [*token_spans(text), *(s for p in self.patterns for s in p.matches(text) or ())]
        matches = list(dict.fromkeys(text[start:end] for start, end in spans))
        for value in matches:
            if len(self._values) < MAX_VALUES and len(value) >= MIN_ENV_LENGTH:
                self.learn(value, self._names.get(value) or self._unused_name())
        return matches[:MAX_VALUES]

    def new_password_name(self) -> str:
        """Each prompt has its own, even for the same value."""
        self._prompts.add(name := _next_name("PASSWORD", self._prompts))
        return name

    def learn_password(self, value: str, name: str) -> None:
        self.learn(value, name, min_length=MIN_PASSWORD_LENGTH, typed=True)

    def expect(self, step: int, value: str, name: str) -> None:
        """Give this name to the next run in that step's arguments that holds just `value`."""
        self._expected.setdefault((step, value), []).append(name)

    def learn_environment(self, environment: Mapping[str, str]) -> None:
        for name, value in environment.items():
            if name.startswith(SECRET_PREFIX):
                self.learn(value, name.removeprefix(SECRET_PREFIX), min_length=MIN_PASSWORD_LENGTH)
            elif is_secret_variable(name, value):
                self.learn(value, name, min_length=MIN_ENV_LENGTH)

    def learn_headers(self, headers: Mapping[str, object]) -> None:
        for name, value in headers.items():
            if (
                CREDENTIAL_HEADER.search(name)
                and isinstance(value, str)
                and len(value) >= MIN_PASSWORD_LENGTH
            ):
                for part in re.split(r"(?:^|[ ;,]+)(?:[\w.-]+=(?=[^=]))?", value):
                    self.learn(part, name, min_length=MIN_ENV_LENGTH)
                self.declare(value, name)

    def name_of(self, value: str, taken: Iterable[str] = (), step: int | None = None) -> str:
        """The name under which live replay asks for `value`."""
        if expected := self._expected.get((step, value)):
            return expected.pop(0)
        if value not in self._names:
            self._names[value] = self._unused_name(taken)
        return self._names[value]

    def _unused_name(self, taken: Iterable[str] = ()) -> str:
        return _next_name("REDACTED", {*self._names.values(), *taken})

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where the secrets in `text` start and end. Spans may overlap."""
        values = (span for value in self._values.values() for span in value.spans(text))
        matches = (span for pattern in self.patterns for span in pattern.spans(text))
        return [*token_spans(text), *values, *matches]

    def offsets(self, text: str) -> set[int]:
        spans = self.spans(text)
        return {i for start, end in spans for i in range(start, end) if not LAYOUT.match(text[i])}

    def redact(self, text: str) -> str:
        return redact_at(text, self.offsets(text), self.widths)

    def on_screen(self, frame: Frame) -> list[Cells]:
        """The cells of each secret in `frame`."""
        # Full-screen programs wrap text themselves, so any full row may run on.
        page = Page(frame.grid, frame.cols, lambda r: r.wrapped or r.column() >= frame.cols)
        found = []
        for start, end in self.spans(page.text):
            spans = page.spans(start, end)
            rows = {span.y: frame.grid[span.y].cells(frame.cols + 1) for span in spans}
            cells = {(x, y): rows[y][x] for x, y in cells_of(spans)}
            found.append(
                {at: text for at, text in cells.items() if text and not LAYOUT.match(text)}
            )
        return found

    def redact_frame(self, frame: Frame) -> Frame:
        grid = list(frame.grid)
        for secret in self.on_screen(frame):
            for (x, y), text in secret.items():
                cells = grid[y].cells(frame.cols + 1)
                cells[x] = STARS[1 if cells[x + 1] else 2].ljust(len(text), STARS[0])
                grid[y] = grid[y].with_cells(cells)
        return replace(frame, grid=tuple(grid), title=frame.title and self.redact(frame.title))


def beginnings_of(values: Iterable[str]) -> Secrets:
    """What a field shows while each of `values` is being typed into it."""
    lengths = range(2, 2 * FRAGMENT_LENGTH)
    prefixes = {re.escape(value[:length]) for value in values for length in lengths}
    return Secrets([rf"(?<!\w)(?:{'|'.join(sorted(prefixes, reverse=True))})(?!\w)"])


def _next_name(stem: str, taken: set[str]) -> str:
    names = (stem, *(f"{stem}_{number}" for number in range(2, len(taken) + 2)))
    return next(name for name in names if name not in taken)
