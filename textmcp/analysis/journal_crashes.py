"""The crashes of a journal, each with the step that it belongs to.

A step announces what happened since the frame before, so the call after a crash is the first to
tell of it. The events say when it happened.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from textmcp.analysis.crash import CRASH_SOURCES, Crash
from textmcp.core.step import Status, Step
from textmcp.journal.events import Event, Kind
from textmcp.journal.tables import Tables


class PlacedCrash(NamedTuple):
    crash: Crash
    step: int  # the number of the last step that began before it
    is_after: bool  # It came once that step was over.
    shown_at: int | None  # the number of the first step whose frame shows it

    def taken_from(self, step: Step) -> Step:
        """Return the step without the errors that tell of this crash."""
        others = (entry for entry in step.new_errors if not self.crash.is_told_by(entry))
        return replace(step, new_errors=tuple(others))


def crashes_in(journal: Tables) -> Iterator[PlacedCrash]:
    steps = journal.steps()
    begun = coming = None
    for exit_event, status, logged in _crashed_runs(journal):
        coming = coming or next(steps, None)
        while coming and (coming.at < exit_event.at or not begun):
            begun, coming = coming, next(steps, None)
        if begun is None:
            return
        later = (s for s in journal.steps(begun.number) if s.status and s.seq >= exit_event.seq)
        showing = next(later, None)
        if showing and showing.status != status:  # The app was started again first.
            showing = None
        # A journal that is full keeps no log events, and a call of `logs` leaves no new errors.
        crash = Crash.from_errors(status, [*logged, *(showing.new_errors if showing else ())])
        is_after = begun.seq < exit_event.seq
        yield PlacedCrash(crash, begun.number, is_after, showing.number if showing else None)


def _crashed_runs(journal: Tables) -> Iterator[tuple[Event, Status, list[str]]]:
    """Yield the exit of each run that crashed, with the errors of its process and its bridge."""
    for run in _runs(journal):
        for event in run:
            if event.kind == Kind.EXIT and (status := _status_of(event)).crashed:
                logs = (each.fields for each in run if each.kind == Kind.LOG)
                errors = (log for log in logs if log["level"] == "error")
                own = (log for log in errors if log["source"] in CRASH_SOURCES)
                yield event, status, [log["message"] for log in own]


def _runs(journal: Tables) -> Iterator[list[Event]]:
    """Yield the log entries and the exit of each run of the app."""
    run: list[Event] = []
    for event in journal.events(kinds=(Kind.START, Kind.LOG, Kind.EXIT)):
        if event.kind == Kind.START:
            yield run
            run = []
        else:
            run.append(event)
    yield run


def _status_of(exit_event: Event) -> Status:
    return Status(exit_event.fields["state"], exit_event.fields["detail"])
