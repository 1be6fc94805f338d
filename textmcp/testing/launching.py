"""From a test's settings to the launch that runs it on this machine."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from textmcp.core.json_objects import Json
from textmcp.project.isolation import Isolation
from textmcp.project.launch import Launch, read_project
from textmcp.project.preparation import Preparation
from textmcp.project.resolve import Layer
from textmcp.project.root import current_project, is_own_project, root_of_test
from textmcp.project.settings import Author
from textmcp.redaction.stars import is_redacted
from textmcp.testing.command_safety import (
    anchored,
    loads_code,
    refuse_if_led_by_fixture,
    without_code,
)


@dataclass(frozen=True)
class RunOptions:
    """How the user has asked for tests to be run."""

    command: Sequence[str] | None = None  # in place of the test's own
    flags: Json = field(default_factory=dict)  # settings that win over the test's
    root: Path | None = None  # the project, if the user has named it
    server: Launch | None = None  # for the `replay` tool, which runs only its server's own app
    tries_keys: bool = False  # The runs press keys that nobody chose, as those of `shrink` do.
    unconfined: bool = False
    preparation: Preparation | None = None


def starting_point(test: Path, meta: Json, options: RunOptions, *, is_own: bool) -> Launch:
    """Return the launch that the test's settings go over: its project's, or its server's."""
    if options.server:
        start = options.server
    else:
        root = options.root.resolve() if options.root else None
        # A stranger's files may lie anywhere, even in a folder of the user's project.
        root = root or (current_project() if options.command and not is_own else None)
        root = root or root_of_test(test, meta, is_own=is_own)
        start = Launch(root, project=read_project(root))
    return replace(start, now=meta.get("now", start.now))


def launch_for(test: Layer, start: Launch, options: RunOptions) -> Launch:
    """Put the test's settings over those that it starts from, and the user's over those."""
    if options.server:
        layers, isolation = _served(test, start), replace(start.isolation, is_unattended=True)
    else:
        layers, isolation = [test], _isolation(test, start.root, options)
    if isolation.code_folder and not options.server:
        own = {name: value for name, value in start.project.env.items() if loads_code(name)}
        layers = [replace(test, values=without_code(test.values)), Layer({"env": own})]
    layers.append(Layer.of_flags(options.flags))
    start = replace(start, isolation=isolation, follows_config=False)
    launch = replace(start, preparation=options.preparation).with_layers(*layers)
    if command := options.command:
        is_own = not isolation.is_from_outside
        if launch.files is not None or not is_own:
            command = anchored(command, launch.files or (), is_own=is_own)
        launch = launch.with_layers(Layer({"command": list(command)}))
    if isolation.code_folder and launch.config.command:
        refuse_if_led_by_fixture(launch.config.command, launch.files or ())
    return launch


def is_same_command(named: str | list[str] | None, given: list[str] | None) -> bool:
    """The program itself may lie in another folder here."""
    words = shlex.split(named) if isinstance(named, str) else named or []
    old, new = ([Path(word).name for word in each[:1]] + each[1:] for each in (words, given or []))
    return old == new or is_redacted(str(named))


def _isolation(test: Layer, root: Path, options: RunOptions) -> Isolation:
    is_outside = test.author == Author.OUTSIDE_TEST
    code_folder = None
    if is_outside and options.command:
        code_folder = Path.cwd()
    elif is_outside and not (test.values.get("command") or test.values.get("python")):
        code_folder = root
    return Isolation(
        is_unattended=True,
        is_strict=is_outside or options.tries_keys,
        may_confine=not options.unconfined,
        is_from_outside=is_outside,
        has_foreign_config=is_outside and not options.root and not is_own_project(root),
        code_folder=code_folder,
    )


def _served(test: Layer, server: Launch) -> list[Layer]:
    """Return the layers by which a test may change how a server's own app starts."""
    values = dict(test.values)
    if values.get("profile") == server.config.profile:  # Naming it again would undo the flags.
        values.pop("profile", None)
    # Arguments only reach the server's own program, which the agent may drive as it likes anyway.
    is_its_app = is_same_command(named := values.get("command"), server.portable().get("command"))
    takes_args = is_its_app or not (named or test.is_journal)
    own = (
        {"args": values.get("args")} if takes_args and ("args" in values or test.is_journal) else {}
    )
    zone = (values.get("env") or {}).get("TZ")  # It goes with the clock.
    return [replace(test, values=values), Layer(own | ({"env": {"TZ": zone}} if zone else {}))]
