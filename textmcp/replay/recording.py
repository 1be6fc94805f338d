"""A test, from a journal or a `.steps` file, with all that is needed to run it on this machine."""

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from textmcp.journal.model import Json, StoredFile
from textmcp.journal.reader import Journal
from textmcp.project.config import load_config, parse_config
from textmcp.project.fixture import read_fixture, within_limits
from textmcp.project.launch import Launch, find_program
from textmcp.project.recordings import is_steps
from textmcp.redaction.stars import is_redacted
from textmcp.redaction.variables import FIELD_OF_DOTS, require_variables, restore, restore_inputs
from textmcp.replay.masks import FIXTURE_COPY, Masks
from textmcp.replay.script import Cue, as_test
from textmcp.replay.steps.cues import cues_of
from textmcp.replay.steps.parser import StepsFile, read_steps
from textmcp.replay.steps.settings import over_config, project_root, read_settings
from textmcp.session.app import App
from textmcp.session.live import LiveSession

# What a test may set of a server's own app. None of these says what is run.
APPEARANCE = ("cols", "rows", "theme", "widths", "path", "fixture")
UNPINNED = {"clock": None, "clock_runs": False, "seed": None}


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
        own: Launch | None = None,
        masks: Masks | None = None,
    ) -> Self:
        """Read it; nothing is run. `command`, or all of a server's `own` app, replaces its app."""
        file, files = read_steps(path) if is_steps(path) else None, None
        if file:
            cues, meta = cues_of(file), read_settings(file)
        else:
            with Journal(path) as journal:
                cues, meta = as_test(journal)
                files = within_limits(journal.files()) if "fixture" in meta["launch"] else None
        names = [] if own else meta.get("secrets", [])
        needed = [*names, *(name for cue in cues[1:] for name in cue.step.secrets)]
        require_variables(needed, os.environ)
        settings = restore(meta["launch"], names, os.environ)
        if own:
            unsaid = {} if file else {"path": "/", **UNPINNED}  # a journal says all that it had
            launch = _own_launch(own, unsaid | settings, files, path)
        elif file:
            launch = _found_here(over_config(project_root(meta, path), settings, command))
        else:
            launch = _stored_launch(settings, project_root(meta, path), command, str(path))
            launch = replace(_found_here(launch), files=files)
        of_the_app = Masks(
            (FIXTURE_COPY,) * (launch.files is not None)
            + (FIELD_OF_DOTS,) * any(needed)
            + tuple(launch.config.masks)
        )
        all_masks = Masks.stored_in(meta) | of_the_app | (masks or Masks())
        all_masks.compiled  # noqa: B018 (a bad regex is refused before anything runs)
        return cls(path, meta, launch, all_masks, cues, file)

    def call_of(self, cue: Cue) -> tuple[str, Json] | None:
        """The call that repeats a step, with its secrets, if it is one to repeat."""
        step = cue.step
        if not (step.secrets and cue.call):
            return cue.call
        others = (other.step for other in self.cues if other.step.number > step.number)
        later = [name for other in others for name in other.secrets]
        if cue.call[0] == step.tool:
            return step.tool, restore(step.arguments, step.secrets, os.environ, later)
        return replace(cue, inputs=restore_inputs(cue.inputs, step.secrets, os.environ, later)).call

    def session(
        self, journal: Path | None, on_app: Callable[[App], None] = lambda _: None
    ) -> LiveSession:
        """A session whose journal keeps this one's masks, and its place in the project."""
        meta = Masks.stored_in(self.meta).to_meta() | {"root": self.meta.get("root", ".")}
        meta |= {"redacted": True} if self.meta.get("redacted") else {}
        return LiveSession(self.launch, journal, meta=meta, on_app=on_app)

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
        if names := [
            f.path for f in self.launch.files or () if is_redacted(f.data.decode(errors="replace"))
        ]:
            yield f"Secrets were redacted in these fixture files: {', '.join(names[:10])}."

    @property
    def description(self) -> str:
        """All that decides what will be run."""
        launch, config = self.launch, self.launch.config
        words = [f"{name}={shlex.quote(launch.expand(v))}" for name, v in config.env.items()]
        router = [config.python or "python", "app/"]
        words.append(shlex.join(map(launch.expand, config.command or router)))
        place = launch.cwd() if launch.files is None else "a copy of its fixture"
        routes = [shlex.join(route.args) for route in config.routes.values() if route.args]
        text = f"{' '.join(words)}  in {place}" + "".join(f"; also with {args}" for args in routes)
        return launch.secrets().redact(text)


def _own_launch(own: Launch, settings: Json, files: list[StoredFile] | None, test: Path) -> Launch:
    pins = {key: settings[key] for key in UNPINNED if key in settings}
    config = parse_config(own.config.model_dump() | pins, str(test))
    config = config.updated({key: settings.get(key) for key in APPEARANCE}, str(test))
    if zone := (settings.get("env") or {}).get("TZ"):
        config = config.updated({"env": {"TZ": zone}})
    if files is None and config.fixture != own.config.fixture:
        folder = (own.root / own.expand(config.fixture or "")).resolve()
        files = read_fixture(folder) if folder.is_relative_to(own.root) else None
    return Launch(own.root, config, own.files if files is None else files)


def _stored_launch(stored: Json, root: Path, command: Sequence[str] | None, source: str) -> Launch:
    project = load_config(root)
    settings = {"command": command, "masks": project.masks, "redact": project.redact}
    return Launch(root, parse_config(stored, source).updated(settings))


def _found_here(launch: Launch) -> Launch:
    """With its program's namesake, if that lay in a folder that this machine lacks."""
    if words := launch.config.command:
        program = launch.expand(words[0])
        if (found := find_program(program, launch.root)) != program:
            return replace(launch, config=launch.config.updated({"command": [found, *words[1:]]}))
    return launch
