"""Telling the user all that will take effect when a test runs, from the launch that is run."""

import json
import os
import shlex
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence

from textmcp.project.launch import Launch
from textmcp.project.settings import SETTINGS
from textmcp.redaction.secret_variables import variables_for

# The other settings are listed by name. These have words of their own, or decide nothing.
NOT_LISTED = {"command", "args", "python", "env", "build", "cols", "rows", "masks", "redact"}
OF_LITTLE_NOTE = {"fixture", "fresh_home", "theme", "widths", "log_files"}  # in the user's own test
IGNORED_IF_STRICT = {"in_place", "fresh_home"}
MAX_FILES = 30


def describe_run(launch: Launch, secret_names: Iterable[str]) -> str:
    """Return one line. `secret_names` are those whose values the test will be given."""
    config, isolation = launch.config, launch.isolation
    variables = variables_for(secret_names)
    secrets = launch.secrets()
    hide = _hiding(launch, variables) if isolation.is_from_outside else secrets.redact

    def shown(words: Sequence[str], hide: Callable[[str], str]) -> str:
        return hide(shlex.join(map(launch.fill_in, words)))

    def assignments(env: dict[str, str], hide: Callable[[str], str]) -> Iterator[str]:
        return (f"{shlex.quote(name)}={shown([value], hide)}" for name, value in env.items())

    command = (config.command or [config.python or "python", "app/"]) + config.args
    start = " ".join([*assignments(config.env, hide), shown(command, hide)])
    parts = [f"{start}  in {_place(launch)}"]
    if config.build and not isolation.has_foreign_config:
        parts.append(f"after {shown(config.build, secrets.redact)}")
    for service in launch.services:
        own = hide if isolation.has_foreign_config else secrets.redact
        parts.append(
            " ".join(["beside", *assignments(service.env, own), shown(service.command, own)])
        )
    unlisted = NOT_LISTED if isolation.is_from_outside else NOT_LISTED | OF_LITTLE_NOTE
    unlisted = unlisted | IGNORED_IF_STRICT if isolation.is_strict else unlisted
    settings = config.model_dump(exclude_defaults=True, exclude=unlisted)
    listed = [
        f"{name}={json.dumps(settings[name], ensure_ascii=False)}"
        for name in SETTINGS
        if name in settings
    ]
    parts += [f"with {hide(' '.join(listed))}"] * bool(listed)
    if isolation.is_from_outside:
        parts += _brought_and_given(launch, variables)
    return "; ".join(parts).replace("\n", "\\n")


def _place(launch: Launch) -> str:
    if launch.files is not None:
        return "a copy of its fixture"
    return f"a copy of {launch.root}" if launch.copies_project else str(launch.root)


def _brought_and_given(launch: Launch, variables: list[str]) -> Iterator[str]:
    """Name the files that a test from outside brings, and the secrets that it asks for."""
    if names := [file.path for file in launch.files or () if not stat.S_ISDIR(file.mode)]:
        more = f" and {len(names) - MAX_FILES} more" if len(names) > MAX_FILES else ""
        yield f"its fixture holds {shlex.join(names[:MAX_FILES])}{more}"
    if variables:
        yield f"it is given your {', '.join(variables)}"


def _hiding(launch: Launch, variables: list[str]) -> Callable[[str], str]:
    """Return what hides only the user's own secrets, so that a stranger can hide nothing."""
    names = {os.environ.get(variable, ""): variable for variable in variables}
    if not launch.isolation.has_foreign_config:
        project = Launch(launch.root, project=launch.project).with_profile(launch.config.profile)
        secrets, config = project.secrets(), project.config
        names |= {v: name for name, v in config.env.items() if secrets.spans(v)}
        words = (config.command or []) + config.args
        names |= {word: "CONFIGURED_SECRET" for word in words if secrets.spans(word)}

    def hide(text: str) -> str:
        for value in sorted(filter(None, names), key=len, reverse=True):
            text = text.replace(value, f"${{{names[value]}}}")
        return text

    return hide
