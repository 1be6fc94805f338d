"""This module reads and writes a journal inside a .zip or .gz, as issue trackers
refuse a bare .db.
"""

import gzip
import os
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.output_files import (
    GZIP_MAGIC,
    SIDE_ENDINGS,
    SQLITE_MAGIC,
    ZIP_MAGIC,
    file_header,
    writing,
)
from textmcp.core.scratch_folders import scratch_folder

MAX_UNPACKED_BYTES = 256 * 2**20
CHUNK_BYTES = 2**20
# zipfile unpacks the other methods without a bound on memory.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def unpack(archive: Path, target: Path) -> None:
    """Extract the journal from the .zip or .gz file `archive`, and write it to the path `target`.

    File names inside the archive are never used as paths, so it cannot write anywhere else.
    """
    try:
        if file_header(archive).startswith(GZIP_MAGIC):
            with gzip.open(archive) as file:
                if not file.peek(len(SQLITE_MAGIC)).startswith(SQLITE_MAGIC):
                    raise _refusal(archive, "holds no journal")
                _copy(archive, file, target)
            return
        with zipfile.ZipFile(archive) as entries:
            name = _journal_name(archive, entries)
            _extract(archive, entries, name, target)
            if f"{name}-wal" in entries.namelist():  # A killed session leaves this log.
                _extract(archive, entries, f"{name}-wal", Path(f"{target}-wal"))
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, ValueError) as error:
        raise _refusal(archive, f"is damaged: {str(error) or 'its end is cut off'}") from error
    except NotImplementedError as error:
        raise _refusal(archive, f"cannot be unpacked: {error}") from error


@contextmanager
def archiving(target: Path) -> Iterator[Path]:
    """Yield a path at which the caller writes a journal that is to end up as the file `target`.

    If `target` ends in .zip or .gz, the path is temporary, and the journal is compressed into
    `target` after the block. Otherwise the path is `target` itself.
    """
    ending = target.suffix.lower()
    if ending not in (".zip", ".gz"):
        yield target
        return
    with _scratch_path(f"{target.stem.removesuffix('.db')}.db") as journal:
        yield journal
        target.touch(0o600)
        if ending == ".gz":
            _gzip(journal, target)
        else:
            _zip(journal, journal.name, target)


@contextmanager
def revising(path: Path) -> Iterator[Path]:
    """Yield a temporary path at which to write a journal, which then replaces the file at `path`.

    If the old file is a .zip or .gz, the new journal is compressed in the same way.
    """
    with writing(path, over="itself") as draft:
        magic = file_header(path)
        if not magic.startswith((ZIP_MAGIC, GZIP_MAGIC)):
            yield draft
            return
        with _scratch_path("journal.db") as journal:
            yield journal
            if magic.startswith(GZIP_MAGIC):
                _gzip(journal, draft)
            else:
                _rezip(journal, path, draft)


def holds_other_files(archive: Path) -> bool:
    """Tell whether `archive` is a zip with other files beside its journal.

    Writing the zip again from the journal alone would lose those files.
    """
    if not file_header(archive).startswith(ZIP_MAGIC):
        return False
    with zipfile.ZipFile(archive) as entries:
        name = _journal_name(archive, entries)
        return bool(set(_files_in(entries)) - {name + ending for ending in ("", *SIDE_ENDINGS)})


@contextmanager
def _scratch_path(name: str) -> Iterator[Path]:
    with scratch_folder() as folder:
        yield folder / name


def _gzip(journal: Path, target: Path) -> None:
    with journal.open("rb") as source, gzip.open(target, "wb", compresslevel=6) as file:
        shutil.copyfileobj(source, file)


def _zip(journal: Path, name: str, target: Path) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as entries:
        entries.write(journal, os.fsencode(name).decode(errors="replace"))


def _rezip(journal: Path, archive: Path, target: Path) -> None:
    if holds_other_files(archive):
        message = f"{archive} holds other files beside its journal. Unpack it first."
        raise TextmcpError(Code.CANNOT_WRITE, message)
    with zipfile.ZipFile(archive) as entries:
        name = _journal_name(archive, entries)
    _zip(journal, name, target)


def _files_in(entries: zipfile.ZipFile) -> list[str]:
    """Return the names of a zip's files, without folders and the `._NAME` files of macOS."""
    names = (name for name in entries.namelist() if not name.endswith("/"))
    return [name for name in names if not PurePosixPath(name).name.startswith("._")]


def _journal_name(archive: Path, entries: zipfile.ZipFile) -> str:
    """Return the name of the journal in a zip: the zip's only file, or else its only .db file."""
    files = _files_in(entries)
    names = files if len(files) == 1 else [name for name in files if name.lower().endswith(".db")]
    if len(names) > 1:
        listed = ", ".join(ascii(name[:100]) for name in names[:3])
        raise _refusal(archive, f"holds {len(names)} journals ({listed}). Unpack the one you mean")
    if not names:
        raise _refusal(archive, "holds no journal")
    return names[0]


def _extract(archive: Path, entries: zipfile.ZipFile, name: str, target: Path) -> None:
    entry = entries.getinfo(name)
    if entry.flag_bits & 1 or entry.compress_type not in METHODS:
        raise _refusal(archive, "is encrypted, or packed by a rare method. Unpack it first")
    if entry.file_size > MAX_UNPACKED_BYTES:
        raise _too_large(archive)
    with entries.open(entry) as file:
        _copy(archive, file, target)


def _copy(archive: Path, source: IO[bytes] | gzip.GzipFile, target: Path) -> None:
    with target.open("wb") as file:
        while chunk := source.read(CHUNK_BYTES):
            if file.tell() + len(chunk) > MAX_UNPACKED_BYTES:
                raise _too_large(archive)
            file.write(chunk)


def _too_large(archive: Path) -> TextmcpError:
    limit = MAX_UNPACKED_BYTES // 2**20
    return _refusal(archive, f"unpacks to more than the limit of {limit} MiB")


def _refusal(archive: Path, reason: str) -> TextmcpError:
    return TextmcpError(Code.BAD_FILE, f"{archive} {reason}.")
