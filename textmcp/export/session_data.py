"""What the page of one session reads: its steps, and every screen, line and log entry shown."""

from collections import deque
from collections.abc import Callable
from itertools import tee
from typing import NamedTuple

from textmcp.export.crash import ending_of, is_crash, traceback_of, unwrapped
from textmcp.export.facts import facts_of, longest_pause_of, theme_of
from textmcp.export.film import Shot, paced, shots
from textmcp.export.gallery import Gallery, excerpt, log_entries
from textmcp.export.scrollback import LazyPlayback
from textmcp.journal.model import Json, Status, Step
from textmcp.journal.reader import Journal
from textmcp.render.crash import cause_in
from textmcp.render.words import one_line
from textmcp.terminal.frame import Frame, Row

MAX_CRASH_ROWS = 1000  # of the scrollback, in which a crash's cause is looked for
INCOMPLETE = "From step {} on, only each step's last screen is known: the output was too much."


def session_data(journal: Journal, opening: int | None, advance: Callable[[], None]) -> Json:
    gallery, playback = Gallery(theme_of(journal)), LazyPlayback(journal)
    stored = _FilmData(gallery, playback)
    film, same_film = tee(shots(journal, playback=playback))
    for shot, watched in zip(film, paced(same_film, longest_pause_of(journal)), strict=True):
        stored.add(shot, watched.at)
        if shot.step:
            advance()
    return gallery.to_dict() | {
        "steps": stored.steps,
        "shots": stored.shots,
        "scrollback": stored.scrollback,
        "logs": log_entries(playback.logs, stored.starts),
        "crash": stored.crash,
        "notice": stored.notice,
        "opening": None if opening is None else journal.step(opening).number,
        "facts": [("journal", one_line(journal.path.name)), *facts_of(journal)],
    }


class _StoredShot(NamedTuple):
    at: int  # milliseconds since the session began
    paced_at: int
    frame: int | None  # None before the first
    above: int  # the rows of the scrollback so far


class _StepScreen(NamedTuple):
    """A step's frame, and the length of the scrollback then."""

    frame: Frame = Frame(0, ())
    above: int = 0


class _FilmData:
    """The film as data. Each shot is added while the playback stands at it."""

    def __init__(self, gallery: Gallery, playback: LazyPlayback) -> None:
        self.shots: list[_StoredShot] = []
        self.steps: list[Json] = []
        self.starts: dict[int, float] = {}  # when the step at each position began
        self.scrollback: list[int] = []  # never cleared, not even by a reload
        self.crash: Json | None = None
        self.notice = ""
        self._gallery, self._playback = gallery, playback
        self._last_scrolled: deque[Row] = deque(maxlen=MAX_CRASH_ROWS)
        self._status: Status | None = None
        self._earlier = self._latest = _StepScreen()  # the last two that differ

    def add(self, shot: Shot, paced_at: float) -> None:
        for rows, cols in self._playback.take_scrolled():
            self.scrollback += self._gallery.add_rows(rows, cols)
            self._last_scrolled += rows
        held = (self.shots[-1].frame, self.shots[-1].above) if self.shots else (None, 0)
        frame = self._gallery.add_frame(shot.frame) if shot.frame else held[0]
        shown = (frame, len(self.scrollback))
        if shot.step or shown != held:
            self.shots.append(_StoredShot(round(shot.at), round(paced_at), *shown))
        if shot.step:
            self._add_step(shot.step)

    def _add_step(self, step: Step) -> None:
        data: Json = self._gallery.add_step(step) | {"shot": len(self.shots) - 1}
        if step.frame and step.frame != self._latest.frame:
            self._earlier, self._latest = (
                self._latest,
                _StepScreen(step.frame, len(self.scrollback)),
            )
        if step.status and step.status != self._status and is_crash(step.status):
            data["errors"] = self._note_crash(step, step.status)
        if not self._playback.complete:
            self.notice = self.notice or INCOMPLETE.format(step.number)
        self._status = step.status or self._status
        self.starts[len(self.steps)] = step.at
        self.steps.append(data)

    def _note_crash(self, step: Step, status: Status) -> list[str]:
        """Returns the step's errors. The cause is in the logs, or else in what the app wrote."""
        written = self._last_written()
        cause = next(filter(None, map(cause_in, (*reversed(step.new_errors), written))), "")
        ending, cause = one_line(ending_of(status)), one_line(cause, 500)
        self.crash = {"position": len(self.steps), "ending": ending, "cause": cause}
        # The entry that was logged at the exit has only the last few lines.
        logged = [entry for entry in step.new_errors if not entry.startswith(str(status))]
        summary = f"The app crashed: {ending}. {cause}".strip()
        errors = (summary, step.error, *(logged or [traceback_of(cause, written)]))
        return [excerpt(error) for error in errors if error]

    def _last_written(self) -> str:
        """What is new since the screen before, even if it scrolled off."""
        frame, old = self._latest.frame, set(self._earlier.frame.grid)
        count = len(self.scrollback) - self._earlier.above
        above = list(self._last_scrolled)[-count:] if count else []
        return unwrapped((row for row in (*above, *frame.grid) if row not in old), frame.cols)
