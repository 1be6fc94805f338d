"""Where a project keeps its journals."""

import re
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from textmcp.errors import Code, TextmcpError

FOLDER = "recordings"
KEPT_SESSIONS = 50
KEPT_BYTES = 500 * 2**20
_AUTOMATIC_NAME = re.compile(r"\d{8}-\d{6}-.*\.db")
_RECENT = 24 * 3600  # seconds; a journal with a newer log may belong to a running session


def automatic_journal(root: Path, app: str) -> Path:
    """A new path in recordings/sessions/, from which the oldest journals are removed."""
    folder = root / FOLDER / "sessions"
    make_ignored_folder(folder)
    with suppress(OSError):
        _prune(folder)
    # Several servers may start in one second.
    return folder / f"{datetime.now():%Y%m%d-%H%M%S-%f}-{app}.db"


def failure_journal(root: Path, test: Path | str) -> Path:
    return root / FOLDER / "failures" / f"{Path(test).name.removesuffix('.db')}.db"


def make_ignored_folder(folder: Path) -> None:
    """A folder that keeps itself out of git."""
    with suppress(OSError):  # writing a journal there will fail, and say why
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n")


def kept_journal(root: Path, name: str) -> Path:
    name = name.removesuffix(".db")
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        message = "A recording's name is up to 100 letters, digits, dots, hyphens and underscores."
        raise TextmcpError(Code.BAD_ARGUMENT, message)
    return root / FOLDER / f"{name}.db"


def project_of(journal: Path) -> Path | None:
    """The folder in whose recordings/ the journal lies."""
    folders = journal.resolve().parents
    return next((folder.parent for folder in folders if folder.name == FOLDER), None)


def is_own(journal: Path) -> bool:
    """Whether it is a recording of the project that we are in."""
    project = project_of(journal)
    return project is not None and Path.cwd().is_relative_to(project)


def root_as_stored(root: Path, journal: Path) -> str:
    base = project_of(journal) or Path.cwd()
    return str(root.relative_to(base) if root.is_relative_to(base) else root)


def root_candidates(stored: str, journal: Path) -> list[Path]:
    """Where the project may be on this machine, the likeliest first."""
    project = project_of(journal)
    bases = [project, Path.cwd()] if project else [Path.cwd(), journal.resolve().parent]
    return [
        folder.resolve() for base in bases for folder in (base / stored, base) if folder.is_dir()
    ]


def _prune(folder: Path) -> None:
    journals = [path for path in folder.iterdir() if _AUTOMATIC_NAME.fullmatch(path.name)]
    total = 0
    for count, path in enumerate(sorted(journals, reverse=True), 2):
        total += path.stat().st_size
        log = Path(f"{path}-wal")
        in_use = log.exists() and time.time() - log.stat().st_mtime < _RECENT
        if (count > KEPT_SESSIONS or total > KEPT_BYTES) and not in_use:
            for file in (path, log, Path(f"{path}-shm")):
                file.unlink(missing_ok=True)
