"""Where a project keeps its journals and tests."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from textmcp.errors import Code, TextmcpError
from textmcp.files import discard
from textmcp.journal.reader import Journal

FOLDER = "recordings"
AUTOMATIC_FOLDERS = ("sessions", "failures")  # inside it, which textmcp fills by itself
ENDINGS = (".steps", ".db")  # of a test
KEPT_SESSIONS = 50
KEPT_BYTES = 500 * 2**20
_AUTOMATIC_NAME = re.compile(r"\d{8}-\d{6}-(\d{6}-)?(?P<app>.*)\.db")
_RECENT = 24 * 3600  # seconds


def automatic_journal(root: Path, app: str) -> Path:
    """A new path in recordings/sessions/, from which the oldest journals are removed."""
    # Several servers may start in one second.
    journal = root / FOLDER / "sessions" / f"{datetime.now():%Y%m%d-%H%M%S-%f}-{app}.db"
    prepare_folder(journal)
    with suppress(OSError):
        _prune(root, journal.parent)
    return journal


def app_name(command: Sequence[str], root: Path) -> str:
    """A word for an app, fit for a file name."""
    words = [Path(word) for word in command]
    scripts = [word for word in words[1:2] if re.fullmatch(r"\.(py|m?js|ts|sh)", word.suffix)]
    return re.sub(r"[^\w.-]+", "-", [*scripts, *words, root][0].stem)[:40] or "app"


def prepare_folder(journal: Path) -> None:
    """Keep an automatic journal out of git."""
    if journal.parent.parts[-2:] == (FOLDER, "sessions"):
        make_ignored_folder(journal.parent)


def failure_journal(root: Path, test: Path | str) -> Path:
    test = Path(test)
    is_unique = is_steps(test) and not test.with_suffix(".db").exists()
    name = test.stem if is_unique else test.name.removesuffix(".db")
    place, home = test.resolve().parent, root / FOLDER
    # Tests in two of its folders may be namesakes.
    folders = place.relative_to(home).parts if is_steps(test) and home in place.parents else ()
    return home / "failures" / ".".join([*folders, name, "db"])


def make_ignored_folder(folder: Path) -> None:
    """A folder that keeps itself out of git."""
    with suppress(OSError):  # writing a journal there will fail, and say why
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / ".gitignore").open("x") as file:  # one that is there is the user's
            file.write("*\n")


def kept_test(root: Path, name: str, ending: str | None = None) -> Path:
    """Without an `ending`, it is the one that `name` has, or else a journal's."""
    own = next((each for each in ENDINGS if name.endswith(each)), "")
    if not re.fullmatch(r"\w[\w.-]{0,99}", stem := name.removesuffix(own)):
        message = "A recording's name is up to 100 letters, digits, dots, hyphens and underscores."
        raise TextmcpError(Code.BAD_ARGUMENT, message)
    return root / FOLDER / f"{stem}{ending or own or '.db'}"


def kept_tests(folder: Path) -> list[Path]:
    # Unlike glob, iterdir tells of a folder that it may not read.
    return sorted(file for file in folder.iterdir() if file.suffix.lower() in ENDINGS)


def is_steps(test: Path) -> bool:
    return test.suffix.lower() == ".steps"


def _prune(root: Path, folder: Path) -> None:
    count, total = 1, 0
    apps: set[str] = set()  # opening every journal would delay each start
    for path in sorted(folder.iterdir(), reverse=True):
        named = _AUTOMATIC_NAME.fullmatch(path.name)
        if named and (named["app"] in apps or _is_of(named["app"], path, root)):
            apps.add(named["app"])
            count, total = count + 1, total + path.stat().st_size
            is_spare = count > KEPT_SESSIONS or total > KEPT_BYTES
            if is_spare and _is_of(named["app"], path, root) and not _has_recent_log(path):
                discard(path)


def _is_of(app: str, path: Path, root: Path) -> bool:
    """Whether that app is inside. If not, a person has given the file its name."""
    with suppress(OSError, TextmcpError):
        if not path.stat().st_size:  # its session was killed as it began
            return True
        with Journal(path) as journal:
            return app == app_name(journal.launch.get("command", ()), root)
    return False


def _has_recent_log(journal: Path) -> bool:
    """Its session may be running, on a system where no lock says so."""
    log = Path(f"{journal}-wal")
    return log.exists() and time.time() - log.stat().st_mtime < _RECENT
