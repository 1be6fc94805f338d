"""What the page of one session reads: its steps, and every screen, line and log entry shown."""

from collections.abc import Callable
from itertools import tee
from typing import NamedTuple

from textmcp.analysis.journal_crashes import PlacedCrash, crashes_in
from textmcp.core.formatting import one_line
from textmcp.core.json_objects import Json
from textmcp.core.step import Step
from textmcp.export.frame_table import Gallery, excerpt, log_entries
from textmcp.export.lazy_playback import LazyPlayback
from textmcp.export.session_facts import facts_of, longest_pause_of, theme_of
from textmcp.export.timeline import Shot, paced, shots
from textmcp.journal.reader import Journal

INCOMPLETE = "From step {} on, only each step's last screen is known: the output was too much."


def session_data(journal: Journal, opening: int | None, advance: Callable[[], None]) -> Json:
    gallery, playback = Gallery(theme_of(journal)), LazyPlayback(journal)
    stored = _FilmData(gallery, playback, list(crashes_in(journal)))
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


class _FilmData:
    """The film as data. Each shot is added while the playback stands at it."""

    def __init__(
        self, gallery: Gallery, playback: LazyPlayback, crashes: list[PlacedCrash]
    ) -> None:
        self.shots: list[_StoredShot] = []
        self.steps: list[Json] = []
        self.starts: dict[int, float] = {}  # when the step at each position began
        self.scrollback: list[int] = []  # never cleared, not even by a reload
        self.crash: Json | None = None
        self.notice = ""
        self._gallery, self._playback = gallery, playback
        self._crashes = {placed.step: placed for placed in crashes}
        self._shown_crashes = {placed.shown_at: placed for placed in crashes}

    def add(self, shot: Shot, paced_at: float) -> None:
        for rows, cols in self._playback.take_scrolled():
            self.scrollback += self._gallery.add_rows(rows, cols)
        held = (self.shots[-1].frame, self.shots[-1].above) if self.shots else (None, 0)
        frame = self._gallery.add_frame(shot.frame) if shot.frame else held[0]
        shown = (frame, len(self.scrollback))
        if shot.step or shown != held:
            self.shots.append(_StoredShot(round(shot.at), round(paced_at), *shown))
        if shot.step:
            self._add_step(shot.step)

    def _add_step(self, step: Step) -> None:
        if shown := self._shown_crashes.get(step.number):  # It is told at its own step.
            step = shown.taken_from(step)
        data: Json = self._gallery.add_step(step) | {"shot": len(self.shots) - 1}
        if placed := self._crashes.get(step.number):
            self._note_crash(placed, data)
        if shown and self.crash:
            self.crash["frame"] = data.get("frame")
        if not self._playback.complete:
            self.notice = self.notice or INCOMPLETE.format(step.number)
        self.starts[len(self.steps)] = step.at
        self.steps.append(data)

    def _note_crash(self, placed: PlacedCrash, step_data: Json) -> None:
        crash = placed.crash
        ending, cause = one_line(crash.ending), one_line(crash.cause, 500)
        self.crash = {"position": len(self.steps), "ending": ending, "cause": cause}
        summary = f"The app crashed{' after this step' * placed.is_after}: {ending}. {cause}"
        errors = (summary.strip(), *step_data.get("errors", ()), excerpt(crash.report))
        step_data["errors"] = [error for error in errors if error]
