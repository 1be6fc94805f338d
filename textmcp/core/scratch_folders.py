"""A scratch folder is a throw-away folder that is removed even if its process is killed.

Beside each folder lies a lock file, which its owner keeps locked with `flock`. The kernel drops
that lock when the owner and its forked children have ended, however they end. Whoever next makes a
folder in the same place removes each one whose lock is free.

The lock file is made before its folder and removed after it. So a folder without one is not ours,
whatever it is called, and is never touched. No process id or age is trusted, since neither means
anything in another container. Windows has no `flock`, so there only the owner removes a folder.
"""

import os
import re
import shutil
import stat
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# This matches any such folder's path, on any machine.
SCRATCH_FOLDER = r"(?:(?:/[\w.+-]+)*/)?textmcp-[a-z0-9_]{8}\b"
# This matches a name of any chosen length. One too short for "textmcp" begins with "_".
SIZED_NAME = r"(?:textmcp-[0-9a-f]{8}_*|_[0-9a-f]{3,14})"
SHORTEST_NAME, USUAL_NAME, LONGEST_NAME = 4, 16, 240
LOCK_ENDING = ".scratch-lock"
LOCK_NAME = re.compile(rf"\.?{SIZED_NAME}{re.escape(LOCK_ENDING)}")
# A place with more entries than this is slow to list, so a process searches it only once.
MANY_ENTRIES = 1000
_crowded_places: set[Path] = set()
# A socket's path must fit in 104 bytes on macOS, whose temporary folder alone takes 56 of them.
LONGEST_PLACE_FOR_SOCKETS = 32


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a new, empty folder that only this user can enter, and remove it afterwards."""
    with ScratchFolder(Path(tempfile.gettempdir())) as folder:
        yield folder


def place_for_sockets() -> Path:
    """Return the temporary folder, or /tmp if that would leave a socket's path too little room."""
    usual = Path(tempfile.gettempdir()).resolve()
    is_long = len(os.fsencode(usual)) > LONGEST_PLACE_FOR_SOCKETS
    return Path("/tmp") if is_long and os.access("/tmp", os.W_OK) else usual


class ScratchFolder:
    """A `ScratchFolder` is a temporary folder in `place`, which a `with` block removes at its
    end.
    """

    def __init__(self, place: Path, *, hidden: bool = False, name_length: int = USUAL_NAME) -> None:
        place = place.resolve()
        _remove_abandoned(place)
        self.path, lock = _make_folder(place, "." * hidden, name_length)
        # This also runs if the object is dropped, or is still in use when Python exits.
        self.remove = weakref.finalize(self, _release, self.path, lock, os.getpid())

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self.remove()


def _random_name(length: int) -> str:
    digits = os.urandom(8).hex()
    return (
        f"_{digits}"[:length] if length < USUAL_NAME else f"textmcp-{digits[:8]}".ljust(length, "_")
    )


def _make_folder(place: Path, prefix: str, length: int) -> tuple[Path, int | None]:
    """Return a new folder, and the descriptor that holds its lock."""
    while True:
        folder, lock = place / (prefix + _random_name(length)), None
        # Try another name if this one is taken, or if another process got to the new lock first.
        with suppress(FileExistsError, BlockingIOError):
            if sys.platform != "win32":
                lock = os.open(_lock_file(folder), os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
            try:
                if lock is not None:
                    _lock_new_file(lock, _lock_file(folder))
                folder.mkdir(0o700)
            except BaseException:
                if lock is not None:
                    os.close(lock)
                    _lock_file(folder).unlink(missing_ok=True)
                raise
            return folder, lock


def _lock_new_file(descriptor: int, path: Path) -> None:
    try:
        _lock(descriptor, path)
    except BlockingIOError:
        raise
    except OSError:
        # This file system has no locks. Without its lock file, nobody else touches the folder.
        path.unlink()


def _lock(descriptor: int, path: Path) -> None:
    """Take an exclusive lock on the open lock file at `path`, without waiting.

    Raise BlockingIOError if another process holds the lock, or has removed the file.
    """
    import fcntl

    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    if not os.path.lexists(path):
        raise BlockingIOError


def _lock_file(folder: Path) -> Path:
    return folder.with_name(folder.name + LOCK_ENDING)


def _release(folder: Path, lock: int | None, owner: int) -> None:
    if os.getpid() == owner:  # A forked child leaves the folder to its parent.
        _remove(folder)
        if lock is not None:
            os.close(lock)


def _remove_abandoned(place: Path) -> None:
    """Remove this user's scratch folders in `place` that were left by processes that have ended."""
    if sys.platform == "win32" or place in _crowded_places:
        return
    try:
        names = os.listdir(place)  # noqa: PTH208 (a Path for each name would be slow)
    except OSError:
        return
    if len(names) > MANY_ENTRIES:
        _crowded_places.add(place)
    for name in filter(LOCK_NAME.fullmatch, names):
        lock_file, folder = place / name, place / name.removesuffix(LOCK_ENDING)
        with suppress(OSError):  # Most often, its owner is still running.
            status = lock_file.lstat()
            if stat.S_ISREG(status.st_mode) and status.st_uid == os.geteuid():
                with lock_file.open("r+b") as file:
                    _lock(file.fileno(), lock_file)
                    if not os.path.lexists(folder) or folder.lstat().st_uid == status.st_uid:
                        _remove(folder)


def _remove(folder: Path) -> None:
    """Remove a folder and then its lock file.

    If the folder can't be removed, the lock file is kept, so that a later process tries again.
    """
    with suppress(OSError, RecursionError):
        if folder.is_symlink() or not folder.is_dir():  # The app may have removed or replaced it.
            folder.unlink(missing_ok=True)
        else:
            try:
                shutil.rmtree(folder)
            except OSError:
                _allow_removal(folder)
                shutil.rmtree(folder, ignore_errors=True)
        if not os.path.lexists(folder):
            _lock_file(folder).unlink()


def _allow_removal(folder: Path) -> None:
    """Make a tree's folders writable. Files are left alone, as they may be hard links."""
    with suppress(OSError):
        if stat.S_ISDIR(folder.lstat().st_mode):
            folder.chmod(0o700)
            for child in folder.iterdir():
                _allow_removal(child)
