"""A project's config file: textmcp.toml, or [tool.textmcp] in pyproject.toml."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.validation import Command, Table, parse_table, unknown_name
from textmcp.host.ports import SERVICE_PORT
from textmcp.project.settings import SETTINGS, ChosenConfig

MAX_CONFIG_BYTES = 2**20
PAGE_FILES = ("page.py", "layout.py", "*/page.py")
_TABLE_HEADING = re.compile(rb"^[ \t]*\[+[ \t]*tool\.textmcp[]. \t]", re.MULTILINE)


class ServiceConfig(Table):
    name: Annotated[str, Field(pattern=r"^[\w-]+$")] = "service"
    command: Command
    cwd: str = "."
    env: dict[str, str] = {}
    timeout: Annotated[float, Field(gt=0, le=600)] = 20  # seconds

    @property
    def uses_port(self) -> bool:
        words = " ".join([*self.command, *self.env.values()])
        return "{port}" in words or self.name in SERVICE_PORT.findall(words)


class Profile(ChosenConfig):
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
        return self.model_dump(include=set(SETTINGS), exclude_unset=True)


class ProjectConfig(Profile):
    """All that the project's file says."""

    profiles: dict[str, Profile] = {}

    def profile_named(self, name: str | None) -> Profile:
        """Return that profile, or an empty one if `name` is empty."""
        if name and name not in self.profiles:
            raise TextmcpError(Code.BAD_CONFIG, unknown_name("profile", name, self.profiles))
        return self.profiles[name] if name else Profile()

    def known(self, name: str | None) -> str | None:
        """A journal, or a running session, may name a profile that is no longer here."""
        return name if name in self.profiles else None

    def services_of(self, name: str | None) -> list[ServiceConfig]:
        profile = self.profiles.get(name or "")
        return (profile if profile and "services" in profile.model_fields_set else self).services


def has_config(root: Path) -> bool:
    return (root / "textmcp.toml").exists() or _has_tool_table(root / "pyproject.toml")


def _has_tool_table(pyproject: Path) -> bool:
    if not (pyproject.is_file() and b"textmcp" in (data := pyproject.read_bytes().lower())):
        return False
    try:
        return _tool_table(_read(pyproject)) is not None
    except TextmcpError:  # It still counts if it was meant to, so that its mistake is reported.
        return bool(_TABLE_HEADING.search(data))


def has_pages(root: Path) -> bool:
    """Whether its app/ directory is one to serve, which takes no config."""
    return any(any((root / "app").glob(pattern)) for pattern in PAGE_FILES)


def load_config(root: Path) -> ProjectConfig:
    if not root.is_dir():
        message = f"{root} is not a directory. To run a command, put it after --."
        raise TextmcpError(Code.BAD_CONFIG, message)
    if (path := root / "textmcp.toml").exists():
        values = _read(path)
        table = _tool_table(values) if "tool" in values else values
        return parse_table(ProjectConfig, {} if table is None else table, str(path))
    path = root / "pyproject.toml"
    if path.exists() and (table := _tool_table(_read(path))) is not None:
        return parse_table(ProjectConfig, table, f"{path} [tool.textmcp]")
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


def _tool_table(values: dict[str, Any]) -> object | None:
    tools = values.get("tool")
    named = tools.items() if isinstance(tools, dict) else ()
    return next((table for name, table in named if name.lower() == "textmcp"), None)
