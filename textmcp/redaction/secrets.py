"""The secrets of a session, and where a text or a frame shows one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from urllib.parse import unquote

from textmcp.core.frame import Frame
from textmcp.core.widths import Widths
from textmcp.redaction.in_settings import SecretSetting, in_environment
from textmcp.redaction.known_values import FRAGMENT_LENGTH, LAYOUT, KnownValue, Spelling
from textmcp.redaction.stars import STARS, is_redacted, redact_at
from textmcp.redaction.tokens import KEY_OPENING, token_spans
from textmcp.redaction.user_patterns import RedactPattern
from textmcp.terminal.search import Page, cells_of

SECRET_PREFIX = "TEXTMCP_SECRET_"
HOME = "~"  # the name of a redacted home folder, for which live replay has a value of its own
MIN_TOKEN_LENGTH = 8
MIN_PASSWORD_LENGTH = 4  # a shorter one is redacted where it was typed, not wherever it occurs
MAX_VALUES = 200  # past that, tokens are still redacted, but only where they are whole
MAX_VALUE_LENGTH = 100_000

CREDENTIAL_HEADER = re.compile(r"auth|cookie|token|secret|key|session|signature", re.IGNORECASE)
# Development setups use these as passwords, and screens use them as words.
COMMON_WORD = re.compile(
    r"pass(word)?|secret|token|admin|root|user|guest|test(ing)?|demo|dev(elopment)?|local(host)?"
    r"|default|example|sample|dummy|fake|changeme|required|optional|string|postgres(ql)?|mysql"
    r"|mariadb|redis|mongo(db)?|rabbitmq|docker|elastic",
    re.IGNORECASE,
)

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
        self._labelled: dict[tuple[str, str], re.Pattern[str]] = {}  # by label and value
        self._homes: dict[str, Spelling] = {}
        self._names: dict[str, str] = {}
        self._prompts: set[str] = set()
        self._declared: set[str] = set()
        self._expected: dict[tuple[int | None, str], list[str]] = {}

    @property
    def known(self) -> int:
        """Grows whenever a new value is learned."""
        return len(self._values) + len(self._labelled) + len(self._homes)

    @property
    def reach(self) -> int:
        """How far back in a stream a match can begin."""
        return max(4096, 4 * max(map(len, self._values), default=0))

    def may_span_lines(self, text: str) -> bool:
        """Whether a secret may run on from the lines of `text` into the next. A token can't."""
        return bool(self._values or self._homes or self.patterns) or KEY_OPENING in text

    def learn(self, value: str, name: str, *, min_length: int = 1, typed: bool = False) -> None:
        """Keep `value` out. Any part of a typed one is too, and the unwordlike parts of others."""
        self._names[value] = variable_name(name)
        value = value[:MAX_VALUE_LENGTH]
        for form in {value, unicodedata.normalize("NFC", value)}:
            if len(form) >= min_length and LAYOUT.sub("", form) and not is_redacted(form):
                known = self._values.get(form)
                self._values[form] = (
                    known if known and known.typed >= typed else KnownValue(form, typed)
                )

    def declare(self, value: str, name: str, *, typed: bool = False) -> None:
        """Learn a value that the user has named. Two values never share a name."""
        self.learn(value, self._own_name(value, variable_name(name)), typed=typed)

    def _own_name(self, value: str, stem: str) -> str:
        if not re.fullmatch(rf"{stem}(_\d+)?", name := self._names.get(value, "")):
            name = _next_name(stem, self._declared)
        self._declared.add(name)
        return name

    def learn_matches(self, text: str) -> list[str]:
        """Learn the tokens and pattern matches in `text`, so that parts of them are found too."""
        spans = [*token_spans(text), *(s for p in self.patterns for s in p.matches(text) or ())]
        matches = list(dict.fromkeys(text[start:end] for start, end in spans))
        for value in matches:
            if len(self._values) < MAX_VALUES and len(value) >= MIN_TOKEN_LENGTH:
                self.learn(value, self._names.get(value) or self._unused_name())
        return matches[:MAX_VALUES]

    def new_password_name(self) -> str:
        """Each prompt has its own, even for the same value."""
        self._prompts.add(name := _next_name("PASSWORD", self._prompts))
        return name

    def release_password_name(self, name: str) -> None:
        """Let the next prompt have this name again."""
        self._prompts.discard(name)

    def learn_password(self, value: str, name: str) -> None:
        self.learn(value, name, min_length=MIN_PASSWORD_LENGTH, typed=True)

    def expect(self, step: int, value: str, name: str) -> None:
        """Give this name to the next run in that step's arguments that holds just `value`."""
        self._expected.setdefault((step, value), []).append(name)

    def learn_environment(self, environment: Mapping[str, str]) -> None:
        given = {k: v for k, v in environment.items() if k.startswith(SECRET_PREFIX)}
        others = {k: v for k, v in environment.items() if k not in given}
        self.learn_settings(in_environment(others), "\n".join(others.values()))
        for name, value in given.items():
            self.learn(value, name.removeprefix(SECRET_PREFIX), min_length=MIN_PASSWORD_LENGTH)

    def learn_settings(self, found: Iterable[SecretSetting], source: str) -> None:
        """Learn the secrets that were found in `source`: an environment, a command or a file.

        One that could as well be ordinary text is redacted only after its label. That is a very
        short one, a common word, or a short word that the source also uses for something else.
        """
        settings = list(dict.fromkeys(found))
        uses = Counter(re.findall(r"\b[a-z]{4,7}\b", source) if settings else ())
        uses.subtract(setting.value for setting in settings)
        for own_name, value, label in settings:
            if is_redacted(value):
                continue
            name = self._names[value] if self._names.get(value) in self._declared else own_name
            if len(value) < MIN_PASSWORD_LENGTH or COMMON_WORD.fullmatch(value) or uses[value] > 0:
                pattern = rf"{re.escape(label)}[ \t=:\"']{{0,6}}({re.escape(value)})(?!\w)"
                self._labelled[label, value] = re.compile(pattern)
                self._names[value] = variable_name(name)
            else:
                self.learn(value, name)
                self.learn(unquote(value), name, min_length=MIN_PASSWORD_LENGTH)  # as in a URL

    def reserve_name(self, value: str, stem: str) -> None:
        """Give `value` a name that no other value has, and that no password prompt will get."""
        self._prompts.add(name := self._own_name(value, variable_name(stem)))
        self._names[value] = name

    def learn_home(self, path: str) -> None:
        """Redact a home folder's path. It is no secret, so its pieces are left alone."""
        self._homes[path] = Spelling(path)

    def variables(self) -> dict[str, str]:
        """Return each known value as the variable from which live replay would read it."""
        return {SECRET_PREFIX + name: value for value, name in reversed(self._names.items())}

    def learn_headers(self, headers: Mapping[str, object]) -> None:
        for name, value in headers.items():
            if (
                CREDENTIAL_HEADER.search(name)
                and isinstance(value, str)
                and len(value) >= MIN_PASSWORD_LENGTH
            ):
                for part in re.split(r"(?:^|[ ;,]+)(?:[\w.-]+=(?=[^=]))?", value):
                    self.learn(part, name, min_length=MIN_TOKEN_LENGTH)
                self.declare(value, name)

    def name_of(self, value: str, taken: Iterable[str] = (), step: int | None = None) -> str:
        """The name under which live replay asks for `value`."""
        if expected := self._expected.get((step, value)):
            return expected.pop(0)
        if (0, len(value)) in self._home_spans(value):
            return HOME
        if value not in self._names:
            self._names[value] = self._unused_name(taken)
        return self._names[value]

    def _unused_name(self, taken: Iterable[str] = ()) -> str:
        return _next_name("REDACTED", {*self._names.values(), *taken})

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where the secrets in `text` start and end. Spans may overlap."""
        values = (span for value in self._values.values() for span in value.spans(text))
        matches = (span for pattern in self.patterns for span in pattern.spans(text))
        return [
            *token_spans(text),
            *values,
            *matches,
            *self.labelled_spans(text),
            *self._home_spans(text),
        ]

    def labelled_spans(self, text: str) -> list[tuple[int, int]]:
        """Return where the secrets are that count only after their label."""
        return [found.span(1) for each in self._labelled.values() for found in each.finditer(text)]

    def _home_spans(self, text: str) -> list[tuple[int, int]]:
        spans = (span for home in self._homes.values() for span in home.spans(text))
        # `/home/ann` is not the beginning of `/home/anna`.
        return [(start, end) for start, end in spans if not text[end : end + 1].isalnum()]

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
