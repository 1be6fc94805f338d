"""The `launch` line: what a test changes of its project's config."""

from pathlib import Path
from typing import Any

from textmcp.errors import TextmcpError
from textmcp.journal.model import Json
from textmcp.project.config import Config, load_config, parse_config
from textmcp.project.launch import Launch
from textmcp.redaction.stars import is_redacted
from textmcp.replay.masks import Masks
from textmcp.replay.roots import without_root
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
    today: Json = defaults | Launch(root, config).portable()
    today |= {"profile": None, "clock": config.clock}  # `now` is another time at each run
    settings = {
        key: then[key]
        for key in dict.fromkeys([*stored, *today])
        if key in PINNED or without_root(then[key]) != without_root(today.get(key))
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


def _is_region(value: Any) -> bool:
    is_four = isinstance(value, list) and len(value) == 4
    return is_four and all(type(number) is int and number >= 0 for number in value)
