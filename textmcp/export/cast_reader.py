"""Reading an asciicast, version 2 or 3, a line at a time.

Version 2 gives each event's time since the start, and version 3 since the event before. A last line
that was cut off, as by a recorder that was killed, is skipped with a note. Any other line that
cannot be read is an error, since the screens after it would be wrong.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple, TextIO

from textmcp.errors import Code, TextmcpError
from textmcp.journal.values import MAX_MILLISECONDS, MAX_VALUE_BYTES
from textmcp.render.words import one_line, quoted
from textmcp.terminal.frame import MAX_COLS, MAX_ROWS

NOT_UTF_8 = re.compile("[\udc80-\udcff]")
SIZE = re.compile("([0-9]{1,9})x([0-9]{1,9})")
EXIT_STATUS = re.compile("-?[0-9]{1,9}")
HEADER_HINT = ". An asciicast of version 2 or 3 begins with its whole header on one line"


class Output(NamedTuple):
    text: str


class Size(NamedTuple):
    cols: int
    rows: int


class Marker(NamedTuple):
    label: str


class Exit(NamedTuple):
    status: int


Happening = Output | Size | Marker | Exit


class Cast:
    """An asciicast in a file opened with `errors="surrogateescape"`. Iterate over it once."""

    def __init__(self, file: TextIO, name: str) -> None:
        self.name = name
        self.notes: list[str] = []
        self._line_number = 0
        self._values = self._read(file)
        header = next(self._values, None)
        if not isinstance(header, dict) or "version" not in header:
            message = f"{name} is not an asciicast: it does not begin with a header line."
            raise TextmcpError(Code.BAD_FILE, message)
        self.version = header["version"]
        if self.version not in (2, 3):
            raise self._fault(f"this is version {_shown(self.version)}; 2 and 3 can be imported")
        if self.version == 2:
            self.size = self._size(header.get("width"), header.get("height"))
        elif isinstance(term := header.get("term"), dict):
            self.size = self._size(term.get("cols"), term.get("rows"))
        else:
            raise self._fault("the header has no term, which gives the size")
        self.timestamp: Any = header.get("timestamp")

    def __iter__(self) -> Iterator[tuple[float, Happening]]:
        """Each event that has a bearing on the screen, with its time in milliseconds."""
        clock = 0.0
        for event in self._values:
            if not isinstance(event, list) or len(event) != 3:
                raise self._fault("an event is a list of a time, a code and data")
            seconds, code, data = event
            if type(seconds) not in (int, float) or not 0 <= seconds * 1000 <= MAX_MILLISECONDS:
                raise self._fault(f"{_shown(seconds)} is not a time in seconds")
            clock = max(clock, seconds * 1000) if self.version == 2 else clock + seconds * 1000
            if clock > MAX_MILLISECONDS:
                raise self._fault("the recording is longer than a journal can be")
            if happening := self._happening(code, data):
                yield clock, happening

    def _happening(self, code: object, data: object) -> Happening | None:
        """None for unknown codes, and for input, which may hold a password."""
        if code == "x":
            if not EXIT_STATUS.fullmatch(str(data)):
                raise self._fault(f"{_shown(data)} is not an exit status")
            return Exit(int(str(data)))
        if code not in ("o", "m", "r"):
            return None
        if not isinstance(data, str):
            raise self._fault(f"the data of an event is text, not {_shown(data)}")
        if code != "r":
            return Output(data) if code == "o" else Marker(data)
        if size := SIZE.fullmatch(data):
            return self._size(int(size[1]), int(size[2]))
        raise self._fault(f"{_shown(data)} is not a size such as 80x24")

    def _size(self, cols: Any, rows: Any) -> Size:
        if type(cols) is type(rows) is int and 2 <= cols <= MAX_COLS and 1 <= rows <= MAX_ROWS:
            return Size(cols, rows)
        limits = f"2 to {MAX_COLS} columns and 1 to {MAX_ROWS} rows"
        raise self._fault(f"the size is {_shown(cols)}×{_shown(rows)}, and must be {limits}")

    def _read(self, file: TextIO) -> Iterator[object]:
        lines, is_header = self._lines(file), True
        for line in lines:
            try:
                value = _parse(line)
            except ValueError as error:
                fault = self._fault(f"{error}{HEADER_HINT if is_header else ''}")
                number = self._line_number
                if is_header or not _is_cut_off(line) or next(lines, None):
                    raise fault from None
                self.notes.append(f"Line {number}, the last, is cut off and was skipped.")
                return
            yield value
            is_header = False

    def _lines(self, file: TextIO) -> Iterator[str]:
        while line := file.readline(MAX_VALUE_BYTES + 1):
            self._line_number += 1
            if len(line) > MAX_VALUE_BYTES:
                raise self._fault(f"a line may have up to {MAX_VALUE_BYTES:,} characters")
            if (line := line.strip()) and not line.startswith("#"):
                yield line

    def _fault(self, reason: str) -> TextmcpError:
        return TextmcpError(Code.BAD_FILE, f"{self.name}, line {self._line_number}: {reason}.")


def _parse(line: str) -> object:
    if NOT_UTF_8.search(line):
        raise ValueError("this is not UTF-8 text")
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"this is not JSON (at column {error.colno})") from None
    except RecursionError:
        raise ValueError("this is nested too deeply") from None


def _is_cut_off(line: str) -> bool:
    """Whether this is the beginning of an event, and not a whole one that is wrong."""
    for ending in ("]", "0]", '"]', '\\"]', '0000"]'):  # after a value, in a number, in a string
        with suppress(RecursionError, ValueError):
            return isinstance(json.loads(line + ending), list)
    return False


def _shown(value: object) -> str:
    return one_line(quoted(value), 40)
