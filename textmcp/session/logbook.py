"""This module gathers log entries from the app, its log files and its background services."""

import os
import re
import sys
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from textmcp.analysis.crash import add_error
from textmcp.core.formatting import shortened
from textmcp.journal.events import RELOAD_MARK, Kind
from textmcp.journal.value_checks import CONTROLS
from textmcp.project.launch import Launch
from textmcp.session.recorder import Recorder

LEVELS = ("debug", "info", "warning", "error")
MAX_ENTRIES = 2000
MAX_MESSAGE_CHARS = 8000
READ_LIMIT = 256 * 1024
TAIL_BYTES = 4096

_LEVEL_WORD = re.compile(
    r"\b(?:(?P<error>ERROR|CRITICAL|FATAL|PANIC|Traceback)|(?P<warning>WARN(?:ING)?)"
    r"|(?P<debug>DEBUG|TRACE)|(?P<info>INFO))\b"
)
_NAMED_LEVEL = re.compile(r"""(?:^|\[|level["']?[=:] ?["']?)([a-z]+)[\]:"' ]""", re.IGNORECASE)
# An entry is a line, with those indented below it. A Python traceback takes its last line too.
_ENTRY = re.compile(r"^Traceback.*(?:\n[ \t].*)+(?:\n.+)?|^.+(?:\n[ \t].*)*", re.MULTILINE)


class Entry(NamedTuple):
    seq: int
    at: float
    level: str
    source: str
    message: str

    def __str__(self) -> str:
        message = self.message.replace("\n", "\n    ")
        return f"#{self.seq} +{self.at:.0f}ms {self.level} [{self.source}]: {message}"


class LogSource(Protocol):
    """A `LogSource` is a log file or a background service's output, polled for new lines."""

    name: str

    def read(self) -> str:
        """Return the whole lines that have been written since the last read."""


class Logbook:
    """A logbook keeps the latest log entries of a session, and journals each one."""

    def __init__(self, recorder: Recorder, *, verbose: bool = False) -> None:
        self._recorder = recorder
        self._verbose = verbose
        self._entries: deque[Entry] = deque(maxlen=MAX_ENTRIES)
        self._new_errors: list[str] = []
        self._inboxes = [self._new_errors]
        self._sources: list[LogSource] = []
        self._seq = self._reload_seq = 0

    @property
    def entries(self) -> Sequence[Entry]:
        return self._entries

    @property
    def since_reload(self) -> list[Entry]:
        """Return the entries from the last reload on."""
        return [entry for entry in self._entries if entry.seq >= self._reload_seq]

    @property
    def new_errors(self) -> tuple[str, ...]:
        """Return the logged errors that have not yet been reported in a reply to a tool call."""
        return tuple(self._new_errors)

    @property
    def has_sources(self) -> bool:
        """Tell whether there are log files or services, which must be read from time to time."""
        return bool(self._sources)

    def mark_errors_seen(self) -> None:
        self._new_errors.clear()

    def clear(self) -> None:
        """Forget the entries so far. The journal keeps them."""
        self._entries.clear()
        self.mark_errors_seen()

    def add(self, level: str, source: str, message: str) -> None:
        # The message is redacted before it is cut, since half a secret would not be recognised.
        stored = within_entry_limit(self._recorder.secrets.redact(message))
        level = level if level in LEVELS else "info"
        self._seq += 1
        entry = Entry(self._seq, self._recorder.now, level, source, within_entry_limit(message))
        self._entries.append(entry)
        self._recorder.add(Kind.LOG, {"level": level, "source": source, "message": stored})
        if level == "error":
            for errors in self._inboxes:
                add_error(errors, source, stored)
        if self._verbose:
            for line in str(entry._replace(message=stored)).split("\n"):
                print(CONTROLS.sub(" ", line), file=sys.stderr, flush=True)

    def inbox(self) -> list[str]:
        """Return a new list, to which each error that is logged from now on is added.

        The caller removes the errors that it has dealt with.
        """
        errors: list[str] = []
        self._inboxes.append(errors)
        return errors

    def follow(self, launch: Launch, services: Iterable[LogSource]) -> None:
        """Collect entries from `services` and from the log files that `launch` names, from now on.

        Call this before each start of the app.
        """
        self.read_files()
        files = (LogFile(n, launch.cwd() / launch.expand(n)) for n in launch.config.log_files)
        self._sources = [*services, *files]
        self.read_files()

    def read_files(self) -> None:
        for source in self._sources:
            for message in _ENTRY.findall(source.read()):
                self.add(_level_of(message), source.name, message)

    def mark_reload(self, *, fresh: bool, profile: str | None) -> None:
        """Log a divider line for a restart of the app, and forget earlier unreported errors."""
        self.read_files()
        for errors in self._inboxes:
            errors.clear()
        mark = RELOAD_MARK
        if profile:
            mark += f", profile {profile}"
        elif fresh:
            mark += ", fresh"
        self.add("info", "textmcp", f"{mark} ──")
        self._reload_seq = self._seq


class LogFile:
    """A `LogFile` reads the lines that are added to a file from now on, as `tail -F` does."""

    def __init__(self, name: str, path: Path) -> None:
        self.name = name
        self._path = path
        self._inode = self._offset = 0
        self._tail = b""  # If these bytes before the offset change, the file was rewritten.
        self._found: os.stat_result | None = None  # This is kept until the file first changes.
        with suppress(OSError):
            if path.is_file():
                with path.open("rb") as file:
                    self._found = info = os.fstat(file.fileno())
                    self._inode, self._offset = info.st_ino, info.st_size
                    start = file.seek(max(self._offset - TAIL_BYTES, 0))
                    self._tail = file.read(self._offset - start)

    def read(self) -> str:
        try:
            if not self._path.is_file():
                return ""
            with self._path.open("rb") as file:
                info = os.fstat(file.fileno())
                tail = os.pread(file.fileno(), len(self._tail), self._offset - len(self._tail))
                is_another = info.st_ino != self._inode or info.st_size < self._offset
                if self._is_repeated(info) or is_another or tail != self._tail:
                    self._inode, self._offset, self._tail = info.st_ino, 0, b""
                skipped = max(info.st_size - self._offset - READ_LIMIT, 0)
                self._offset = file.seek(self._offset + skipped)
                data = file.read(READ_LIMIT)
        except OSError:
            return ""
        gap = ""
        if skipped:
            self._tail = b""
            gap = f"WARNING: {skipped} bytes were written too quickly to be read.\n\n"
        lines = data[: data.rfind(b"\n") + 1]
        self._offset += len(lines)
        self._tail = (self._tail + lines)[-TAIL_BYTES:]
        return gap + lines.decode("utf-8-sig", "replace").replace("\r\n", "\n")

    def _is_repeated(self, info: os.stat_result) -> bool:
        """Tell whether the file has just changed for the first time, yet has its original size.

        That means it was rewritten: an app that empties its log as it starts may write exactly what
        it wrote last time.
        """
        if not self._found or info.st_mtime_ns == self._found.st_mtime_ns:
            return False
        found, self._found = self._found, None
        return info.st_size == found.st_size


def _level_of(message: str) -> str:
    head = message[:200]
    named = " ".join(_NAMED_LEVEL.findall(head)).upper()
    found = _LEVEL_WORD.search(head) or _LEVEL_WORD.search(named)
    return (found and found.lastgroup) or "info"


def within_entry_limit(message: str) -> str:
    return shortened(message.rstrip(), MAX_MESSAGE_CHARS)
