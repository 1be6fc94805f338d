"""A project's settings: textmcp.toml, or [tool.textmcp] in pyproject.toml."""

import difflib
import shlex
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from textmcp.errors import Code, TextmcpError
from textmcp.project.moments import clock_setting
from textmcp.terminal.frame import MAX_COLS, MAX_ROWS, MIN_COLS, MIN_ROWS
from textmcp.terminal.keys import parse_keys
from textmcp.terminal.search import Pattern
from textmcp.terminal.widths import Widths

MAX_CONFIG_BYTES = 2**20
PAGE_FILES = ("page.py", "layout.py", "*/page.py")


def _checked_by(parse: Any) -> AfterValidator:
    def check(value: str) -> str:
        try:
            parse(value)
        except TextmcpError as error:
            raise ValueError(error.message) from None
        return value

    return AfterValidator(check)


def _origin(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("should be like http://127.0.0.1:8000")
    return url.rstrip("/")


def _path(path: str) -> str:
    if not path.startswith("/"):
        raise ValueError("should start with /")
    return path


Words = Annotated[list[str], BeforeValidator(lambda v: shlex.split(v) if isinstance(v, str) else v)]
Regex = Annotated[str, _checked_by(lambda text: Pattern(text, regex=True))]
RoutePath = Annotated[str, AfterValidator(_path)]
Moment = Annotated[str, BeforeValidator(clock_setting)]
Seed = Annotated[int, Field(ge=-(2**63), lt=2**64)]
AnyCase = BeforeValidator(lambda value: str(value).lower())
Theme = Annotated[Literal["dark", "light"], AnyCase]


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        """Letter case and hyphens do not matter. A key that is still unknown is a mistake."""
        if not isinstance(values, dict):
            return values
        table = {}
        for key, value in values.items():
            name = key.lower().replace("-", "_")
            if name not in cls.model_fields:
                raise ValueError(unknown_name("key", key, cls.model_fields))
            if name in table:
                raise ValueError(f"{name} is set twice")
            table[name] = value
        return table


class Route(Table):
    args: Words = []
    keys: Annotated[str, _checked_by(parse_keys)] | None = None
    shows: Regex | None = None


class Config(Table):
    command: Annotated[Words, Field(min_length=1)] | None = None
    python: str | None = None
    cwd: str | None = None
    env: dict[str, str] = {}
    cols: Annotated[int, Field(ge=MIN_COLS, le=MAX_COLS)] = 100
    rows: Annotated[int, Field(ge=MIN_ROWS, le=MAX_ROWS)] = 32
    theme: Theme | None = None
    widths: Annotated[Widths, AnyCase] = "graphemes"
    path: RoutePath = "/"
    bridge: bool = True
    fixture: str | None = None
    fresh_home: bool = False
    clock: Moment | None = None
    clock_runs: bool = False
    seed: Seed | None = None
    masks: list[Regex] = []
    redact: list[Regex] = []
    log_files: list[str] = []
    base_url: Annotated[str, AfterValidator(_origin)] | None = None
    routes: dict[RoutePath, Route] = {}

    @model_validator(mode="after")
    def _has_clock_to_run(self) -> "Config":
        if self.clock_runs and not self.clock:
            raise ValueError("clock_runs needs a clock to start at, such as now")
        return self

    def updated(self, settings: Mapping[str, Any], source: str = "settings") -> "Config":
        """This config with each of `settings` that is not None."""
        given = {name: value for name, value in settings.items() if value is not None}
        if isinstance(env := given.get("env"), Mapping):
            given["env"] = {**self.env, **env}
        return parse_config(self.model_dump(exclude_defaults=True) | given, source)


def parse_config(values: object, source: str) -> Config:
    try:
        return Config.model_validate(values)
    except ValidationError as error:
        raise TextmcpError(Code.BAD_CONFIG, f"{source}: {explain(error)}") from None


def has_config(root: Path) -> bool:
    pyproject = root / "pyproject.toml"
    has_table = pyproject.is_file() and b"tool.textmcp" in pyproject.read_bytes().lower()
    return has_table or (root / "textmcp.toml").exists()


def has_pages(root: Path) -> bool:
    """Whether its app/ directory is one to serve, which takes no config."""
    return any(any((root / "app").glob(pattern)) for pattern in PAGE_FILES)


def load_config(root: Path) -> Config:
    if not root.is_dir():
        message = f"{root} is not a directory. To run a command, put it after --."
        raise TextmcpError(Code.BAD_CONFIG, message)
    if (path := root / "textmcp.toml").exists():
        values = _read(path)
        return parse_config(_tool_table(values) if "tool" in values else values, str(path))
    if (path := root / "pyproject.toml").exists():
        return parse_config(_tool_table(_read(path)), f"{path} [tool.textmcp]")
    return Config()


def _read(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise ValueError("it is larger than 1 MiB")
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise TextmcpError(Code.BAD_CONFIG, f"{path} is not UTF-8. Save it as UTF-8.") from None
    except (OSError, ValueError, RecursionError) as error:
        raise TextmcpError(Code.BAD_CONFIG, f"Cannot read {path}: {error}.") from None


def _tool_table(values: dict[str, Any]) -> object:
    tools = values.get("tool")
    named = tools.items() if isinstance(tools, dict) else ()
    return next((table for name, table in named if name.lower() == "textmcp"), {})


def unknown_name(noun: str, name: str, known: Iterable[str]) -> str:
    names = {option.lower(): option for option in known}
    if close := difflib.get_close_matches(name.lower(), names, 1):
        return f"unknown {noun} {name[:80]!r}. Did you mean {names[close[0]]!r}?"
    return f"unknown {noun} {name[:80]!r}. The {noun}s are: {', '.join(names.values()) or 'none'}"


def explain(error: ValidationError) -> str:
    """What is wrong, without the values, which may be secret."""
    problems = []
    for problem in error.errors()[:5]:
        where = ".".join(str(part) for part in problem["loc"] if part != "[key]")
        what = problem["msg"].removeprefix("Value error, ").replace("Input should", "should")
        problems.append(f"{where}: {what}" if where else what)
    text = "; ".join(problems)
    return text if text.endswith((".", "?")) else f"{text}."
