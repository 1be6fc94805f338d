"""This module turns screens, steps and logs into JSON for the session and comparison HTML pages.

The scripts that read this JSON are frame_table.js, steps.js and logs.js in viewer/common/.
"""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, repeat
from operator import sub
from typing import NamedTuple

from textmcp.core.formatting import describe_call, one_line, printable, quoted, without_placeholders
from textmcp.core.frame import PLAIN, Frame, Row, Run
from textmcp.core.json_objects import Json
from textmcp.core.step import LAUNCH, Step
from textmcp.core.widths import is_narrow
from textmcp.export.session_summary import command_line
from textmcp.journal.events import Event
from textmcp.render.glyph_runs import ResolvedStyle, resolve_style
from textmcp.render.shapes import shape_of
from textmcp.terminal.palette import Palette

MAX_TEXT_CHARS = 50_000  # One argument, result, error or log entry is cut at this.
MAX_RECENT_ROWS = 4096
UNKNOWN = -1
ASCII = bytes(range(128))

Cells = str | tuple[str, ...]  # It is a text if each code point is one cell.
Colouring = tuple[tuple[int, int, int], ...]  # Each run has its start, its end and its ink's id.


class StoredFrame(NamedTuple):
    cols: int
    rows: tuple[int, ...]
    cursor: tuple[int, int] | None
    title: str


class StoredLog(NamedTuple):
    step_position: int
    at: int
    level: str
    source: str
    message: str


class FrameTable:
    """A `FrameTable` collects the screens for an HTML page, and stores each repeated
    part only once.

    It has four lists: frames (screens), rows, colourings (the styled ranges of a row) and inks
    (styles with their colours resolved). Entries refer to each other by list index, which serves as
    an id.
    """

    def __init__(self, theme: str | Palette) -> None:
        self._theme = theme
        self._inks: dict[ResolvedStyle, int] = {resolve_style(PLAIN, theme): 0}
        self._colourings: dict[Colouring, int] = {(): 0}
        self._rows: dict[tuple[Cells, int, bool], int] = {("", 0, False): 0}
        self._frames: dict[StoredFrame, int] = {}
        self._characters: set[str] = set()
        self._last_frame = Frame(0, ())
        self._last_frame_id = 0
        # Recent rows are looked up by identity, which is far quicker than to hash them. They are
        # kept alive, so that no other row gets one of their identities.
        self._recent: dict[int, int] = {}
        self._recent_rows: list[Row] = []
        self._recent_cols = 0
        self._colouring = lru_cache(maxsize=4096)(self._add_colouring)

    def add_frame(self, frame: Frame) -> int:
        """Add a screen to the table, unless an equal one is there already, and return its id."""
        if frame is not self._last_frame:
            rows = self.add_rows(frame.grid, frame.cols)
            cursor = frame.cursor if frame.cursor_visible else None
            title = one_line(frame.title) if frame.title else ""
            stored = StoredFrame(frame.cols, rows, cursor, title)
            self._last_frame = frame
            self._last_frame_id = self._frames.setdefault(stored, len(self._frames))
        return self._last_frame_id

    def add_rows(self, rows: Sequence[Row], cols: int) -> tuple[int, ...]:
        """Add screen rows to the table, except those that it has already, and return
        every row's id.
        """
        if cols != self._recent_cols or len(self._recent) > MAX_RECENT_ROWS:
            self._recent.clear()
            self._recent_rows.clear()
            self._recent_cols = cols
        ids = [self._recent.get(id(row), UNKNOWN) for row in rows]
        for y in [y for y, row_id in enumerate(ids) if row_id == UNKNOWN]:
            row = rows[y]
            pushed_wide = row.wrapped and y + 1 < len(rows) and not rows[y + 1].cells(2)[1]
            ids[y] = self._recent[id(row)] = self._add_row(row, cols, pushed_wide)
            self._recent_rows.append(row)
        return tuple(ids)

    def add_step(self, step: Step) -> Json:
        """Add a step's screen to the table, and return the step as JSON that refers
        to the screen by id.
        """
        tool = one_line(step.tool, 40)
        at, duration = round(step.at), round(step.duration)
        always = {"number": step.number, "tool": tool, "at": at, "duration": duration}
        if step.frame:
            always["frame"] = self.add_frame(step.frame)
        tidy = without_placeholders if step.tool == LAUNCH else str
        arguments = step.arguments.items()
        where_known = {
            "summary": _command(step) or describe_call(step).removeprefix(tool).strip(),
            "arguments": [(one_line(name), page_text(tidy(quoted(v)))) for name, v in arguments],
            "pointer": _pointer(step),
            "status": step.status and one_line(str(step.status)),
            "route": step.place.href and one_line(step.place.href),
            "focus": step.place.focus and one_line(step.place.focus),
            "result": step.result and page_text(step.result),
            "errors": [page_text(error) for error in (step.error, *step.new_errors) if error],
        }
        return always | {name: value for name, value in where_known.items() if value}

    def to_dict(self) -> Json:
        shapes = ((char, shape_of(char)) for char in sorted(self._characters))
        return {
            "inks": list(self._inks),
            "colourings": list(self._colourings),
            "shapes": {char: shape for char, shape in shapes if shape},
            "rows": list(self._rows),
            "frames": list(self._frames_as_differences()),
        }

    def _frames_as_differences(self) -> Iterator[StoredFrame]:
        """Yield the stored screens, with their row ids delta-encoded.

        Each id becomes itself minus the id of the same row in the previous screen. Most such
        differences are a single digit, which keeps the page small.
        """
        before: tuple[int, ...] = ()
        for cols, rows, cursor, title in self._frames:
            differences = tuple(map(sub, rows, chain(before, repeat(0))))
            yield StoredFrame(cols, differences, cursor, title)
            before = rows

    def _add_row(self, row: Row, cols: int, pushed_wide: bool) -> int:
        """Add a screen row to the table, unless an equal one is there already, and return its id.

        A wrapped row keeps its trailing spaces, since its text goes on in the next row.
        `pushed_wide` means that the next row starts with a wide character. A blank last cell is
        then only the gap where that character did not fit, and is dropped.
        """
        colouring, has_hidden_text = self._colouring(row.runs) if row.runs else (0, False)
        row = row.visible(cols) if has_hidden_text else row
        cells: Cells = row.text[:cols].ljust(row.wrapped * (cols - pushed_wide))
        if not row.text.isascii():
            # This removes the ASCII characters more quickly than a regex does.
            unusual = row.text.encode().translate(None, ASCII).decode()
            self._characters.update(unusual)
            if not is_narrow(unusual):
                trim = int(pushed_wide) if row.wrapped else cols
                cells = _stored_cells(row.cells(cols), trim)
        stored = (cells, colouring, row.wrapped)
        return self._rows.setdefault(stored, len(self._rows))

    def _add_colouring(self, runs: tuple[Run, ...]) -> tuple[int, bool]:
        """Store the styled ranges of one row as a single entry of the table.

        Return the entry's id, and whether any range has the "hidden" attribute.
        """
        stored = tuple(
            (start, end, self._inks.setdefault(resolve_style(style, self._theme), len(self._inks)))
            for start, end, style in runs
        )
        hides = any(run.style.hidden for run in runs)
        return self._colourings.setdefault(stored, len(self._colourings)), hides


def log_entries(events: Iterable[Event], starts: dict[int, float]) -> list[StoredLog]:
    """Return log events in the form that the HTML page reads, each assigned to a step.

    `starts` maps each step's index in the page to its start time. An event is assigned to the last
    step that started before it.
    """
    positions = list(starts) or [0]
    times = list(starts.values())
    entries = []
    for event in events:
        fields = event.fields
        entry = StoredLog(
            step_position=positions[max(bisect_right(times, event.at) - 1, 0)],
            at=round(event.at),
            level=one_line(fields["level"], 20),
            source=one_line(fields["source"], 60),
            message=page_text(fields["message"].rstrip()),
        )
        entries.append(entry)
    return entries


def page_text(text: str) -> str:
    """Return `text` made fit for an HTML page: printable, and cut short after `MAX_TEXT_CHARS`."""
    if (left_out := len(text) - MAX_TEXT_CHARS) > 0:
        text = f"{text[:MAX_TEXT_CHARS]}\n… and {left_out:,} more characters"
    return printable(text)


def _stored_cells(cells: list[str], trim: int) -> Cells:
    """Return a row's cells for the page's JSON, with up to `trim` trailing spaces removed.

    The result is one string if each cell is one code point, and otherwise a tuple of cells.
    """
    text = "".join(cells)
    length = len(cells) - min(len(text) - len(text.rstrip(" ")), trim)
    if len(text) == len(cells) and all(cells):
        return text[:length]
    # Fonts draw a composed letter better than a letter and its accent.
    return tuple(unicodedata.normalize("NFC", cell) for cell in cells[:length])


def _command(step: Step) -> str:
    command = step.arguments.get("command") if step.tool == LAUNCH else None
    return command_line(map(str, command)) if isinstance(command, list) else ""


def _pointer(step: Step) -> tuple[int, int] | None:
    x, y = step.arguments.get("x"), step.arguments.get("y")
    return (x, y) if isinstance(x, int) and isinstance(y, int) else None
