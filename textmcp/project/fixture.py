"""This module reads and unpacks a fixture: a folder of files that the app starts in.

A journal can store those files, so that a replay starts with the same ones.
"""

import os
import stat
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.stored_file import StoredFile

MAX_BYTES = 10 * 2**20
MAX_FILES = 2000
MODIFIED = 946_728_000  # Every file is dated 1 January 2000, so that listings never vary.


def read_fixture_or_error(folder: Path) -> list[StoredFile] | TextmcpError:
    """Return the files that `folder` holds now, or the error that says why they can't be stored."""
    try:
        return read_fixture(folder)
    except TextmcpError as error:
        return error


def read_fixture(folder: Path) -> list[StoredFile]:
    """Return every file, subfolder and link in `folder`, with its content, for a journal to store.

    Raise an error if they are too many or too large, or if a link leads out of `folder`.
    """
    if not folder.is_dir():
        raise TextmcpError(Code.BAD_CONFIG, f"The fixture {folder} is not a directory.")
    files: list[StoredFile] = []
    size = 0
    try:
        for path in folder.rglob("*"):
            info = path.lstat()
            size += info.st_size * stat.S_ISREG(info.st_mode)
            _check_limits(len(files) + 1, size)
            name = path.relative_to(folder).as_posix()
            if path.is_symlink():
                _check_inside(path, folder)
                target = os.path.relpath(path.resolve(), path.parent.resolve())
                files.append(StoredFile(name, info.st_mode, os.fsencode(target)))
            elif path.is_dir():
                files.append(StoredFile(name, info.st_mode, b""))
            elif path.is_file():
                files.append(StoredFile(name, info.st_mode, path.read_bytes()))
    except (OSError, RuntimeError) as error:
        raise TextmcpError(Code.BAD_CONFIG, f"Cannot read the fixture: {error}.") from error
    return sorted(files)


def within_limits(files: Iterable[StoredFile]) -> list[StoredFile]:
    """Return `files` as a list. Raise an error as soon as they are too many or too large for a
    fixture, the folder of files that an app starts in.
    """
    kept, size = [], 0
    for file in files:
        kept.append(file)
        size += len(file.data)
        _check_limits(len(kept), size)
    return kept


def unpack(files: Iterable[StoredFile], folder: Path) -> None:
    """Write the stored `files` that an app starts with into the new, empty `folder`.

    Raise an error if a path or a link among them leads outside `folder`.
    """
    # Links come last, so no file is written through one.
    ordered = sorted(files, key=lambda file: (stat.S_ISLNK(file.mode), file.path))
    try:
        for name, mode, data in ordered:
            if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
                raise ValueError(f"{name!r} lies outside it")
            path = folder / name
            _check_inside(path, folder)
            path.parent.mkdir(parents=True, exist_ok=True)
            if stat.S_ISDIR(mode):
                path.mkdir(exist_ok=True)
            elif stat.S_ISLNK(mode):
                path.symlink_to(os.fsdecode(data))
            else:
                path.write_bytes(data)
                path.chmod(mode & 0o777)
        for path in (folder, *(folder / file.path for file in ordered)):
            _check_inside(path, folder)
            os.utime(path, (MODIFIED, MODIFIED), follow_symlinks=False)
    except (OSError, RuntimeError, ValueError) as error:
        raise TextmcpError(Code.BAD_FILE, f"Cannot unpack the fixture: {error}.") from error


def _check_inside(path: Path, folder: Path) -> None:
    if not path.resolve().is_relative_to(folder.resolve()):
        raise OSError(f"{path.relative_to(folder)} links outside it")


def _check_limits(count: int, size: int) -> None:
    if count > MAX_FILES or size > MAX_BYTES:
        message = f"A fixture holds at most {MAX_FILES} files and {MAX_BYTES >> 20} MiB."
        raise TextmcpError(Code.OVER_LIMIT, f"{message} Use a smaller folder.")
