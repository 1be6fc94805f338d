"""What counts as a secret, and where a text or a frame shows one.

A secret is replaced a code point for a code point, each by one of the same width. Offsets and
layout therefore never move, and redacted output draws the redacted frame.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from textmcp.journal.values import FRAGMENT_LENGTH, LAYOUT, Value
from textmcp.terminal.frame import Frame, Row, char_width
from textmcp.terminal.search import Page, Pattern, cells_of, text_width

MASKS = "\u2060✱＊"  # by width
SECRET_PREFIX = "TEXTMCP_SECRET_"
MIN_ENV_LENGTH = 8
MIN_PASSWORD_LENGTH = 4  # a shorter one is masked where it was typed, not wherever it occurs
MAX_VALUE_LENGTH = 100_000

Cells = dict[tuple[int, int], str]  # the text of each (x, y)

SECRET_VARIABLE = re.compile(
    r"SECRET|TOKEN|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|APIKEY|COOKIE"
    r"|(^|_)(KEY|PASS|AUTH|PAT|DSN)($|_)|_PWD$",
    re.IGNORECASE,
)
CREDENTIAL_HEADER = re.compile(r"auth|cookie|token|secret|key|session|signature", re.IGNORECASE)

# Each begins with literal text, which the regex engine finds at the speed of a plain search.
# Where there is a group, only the group is secret.
TOKEN_SHAPES = tuple(
    map(
        re.compile,
        (
            r"g(?:h[pousr]_[A-Za-z0-9]{30,}|ithub_pat_\w{30,}|lpat-[\w-]{20,})",
            r"sk-(?<!\wsk-)(?=[\w-]{0,200}\d)[\w-]{20,}",
            r"k_(?<=[sr]k_)(?:live|test)_(\w{16,})",
            r"xox[abeprs]-[\w-]{10,}",
            r"A(?:[KS]IA[A-Z0-9]{16}|Iza[\w-]{35})",
            r"npm_[A-Za-z0-9]{36}",
            r"pypi-Ag[\w-]{30,}",
            r"hf_[A-Za-z0-9]{30,}",
            r"eyJ(?<![\w-]eyJ)[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",
            r"Bearer ([\w.~+/=-]{16,})",
            r"://[^\s/:@]{0,200}:([^\s/@]{1,200})@",
            r"PRIVATE KEY-----(?<!END PRIVATE KEY-----)\s((?:\s*[A-Za-z0-9+/=]{60,})+\s*[\w+/=]*)",
        ),
    )
)


def mask(text: str) -> str:
    return "".join(MASKS[char_width(char) if char > "~" else 1] for char in text)


def is_masked(text: str) -> bool:
    return any(char in text for char in MASKS[1:])


def variable_name(name: str) -> str:
    return re.sub(r"\W", "_", name, flags=re.ASCII).upper()


class Secrets:
    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self._patterns = [Pattern(pattern, regex=True) for pattern in patterns]
        self._values: dict[str, Value] = {}
        self._names: dict[str, str] = {}
        self._prompts: set[str] = set()
        self._passwords: list[tuple[str, str]] = []  # values and names that no step has taken yet

    @property
    def known(self) -> int:
        """Grows whenever a new value is learned."""
        return len(self._values)

    @property
    def reach(self) -> int:
        """How far back in a stream a match can begin."""
        return max(4096, 4 * max(map(len, self._values), default=0))

    def learn(self, value: str, name: str, *, min_length: int = 1, typed: bool = False) -> None:
        """Keep `value` out. A typed one is kept out in part too, since input fields scroll."""
        self._names[value] = variable_name(name)
        value = value[:MAX_VALUE_LENGTH]
        for form in {value, unicodedata.normalize("NFC", value)}:
            if len(form) >= min_length and LAYOUT.sub("", form) and not is_masked(form):
                was_typed = form in self._values and self._values[form].typed
                self._values[form] = Value(form, typed or was_typed)

    def learn_password(self, value: str) -> None:
        """What was typed at a prompt. Each prompt has its own name, even for the same value."""
        name = next_name("PASSWORD", self._prompts)
        self._prompts.add(name)
        self.learn(value, name, min_length=MIN_PASSWORD_LENGTH, typed=True)
        self._passwords.append((value, name))

    def learn_environment(self, environment: Mapping[str, str]) -> None:
        for name, value in environment.items():
            if name.startswith(SECRET_PREFIX):
                self.learn(value, name.removeprefix(SECRET_PREFIX), min_length=4)
            elif SECRET_VARIABLE.search(name) and not _names_a_file(value):
                self.learn(value, name, min_length=MIN_ENV_LENGTH)

    def learn_headers(self, headers: Mapping[str, object]) -> None:
        for name, value in headers.items():
            if CREDENTIAL_HEADER.search(name) and isinstance(value, str):
                for part in re.split(r"(?:^|[ ;,]+)(?:[\w.-]+=(?=[^=]))?", value):
                    self.learn(part, name, min_length=MIN_ENV_LENGTH)
                self.learn(value, name, min_length=4)

    def name_of(self, value: str, taken: Iterable[str] = ()) -> str:
        """The name under which live replay asks for `value`."""
        if password := next((pair for pair in self._passwords if pair[0] == value), None):
            self._passwords.remove(password)
            return password[1]
        if value not in self._names:
            self._names[value] = next_name("REDACTED", {*self._names.values(), *taken})
        return self._names[value]

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where the secrets in `text` start and end. Spans may overlap."""
        spans = [m.span(m.re.groups) for shape in TOKEN_SHAPES for m in shape.finditer(text)]
        spans += [span for value in self._values.values() for span in value.spans(text)]
        spans += [m.span() for pattern in self._patterns for m in pattern.scan(text)]
        return spans

    def offsets(self, text: str) -> set[int]:
        spans = self.spans(text)
        return {i for start, end in spans for i in range(start, end) if not LAYOUT.match(text[i])}

    def redact(self, text: str) -> str:
        return mask_at(text, self.offsets(text))

    def on_screen(self, frame: Frame) -> list[Cells]:
        """The cells of each secret in `frame`."""
        # Full-screen programs wrap text themselves, so any full row may run on.
        page = Page(frame.grid, frame.cols, lambda r: r.wrapped or text_width(r.text) >= frame.cols)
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
                cells = grid[y].cells(frame.cols)
                cells[x] = mask(text)
                grid[y] = Row("".join(cells).rstrip(" "), *grid[y][1:])
        return replace(frame, grid=tuple(grid), title=frame.title and self.redact(frame.title))


def beginnings_of(value: str) -> Secrets:
    """What a field shows while `value` is being typed into it."""
    prefixes = (value[:length] for length in range(min(len(value), FRAGMENT_LENGTH + 1), 1, -1))
    return Secrets([rf"(?<!\w){re.escape(prefix)}(?!\w)" for prefix in prefixes])


def mask_at(text: str, offsets: set[int]) -> str:
    if not offsets:
        return text
    chars = list(text)
    for offset in offsets:
        chars[offset] = mask(chars[offset])
    return "".join(chars)


def next_name(stem: str, taken: set[str]) -> str:
    names = (stem, *(f"{stem}_{number}" for number in range(2, len(taken) + 2)))
    return next(name for name in names if name not in taken)


def _names_a_file(value: str) -> bool:
    try:
        return value.startswith("/") and Path(value).exists()
    except OSError:
        return False
