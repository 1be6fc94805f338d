"""Copying into a throw-away home what a test's settings name in the real one.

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
from textmcp.project.project_copy import Move, write
from textmcp.project.root import workspace_top

# Code stays where it is, since it needs what lies around it.
SCRIPT = re.compile(r".*\.(py[cwz]?|[cm]?[jt]sx?|(ba|z)?sh|rb|pl|php|lua|jar|so|node)")


def copy_named_files(launch: Launch, home: Path) -> list[Move]:
    real = Path(os.environ.get("HOME", "/"))
    moves: list[Move] = []
    for path in sorted(set(_named_paths(launch))) if real != real.parent else ():
        if real in path.parents and not any(move.real in path.parents for move in moves):
            moves.append(move := Move(path, home / path.relative_to(real)))
            move.copy.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                write(move.copy, contents_of(path.resolve()))
            elif path.is_file() and not move.copy.exists():
                shutil.copy2(path, move.copy)
    return moves


def _named_paths(launch: Launch) -> Iterator[Path]:
    config, project = launch.config, workspace_top(launch.root)
    values = [value for name, value in config.env.items() if not is_toolchain(name)]
    for word in [*(config.command or [])[1:], *config.args, *values]:
        path = Path(os.path.normpath(re.sub(r"^-[\w-]+=", "", word)))
        is_code = SCRIPT.fullmatch(word) or is_executable(path)
        is_data = os.path.isfile(path) or os.path.isdir(path) or not os.path.lexists(path)  # noqa: PTH112, PTH113
        if is_data and not (
            is_code or path.is_relative_to(project) or project.is_relative_to(path)
        ):
            yield path
