"""Running a test's steps, to hand the live app on to a person or an agent."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from textmcp.journal.model import END
from textmcp.project.root import root_as_stored
from textmcp.render.words import describe, one_line
from textmcp.replay.live import BRIEF_MARGIN, LiveRun
from textmcp.replay.outcome import Outcome, Pair
from textmcp.replay.recording import Recording


class Reproduction(LiveRun):
    """Its caller starts and closes the session.

    It goes on past a difference, since a report from another machine often differs in some detail.
    """

    def __init__(self, recording: Recording, journal: Path | None) -> None:
        if journal:  # which stays where it is written
            root = root_as_stored(recording.launch.root, journal)
            recording = replace(recording, meta=recording.meta | {"root": root})
        super().__init__(recording, journal)

    def account(self, outcome: Outcome) -> str:
        """One line: how far it ran, and where it left the recording."""
        if outcome.error:
            return f"{outcome.name}: {one_line(outcome.error, 300)}"
        last = max(cue.step.number for cue in self._recording.cues if cue.step.tool != END)
        if not outcome.differing:
            return f"{outcome.name}: ran to step {last}, the same as the recording"
        pair = outcome.differing[0]
        where = f"step {pair.step.number} ({describe(pair.step, 80)})"
        how = one_line("; ".join(pair.differences), 200)
        return f"{outcome.place}: left the recording at {where}: {how}; ran to step {last}"

    @contextmanager
    def _running(self, cancelled: Callable[[], bool]) -> Iterator[None]:
        with self.session.turn(cancelled):
            try:
                yield
            finally:
                self._referee.stop_watching()

    def _stops_at(self, pair: Pair) -> bool:
        if pair.differences:  # so later steps may well differ too
            self._margin = BRIEF_MARGIN
        return False
