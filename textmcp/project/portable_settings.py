"""This module converts an app's settings to the form that a journal stores, with placeholders such
as {root} for local paths, so that they work on another machine.
"""

import os
import re
import shutil
import sys
from pathlib import Path
from typing import Any

from textmcp.core.json_objects import Json
from textmcp.project.resolve_settings import is_journaled
from textmcp.project.settings import SETTINGS, Config

OWN_BIN = Path(sys.executable).parent


def portable_settings(config: Config, root: Path) -> Json:
    """Return the settings to store in a journal, with placeholders for this machine's folders."""
    settings = config.model_dump(exclude_defaults=True) | {"cols": config.cols, "rows": config.rows}
    return {
        name: with_placeholders(value, root) if SETTINGS[name].has_paths else value
        for name, value in settings.items()
        if is_journaled(name, value)
    }


def with_placeholders(value: Any, root: Path) -> Any:
    """Return `value` with the project's path replaced by {root}, and the folder of textmcp's Python
    by {bin}.

    Strings inside lists and dicts are changed too.
    """
    if isinstance(value, dict):
        return {key: with_placeholders(item, root) for key, item in value.items()}
    if isinstance(value, list):
        return [with_placeholders(item, root) for item in value]
    for name, folder in {"{bin}": OWN_BIN, "{root}": root}.items():
        if isinstance(value, str) and folder != folder.parent:
            value = re.sub(rf"(?<![^\s=:'\"]){re.escape(str(folder))}(?![^/:])", name, value)
    return value


def find_program(program: str, root: Path) -> str:
    """Return the path at which to run `program`, which may have been recorded on another machine.

    If it is a missing path such as /opt/env/bin/tool, look for `tool` in the project's .venv,
    beside textmcp's Python, and on PATH. Otherwise return it unchanged.
    """
    path = Path(program)
    if not path.is_absolute() or os.path.lexists(path) or path.parent.name != "bin":
        return program
    folders = [str(root / ".venv/bin"), str(OWN_BIN), os.environ.get("PATH", os.defpath)]
    name = "python3" if path.name.startswith("python") else path.name
    return shutil.which(name, path=os.pathsep.join(folders)) or program
