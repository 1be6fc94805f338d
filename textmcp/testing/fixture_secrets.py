"""Giving a journal's fixture its secrets back, from the project's folder of the same name."""

from contextlib import suppress
from pathlib import Path

from textmcp.core.errors import TextmcpError
from textmcp.core.json_objects import Json
from textmcp.core.stored_file import StoredFile
from textmcp.project.fixture import read_fixture
from textmcp.project.settings import folder_at
from textmcp.redaction.secret_variables import restore_files


def with_own_secrets(stored: list[StoredFile], settings: Json, root: Path) -> list[StoredFile]:
    """Call it only for the project's own journal, since it hands over the project's secrets."""
    with suppress(TextmcpError, OSError, ValueError):  # The folder may have gone since.
        folder = folder_at(str(settings["fixture"]), root).resolve()
        if folder.is_relative_to(root.resolve()):
            return restore_files(stored, read_fixture(folder))
    return stored
