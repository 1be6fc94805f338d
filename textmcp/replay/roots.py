"""Where the project of a test or a journal is."""

import os
from pathlib import Path
from typing import Any

from textmcp.journal.model import Json
from textmcp.project.config import has_config
from textmcp.project.recordings import is_steps, project_of, root_candidates


def project_root(meta: Json, test: Path) -> Path:
    """Of the folders that it may be, the one where most of the command's words name something."""
    stored, words = str(meta.get("root", ".")), meta["launch"].get("command") or ["app"]
    folders = root_candidates(stored, test)
    if is_steps(test):  # it takes its settings from the nearest config
        around = [] if project_of(test) else [p / stored for p in test.resolve().parents]
        nearest = [folder.resolve() for folder in around if has_config(folder)][:1]
        folders = sorted([*nearest, *folders], key=lambda folder: not has_config(folder))
    names = [
        without_root(word) for word in (words.split() if isinstance(words, str) else words) if word
    ]
    return max(folders, key=lambda root: sum(os.path.lexists(root / name) for name in names))


def without_root(value: Any) -> Any:
    """A folder is in the project with or without `{root}`."""
    return value.removeprefix("{root}/") if isinstance(value, str) else value
