"""A project's settings: textmcp.toml, or [tool.textmcp] in pyproject.toml."""

import difflib
import shlex
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar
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
from textmcp.host.ports import SERVICE_PORT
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
    parts = urlsplit(SERVICE_PORT.sub("1", url))
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("should be like http://127.0.0.1:8000")
    return url.rstrip("/")


def _path(path: str) -> str:
    if not path.startswith("/"):
        raise ValueError("should start with /")
    return path


Words = Annotated[list[str], BeforeValidator(lambda v: shlex.split(v) if isinstance(v, str) else v)]
Command = Annotated[Words, Field(min_length=1)]
Name = Annotated[str, Field(pattern=r"^[\w-]+$")]
Optional = BeforeValidator(lambda value: value or None)  # TOML has no null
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
            if name not in cls.model_fields and name in ("services", "profiles"):
                raise ValueError(f"{name} can be set only in the project's config")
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


class ServiceConfig(Table):
    name: Name = "service"
    command: Command
    cwd: str = "."
    env: dict[str, str] = {}
    timeout: Annotated[float, Field(gt=0, le=600)] = 20  # seconds

    @property
    def uses_port(self) -> bool:
        words = " ".join([*self.command, *self.env.values()])
        return "{port}" in words or self.name in SERVICE_PORT.findall(words)


class Config(Table):
    """How one run starts. A journal or a test may give it, so it has no way to name a service."""

    profile: str | None = None  # the one whose keys are among these
    command: Command | None = None
    args: Words = []
    python: str | None = None
    cwd: str | None = None
    env: dict[str, str] = {}
    cols: Annotated[int, Field(ge=MIN_COLS, le=MAX_COLS)] = 100
    rows: Annotated[int, Field(ge=MIN_ROWS, le=MAX_ROWS)] = 32
    theme: Theme | None = None
    widths: Annotated[Widths, AnyCase] = "graphemes"
    path: RoutePath = "/"
    bridge: bool = True
    fixture: Annotated[str | None, Optional] = None
    fresh_home: bool = False
    clock: Annotated[Moment | None, Optional] = None
    clock_runs: bool = False
    seed: Seed | None = None
    masks: list[Regex] = []
    redact: list[Regex] = []
    log_files: list[str] = []
    base_url: Annotated[str, AfterValidator(_origin)] | None = None
    routes: dict[RoutePath, Route] = {}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.clock_runs and not self.clock:
            raise ValueError("clock_runs needs a clock to start at, such as now")
        return self

    def updated(self, settings: Mapping[str, Any], source: str = "settings") -> "Config":
        """This config with each of `settings` that is not None."""
        given = {name: value for name, value in settings.items() if value is not None}
        if isinstance(env := given.get("env"), Mapping):
            given["env"] = {**self.env, **env}
        return parse_config(self.model_dump(exclude_defaults=True) | given, source)


class Profile(Config):
    """Only the keys that it sets count."""

    services: list[ServiceConfig] = []

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.profile is not None:
            raise ValueError("profile is no key of the config. Choose one with --profile")
        names = [service.name for service in self.services]
        if len(set(names)) < len(names):
            raise ValueError("services: each needs a name of its own")
        return self

    @property
    def settings(self) -> dict[str, Any]:
        return self.model_dump(include=set(Config.model_fields), exclude_unset=True)


class ProjectConfig(Profile):
    """All that the project's file says."""

    profiles: dict[str, Profile] = {}

    def under(self, name: str | None, start: Config | None = None) -> Config:
        """Its settings, or those of `start`, with that profile in place of any other."""
        if name and name not in self.profiles:
            raise TextmcpError(Code.BAD_CONFIG, unknown_name("profile", name, self.profiles))
        values = self._without_profile(start) if start else self.settings
        profile = self.profiles[name] if name else Profile()
        added = {
            "env": values.get("env", {}) | profile.env,
            "masks": values.get("masks", []) + profile.masks,
            "redact": values.get("redact", []) + profile.redact,
            "profile": name or None,
        }
        return parse_config(
            values | profile.settings | added, f"profile {name}" if name else "config"
        )

    def known(self, name: str | None) -> str | None:
        """A journal, or a running session, may name a profile that is no longer here."""
        return name if name in self.profiles else None

    def services_of(self, name: str | None) -> list[ServiceConfig]:
        profile = self.profiles.get(name or "")
        return (profile if profile and "services" in profile.model_fields_set else self).services

    def _without_profile(self, config: Config) -> dict[str, Any]:
        profile = self.profiles.get(config.profile or "", Profile())
        own = self.model_dump(include=profile.settings.keys() - {"masks", "redact"})
        env = {name: value for name, value in config.env.items() if name not in profile.env}
        env |= {name: value for name, value in self.env.items() if name in profile.env}
        return config.model_dump() | own | {"env": env}


T = TypeVar("T", bound=Table)


def parse_config(values: object, source: str) -> Config:
    return _parse(Config, values, source)


def _parse(table: type[T], values: object, source: str) -> T:
    try:
        return table.model_validate(values)
    except ValidationError as error:
        raise TextmcpError(Code.BAD_CONFIG, f"{source}: {explain(error)}") from None


def has_config(root: Path) -> bool:
    pyproject = root / "pyproject.toml"
    has_table = pyproject.is_file() and b"tool.textmcp" in pyproject.read_bytes().lower()
    return has_table or (root / "textmcp.toml").exists()


def has_pages(root: Path) -> bool:
    """Whether its app/ directory is one to serve, which takes no config."""
    return any(any((root / "app").glob(pattern)) for pattern in PAGE_FILES)


def load_config(root: Path) -> ProjectConfig:
    if not root.is_dir():
        message = f"{root} is not a directory. To run a command, put it after --."
        raise TextmcpError(Code.BAD_CONFIG, message)
    if (path := root / "textmcp.toml").exists():
        values = _read(path)
        return _parse(ProjectConfig, _tool_table(values) if "tool" in values else values, str(path))
    if (path := root / "pyproject.toml").exists():
        return _parse(ProjectConfig, _tool_table(_read(path)), f"{path} [tool.textmcp]")
    return ProjectConfig()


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
