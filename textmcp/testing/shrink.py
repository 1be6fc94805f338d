"""Reducing a session to the fewest calls, and then keys, that still reach the same end."""

import time
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, TypeVar

from textmcp.actions.dispatch import parse, run
from textmcp.actions.registry import REPLAYED, traits_of
from textmcp.analysis.crash import Crash
from textmcp.compare.logged_errors import error_signature
from textmcp.core.errors import Code, TextmcpError
from textmcp.core.formatting import count
from textmcp.core.json_objects import Json
from textmcp.core.output_files import writing
from textmcp.core.step import Step
from textmcp.host.keeper_link import reusing_keepers
from textmcp.journal.archive import archiving
from textmcp.journal.scratch_store import SCRATCH
from textmcp.project.recordings import is_steps
from textmcp.session.live_session import LiveSession
from textmcp.terminal.search import Pattern
from textmcp.testing.model import Test
from textmcp.testing.run_session import in_folders_of, session_for, with_secrets
from textmcp.testing.steps.conversion import write_steps

# If the recorded app took over LATE seconds to end after its last input, a run waits that long too.
LATE, SLACK = 0.2, 1.2

T = TypeVar("T")


class Piece(NamedTuple):
    """A call, or one key of the call numbered `origin`."""

    tool: str
    arguments: Json
    origin: int


@reusing_keepers()
def shrink(
    test: Test,
    output: Path,
    until: str | None,
    budget: float,
    tell: Callable[[str], None],
) -> list[Step] | None:
    """Returns the steps left, or None, with nothing written, if that end is not reached again."""
    trial, deadline = _Trial(test, until), time.monotonic() + budget
    pieces = _pieces(test)
    if not trial.reproduces(pieces):
        tell(f"Run again, the session does not {trial.aim}. Nothing was written.")
        return None

    def reduce(items: list[Piece], noun: str) -> list[Piece]:
        def keeps(candidate: list[Piece]) -> bool:
            if kept := trial.reproduces(_joined(candidate)):
                tell(f"{count(len(candidate), noun)} left, after {count(trial.runs, 'run')}")
            return kept

        return minimize(items, keeps, lambda: time.monotonic() > deadline)

    pieces = reduce(pieces, "step")
    pieces = _joined(reduce([key for piece in pieces for key in _split(piece)], "key"))
    if time.monotonic() > deadline:
        tell(f"The budget of {budget:g} s ran out, so a shorter session may exist.")
    session = session_for(test, SCRATCH)
    if not trial.reproduces(pieces, session):
        tell(f"The shortest session does not {trial.aim} every time. Nothing was written.")
        return None
    shortest = session.recorder.whole_scratch()
    if is_steps(output):
        write_steps(shortest, test.launch.root, output, "nothing")
    else:
        with writing(output, over="nothing") as draft, archiving(draft) as copy:
            shortest.save(copy)
    return list(shortest.steps())


def minimize(
    items: list[T], keeps: Callable[[list[T]], bool], is_late: Callable[[], bool]
) -> list[T]:
    """Remove ever smaller stretches, until no single item or neighbouring pair can go."""
    size, removed = len(items), False
    while items and not is_late():
        start = 0
        while start < len(items) and not is_late():
            candidate = items[:start] + items[start + size :]
            if keeps(candidate):
                items, removed = candidate, True
            else:
                start += size if size > 2 else 1
        if size == 1 and not removed:
            break
        # Pairs come round again, since a key and its undoing can only go together.
        size, removed = (2, False) if size == 1 else ((size + 1) // 2, removed and size == 2)
    return items


class _Trial:
    """Runs the app on some of the calls, to see whether it still reaches the end in question."""

    def __init__(self, test: Test, until: str | None) -> None:
        self._test = test
        self._until = Pattern(until, regex=True) if until else None
        ending = (step for step in test.steps if step.is_end or step.call.has_crashed)
        took = max((step.after for step in ending), default=0)
        self._patience = took * SLACK if took > LATE else 0
        self.runs = 0
        self._crash: str | None = None
        # A `.steps` file says what should happen, so only a run tells of its crash.
        is_unknown = test.file and not until
        steps = self._steps(_pieces(test)) if is_unknown else [step.call for step in test.steps]
        self._crash = self._crash_in(steps)
        if not (self._until or self._crash):
            message = "This session does not crash. Say what to look for with --until REGEX."
            raise TextmcpError(Code.BAD_ARGUMENT, message)
        self.aim = f"show {until!r}" if until else f"end in the same crash ({self._crash})"

    def reproduces(self, pieces: Sequence[Piece], session: LiveSession | None = None) -> bool:
        return self._is_reached(self._steps(pieces, session))

    def _steps(self, pieces: Sequence[Piece], session: LiveSession | None = None) -> list[Step]:
        self.runs += 1
        session = session or session_for(self._test, None)
        session.start()
        try:
            session.await_start()
            if self.runs == 1 and session.steps.first.error:
                raise session.steps.first.error
            steps = [session.steps.first.step]
            for tool, arguments, _ in pieces:
                arguments = in_folders_of(session, self._test, arguments)
                steps.append(run(session, tool, arguments, REPLAYED).call.step)
            if session.state == "running" and not self._is_reached(steps):
                with session.turn():
                    session.app.wait(
                        lambda: self._is_reached(
                            [session.steps.observe(session.watcher.settle(0))]
                        ),
                        self._patience,
                    )
        finally:
            session.close()
        return [*steps, session.steps.last.step]

    def _is_reached(self, steps: Sequence[Step]) -> bool:
        if self._until is None:
            return self._crash is not None and self._crash_in(steps) == self._crash
        frames = (step.frame.visible() for step in steps if step.frame)
        return any(self._until.search(frame.grid, frame.cols) for frame in frames)

    def _crash_in(self, steps: Sequence[Step]) -> str | None:
        """Return how the app last crashed, with the exception if it told of one."""
        status = next((s.status for s in reversed(steps) if s.has_crashed), None)
        if status is None:
            return None
        cause = Crash.from_errors(status, [e for step in steps for e in step.new_errors]).cause
        return f"{status}, {error_signature(cause, self._test.masks)}" if cause else str(status)


def _pieces(test: Test) -> list[Piece]:
    calls = (step for step in test.steps[1:] if step.is_call)
    return [Piece(step.call.tool, with_secrets(test, step), n) for n, step in enumerate(calls)]


def _split(piece: Piece) -> list[Piece]:
    action = traits_of(piece.tool)
    try:
        calls = parse(action, piece.tool, piece.arguments).keystrokes()
    except TextmcpError:
        calls = None  # a call that failed stays whole
    return [piece] if calls is None else [Piece(*call, piece.origin) for call in calls]


def _joined(pieces: Sequence[Piece]) -> list[Piece]:
    groups = groupby(pieces, lambda piece: (piece.tool, piece.origin))
    return [
        Piece(tool, traits_of(tool).joined([piece.arguments for piece in group]), origin)
        for (tool, origin), group in groups
    ]
