"""The `launch` line: what a test changes of its project's config, and where that project is."""

import os
from pathlib import Path
from typing import Any

from textmcp.errors import TextmcpError
from textmcp.journal.model import Json
from textmcp.project.config import Config, has_config, load_config, parse_config
from textmcp.project.launch import Launch
from textmcp.project.recordings import is_steps, project_of, root_candidates
from textmcp.redaction.stars import is_redacted
from textmcp.replay.masks import Masks
from textmcp.replay.steps.parser import StepsFile, mistake_at

PINNED = ("cols", "rows")  # written even where the config agrees, since every frame depends on them


def read_settings(file: StepsFile) -> Json:
    """The `launch` line, checked, in the shape of a journal's meta."""
    arguments = file.blocks[0].arguments
    settings = {name.lower().replace("-", "_"): value for name, value in arguments.items()}
    secrets, is_redacted_copy = settings.pop("secrets", []), settings.pop("redacted", False)
    root, regions = settings.pop("root", "."), settings.pop("mask_regions", [])
    try:
        parse_config(
            {k: v for k, v in settings.items() if v is not None or k not in Config.model_fields},
            "launch",
        )
    except TextmcpError as error:
        raise mistake_at(file.path, file.blocks[0].line, error.message) from None
    if not (isinstance(root, str) and isinstance(regions, list) and all(map(_is_region, regions))):
        problem = "root is a folder, and mask_regions is like [[x, y, width, height]]."
        raise mistake_at(file.path, file.blocks[0].line, problem)
    masks = settings.pop("masks", None) or []
    own = {"root": root, "masks": masks, "mask_regions": regions, "secrets": secrets}
    return {"launch": settings, "redacted": is_redacted_copy, **own}


def project_root(meta: Json, test: Path) -> Path:
    """Of the folders that it may be, the one where most of the command's words name something."""
    stored, words = str(meta.get("root", ".")), meta["launch"].get("command") or ["app"]
    folders = root_candidates(stored, test)
    if is_steps(test):  # it takes its settings from the nearest config
        around = [] if project_of(test) else [p / stored for p in test.resolve().parents]
        nearest = [folder.resolve() for folder in around if has_config(folder)][:1]
        folders = sorted([*nearest, *folders], key=lambda folder: not has_config(folder))
    names = [_plain(word) for word in (words.split() if isinstance(words, str) else words) if word]
    return max(folders, key=lambda root: sum(os.path.lexists(root / name) for name in names))


def over_config(root: Path, settings: Json, file: StepsFile) -> Launch:
    """The project's app as it is today, but for `settings`. A null there takes a key away."""
    project = load_config(root)
    for block in file.blocks:  # so that a mistake is told before anything runs
        if isinstance(name := block.arguments.get("profile"), str) and not block.code:
            try:
                project.under(name)
            except TextmcpError as error:
                raise mistake_at(file.path, block.line, error.message) from None
    config = project.under(settings.get("profile"))
    added = {
        "env": config.env | (settings.get("env") or {}),
        "redact": config.redact + (settings.get("redact") or []),
    }
    values = config.model_dump(exclude_defaults=True) | settings | added
    try:
        return Launch(root, Config().updated(values), project=project).with_files()
    except TextmcpError as error:
        if "fixture" not in settings:
            raise
        raise mistake_at(file.path, file.blocks[0].line, error.message) from None


def beyond_config(stored: Json, root: Path, masks: Masks) -> Json:
    """What a `launch` line must say to start the app as a journal's `stored` settings did."""
    project = load_config(root)
    config, defaults = project.under(project.known(stored.get("profile"))), Config().model_dump()
    then = defaults | stored | {"profile": config.profile}
    today: Json = defaults | Launch(root, config).portable() | {"profile": None}
    settings = {
        key: then[key]
        for key in dict.fromkeys([*stored, *today])
        if key in PINNED or _plain(then[key]) != _plain(today.get(key))
    }
    variables = today.get("env", {})
    settings["env"] = {
        name: value
        for name, value in stored.get("env", {}).items()
        if value != variables.get(name) and not (is_redacted(value) and name in variables)
    }
    settings["masks"] = [pattern for pattern in masks.patterns if pattern not in config.masks]
    settings["mask_regions"] = masks.to_meta()["mask_regions"]
    needless = {key for key in ("env", "masks", "mask_regions") if not settings[key]}
    return {key: value for key, value in settings.items() if key not in needless}


def _plain(value: Any) -> Any:
    """A folder is in the project with or without `{root}`."""
    return value.removeprefix("{root}/") if isinstance(value, str) else value


def _is_region(value: Any) -> bool:
    is_four = isinstance(value, list) and len(value) == 4
    return is_four and all(type(number) is int and number >= 0 for number in value)
