"""This module parses an asciicast (an asciinema recording) of version 1, 2 or 3.

Version 1 is one JSON document. Versions 2 and 3 have a header line, and then one event on each
line. Version 2 gives each event's time since the start, and versions 1 and 3 since the event
before. A last line that was cut off, as by a recorder that was killed, is skipped with a note. Any
other line that cannot be read is an error, since the screens after it would be wrong.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple, TextIO

from textmcp.core.errors import Code, TextmcpError
from textmcp.core.formatting import one_line, quoted
from textmcp.core.frame import MAX_COLS, MAX_ROWS
from textmcp.core.json_objects import Json
from textmcp.core.odd_characters import with_odd_character_at
from textmcp.export.session_summary import format_palette, parse_palette, parse_pause
from textmcp.journal.value_checks import MAX_MILLISECONDS, MAX_VALUE_BYTES

NOT_UTF_8 = re.compile("[\udc80-\udcff]")
SIZE = re.compile("([0-9]{1,9})x([0-9]{1,9})")
EXIT_STATUS = re.compile("-?[0-9]{1,9}")
MAX_TITLE_CHARS = 500
MAX_DOCUMENT_CHARS = 2**26


class Output(NamedTuple):
    text: str


class Size(NamedTuple):
    cols: int
    rows: int


class Marker(NamedTuple):
    label: str


class Exit(NamedTuple):
    status: int


CastEvent = Output | Size | Marker | Exit

USUAL_SIZE = Size(80, 24)


class Cast:
    """A `Cast` parses an asciicast file: the header at once, and the events as it is iterated.

    It can be iterated only once. Open the file with `errors="surrogateescape"`.
    """

    def __init__(self, file: TextIO, name: str) -> None:
        self.name = name
        self.notes: list[str] = []
        self._place = ""  # It names what is being read, as in "line 3".
        self._file = file
        self._lines = self._read_lines()
        header = self._read_header()
        if not isinstance(header, dict) or "version" not in header:
            message = f"{name} is not an asciicast: it does not begin with a header line."
            raise TextmcpError(Code.BAD_FILE, message)
        self.version = header["version"]
        if self.version not in (1, 2, 3):
            raise self._fault(f"this is version {_shown(self.version)}; 1 to 3 can be imported")
        if self.version < 3:
            self.size = self._size(header.get("width"), header.get("height"))
        elif isinstance(term := header.get("term"), dict):
            self.size = self._size(term.get("cols"), term.get("rows"))
            header["theme"] = term.get("theme")
        else:
            raise self._fault("the header has no term, which gives the size")
        self.timestamp: Any = header.get("timestamp")
        self.presentation = self._presentation(header)
        self._events = self._stdout(header) if self.version == 1 else self._read_events()

    def __iter__(self) -> Iterator[tuple[float, CastEvent]]:
        """Yield each output, resize, marker and exit, with its time in milliseconds."""
        clock = 0.0
        for event in self._events:
            if not isinstance(event, list) or len(event) != 3:
                raise self._fault("an event is a list of a time, a code and data")
            seconds, code, data = event
            if type(seconds) not in (int, float) or not 0 <= seconds * 1000 <= MAX_MILLISECONDS:
                raise self._fault(f"{_shown(seconds)} is not a time in seconds")
            clock = max(clock, seconds * 1000) if self.version == 2 else clock + seconds * 1000
            if clock > MAX_MILLISECONDS:
                raise self._fault("the recording is longer than a journal can be")
            if cast_event := self._parse_event(code, data):
                yield clock, cast_event

    def _presentation(self, header: Json) -> Json:
        """Return the title, theme and `idle_time_limit` of an asciicast's header,
        where they are valid.

        The result has the keys under which a journal's launch settings store them.
        """
        kept: Json = {}
        if isinstance(title := header.get("title"), str) and title.strip():
            kept["title"] = one_line(title, MAX_TITLE_CHARS)
        if palette := parse_palette(theme := header.get("theme")):
            kept["palette"] = format_palette(palette)
        elif theme is not None:
            self._note("The theme was left out: it needs fg, bg and 8 or 16 colours, as #rrggbb.")
        if parse_pause(limit := header.get("idle_time_limit")):
            kept["idle_time_limit"] = limit
        elif limit is not None:
            self._note("The idle_time_limit was left out: it is not a positive number of seconds.")
        return kept

    def _parse_event(self, code: object, data: object) -> CastEvent | None:
        """Return the output, resize, marker or exit that an asciicast event's code
        and data describe.

        Return None for an unknown code, and for typed input, which may be secret.
        """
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
        given = f"{_shown(cols)}×{_shown(rows)}"
        if cols is None or rows is None:
            raise self._fault(f"the header lacks the {'width' if cols is None else 'height'}")
        if not type(cols) is type(rows) is int:
            raise self._fault(f"the size is {given}, and must be two whole numbers without quotes")
        # A recorder without a terminal writes 0.
        size = Size(cols or USUAL_SIZE.cols, rows or USUAL_SIZE.rows)
        if size != (cols, rows):
            self._note(f"The size is given as {given}. {size.cols}×{size.rows} was used.")
        if not (2 <= size.cols <= MAX_COLS and 1 <= size.rows <= MAX_ROWS):
            limits = f"2 to {MAX_COLS} columns and 1 to {MAX_ROWS} rows"
            raise self._fault(f"the size is {given}, and must be {limits}")
        return size

    def _read_header(self) -> object:
        if (line := next(self._lines, None)) is None:
            return None
        try:
            return _parse(line)
        except ValueError as error:
            if not line.startswith("{"):
                raise self._fault(str(error)) from None
        # Version 1 is usually written over many lines.
        document = f"{line}\n{self._file.read(MAX_DOCUMENT_CHARS)}"
        self._place = "from its first line on"
        if len(document) > MAX_DOCUMENT_CHARS:
            raise self._fault(f"a JSON document may have up to {MAX_DOCUMENT_CHARS:,} characters")
        try:
            return _parse(document)
        except ValueError as error:
            hint = "An asciicast is one JSON document, or has its whole header on one line"
            raise self._fault(f"{error}. {hint}") from None

    def _stdout(self, document: Json) -> Iterator[object]:
        """Yield each entry of a version 1 asciicast's `stdout` list as an event
        `[delay, "o", text]`.
        """
        if not isinstance(entries := document.get("stdout"), list):
            raise self._fault("version 1 has a list named stdout")
        for number, entry in enumerate(entries, 1):
            self._place = f"entry {number} of stdout"
            if not isinstance(entry, list) or len(entry) != 2:
                raise self._fault("an entry is a list of a delay and text")
            yield [entry[0], "o", entry[1]]

    def _read_events(self) -> Iterator[object]:
        for line in self._lines:
            try:
                yield _parse(line)
            except ValueError as error:
                fault, place = self._fault(str(error)), self._place
                if not _is_cut_off(line) or next(self._lines, None):
                    raise fault from None
                self._note(f"{place.capitalize()}, the last, is cut off and was skipped.")

    def _read_lines(self) -> Iterator[str]:
        for number, line in enumerate(
            iter(lambda: self._file.readline(MAX_VALUE_BYTES + 1), ""), 1
        ):
            self._place = f"line {number}"
            if len(line) > MAX_VALUE_BYTES:
                raise self._fault(f"a line may have up to {MAX_VALUE_BYTES:,} characters")
            if (line := line.strip()) and not line.startswith("#"):
                yield line

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _fault(self, reason: str) -> TextmcpError:
        return TextmcpError(Code.BAD_FILE, f"{self.name}, {self._place}: {reason}.")


def _parse(text: str) -> object:
    if NOT_UTF_8.search(text):
        raise ValueError("this is not UTF-8 text")
    try:
        return json.loads(text, parse_float=_number)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, " * (error.lineno > 1) + f"column {error.colno}"
        place = with_odd_character_at(place, text, error.pos)
        raise ValueError(f"this is not JSON (at {place})") from None
    except RecursionError:
        raise ValueError("this is nested too deeply") from None


def _number(text: str) -> float:
    """Read a number such as 40.0 as an integer, since JSON does not tell the two apart."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _is_cut_off(line: str) -> bool:
    """Tell whether a line that is not valid JSON is an event that was merely cut short.

    It is if adding a closing bracket, and perhaps a digit or a quote, makes it a JSON list.
    """
    # The line may stop after a value, in a number, or in a string or one of its escapes.
    for ending in ("]", "0]", '"]', '\\"]', '0000"]'):
        with suppress(RecursionError, ValueError):
            return isinstance(json.loads(line + ending), list)
    return False


def _shown(value: object) -> str:
    return one_line(quoted(value), 40)
