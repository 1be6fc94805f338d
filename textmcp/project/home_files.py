"""This module copies into a test's throw-away home those files of the user's real home that the
app's command or variables mention.

After `textmcp record -- vim ~/todo.txt`, the command holds that file's real path.
"""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from textmcp.core.output_files import is_executable
from textmcp.project.copy_contents import contents_of
from textmcp.project.home import is_toolchain
from textmcp.project.launch import Launch
from textmcp.project.project_copy import CopiedFolder, write_contents
from textmcp.project.project_root import workspace_top

# Code stays where it is, since it needs what lies around it.
SCRIPT = re.compile(r".*\.(py[cwz]?|[cm]?[jt]sx?|(ba|z)?sh|rb|pl|php|lua|jar|so|node)")


def copy_named_files(launch: Launch, home: Path) -> list[CopiedFolder]:
    """Copy into the throw-away `home` each file or folder of the real home that the app's arguments
    or variables mention.

    Return each real path paired with its copy.
    """
    real = Path(os.environ.get("HOME", "/"))
    if real == real.parent:
        return []
    copies: list[CopiedFolder] = []
    for path in sorted(set(_named_paths(launch))):
        if real in path.parents and not any(copied.real in path.parents for copied in copies):
            copy = home / path.relative_to(real)
            copies.append(CopiedFolder(path, copy))
            copy.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                write_contents(copy, contents_of(path.resolve()))
            elif path.is_file() and not copy.exists():
                shutil.copy2(path, copy)
    return copies


def _named_paths(launch: Launch) -> Iterator[Path]:
    """Yield each of the app's arguments and variable values that may be a path to data outside the
    project.

    Scripts and executables are left out.
    """
    config = launch.config
    project = workspace_top(launch.root)
    values = [value for name, value in config.env.items() if not is_toolchain(name)]
    for word in [*(config.command or [])[1:], *config.args, *values]:
        path = Path(os.path.normpath(re.sub(r"^-[\w-]+=", "", word)))
        is_code = SCRIPT.fullmatch(word) or is_executable(path)
        is_data = os.path.isfile(path) or os.path.isdir(path) or not os.path.lexists(path)  # noqa: PTH112, PTH113
        overlaps_project = path.is_relative_to(project) or project.is_relative_to(path)
        if is_data and not is_code and not overlaps_project:
            yield path
