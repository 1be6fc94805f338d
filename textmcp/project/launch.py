"""From a project's settings to the command and environment of its app."""

import importlib.util
import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from textmcp.errors import Code, TextmcpError
from textmcp.host.locales import with_utf8_locale
from textmcp.host.pins import Clock, Pins
from textmcp.host.ports import SERVICE_PORT
from textmcp.installation import needs_extra
from textmcp.journal.model import Json, StoredFile
from textmcp.project.config import Config, ProjectConfig, ServiceConfig, load_config
from textmcp.project.fixture import read_fixture
from textmcp.project.home import moved_home
from textmcp.project.moments import NOW, parse_moment, present
from textmcp.project.recordings import app_name
from textmcp.redaction.launch import learn_launch
from textmcp.redaction.secrets import Secrets

PACKAGE = Path(__file__).resolve().parent.parent
OWN_BIN = Path(sys.executable).parent

# These describe another terminal, switch off an app's interface, or are meant for textmcp alone.
NOT_INHERITED = re.compile(
    r"CI|CI_.*|CONTINUOUS_INTEGRATION|COLUMNS|LINES|NO_COLOR|FORCE_COLOR|COLORFGBG|TERMCAP|STY"
    r"|TMUX(_PANE)?|TERM_PROGRAM.*|VTE_VERSION|WT_SESSION|LC_TERMINAL.*|ZELLIJ.*"
    r"|(KITTY|ITERM|WEZTERM|GHOSTTY|KONSOLE|ALACRITTY)_.*|TEXTMCP_(TOKEN|SECRET_.*|BRIDGE|THEME|PINS)"
)


@dataclass(frozen=True)
class Launch:
    root: Path
    config: Config
    files: Sequence[StoredFile] | None = None  # the fixture, if the app runs in one
    overrides: Json | None = None  # what wins over the config, if the config is followed
    project: ProjectConfig = field(default_factory=ProjectConfig)  # for profiles and services
    now: str = field(default_factory=present)  # what a clock of `now` shows, at every reload too
    # What a workspace has provided.
    folder: Path | None = None  # the fixture's copy
    home: Path | None = None
    ports: Mapping[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.config.clock == NOW:
            object.__setattr__(self, "config", self.config.updated({"clock": self.now}))

    @classmethod
    def of(
        cls,
        root: str | os.PathLike[str],
        *,
        use_config: bool = True,
        profile: str | None = None,
        **settings: Any,
    ) -> Self:
        """The project at `root`. Settings that are not None win over its config and `profile`."""
        launch = cls(Path(os.path.realpath(root)), Config(), None, settings if use_config else None)
        return launch._configured(profile, settings)

    def _configured(self, profile: str | None, settings: Json) -> Self:
        with _reading():
            project = ProjectConfig() if self.overrides is None else load_config(self.root)
        config = project.under(profile).updated(settings)
        return replace(self, config=config, project=project).with_files()

    def with_files(self) -> Self:
        """With the fixture as its folder has it now."""
        with _reading():
            return replace(self, files=read_fixture(self._fixture) if self._fixture else None)

    def with_profile(self, name: str | None) -> Self:
        """With that profile, which wins over every other setting, in place of its own."""
        launch = replace(self, config=self.project.under(name, self.config))
        return launch if launch._fixture == self._fixture else launch.with_files()

    def renewed(self) -> Self:
        """With the whole config and the fixture as they are now, if it follows the config."""
        if self.overrides is None:
            return self
        return self._configured(self.project.known(self.config.profile), self.overrides)

    def refreshed(self, *, has_run: bool) -> Self:
        """With the config's routes, base_url, profiles and services of now, and its command if none
        was set.

        Until the app has run, also with how to start it: a journal can tell only one way.
        """
        if self.overrides is None:
            return self
        project = load_config(self.root)
        now = project.under(project.known(self.config.profile)).updated(self.overrides)
        command = self.config.command or now.command
        changes = {"command": command, "routes": now.routes, "base_url": now.base_url}
        if not has_run:
            changes |= now.model_dump(include={"command", "args", "python", "cwd"})
        return replace(self, config=self.config.model_copy(update=changes), project=project)

    @property
    def services(self) -> list[ServiceConfig]:
        return self.project.services_of(self.config.profile)

    @property
    def is_app_directory(self) -> bool:
        return self.config.command is None

    @property
    def has_app(self) -> bool:
        return not self.is_app_directory or (self.root / "app").is_dir()

    @property
    def nothing_to_run(self) -> TextmcpError:
        return TextmcpError(
            Code.START_FAILED,
            f"Nothing to run: {self.root} has no app/ directory, and no command was given."
            " Put one after -- (textmcp serve -- vim), or set `command` in textmcp.toml.",
        )

    @property
    def name(self) -> str:
        return app_name(self.config.command or (), self.root)

    def expand(self, text: str) -> str:
        text = SERVICE_PORT.sub(lambda found: str(self.ports.get(found[1], found[0])), text)
        return text.replace("{root}", str(self.root)).replace("{bin}", str(OWN_BIN))

    def command(self, path: str, route_args: Sequence[str]) -> list[str]:
        if self.config.command:
            return [*map(self.expand, self.config.command + self.config.args), *route_args]
        if not self.has_app:
            raise self.nothing_to_run
        if self.config.args:
            raise TextmcpError(Code.BAD_CONFIG, "args needs a command. An app/ directory has none.")
        return [self._python(), str(PACKAGE / "app/__main__.py"), str(self.root), "--path", path]

    def cwd(self) -> Path:
        return (self.folder or self.root) / self.expand(self.config.cwd or ".")

    @property
    def base_url(self) -> str | None:
        return self.config.base_url and self.expand(self.config.base_url)

    def pins(self, clock: Clock | None = None) -> Pins | None:
        """For an app that starts now, on the `clock` of the run before it if there was one."""
        config = self.config
        if config.clock and not clock:
            clock = Clock.showing(parse_moment(config.clock), config.clock_runs)
        return Pins(clock, config.seed) if clock or config.seed is not None else None

    def own_environment(self) -> dict[str, str]:
        """What the project's settings add to any terminal's environment."""
        theme = {"TEXTMCP_THEME": self.config.theme} if self.config.theme else {}
        zone = {"TZ": "UTC"} if self.config.clock else {}
        return theme | zone | {name: self.expand(value) for name, value in self.config.env.items()}

    def inherited_environment(self) -> dict[str, str]:
        return moved_home(os.environ, self.home) if self.home else dict(os.environ)

    def environment(self) -> dict[str, str]:
        inherited = self.inherited_environment().items()
        env = with_utf8_locale({k: v for k, v in inherited if not NOT_INHERITED.fullmatch(k)})
        env.setdefault("TEXTUAL_FPS", "1000")  # it would wait for the next of 60 frames a second
        if self.config.theme:
            env["COLORFGBG"] = "0;15" if self.config.theme == "light" else "15;0"
        return env | {"TERM": "xterm-256color", "COLORTERM": "truecolor"} | self.own_environment()

    def bridge_environment(self, env: dict[str, str], address: str) -> dict[str, str]:
        """`env`, with what lets the app speak to the session."""
        if self.is_app_directory:
            return env | {"TEXTMCP_BRIDGE": address}
        if not self.config.bridge or env.get("TEXTMCP_NO_BRIDGE"):
            return env
        search_path = filter(None, [str(PACKAGE / "bridge/inject"), env.get("PYTHONPATH")])
        preload = PACKAGE / "bridge/node/preload.cjs"
        return env | {
            "TEXTMCP_BRIDGE": address,
            "PYTHONPATH": os.pathsep.join(search_path),
            "NODE_OPTIONS": f'--require "{preload}" {env.get("NODE_OPTIONS", "")}'.strip(),
            "BUN_OPTIONS": f'"--preload={preload}" {env.get("BUN_OPTIONS", "")}'.strip(),
        }

    def secrets(self) -> Secrets:
        secrets = Secrets((), self.config.widths)
        secrets.learn_environment(os.environ)
        self.add_secrets(secrets)
        return secrets

    def add_secrets(self, secrets: Secrets) -> None:
        """Those of its settings."""
        config, services = self.config, self.services
        learn_launch(
            secrets,
            patterns=config.redact,
            environments=[self.own_environment(), *(each.env for each in services)],
            commands=[(config.command or []) + config.args, *(each.command for each in services)],
            files=self.files or (),
        )

    def portable(self) -> Json:
        """The settings for a journal: none names this checkout or this virtual environment."""
        # A redaction pattern may spell out the very secret that it keeps out.
        settings = self.config.model_dump(exclude_defaults=True, exclude={"redact", "masks"})
        settings |= {"cols": self.config.cols, "rows": self.config.rows}
        folders = {"{bin}": OWN_BIN, "{root}": self.root}

        def relative(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: relative(item) for key, item in value.items()}
            if isinstance(value, list):
                return list(map(relative, value))
            for name, folder in folders.items():
                if isinstance(value, str) and folder != folder.parent:
                    value = re.sub(
                        rf"(?<![^\s=:'\"]){re.escape(str(folder))}(?![^/:])", name, value
                    )
            return value

        paths = ("command", "args", "python", "cwd", "env", "fixture", "log_files")
        return {key: relative(value) if key in paths else value for key, value in settings.items()}

    @cached_property
    def warnings(self) -> list[str]:
        config, names = self.config, {service.name for service in self.services}
        words = [*(config.command or ()), *config.args, *config.env.values(), config.base_url or ""]
        return self._fixture_warnings() + [
            f"{{{name}.port}} stays as it is, since the project's config has no service {name}."
            for name in dict.fromkeys(SERVICE_PORT.findall(" ".join(words)))
            if name not in names
        ]

    @property
    def _fixture(self) -> Path | None:
        return self.root / self.expand(self.config.fixture) if self.config.fixture else None

    def _fixture_warnings(self) -> list[str]:
        if self.files is None:
            return []
        command = [Path(self.expand(word)) for word in self.config.command or ()]
        programs = command[: 2 if command and _is_interpreter(command[0]) else 1]
        stored, secrets = {Path(file.path) for file in self.files}, self.secrets()
        redacted = [
            f"The fixture's {file.path} holds a secret. The journal redacts it, and live replay"
            " will give the app that copy."
            for file in self.files
            if secrets.spans(file.data.decode(errors="replace"))
        ]
        return redacted + [
            f"{word} lies inside the fixture, so live replay will run its stored copy and miss"
            f" later edits. Keep the program outside, and name it as {{root}}/{word.name}."
            for word in programs
            if word in stored
        ]

    def _python(self) -> str:
        if self.config.python:
            python = self.expand(self.config.python)
            return str(self.root / python) if os.sep in python else python
        if any(self.root.glob(".venv/lib/python*/site-packages/textual")):
            return str(self.root / ".venv/bin/python")
        if importlib.util.find_spec("textual") is None:
            raise TextmcpError(Code.MISSING_EXTRA, f"An app/ directory {needs_extra('app')}")
        return sys.executable


def find_program(program: str, root: Path) -> str:
    """`program`, or where its path has gone, its namesake in this machine's environment."""
    path = Path(program)
    if not path.is_absolute() or path.exists() or path.parent.name != "bin":
        return program
    folders = [str(root / ".venv/bin"), str(OWN_BIN), os.environ.get("PATH", os.defpath)]
    name = "python3" if path.name.startswith("python") else path.name
    return shutil.which(name, path=os.pathsep.join(folders)) or program


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"Cannot read {error.filename}: {error.strerror}."
        raise TextmcpError(Code.BAD_CONFIG, message) from error


def _is_interpreter(program: Path) -> bool:
    return bool(re.fullmatch(r"python[\d.]*|node|deno|bun|ruby|perl|(ba|z|da)?sh", program.name))
