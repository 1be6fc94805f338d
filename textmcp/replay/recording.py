"""A test, from a journal or a `.steps` file, with all that is needed to run it on this machine."""

import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from textmcp.actions.registry import traits_of
from textmcp.errors import Code, TextmcpError
from textmcp.host.ports import ANY_PORT
from textmcp.journal.model import Json, StoredFile
from textmcp.journal.reader import Journal
from textmcp.project.config import load_config, parse_config
from textmcp.project.fixture import read_fixture, within_limits
from textmcp.project.launch import Launch, find_program
from textmcp.project.recordings import is_steps
from textmcp.redaction.secrets import SECRET_PREFIX, variable_name
from textmcp.redaction.stars import is_redacted
from textmcp.redaction.variables import FIELD_OF_DOTS, require_variables, restore
from textmcp.replay.fixture_secrets import with_own_secrets
from textmcp.replay.masks import Masks
from textmcp.replay.roots import project_root
from textmcp.replay.script import Cue, as_test
from textmcp.replay.steps.cues import cues_of
from textmcp.replay.steps.parser import StepsFile, read_steps
from textmcp.replay.steps.settings import over_config, read_settings
from textmcp.session.live import LiveSession

# What a test may set of a server's own app. None of these says what is run.
APPEARANCE = ("cols", "rows", "theme", "widths", "path", "fixture")
UNPINNED = {"clock": None, "clock_runs": False, "seed": None}
JOURNAL_DEFAULTS = {"path": "/", "profile": None, **UNPINNED}  # it says all that it had
INHERITED_MARKS = ("redacted", "without_node_errors")
NODE_SOURCES = ("console", "uncaught")  # of the errors that Node's bridge logs


@dataclass(frozen=True)
class Recording:
    path: Path
    meta: Json
    launch: Launch
    masks: Masks
    cues: list[Cue]
    file: StepsFile | None = None  # None for a journal

    @classmethod
    def load(
        cls,
        path: Path,
        *,
        command: Sequence[str] | None = None,
        changes: Json | None = None,
        own: Launch | None = None,
        masks: Masks | None = None,
        last_step: int | None = None,
    ) -> Self:
        """Read it; nothing is run. `command`, or all of a server's `own` app, replaces its app.

        `changes` are settings that win over its own. They may name a `profile` and the `root`.
        """
        changes = {key: value for key, value in (changes or {}).items() if value is not None}
        file, files = read_steps(path) if is_steps(path) else None, None
        if file:
            cues, meta = cues_of(file), read_settings(file)
        else:
            with Journal(path) as journal:
                cues, meta = as_test(journal)
                files = within_limits(journal.files()) if "fixture" in meta["launch"] else None
        cues = cues if last_step is None else _up_to(cues, last_step, path)

        # A server's own app has its secrets already.
        at_launch = [] if own else meta.get("secrets", [])
        typed = [name for cue in cues[1:] for name in cue.step.secrets]
        given = {SECRET_PREFIX + variable_name(k): v for k, v in changes.get("env", {}).items()}
        not_given = [name for name in at_launch if SECRET_PREFIX + name not in given]
        require_variables([*not_given, *typed], os.environ)
        settings = restore(meta["launch"], at_launch, os.environ | given)

        if own:
            unsaid = {} if file else JOURNAL_DEFAULTS
            launch = _own_launch(own, unsaid | settings, files, path)
        else:
            root = Path(changes.pop("root", None) or project_root(meta, path)).resolve()
            launch = (
                over_config(root, settings, file) if file else _stored(settings, root, path, files)
            )
        launch = replace(launch, now=meta.get("now", launch.now))
        if files:
            launch = replace(launch, files=with_own_secrets(files, settings, launch.root))
        if not own:
            launch = _found_here(_changed(launch, changes | {"command": command}))

        dots = Masks((FIELD_OF_DOTS,) if any([*at_launch, *typed]) else ())
        all_masks = Masks.stored_in(meta) | dots | _app_masks(launch, cues) | (masks or Masks())
        all_masks.compiled  # noqa: B018 (a bad regex is refused before anything runs)
        return cls(path, meta, launch, all_masks, cues, file)

    def call_of(self, cue: Cue) -> tuple[str, Json] | None:
        """The call that repeats a step, with its secrets, if it is one to repeat."""
        step = cue.step
        if not (step.secrets and cue.call):
            return cue.call
        others = (other.step for other in self.cues if other.step.number > step.number)
        later = [name for other in others for name in other.secrets]
        tool, arguments = cue.call
        return tool, restore(arguments, step.secrets, os.environ, later)

    def session(self, journal: Path | None) -> LiveSession:
        """A session whose journal keeps this one's masks, marks and place in the project."""
        meta = Masks.stored_in(self.meta).to_meta() | {"root": self.meta.get("root", ".")}
        meta |= {mark: True for mark in INHERITED_MARKS if self.meta.get(mark)}
        session = LiveSession(self.launch, journal, meta=meta)
        if self.meta.get("without_node_errors"):
            session.logs.unannounced = NODE_SOURCES
        return session

    @property
    def has_new_command(self) -> bool:
        """Whether it is to run another command than the one that it names."""
        named, given = self.meta["launch"].get("command"), self.launch.portable().get("command")
        if self.file and not named:
            return False
        words = shlex.split(named) if isinstance(named, str) else named or []
        # The program itself may have been found in another folder.
        old, new = (
            [Path(word).name for word in each[:1]] + each[1:] for each in (words, given or [])
        )
        return old != new and not is_redacted(str(named))

    @property
    def advice(self) -> Iterator[str]:
        """What about its start may explain a difference."""
        files = self.launch.files or ()
        if names := [f.path for f in files if is_redacted(f.data.decode(errors="replace"))]:
            yield f"Secrets were redacted in these fixture files: {', '.join(names[:10])}."

    @property
    def description(self) -> str:
        """All that decides what will be run."""
        launch, config = self.launch, self.launch.config
        words = [f"{name}={shlex.quote(launch.expand(v))}" for name, v in config.env.items()]
        command = config.command or [config.python or "python", "app/"]
        words.append(shlex.join(map(launch.expand, command + config.args)))
        place = launch.cwd() if launch.files is None else "a copy of its fixture"
        parts = [f"{' '.join(words)}  in {place}"]
        parts += [f"also with {shlex.join(r.args)}" for r in config.routes.values() if r.args]
        parts += [f"beside {shlex.join(map(launch.expand, s.command))}" for s in launch.services]
        return launch.secrets().redact("; ".join(parts))


def _up_to(cues: list[Cue], last: int, test: Path) -> list[Cue]:
    """A negative number counts from the end."""
    if last not in range(-len(cues), len(cues)):
        raise TextmcpError(Code.BAD_ARGUMENT, f"{test} has steps 0 to {len(cues) - 1}, not {last}.")
    return cues[: last % len(cues) + 1]


def _own_launch(own: Launch, settings: Json, files: list[StoredFile] | None, test: Path) -> Launch:
    if (profile := settings.get("profile", own.config.profile)) != own.config.profile:
        own = own.with_profile(profile)
    pins = {key: settings[key] for key in UNPINNED if key in settings}
    config = parse_config(own.config.model_dump() | pins, str(test))
    config = config.updated({key: settings.get(key) for key in APPEARANCE}, str(test))
    config = config.updated({"fresh_home": settings.get("fresh_home") or None})
    if zone := (settings.get("env") or {}).get("TZ"):
        config = config.updated({"env": {"TZ": zone}})
    if files is None and config.fixture != own.config.fixture:
        folder = (own.root / own.expand(config.fixture or "")).resolve()
        files = read_fixture(folder) if folder.is_relative_to(own.root) else None
    return Launch(own.root, config, own.files if files is None else files, project=own.project)


def _stored(settings: Json, root: Path, journal: Path, files: list[StoredFile] | None) -> Launch:
    config, project = parse_config(settings, str(journal)), load_config(root)
    today = project.under(project.known(config.profile))
    config = config.updated({"masks": today.masks, "redact": today.redact})
    return Launch(root, config, files, project=project)


def _changed(launch: Launch, changes: Json) -> Launch:
    launch = launch.with_profile(changes["profile"]) if "profile" in changes else launch
    fixture = changes.get("fixture") and str(Path(changes["fixture"]).resolve())
    launch = replace(launch, config=launch.config.updated(changes | {"fixture": fixture}))
    return launch.with_files() if fixture else launch


def _app_masks(launch: Launch, cues: list[Cue]) -> Masks:
    """For its start, and for each profile that a later call takes up."""
    calls = (
        cue.step for cue in cues[1:] if traits_of(cue.step.tool).restarts and not cue.step.error
    )
    names = {launch.project.known(str(step.arguments.get("profile"))) for step in calls} - {None}
    masks = Masks()
    for each in (launch, *map(launch.with_profile, names)):
        ports = [ANY_PORT] if any(service.uses_port for service in each.services) else []
        masks |= Masks.for_settings(each.portable()) | Masks((*ports, *each.config.masks))
    return masks


def _found_here(launch: Launch) -> Launch:
    """With its program's namesake, if that lay in a folder that this machine lacks."""
    if words := launch.config.command:
        program = launch.expand(words[0])
        if (found := find_program(program, launch.root)) != program:
            return replace(launch, config=launch.config.updated({"command": [found, *words[1:]]}))
    return launch
