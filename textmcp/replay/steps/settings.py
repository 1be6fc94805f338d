"""The `launch` line: what a test changes of its project's config."""

from pathlib import Path
from typing import Any

from textmcp.errors import TextmcpError
from textmcp.journal.model import Json
from textmcp.project.config import ProjectConfig, load_config
from textmcp.project.portable import portable_settings
from textmcp.project.resolve import Layer, resolve
from textmcp.project.root import without_root
from textmcp.project.settings import SETTINGS, Config, names_where, parse_config
from textmcp.project.shown_paths import META_KEY as SHOWN_PATHS
from textmcp.project.tables import plain_key
from textmcp.redaction.stars import is_redacted
from textmcp.replay.masks import Masks
from textmcp.replay.steps.parser import StepsFile, mistake_at

PINNED = ("cols", "rows")  # written even where the config agrees, since every frame depends on them


def read_settings(file: StepsFile) -> Json:
    """The `launch` line, checked, in the shape of a journal's meta."""
    arguments = file.blocks[0].arguments
    settings = {plain_key(name): value for name, value in arguments.items()}
    secrets, is_redacted_copy = settings.pop("secrets", []), settings.pop("redacted", False)
    root, regions = settings.pop("root", "."), settings.pop("mask_regions", [])
    paths = settings.pop(SHOWN_PATHS, {})
    try:
        parse_config(
            {k: v for k, v in settings.items() if v is not None or k not in SETTINGS},
            "launch",
        )
    except TextmcpError as error:
        raise mistake_at(file.path, file.blocks[0].line, error.message) from None
    if not (isinstance(root, str) and isinstance(regions, list) and all(map(_is_region, regions))):
        problem = "root is a folder, and mask_regions is like [[x, y, width, height]]."
        raise mistake_at(file.path, file.blocks[0].line, problem)
    masks = settings.pop("masks", None) or []
    own = {"root": root, "masks": masks, "mask_regions": regions, "secrets": secrets}
    return {"launch": settings, "redacted": is_redacted_copy, SHOWN_PATHS: paths, **own}


def check_profiles(file: StepsFile, project: ProjectConfig) -> None:
    """Tell of a profile that the project lacks at its line, and before anything runs."""
    for block in file.blocks:
        if isinstance(name := block.arguments.get("profile"), str) and not block.code:
            try:
                project.profile_named(name)
            except TextmcpError as error:
                raise mistake_at(file.path, block.line, error.message) from None


def beyond_config(stored: Json, root: Path, masks: Masks) -> Json:
    """What a `launch` line must say to start the app as a journal's `stored` settings did."""
    project, defaults = load_config(root), Config().model_dump()
    config = resolve(root, project, Layer({"profile": project.known(stored.get("profile"))}))
    then = defaults | stored | {"profile": config.profile}
    today: Json = defaults | portable_settings(config, root) | {"profile": None}
    left_to_config = names_where(lambda setting: setting.journaled != "always") - stored.keys()
    settings = {
        key: then[key]
        for key in dict.fromkeys([*stored, *today])
        if key not in left_to_config
        and (key in PINNED or without_root(then[key]) != without_root(today.get(key)))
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
