"""Many journals and `.steps` files as a test suite."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from textmcp.errors import Code, TextmcpError
from textmcp.files import discard
from textmcp.journal.reader import is_journal
from textmcp.project.recordings import FOLDER, failure_journal, is_steps, kept_tests
from textmcp.replay.jobs import results_of
from textmcp.replay.live import replay
from textmcp.replay.outcome import Outcome
from textmcp.replay.recording import Recording
from textmcp.replay.update import update
from textmcp.session.deadline import never


def find_tests(paths: Iterable[Path]) -> list[Path]:
    tests: list[Path] = []
    for path in paths:
        found = kept_tests(path) if path.is_dir() else [path]
        # A project's folder may hold a database of the app's own.
        if (path / FOLDER).is_dir() and not any(is_steps(f) or is_journal(f) for f in found):
            found = kept_tests(path / FOLDER)
        if not (found and path.exists()):
            advice = "Start with textmcp init, or keep a session with the save tool."
            raise TextmcpError(Code.BAD_FILE, f"No journal at {path}, and no .steps file. {advice}")
        tests += found
    return list(dict.fromkeys(tests))


def check(
    recording: Recording,
    *,
    updating: bool = False,
    in_suite: bool = False,
    cancelled: Callable[[], bool] = never,
) -> Outcome:
    """Run one test. A failure leaves its journal, until the test next passes.

    A journal that is replayed by itself leaves none, since it may be a stranger's, run anywhere.
    """
    kept = None
    if recording.file or (in_suite and not updating):
        place = failure_journal(recording.launch.root, recording.path)
        if os.path.realpath(place) != os.path.realpath(recording.path):  # it may be the test
            discard(kept := place)
    return (update if updating else replay)(recording, keep_failure=kept, cancelled=cancelled)


def check_all(
    recordings: Sequence[Recording], jobs: int, updating: bool
) -> AbstractContextManager[Iterator[Outcome]]:
    if min(jobs, len(recordings)) > 1:
        for launch in (recording.launch for recording in recordings):
            if launch.preparation:
                launch.preparation.prepare(launch)
    return results_of(partial(_outcome_of, updating=updating), recordings, jobs, _remove_copies)


def _remove_copies(recording: Recording) -> None:
    if recording.launch.preparation:
        recording.launch.preparation.remove_copies()


def _outcome_of(recording: Recording, cancelled: Callable[[], bool], updating: bool) -> Outcome:
    try:
        return check(recording, updating=updating, in_suite=True, cancelled=cancelled)
    except TextmcpError as error:
        return Outcome.of_error(recording.path, error)
