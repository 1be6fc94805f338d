"""A test, from a journal or a `.steps` file, with all that is needed to run it on this machine."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from textmcp.actions.registry import traits_of
from textmcp.errors import Code, TextmcpError
from textmcp.host.ports import ANY_PORT
from textmcp.journal.model import Json
from textmcp.journal.reader import Journal
from textmcp.project.fixture import within_limits
from textmcp.project.launch import Launch
from textmcp.project.recordings import AUTOMATIC_FOLDERS, is_steps
from textmcp.project.resolve import Layer
from textmcp.project.settings import Author
from textmcp.project.shown_paths import ShownPaths
from textmcp.redaction.secrets import SECRET_PREFIX, variable_name
from textmcp.redaction.stars import is_redacted
from textmcp.redaction.steps import map_strings
from textmcp.redaction.variables import FIELD_OF_DOTS, require_variables, restore
from textmcp.replay.description import describe_run
from textmcp.replay.fixture_secrets import with_own_secrets
from textmcp.replay.launching import RunOptions, launch_for, starting_point
from textmcp.replay.masks import Masks
from textmcp.replay.script import Cue, as_test, shown_text
from textmcp.replay.steps.cues import cues_of
from textmcp.replay.steps.parser import StepsFile, mistake_at, read_steps
from textmcp.replay.steps.settings import check_profiles, read_settings
from textmcp.session.live import LiveSession

INHERITED_MARKS = ("redacted", "without_node_errors")
# It marks the journal of a run of a test from outside, which lands in the project's recordings/.
FROM_OUTSIDE = "from_outside"
NODE_SOURCES = ("console", "uncaught")  # of the errors that Node's bridge logs
ROW_START = re.compile(r"\s*\n\s*\d*\|\^? ?")  # in a `.steps` file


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
        options: RunOptions | None = None,
        *,
        is_own: bool = True,
        masks: Masks | None = None,
        last_step: int | None = None,
    ) -> Self:
        """Read it, and work out how it starts here. Nothing is run."""
        options = options or RunOptions()
        file, files = read_steps(path) if is_steps(path) else None, None
        if file:
            cues, meta = cues_of(file), read_settings(file)
        else:
            with Journal(path) as journal:
                cues, meta = as_test(journal)
                files = within_limits(journal.files()) if "fixture" in meta["launch"] else None
        cues = cues if last_step is None else _up_to(cues, last_step, path)
        is_own &= not (meta.get(FROM_OUTSIDE) and path.resolve().parent.name in AUTOMATIC_FOLDERS)

        # A server's own app has its secrets already.
        at_launch = [] if options.server else meta.get("secrets", [])
        typed = [name for cue in cues[1:] for name in cue.step.secrets]
        variables = options.flags.get("env") or {}
        given = {SECRET_PREFIX + variable_name(name): value for name, value in variables.items()}
        not_given = [name for name in at_launch if SECRET_PREFIX + name not in given]
        require_variables([*not_given, *typed], os.environ)
        settings = restore(meta["launch"], at_launch, os.environ | given)

        start = starting_point(path, meta, options, is_own=is_own)
        root, project = start.root, start.project
        author = Author.OWN_TEST if is_own else Author.OUTSIDE_TEST
        test = Layer(settings, str(path), Author.AGENT if options.server else author)
        if file:
            check_profiles(file, project)
        else:  # A journal with no profile was recorded without one.
            files = with_own_secrets(files, settings, root) if files and is_own else files
            test = replace(test, values={"profile": None} | settings, is_journal=True, files=files)
            test = test.with_known_profile(project)
        try:
            launch = launch_for(test, start, options)
        except TextmcpError as error:
            if not (file and "fixture" in settings and error.code == Code.BAD_CONFIG):
                raise
            raise mistake_at(path, file.blocks[0].line, error.message) from None

        paths = ShownPaths.stored_in(meta).joined(ShownPaths.on_this_machine(root))
        text = ROW_START.sub("", file.text) if file else shown_text(cues)
        launch = replace(launch, root_length=paths.length_of_root(text, root))
        all_masks = Masks.stored_in(meta) | _app_masks(launch, cues) | (masks or Masks())
        all_masks |= Masks((FIELD_OF_DOTS,) if any([*at_launch, *typed]) else ())
        all_masks |= Masks.for_folders(paths, root)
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

    def in_folders_of(self, session: LiveSession, arguments: Json) -> Json:
        """Return a call's arguments with the run's own folders in place of the recorded ones."""
        launch = session.launch
        own = {"project": launch.expand("{root}"), "home": str(launch.places.home or Path.home())}
        folders = "|".join(f"(?P<{name}>{each})" for name, each in reversed(self.masks.folders))

        def moved(text: str) -> str:
            return re.sub(folders, lambda at: own[str(at.lastgroup)], text) if "/" in text else text

        moved_arguments: Json = map_strings(arguments, moved)
        return moved_arguments

    def session(self, journal: Path | None) -> LiveSession:
        """A session whose journal keeps this one's masks, marks and place in the project."""
        meta = Masks.stored_in(self.meta).to_meta() | {"root": self.meta.get("root", ".")}
        meta |= {mark: True for mark in INHERITED_MARKS if self.meta.get(mark)}
        meta |= {FROM_OUTSIDE: True} if self.launch.isolation.is_from_outside else {}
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
        # The program itself may lie in another folder here.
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
        """All that will take effect when it runs, in one line."""
        typed = (name for cue in self.cues[1:] for name in cue.step.secrets)
        return describe_run(self.launch, [*self.meta.get("secrets", []), *typed])


def _up_to(cues: list[Cue], last: int, test: Path) -> list[Cue]:
    """A negative number counts from the end."""
    if last not in range(-len(cues), len(cues)):
        raise TextmcpError(Code.BAD_ARGUMENT, f"{test} has steps 0 to {len(cues) - 1}, not {last}.")
    return cues[: last % len(cues) + 1]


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
