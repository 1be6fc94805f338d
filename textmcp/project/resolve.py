"""Merging a project's config with a profile, a test and flags. Nothing else merges settings.

Each of those is a layer over the config, and a later layer wins. A layer may name a profile, which
takes the place of the profile so far, and which the layer's other settings override.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from textmcp.core.json_objects import Json
from textmcp.core.stored_file import StoredFile
from textmcp.core.validation import parse_table, plain_key
from textmcp.project.config import ProjectConfig
from textmcp.project.settings import SETTINGS, Author, ChosenConfig, Config, parse_config


@dataclass(frozen=True)
class Layer:
    """The settings that one author asks for. A value of None takes a setting away."""

    values: Json
    source: str | None = None  # how the error for a mistake names it
    author: Author = Author.USER
    is_journal: bool = False  # Then it also tells what the app was started without.
    files: Sequence[StoredFile] | None = None  # the fixture, if it carries one

    def __post_init__(self) -> None:
        plain = {plain_key(key): value for key, value in self.values.items()}
        object.__setattr__(self, "values", plain)

    @classmethod
    def of_flags(cls, flags: Mapping[str, Any]) -> Self:
        """Make the layer of flags or arguments, where None means that one was not given."""
        given = {name: value for name, value in flags.items() if value is not None}
        if "widths" in given:  # The merged settings are checked as a `Config`, which allows more.
            parse_table(ChosenConfig, {"widths": given["widths"]}, "settings")
        return cls(given)

    def refused(self, root: Path) -> list[str]:
        """Return the names of the settings that its author may not set."""
        return [name for name, value in self.values.items() if not self.may_set(name, value, root)]

    def may_set(self, name: str, value: Any, root: Path) -> bool:
        if name not in SETTINGS or (name == "fixture" and self.files is not None):
            return True  # An unknown name is reported when the result is checked.
        if self.is_journal and not is_journaled(name, value):
            return False
        return SETTINGS[name].allows(self.author, value, root)

    def with_known_profile(self, project: ProjectConfig) -> Self:
        """Return it without a profile that the project no longer has."""
        if not isinstance(name := self.values.get("profile"), str):
            return self
        return replace(self, values=self.values | {"profile": project.known(name)})


def resolve(root: Path, project: ProjectConfig, *layers: Layer) -> Config:
    """Return the settings of a run of the project at `root`."""
    values = project.settings
    for layer in layers:
        given = {k: v for k, v in layer.values.items() if layer.may_set(k, v, root)}
        source = layer.source or "settings"
        if "profile" in given and isinstance(name := given["profile"], str | None):
            values = _with_profile(project, values, given.pop("profile"))
            source = layer.source or (f"profile {name}" if name and not given else source)
        if layer.is_journal:
            values = {k: v for k, v in values.items() if not _is_reset_by(layer, k, root)}
        values = parse_config(_overridden(values, given), source).model_dump(exclude_unset=True)
    return parse_config(values, "config")


def is_journaled(name: str, value: Any) -> bool:
    rule = SETTINGS[name].journaled
    return rule == "always" or (rule == "if set" and bool(value))


def _with_profile(project: ProjectConfig, values: Json, name: str | None) -> Json:
    """Put back what the profile so far had changed, and apply the profile `name`."""
    values, own = dict(values), project.settings
    for key, value in project.profile_named(values.get("profile")).settings.items():
        if key == "env":
            kept = {k: v for k, v in values.get(key, {}).items() if k not in value}
            values[key] = kept | {k: v for k, v in project.env.items() if k in value}
        elif not SETTINGS[key].adds:  # Masks and redaction patterns stay in force.
            values[key] = own.get(key)
    return _overridden(values, project.profile_named(name).settings | {"profile": name or None})


def _is_reset_by(journal: Layer, name: str, root: Path) -> bool:
    is_stored = name != "profile" and SETTINGS[name].journaled == "always"
    return is_stored and journal.may_set(name, None, root)


def _overridden(values: Json, given: Json) -> Json:
    merged = dict(values)
    for name, value in given.items():
        earlier = values.get(name) if name in SETTINGS and SETTINGS[name].adds else None
        if isinstance(earlier, dict) and isinstance(value, Mapping | None):
            value = {**earlier, **(value or {})}
        elif isinstance(earlier, list) and isinstance(value, list | None):
            value = earlier + [item for item in value or () if item not in earlier]
        merged[name] = value
    return {k: v for k, v in merged.items() if v is not None or k not in SETTINGS}
