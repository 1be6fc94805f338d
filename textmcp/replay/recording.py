"""A journal, with all that is needed to run it again on this machine."""

import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from textmcp.actions.input import RawInput
from textmcp.actions.registry import REPLAYED
from textmcp.errors import Code, TextmcpError
from textmcp.journal.model import Json
from textmcp.journal.reader import Journal
from textmcp.project.config import load_config, parse_config
from textmcp.project.fixture import within_limits
from textmcp.project.launch import Launch, find_program
from textmcp.project.recordings import root_candidates
from textmcp.redaction.stars import is_redacted
from textmcp.redaction.variables import require_variables, restore
from textmcp.replay.masks import Masks
from textmcp.replay.script import Cue, read_script
from textmcp.session.app import App
from textmcp.session.live import LiveSession


@dataclass(frozen=True)
class Recording:
    path: Path
    meta: Json
    launch: Launch
    masks: Masks
    cues: list[Cue]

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
        with Journal(path) as journal:
            meta, cues = journal.meta, list(read_script(journal))
            files = within_limits(journal.files()) if "fixture" in meta["launch"] else None
            stored = meta["launch"] | {"widths": journal.widths}
        if not cues:
            raise TextmcpError(Code.BAD_FILE, f"{path} has no steps.")
        if meta.get("imported"):
            message = f"{path} was imported, so it has no command or calls to run."
            raise TextmcpError(Code.BAD_FILE, message)
        names = [] if own else meta.get("secrets", [])
        require_variables(
            [*names, *(name for cue in cues[1:] for name in cue.step.secrets)], os.environ
        )
        if own:
            start = {key: stored.get(key) for key in ("cols", "rows", "theme", "widths", "fixture")}
            config = own.config.updated(start | {"path": stored.get("path", "/")}, str(path))
            launch = Launch(own.root, config, own.files if files is None else files)
        else:
            roots = root_candidates(str(meta.get("root", ".")), path)
            root = max(roots, key=lambda root: _evidence(root, stored.get("command") or ["app"]))
            launch = _stored_launch(restore(stored, names, os.environ), root, command, str(path))
            launch = replace(launch, files=files)
        all_masks = Masks.for_journal(meta) | Masks(tuple(launch.config.masks)) | (masks or Masks())
        all_masks.compiled  # noqa: B018 (a bad regex is refused before anything runs)
        return cls(path, meta, launch, all_masks, cues)

    def call_of(self, cue: Cue) -> tuple[str, Json] | None:
        """The call that repeats a step, if it is one to repeat."""
        step = cue.step
        if (step.error or "").startswith(Code.CANCELLED):
            sent = [data.decode("latin-1") for data in cue.inputs]
            return (RawInput.tool, {"data": sent}) if sent else None
        if step.tool not in REPLAYED:
            return None
        names = (name for other in self.cues if step.secrets for name in other.step.secrets)
        return step.tool, restore(
            step.arguments, step.secrets, os.environ, names
        ) if step.secrets else step.arguments

    def session(
        self, journal: Path | None, on_app: Callable[[App], None] = lambda _: None
    ) -> LiveSession:
        """A session whose journal keeps this one's masks, and its place in the project."""
        meta = Masks.stored_in(self.meta).to_meta() | {"root": self.meta.get("root", ".")}
        meta |= {"redacted": True} if self.meta.get("redacted") else {}
        return LiveSession(self.launch, journal, meta=meta, on_app=on_app)

    @property
    def advice(self) -> Iterator[str]:
        """What about its start may explain a difference."""
        if names := [
            f.path for f in self.launch.files or () if is_redacted(f.data.decode(errors="replace"))
        ]:
            yield f"Secrets were masked in these fixture files: {', '.join(names[:10])}."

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


def _evidence(root: Path, command: Sequence[str]) -> int:
    """How many of a command's words name something in this folder."""
    words = (word.replace("{root}/", "") for word in command)
    return sum(os.path.lexists(root / word) for word in words if word)


def _stored_launch(stored: Json, root: Path, command: Sequence[str] | None, source: str) -> Launch:
    project = load_config(root)
    settings = {"command": command, "masks": project.masks, "redact": project.redact}
    launch = Launch(root, parse_config(stored, source).updated(settings))
    if words := launch.config.command:
        program = launch.expand(words[0])
        if (found := find_program(program, root)) != program:
            return Launch(root, launch.config.updated({"command": [found, *words[1:]]}))
    return launch
