"""The project's folder, seen from the subfolder in which a client started us."""

import os
import stat
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from textmcp.cli.clients.catalog import CLIENTS, ProjectFile
from textmcp.cli.clients.editing import UnsafeEdit
from textmcp.project.config import has_config, has_pages


def find_root(command: list[str] | None) -> Path:
    """The nearest folder that says what to run, or whose client entry asks for `command`.

    Any other command was typed here, and its words are meant from here.
    """
    here, is_in_repository = Path.cwd(), True
    with suppress(OSError):
        for folder in takewhile(_may_be_a_project, (here, *here.parents)):
            if _has_entry(folder, command or []):
                return folder
            if is_in_repository and not command and (has_config(folder) or has_pages(folder)):
                return folder
            is_in_repository &= not (folder / ".git").exists()
    return here


def _may_be_a_project(folder: Path) -> bool:
    """Client files in the home folder serve every project, and anyone can write to /tmp."""
    home = Path(os.environ.get("HOME", "/")).resolve()
    return folder != home and not folder.stat().st_mode & stat.S_ISVTX


def _has_entry(folder: Path, command: list[str]) -> bool:
    for client in CLIENTS.values():
        with suppress(UnsafeEdit):
            words = ProjectFile.read(client, client.file_in(folder)).serve_arguments
            if words is None:
                continue
            asked = words[words.index("--") + 1 :] if "--" in words else []
            # Some clients put in the values of environment variables.
            if len(asked) == len(command) and all(
                word == other or "$" in word for word, other in zip(asked, command, strict=True)
            ):
                return True
    return False
