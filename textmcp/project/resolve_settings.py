"""This module merges a project's config with a profile, a test's settings and flags.

No other module merges settings. Each source of settings is a `Layer` over the config, and a later
layer wins. If a layer names a profile, that profile replaces the earlier one, and the layer's other
settings override it.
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
    """A `Layer` holds settings from one source, such as flags or a test, to apply on top of the
    project's config.

    A value of None resets a setting to its default.
    """

    values: Json
    source: str | None = None  # The error for a mistake in it begins with this.
    author: Author = Author.USER
    is_journal: bool = False  # Then it also tells what the app was started without.
    files: Sequence[StoredFile] | None = None  # A journal carries its fixture's files.

    def __post_init__(self) -> None:
        plain = {plain_key(key): value for key, value in self.values.items()}
        object.__setattr__(self, "values", plain)

    @classmethod
    def of_flags(cls, flags: Mapping[str, Any]) -> Self:
        """Return a `Layer` of the settings that the user gave as flags or arguments, without those
        that are None.
        """
        given = {name: value for name, value in flags.items() if value is not None}
        if "widths" in given:  # The merged settings are checked as a `Config`, which allows more.
            parse_table(ChosenConfig, {"widths": given["widths"]}, "settings")
        return cls(given)

    def refused(self, root: Path) -> list[str]:
        """Return the names of this layer's settings that are ignored because their source is not
        trusted to set them, such as `build` in a test from outside the project.
        """
        return [name for name, value in self.values.items() if not self.may_set(name, value, root)]

    def may_set(self, name: str, value: Any, root: Path) -> bool:
        if name not in SETTINGS or (name == "fixture" and self.files is not None):
            return True  # An unknown name is reported when the result is checked.
        if self.is_journal and not is_journaled(name, value):
            return False
        return SETTINGS[name].allows(self.author, value, root)

    def with_known_profile(self, project: ProjectConfig) -> Self:
        """Return this layer of settings, with its `profile` cleared if the `project`'s config has
        no profile of that name.
        """
        if not isinstance(name := self.values.get("profile"), str):
            return self
        return replace(self, values=self.values | {"profile": project.known_profile(name)})


def resolve(root: Path, project: ProjectConfig, *layers: Layer) -> Config:
    """Return the settings to start the app with: the project's config, overridden by each of
    `layers` in turn.
    """
    values = project.settings
    for layer in layers:
        given = {k: v for k, v in layer.values.items() if layer.may_set(k, v, root)}
        source = layer.source or "settings"
        if "profile" in given and isinstance(name := given["profile"], str | None):
            values = _with_profile(project, values, given.pop("profile"))
            if name and not given and not layer.source:
                source = f"profile {name}"
        if layer.is_journal:
            values = {k: v for k, v in values.items() if not _is_reset_by(layer, k, root)}
        values = parse_config(_overridden(values, given), source).model_dump(exclude_unset=True)
    return parse_config(values, "config")


def is_journaled(name: str, value: Any) -> bool:
    """Tell whether a journal stores the setting `name` when it has this value."""
    rule = SETTINGS[name].journaled
    return rule == "always" or (rule == "if set" and bool(value))


def _with_profile(project: ProjectConfig, values: Json, name: str | None) -> Json:
    """Return the settings `values` switched to the profile `name`: the changes of the previous
    profile are undone, and those of the new one are applied.
    """
    values = dict(values)
    for key, value in project.profile_named(values.get("profile")).settings.items():
        if key == "env":
            kept = {k: v for k, v in values.get(key, {}).items() if k not in value}
            values[key] = kept | {k: v for k, v in project.env.items() if k in value}
        elif not SETTINGS[key].adds:  # Masks and redaction patterns stay in force.
            values[key] = project.settings.get(key)
    return _overridden(values, project.profile_named(name).settings | {"profile": name or None})


def _is_reset_by(journal: Layer, name: str, root: Path) -> bool:
    """Tell whether replaying a journal discards the config's value for the setting `name`.

    It does for a setting that journals always store, since a missing value then means that the
    session was recorded with the default.
    """
    is_stored = name != "profile" and SETTINGS[name].journaled == "always"
    return is_stored and journal.may_set(name, None, root)


def _overridden(values: Json, given: Json) -> Json:
    """Return the settings `values` with the settings `given` applied on top.

    A given value replaces the old one, and None removes it. Settings that accumulate, such as `env`
    and `masks`, are extended instead.
    """
    merged = dict(values)
    for name, value in given.items():
        earlier = values.get(name) if name in SETTINGS and SETTINGS[name].adds else None
        if isinstance(earlier, dict) and isinstance(value, Mapping | None):
            value = {**earlier, **(value or {})}
        elif isinstance(earlier, list) and isinstance(value, list | None):
            value = earlier + [item for item in value or () if item not in earlier]
        merged[name] = value
    return {k: v for k, v in merged.items() if v is not None or k not in SETTINGS}
