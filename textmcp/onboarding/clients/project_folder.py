"""This module finds the project's folder, when textmcp was started in one of its subfolders."""

from contextlib import suppress
from pathlib import Path

from textmcp.onboarding.clients.catalog import CLIENTS
from textmcp.onboarding.clients.editor import UnsafeEdit
from textmcp.onboarding.clients.project_file import ProjectFile
from textmcp.project.project_root import nearest_project, possible_projects


def find_root(command: list[str] | None) -> Path:
    """Return the project's folder, searching upwards from the current folder.

    It is the nearest folder whose MCP client config serves the app `command`. Without a command, a
    textmcp config or an app/ directory counts too. If nothing matches, return the current folder,
    since the user typed the command there and its paths are relative to it.
    """
    here = Path.cwd()
    project = None if command else nearest_project(here)
    with suppress(OSError):
        for folder in possible_projects(here):
            if folder == project or _has_entry(folder, command or []):
                return folder
    return here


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
