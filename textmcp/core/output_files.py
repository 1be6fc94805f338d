"""Every file that textmcp makes for its user is written through this module.

- A file is written whole or not at all, and takes the place only of what its writer allows.
- A journal is up to three files, since SQLite finds its side files by name. They go together, so
  that no journal is ever read through another's log.
- The journal of a running session is never replaced. Nor is it opened a second time in that
  session's process: closing any descriptor of a file drops all the process's POSIX locks on it.
"""

import os
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import Literal

from textmcp.core import descriptor_locks
from textmcp.core.errors import Code, TextmcpError
from textmcp.core.output_signatures import Signature
from textmcp.core.scratch_folders import ScratchFolder

SQLITE_MAGIC, ZIP_MAGIC, GZIP_MAGIC = b"SQLite format 3\0", b"PK\3\4", b"\x1f\x8b"
ROLLBACK_MAGIC = bytes.fromhex("d9d505f920a163d7")
JOURNAL_MAGICS = (SQLITE_MAGIC, ZIP_MAGIC, GZIP_MAGIC)
SIDE_ENDINGS = ("-wal", "-shm", "-journal")
RECORDING_ENDINGS = (".db", ".steps", *(f".db{ending}" for ending in SIDE_ENDINGS))
# SQLite's readers lock the bytes from the first of these up to the second, which it never uses.
FIRST_READER_BYTE, RUNNING_BYTE = 2**30 + 2, 2**30 + 512
HELD_BYTES = range(FIRST_READER_BYTE, RUNNING_BYTE + 1)

IsEarlierOutput = Callable[[Path], bool]
Over = Literal["nothing", "anything", "itself"] | IsEarlierOutput
Identity = tuple[int, int] | None  # It is a file's device and inode, or None for no file.


class ForeignFileError(TextmcpError):
    """A `ForeignFileError` refuses to overwrite a file that is not an earlier output of the
    same kind.
    """


@contextmanager
def writing(target: Path, over: Over) -> Iterator[Path]:
    """Yield a temporary path to write to, and move that file to `target` if the block succeeds.

    `over` says what may be there already:
    - "nothing". Of several writers at once, one succeeds.
    - A function, such as a `Signature`: an earlier output that it accepts, or an empty file.
    - "itself": the file that is being edited.
    - "anything", because the user asked to overwrite. A link is replaced, and not followed.

    An earlier output or an edited file keeps its mode, and a link to it stays a link.
    """
    check_target(target, over)
    is_renewed = over not in ("nothing", "anything")
    place = Path(os.path.realpath(target)) if is_renewed else target
    with _explained(target):
        place.parent.mkdir(parents=True, exist_ok=True)
        with ScratchFolder(place.parent, hidden=True) as folder:
            draft = folder / target.name
            yield draft
            with draft.open("r+b") as file:
                magic = file.read(len(SQLITE_MAGIC))
                os.fsync(file.fileno())
            check_target(target, over)
            # A new copy of a journal stays private, whatever the mode of the file that it replaces.
            is_private = callable(over) and magic.startswith(JOURNAL_MAGICS)
            if is_renewed and not is_private and place.exists():
                shutil.copymode(place, draft)
            if over == "nothing":
                create_private_file(place)
            if magic == SQLITE_MAGIC:
                remove_side_files(place)
            draft.replace(place)


def check_target(target: Path, over: Over) -> None:
    """Raise an error now if `writing(target, over)` would refuse, before time is spent on the
    output.
    """
    with _explained(target):
        try:
            status = target.stat()
        except FileNotFoundError:
            status = None
        if over == "nothing":
            _check_name_is_free(target)
        if isinstance(over, Signature) and target.name.lower().endswith(RECORDING_ENDINGS):
            raise _refusal(target, "names a journal or a test, not an output. Name another file")
        if status is None:
            return
        if not stat.S_ISREG(status.st_mode):
            raise _refusal(target, "is not a file. Name a new file")
        if is_running(target):
            raise _refusal(target, "is the journal of a running session. Name another file")
        if callable(over) and status.st_size and not over(target):
            message = f"{target} exists, and is not an earlier output of this kind."
            raise ForeignFileError(Code.CANNOT_WRITE, f"{message} Name another file, or remove it.")


def is_executable(path: str | Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)  # noqa: PTH113 (Path.is_file raises on some names)


def remove_output(target: Path, signature: Signature) -> None:
    """Remove `target` if `signature` shows that textmcp wrote it. If removal fails, empty the
    file.
    """
    try:
        if not target.is_file() or is_running(target) or not signature(target):
            return
    except OSError:
        return  # Nothing shows it to be ours, and `check_target` will say what is wrong.
    try:
        target.resolve().unlink(missing_ok=True)
    except OSError:
        os.truncate(target, 0)


def may_be_journal(path: Path) -> bool:
    with _explained(path):
        return path.is_file() and file_header(path).startswith(JOURNAL_MAGICS)


def discard_journal(journal: Path) -> None:
    """Remove a journal that is no longer wanted, if there is one and it is not in use."""
    with suppress(OSError):
        if not is_running(journal):
            journal.unlink()
            remove_side_files(journal)


def file_header(path: Path) -> bytes:
    """Return a file's first 100 bytes.

    A journal that this process is writing is read through a descriptor that stays open, since
    closing another one would drop SQLite's locks on it.
    """
    if hold := _holds.get(_identity(path)):
        return os.pread(hold.descriptor, 100, 0)
    with path.open("rb") as file:
        return file.read(100)


def is_running(journal: Path) -> bool:
    """Tell whether a session is writing a journal. Windows can't tell for another process."""
    if _identity(journal) in _holds:
        return True
    with suppress(OSError), journal.open("rb") as file:
        return descriptor_locks.is_locked(file.fileno(), RUNNING_BYTE)
    return False


def create_private_file(path: Path) -> None:
    """Create an empty file that only its owner can read. It is an error if the name is taken."""
    _check_name_is_free(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except FileExistsError:
        raise _taken(path) from None


def _check_name_is_free(path: Path) -> None:
    if os.path.lexists(path):
        raise _taken(path)
    if _is_foreign_side_file(side := Path(f"{path}-journal")):
        reason = f"would be lost, as SQLite takes it for a part of {path.name}"
        raise _refusal(side, f"{reason}. Choose another name")


def free_name(path: Path) -> Path:
    """Return `path`, or else the first of NAME-2, NAME-3 and so on that is not taken."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(name for name in chain([path], numbered) if not os.path.lexists(name))


class JournalHold:
    """A `JournalHold` lets a journal's writer notice if the files are removed or replaced under it.

    It also holds a read lock that is tied to one descriptor. Unlike SQLite's locks, that
    survives when another descriptor is closed, as when a test copies its own session's journal.
    Without a lock, the next `sqlite3` to end would think itself the last user, and remove the
    write-ahead log.
    """

    def __init__(self, journal: Path) -> None:
        self.path = Path(os.path.realpath(journal))
        self.descriptor = os.open(self.path, os.O_RDONLY)
        self._identity = _identity(self.path)
        sides = _side_files(self.path)
        self._sides = {side: identity for side in sides if (identity := _identity(side))}
        descriptor_locks.lock_for_reading(self.descriptor, HELD_BYTES)
        _holds[self._identity] = self

    @property
    def is_in_place(self) -> bool:
        return _identity(self.path) == self._identity

    @property
    def is_intact(self) -> bool:
        return self.is_in_place and all(_identity(s) == ours for s, ours in self._sides.items())

    def remove_side_files(self) -> None:
        """Remove the journal's SQLite side files, such as NAME-wal, unless they have been replaced.

        Otherwise SQLite would read them as part of another journal with the same name.
        """
        for side, ours in self._sides.items():
            if _identity(side) == ours:
                side.unlink(missing_ok=True)

    def release(self) -> None:
        if _holds.get(self._identity) is self:
            del _holds[self._identity]
            # Closing is not enough, if a forked child shares the descriptor.
            descriptor_locks.unlock(self.descriptor, HELD_BYTES)
            os.close(self.descriptor)


_holds: dict[Identity, JournalHold] = {}  # These are all the holds of this process.


def _identity(path: Path) -> Identity:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _side_files(journal: Path) -> list[Path]:
    return [Path(f"{journal}{ending}") for ending in SIDE_ENDINGS]


def remove_side_files(journal: Path) -> None:
    for side in filter(os.path.lexists, _side_files(journal)):
        if not _is_foreign_side_file(side):
            side.unlink(missing_ok=True)


def _is_foreign_side_file(side: Path) -> bool:
    """Tell whether a file is named like SQLite's side file by chance, as `travel-journal` is."""
    if not (side.name.endswith("-journal") and side.is_file()):
        return False
    # SQLite leaves the start of a rollback journal as zeros until it has synced the rest.
    return file_header(side)[: len(ROLLBACK_MAGIC)].strip(b"\0") not in (b"", ROLLBACK_MAGIC)


@contextmanager
def _explained(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise TextmcpError(Code.CANNOT_WRITE, f"Cannot write {target}: {reason}.") from error


def _taken(target: Path) -> TextmcpError:
    return _refusal(target, "exists, and is never overwritten unasked. Name a new file")


def _refusal(target: Path, reason: str) -> TextmcpError:
    return TextmcpError(Code.CANNOT_WRITE, f"{target} {reason}.")
