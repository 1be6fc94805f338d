"""Frames and steps as both pages' scripts read them: see viewer/common/gallery.js and steps.js."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, repeat
from operator import sub

from textmcp.core.formatting import describe, one_line, printable, quoted, without_placeholders
from textmcp.core.frame import PLAIN, Frame, Row, Run
from textmcp.core.json_objects import Json
from textmcp.core.step import LAUNCH, Step
from textmcp.core.widths import is_narrow
from textmcp.export.session_facts import command_line
from textmcp.journal.events import Event
from textmcp.render.paint import Ink, ink_of
from textmcp.render.shapes import shape_of
from textmcp.terminal.palette import Palette

MAX_TEXT_CHARS = 50_000  # of one argument, result, error or log entry
MAX_RECENT_ROWS = 4096
ASCII = bytes(range(128))

Cells = str | tuple[str, ...]  # a text if each of its code points is one cell
Colouring = tuple[tuple[int, int, int], ...]  # the start, end and ink of each run
StoredFrame = tuple[int, tuple[int, ...], tuple[int, int] | None, str]  # cols, rows, cursor, title
StoredLog = tuple[int, int, str, str, str]  # its step's position, time, level, source, message


class Gallery:
    """Each distinct frame, row, colouring and ink, once. They refer to each other by position."""

    def __init__(self, theme: str | Palette) -> None:
        self._theme = theme
        self._inks: dict[Ink, int] = {ink_of(PLAIN, theme): 0}
        self._colourings: dict[Colouring, int] = {(): 0}
        self._rows: dict[tuple[Cells, int, bool], int] = {("", 0, False): 0}
        self._frames: dict[StoredFrame, int] = {}
        self._characters: set[str] = set()
        self._last, self._last_id = Frame(0, ()), 0
        self._recent: dict[int, int] = {}  # by identity, which is quicker than to hash a row
        self._recent_rows: list[Row] = []  # kept, so that no other row gets one of their identities
        self._recent_cols = 0
        self._colouring = lru_cache(maxsize=4096)(self._add_colouring)

    def add_frame(self, frame: Frame) -> int:
        if frame is not self._last:
            rows = self.add_rows(frame.grid, frame.cols)
            cursor = frame.cursor if frame.cursor_visible else None
            stored = (frame.cols, rows, cursor, one_line(frame.title) if frame.title else "")
            self._last, self._last_id = frame, self._frames.setdefault(stored, len(self._frames))
        return self._last_id

    def add_rows(self, rows: Sequence[Row], cols: int) -> tuple[int, ...]:
        if cols != self._recent_cols or len(self._recent) > MAX_RECENT_ROWS:
            self._recent, self._recent_rows, self._recent_cols = {}, [], cols
        ids, y = list(map(self._recent.get, map(id, rows), repeat(-1))), 0
        for _ in range(ids.count(-1)):
            row = rows[y := ids.index(-1, y)]
            pushed_wide = row.wrapped and y + 1 < len(rows) and not rows[y + 1].cells(2)[1]
            ids[y] = self._recent[id(row)] = self._add_row(row, cols, pushed_wide)
            self._recent_rows.append(row)
        return tuple(ids)

    def add_step(self, step: Step) -> Json:
        """Add its frame, and give the step as data."""
        tool = one_line(step.tool, 40)
        at, duration = round(step.at), round(step.duration)
        always = {"number": step.number, "tool": tool, "at": at, "duration": duration}
        if step.frame:
            always["frame"] = self.add_frame(step.frame)
        tidy = without_placeholders if step.tool == LAUNCH else str
        arguments = step.arguments.items()
        where_known = {
            "summary": _command(step) or describe(step).removeprefix(tool).strip(),
            "arguments": [(one_line(name), excerpt(tidy(quoted(v)))) for name, v in arguments],
            "pointer": _pointer(step),
            "status": step.status and one_line(str(step.status)),
            "route": step.place.href and one_line(step.place.href),
            "focus": step.place.focus and one_line(step.place.focus),
            "result": step.result and excerpt(step.result),
            "errors": [excerpt(error) for error in (step.error, *step.new_errors) if error],
        }
        return always | {name: value for name, value in where_known.items() if value}

    def to_dict(self) -> Json:
        shapes = ((char, shape_of(char)) for char in sorted(self._characters))
        return {
            "inks": list(self._inks),
            "colourings": list(self._colourings),
            "shapes": {char: shape for char, shape in shapes if shape},
            "rows": list(self._rows),
            "frames": list(self._packed_frames()),
        }

    def _packed_frames(self) -> Iterator[StoredFrame]:
        """Each row's id less the one in the frame before, which is mostly a single digit."""
        before: tuple[int, ...] = ()
        for cols, rows, cursor, title in self._frames:
            yield cols, tuple(map(sub, rows, chain(before, repeat(0)))), cursor, title
            before = rows

    def _add_row(self, row: Row, cols: int, pushed_wide: bool) -> int:
        """A wrapped row keeps its last spaces, which are part of its line. The gap that a wide
        character left when it was pushed to the next row is not."""
        colouring, has_hidden_text = self._colouring(row.runs) if row.runs else (0, False)
        row = row.visible(cols) if has_hidden_text else row
        cells: Cells = row.text[:cols].ljust(row.wrapped * (cols - pushed_wide))
        if not row.text.isascii():
            unusual = row.text.encode().translate(None, ASCII).decode()  # quicker than a regex
            self._characters.update(unusual)
            if not is_narrow(unusual):
                trim = int(pushed_wide) if row.wrapped else cols
                cells = _stored_cells(row.cells(cols), trim)
        stored = (cells, colouring, row.wrapped)
        return self._rows.setdefault(stored, len(self._rows))

    def _add_colouring(self, runs: tuple[Run, ...]) -> tuple[int, bool]:
        """Its id, and whether it hides text."""
        stored = tuple(
            (start, end, self._inks.setdefault(ink_of(style, self._theme), len(self._inks)))
            for start, end, style in runs
        )
        hides = any(run.style.hidden for run in runs)
        return self._colourings.setdefault(stored, len(self._colourings)), hides


def log_entries(events: Iterable[Event], starts: dict[int, float]) -> list[StoredLog]:
    """`starts` has when the step at each position began. An entry goes with the last before it."""
    positions, times = list(starts) or [0], list(starts.values())
    return [
        (
            positions[max(bisect_right(times, event.at) - 1, 0)],
            round(event.at),
            one_line(fields["level"], 20),
            one_line(fields["source"], 60),
            excerpt(fields["message"].rstrip()),
        )
        for event in events
        for fields in [event.fields]
    ]


def excerpt(text: str) -> str:
    """A text of any length, as a page shows it."""
    if (left_out := len(text) - MAX_TEXT_CHARS) > 0:
        text = f"{text[:MAX_TEXT_CHARS]}\n… and {left_out:,} more characters"
    return printable(text)


def _stored_cells(cells: list[str], trim: int) -> Cells:
    """Without up to `trim` spaces at the end."""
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
